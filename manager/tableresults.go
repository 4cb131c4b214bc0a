package manager

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gorm.io/gorm"

	"souk/internal/model/session"
	"souk/internal/platform/table"
	"souk/manager/internal/answer"
	"souk/manager/internal/plan"
)

const (
	// maxPageBytes ends a page early, as one output may be a megabyte.
	maxPageBytes = 4 << 20
	statusColumn = "status"
)

// layout is a session's table with its new columns.
type layout struct {
	session.Table
	id        string
	separator rune
	// steps are those that add columns, in the plan's order.
	steps []stepRow
}

// layoutOf gives false for a session that has no table.
func layoutOf(id string, p *plan.Plan, stored []stepRow) (layout, bool) {
	if p == nil || p.Table == nil {
		return layout{}, false
	}
	l := layout{id: id, separator: p.Table.Separator, Table: session.Table{Rows: p.Table.Rows, Columns: slices.Clone(p.Table.Columns)}}
	for _, step := range p.Steps {
		if at := slices.IndexFunc(stored, func(row stepRow) bool { return row.ID == step.ID }); at >= 0 && step.Each != nil {
			l.steps = append(l.steps, stored[at])
			for _, name := range stored[at].NewColumns {
				l.Columns = append(l.Columns, table.NewName(l.Columns, name))
			}
		}
	}
	if len(l.steps) > 0 {
		l.Columns = append(l.Columns, table.NewName(l.Columns, statusColumn))
	}
	return l, true
}

func readLayout(db *gorm.DB, id string) (layout, error) {
	var row sessionRow
	var steps []stepRow
	err := errors.Join(db.Select("plan").Limit(1).Find(&row, "id = ?", id).Error, db.Find(&steps, "session_id = ?", id).Error)
	l, ok := layoutOf(id, row.Plan, steps)
	if err == nil && !ok {
		err = session.ErrNoTable
	}
	return l, err
}

// eachRow visits the rows after the first skip, with their jobs in the order of the steps, until visit gives false. It holds
// a batch at a time, and no transaction in between.
func (m *Manager) eachRow(ctx context.Context, l layout, skip int, visit func(tableRow, []rowJob) bool) error {
	for ; skip < l.Rows; skip += batchRows {
		const inBatch = "session_id = ? AND number > ? AND number <= ?"
		var rows []tableRow
		jobs := make([][]rowJob, len(l.steps))
		err := m.cfg.DB.View(ctx, func(db *gorm.DB) error {
			err := db.Order("number").Find(&rows, inBatch, l.id, skip, skip+batchRows).Error
			for i, step := range l.steps {
				err = errors.Join(err, db.Omit("input").Order("number").Find(&jobs[i], inBatch+" AND step_id = ?", l.id, skip, skip+batchRows, step.ID).Error)
			}
			return err
		})
		if err != nil {
			return err
		}
		if len(rows) == 0 {
			return session.ErrNoTable
		}
		for n, row := range rows {
			own := make([]rowJob, len(jobs))
			for i := range jobs {
				own[i] = jobs[i][n]
			}
			if !visit(row, own) {
				return nil
			}
		}
	}
	return nil
}

// cells gives a row under all of the layout's columns.
func (l layout) cells(row tableRow, jobs []rowJob) []string {
	cells := row.Cells
	var faults []string
	for i, job := range jobs {
		for _, name := range l.steps[i].NewColumns {
			at := slices.IndexFunc(job.Cells, func(cell plan.Cell) bool { return cell.Column == name })
			if cells = append(cells, ""); at >= 0 {
				cells[len(cells)-1] = job.Cells[at].Value
			}
		}
		if job.Status == session.StepPlanned {
			faults = append(faults, "not run")
		} else if job.Status != session.StepDone {
			faults = append(faults, fmt.Sprintf("%s: %s", job.Status, job.Error))
		}
	}
	switch {
	case len(faults) > 0:
		return append(cells, strings.Join(slices.Compact(faults), "; "))
	case len(jobs) > 0:
		return append(cells, string(session.StepDone))
	}
	return cells
}

