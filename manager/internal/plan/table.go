package plan

import (
	"encoding/json"
	"slices"

	"souk/internal/model/money"
)

// MaxJobs bounds the jobs that one plan buys for the rows of its table.
const MaxJobs = 25_000

// NotAsked is why a row that the request's conditions leave out is skipped.
const NotAsked = "not asked for"

// IsForRows says that the steps are jobs for each row. Either all of a plan's are, or none.
func (p Plan) IsForRows() bool {
	return len(p.Steps) > 0 && p.Steps[0].Each != nil
}

// WithoutRows is the plan as it is stored, which holds no memory for a long table.
func (p Plan) WithoutRows() Plan {
	if p.Table != nil {
		p.Table, p.Steps = new(*p.Table), slices.Clone(p.Steps)
		p.Table.Cells = nil
	}
	for i, step := range p.Steps {
		if step.Each != nil {
			p.Steps[i].Each = &Each{Jobs: step.Each.Jobs, Units: step.Each.Units, MaxPrice: step.Each.MaxPrice}
		}
	}
	return p
}

// Table is the user's table, as a plan works on it.
type Table struct {
	Columns []string `json:"columns"`
	Rows    int      `json:"rows"`
	// Separator is the one that its text had, which is a clue to its decimal mark.
	Separator rune `json:"separator"`
	// Shown is the column by which an answer shows a row.
	Shown int `json:"shown"`
	// Labels are the sentiments that the request asks about, as in "how many are negative?".
	Labels []string `json:"labels,omitempty"`
	// Cells are stored apart from the plan.
	Cells [][]string `json:"-"`
}

// Each makes a step one job for each row of the plan's table. A reference to such a step is to its output for the same row.
type Each struct {
	// Jobs counts the rows that are to be bought, and Units how many times a listed price they cost in all.
	Jobs  int   `json:"jobs"`
	Units int64 `json:"units"`
	// MaxPrice is the dearest listing that the budget could pay for every row. So the first rows cannot starve the last.
	MaxPrice money.Amount `json:"maxPrice"`
	// Rows has an entry for each of the table's, and is stored apart from the plan.
	Rows []Row `json:"-"`
}

// Row is one row's job, or the reason why it has none.
type Row struct {
	// Input takes the place of the step's, and has the same templates.
	Input json.RawMessage
	// Amount is what the row holds of the coin whose price is bought. No worker is told of it.
	Amount string
	// Skipped is set for a row that was not asked for or is empty, and Unfit for one whose cells make no valid job.
	Skipped, Unfit string
}
