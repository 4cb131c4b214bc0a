package session

import (
	"strconv"
	"strings"

	"souk/internal/model/money"
)

// Table describes the user's table, as a session gives it back.
type Table struct {
	Rows    int      `json:"rows"`
	Columns []string `json:"columns" doc:"The user's, and then the new ones"`
}

// TablePage is some rows of a session's table.
type TablePage struct {
	Table
	// Skip is how many rows come before these.
	Skip  int        `json:"skip"`
	Cells [][]string `json:"cells"`
	Next  int        `json:"next,omitempty" doc:"The skip of the next page, if there is one"`
}

// The sizes of a TablePage.
const (
	DefaultPageRows = 100
	MaxPageRows     = 1000
)

// Rows counts the rows of a step that is one job for each.
type Rows struct {
	Total   int          `json:"total" doc:"The rows that were asked for and are not empty"`
	Done    int          `json:"done"`
	Failed  int          `json:"failed"`
	Skipped int          `json:"skipped" doc:"The table's other rows"`
	Price   money.Amount `json:"price,omitempty" doc:"In a quote, the listed price of one job"`
}

// Left counts the rows that have no result yet.
func (r Rows) Left() int {
	return r.Total - r.Done - r.Failed
}

// RowID names one row's job within a session, as a step's id names a step's: "s1/17".
func RowID(stepID string, number int) string {
	return stepID + "/" + strconv.Itoa(number)
}

// ParseRowID gives false for a step's own id.
func ParseRowID(id string) (stepID string, number int, ok bool) {
	stepID, digits, _ := strings.Cut(id, "/")
	number, _ = strconv.Atoi(digits)
	return stepID, number, number > 0 && id == RowID(stepID, number)
}