// TablePage reads some rows of a session's table, as they stand now.
func (m *Manager) TablePage(ctx context.Context, id string, skip, limit int) (session.TablePage, error) {
	l, err := readLayout(m.cfg.DB.Read(ctx), id)
	if err != nil {
		return session.TablePage{}, err
	}
	page, size := session.TablePage{Table: l.Table, Skip: skip, Cells: [][]string{}}, 0
	err = m.eachRow(ctx, l, skip, func(row tableRow, jobs []rowJob) bool {
		cells := l.cells(row, jobs)
		page.Cells, size = append(page.Cells, cells), size+sizeOf(cells)
		return len(page.Cells) < limit && size < maxPageBytes
	})
	if next := skip + len(page.Cells); next < l.Rows {
		page.Next = next
	}
	return page, err
}

func sizeOf(cells []string) (size int) {
	for _, cell := range cells {
		size += len(cell) + 1
	}
	return size
}

// EachTableRow passes on a session's whole table, the header first.
func (m *Manager) EachTableRow(ctx context.Context, id string, write func(cells []string) error) error {
	l, err := readLayout(m.cfg.DB.Read(ctx), id)
	if err != nil {
		return err
	}
	written := write(l.Columns)
	err = m.eachRow(ctx, l, 0, func(row tableRow, jobs []rowJob) bool {
		if written == nil {
			written = write(l.cells(row, jobs))
		}
		return written == nil
	})
	return errors.Join(err, written)
}

// tableToFollow gives an earlier session's table with its results, so that a follow-up does not buy them again. It is nil if
// that has none, or one too large to hold.
func (m *Manager) tableToFollow(ctx context.Context, id string) (*table.Table, error) {
	l, err := readLayout(m.cfg.DB.Read(ctx), id)
	t, size := table.Table{Columns: l.Columns[:len(l.Columns)-min(len(l.steps), 1)], Separator: l.separator}, 0
	if err == nil {
		err = m.eachRow(ctx, l, 0, func(row tableRow, jobs []rowJob) bool {
			cells := l.cells(row, jobs)[:len(t.Columns)]
			t.Rows, size = append(t.Rows, cells), size+sizeOf(cells)
			return size <= 2*session.MaxFileBytes
		})
	}
	if errors.Is(err, session.ErrNoTable) || err == nil && len(t.Rows) < l.Rows {
		return nil, nil
	}
	return &t, err
}

// answerRows writes the answer of a plan whose steps ran for each row.
func (m *Manager) answerRows(ctx context.Context, s session.Session, p plan.Plan) (string, error) {
	l, err := readLayout(m.cfg.DB.Read(ctx), s.ID)
	if err != nil {
		return "", err
	}
	tallies := make([]*answer.Tally, len(s.Steps))
	for i, step := range s.Steps {
		tallies[i] = &answer.Tally{Step: step, Labels: p.Table.Labels}
	}
	err = m.eachRow(ctx, l, 0, func(row tableRow, jobs []rowJob) bool {
		for i, job := range jobs {
			tallies[i].Add(answer.Row{Number: row.Number, Shown: row.Cells[p.Table.Shown], Status: job.Status, Cells: job.Cells, Error: job.Error})
		}
		return true
	})
	return answer.ComposeRows(s, tallies), err
}

// WithRow gives a session in which one row's job, such as "s1/17", stands as a step, so that it can be disputed as one.
// Any other id leaves the session as it is.
func (m *Manager) WithRow(ctx context.Context, s session.Session, rowID string) (session.Session, error) {
	stepID, number, ok := session.ParseRowID(rowID)
	at := slices.IndexFunc(s.Steps, func(step session.Step) bool { return step.ID == stepID && step.Rows != nil })
	if !ok || at < 0 {
		return s, nil
	}
	var job rowJob
	err := m.cfg.DB.Read(ctx).Limit(1).Find(&job, "session_id = ? AND step_id = ? AND number = ?", s.ID, stepID, number).Error
	if err != nil || job.Status != session.StepDone {
		return s, err
	}
	step := s.Steps[at]
	step.ID, step.Status, step.Input, step.Rows = rowID, job.Status, job.Input, nil
	s.Steps = append(slices.Clip(s.Steps), step)
	return s, nil
}
