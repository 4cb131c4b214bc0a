package dashboard

import (
	"net/http"
	"strconv"

	"gorm.io/gorm"

	"souk/internal/model/session"
	"souk/internal/payment/buyer"
)

const tableRows = 50

// tableView is a page of a query's table.
type tableView struct {
	Columns []string
	Rows    []tableRow
	Pager   pager
	// HasEscrows says that a row of this page has a job under escrow. InReview is for the whole table.
	HasEscrows bool
	InReview   buyer.InReview
}

type tableRow struct {
	Number  int
	Cells   []string
	Escrows []escrowedHire
}

// tableOf gives nil for a query that has no table.
func (s *site) tableOf(r *http.Request, found session.Session) (*tableView, error) {
	if found.Table == nil {
		return nil, nil
	}
	skip, _ := strconv.Atoi(r.FormValue("skip")) // What is no number shows the first page.
	skip = max(min(skip, found.Table.Rows-1), 0)
	page, err := s.API.TablePage(r.Context(), found.ID, skip, tableRows)
	if err != nil {
		return nil, err
	}
	place := pager{From: skip + 1, To: skip + len(page.Cells), Total: page.Rows}
	if skip > 0 {
		place.Previous = withParameter(r, "skip", strconv.Itoa(max(skip-tableRows, 0))) + "#table"
	}
	if page.Next > 0 {
		place.Next = withParameter(r, "skip", strconv.Itoa(page.Next)) + "#table"
	}
	view := &tableView{Columns: page.Columns, Pager: place}
	for i, cells := range page.Cells {
		view.Rows = append(view.Rows, tableRow{Number: skip + i + 1, Cells: cells})
	}
	return view, view.addEscrows(s.DB.Read(r.Context()), found)
}

// addEscrows reads the rows' own hires, since a session has only their sums.
func (v *tableView) addEscrows(db *gorm.DB, found session.Session) error {
	var ids []string
	for _, row := range v.Rows {
		for _, step := range found.Steps {
			ids = append(ids, session.RowID(step.ID, row.Number))
		}
	}
	hires, err := buyer.EscrowsOfRows(db, found.ID, ids)
	if err != nil {
		return err
	}
	for i, row := range v.Rows {
		for _, step := range found.Steps {
			id := session.RowID(step.ID, row.Number)
			v.Rows[i].Escrows = append(v.Rows[i].Escrows, escrowed(found.ID, id, hires[id])...)
		}
		v.HasEscrows = v.HasEscrows || len(v.Rows[i].Escrows) > 0
	}
	v.InReview, err = buyer.InReviewFor(db, found.ID)
	return err
}
