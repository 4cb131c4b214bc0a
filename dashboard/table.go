package dashboard

import (
	"net/http"
	"strconv"

	"souk/internal/model/session"
)

const tableRows = 50

// tableView is a page of a query's table.
type tableView struct {
	session.TablePage
	Pager pager
}

// Number is that of the page's row at an index.
func (v tableView) Number(index int) int { return v.Skip + index + 1 }

// tableOf gives nil for a query that has no table.
func (s *site) tableOf(r *http.Request, found session.Session) (*tableView, error) {
	if found.Table == nil {
		return nil, nil
	}
	skip, _ := strconv.Atoi(r.FormValue("skip")) // What is no number shows the first page.
	skip = max(min(skip, found.Table.Rows-1), 0)
	page, err := s.TablePage(r.Context(), found.ID, skip, tableRows)
	place := pager{From: skip + 1, To: skip + len(page.Cells), Total: page.Rows}
	if skip > 0 {
		place.Previous = withParameter(r, "skip", strconv.Itoa(max(skip-tableRows, 0))) + "#table"
	}
	if page.Next > 0 {
		place.Next = withParameter(r, "skip", strconv.Itoa(page.Next)) + "#table"
	}
	return &tableView{page, place}, err
}
