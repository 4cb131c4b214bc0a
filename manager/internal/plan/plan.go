// Package plan holds a graph of steps, and turns the outputs of earlier steps into the inputs of later ones.
package plan

import (
	"encoding/json"
	"slices"
	"time"

	"souk/internal/model/money"
	"souk/internal/platform/document"
	"souk/internal/platform/table"
)

// MaxSteps bounds a plan.
const MaxSteps = 12

// The planners.
const (
	ByRules = "rules"
	ByModel = "model"
)

// Request is what a planner is given.
type Request struct {
	Query string
	// Text is a supplied document. It is data, never a request.
	Text string
	// Files are the parts of Text that came as files.
	Files []File
	// Roles is what the live catalog offers.
	Roles []Role
	// Now is the time from which "yesterday" and "the last 24 hours" count.
	Now time.Time
	// Earlier is set if the request is a follow-up.
	Earlier *Earlier
	// Capability, if set, is the role that the user chose for this request.
	Capability string
}

// File is the text of a supplied file.
type File struct {
	Name string
	Kind document.Kind
	Text string
	// Omitted, if set, tells of a part that could not be read.
	Omitted string
}

// Earlier is the query that a follow-up refers to.
type Earlier struct {
	Query string
	// Text is the document that was supplied with it.
	Text  string
	Files []File
	Plan  Plan
	// Outputs holds, by step id, the output of each step that was done.
	Outputs map[string]json.RawMessage
	// GaveFile says that EarlierFile stands for something.
	GaveFile bool
	// Table is the one that it worked on, with its new columns.
	Table *table.Table
}

// Role is a capability that has at least one active agent.
type Role struct {
	Capability string
	Name       string
	// Description is the lister's own words, unless the capability is a standard one.
	Description string
	// InputSchema is a JSON Schema. Without one, a capability that is not standard takes {"query": …}.
	InputSchema json.RawMessage
	// Examples are requests that the seller says it serves.
	Examples []string
	// Sellers are the firms that sell in one of the city's buckets.
	Sellers []Seller
	// Product is the name that a player gave what they sell, if the bucket's name does not spell it.
	Product string
}

// Seller is a firm of the city, under the name that its owner gave it.
type Seller struct {
	Agent string `json:"agent"`
	Name  string `json:"name"`
}

// Plan is what to buy. It is stored as JSON, and must mean the same when it is read back.
type Plan struct {
	// Planner is "rules" or "model".
	Planner string `json:"planner"`
	// Steps need only steps before them. With none, the query is declined.
	Steps []Step `json:"steps"`
	// Figures are the numbers that the request asks for, which lead its answer.
	Figures []Figure `json:"figures,omitempty"`
	// Table is set if the steps work on the rows of one.
	Table *Table `json:"table,omitempty"`
	// Declined tells the user why there are no steps, and what to ask instead.
	Declined string `json:"declined,omitempty"`
	// Suggestions are readings of a declined request that could be run.
	Suggestions []Suggestion `json:"suggestions,omitempty"`
	// Notes are assumptions made and parts left out.
	Notes []string `json:"notes,omitempty"`
	// Partial says that no step serves some part of the request.
	Partial bool `json:"partial,omitempty"`
	// QuoteFor is set if the request asks what its steps would cost. It is the query that would buy them.
	QuoteFor string `json:"quoteFor,omitempty"`
	// BudgetCap is a limit that the query itself set. It can only lower the budget.
	BudgetCap *money.Amount `json:"budgetCap,omitempty"`
}

// AddNotes appends those of some notes that are neither empty nor there already.
func AddNotes(notes []string, more ...string) []string {
	for _, note := range more {
		if note != "" && !slices.Contains(notes, note) {
			notes = append(notes, note)
		}
	}
	return notes
}

// Suggestion is a request that the user may have meant.
type Suggestion struct {
	// Text says in a few words what it would do.
	Text  string `json:"text"`
	Query string `json:"query"`
	// Share is set if the suggestion lets any worker see the documents.
	Share bool `json:"share,omitempty"`
	// Capability is set if the suggestion names a listing.
	Capability string `json:"capability,omitempty"`
}

// Step is one job.
type Step struct {
	ID         string   `json:"id"`
	Role       string   `json:"role"`
	Capability string   `json:"capability"`
	Needs      []string `json:"needs"`
	// Input is as much of the input as is known before anything has run.
	Input json.RawMessage `json:"input"`
	// Templates names the fields of Input that hold references, which Resolve fills in. Other fields are literal.
	Templates []string `json:"templates,omitempty"`
	// FileFields are those of Templates whose reference stands for a file, and not for its text.
	FileFields []string `json:"fileFields,omitempty"`
	// Document says that the input is, or is made from, a document of the user's.
	Document bool `json:"document,omitempty"`
	// Each is set if the step is one job for each row. Its Input then only shows which columns go where.
	Each *Each `json:"each,omitempty"`
	// Seller is the city's firm that the request named. Only that firm may be hired.
	Seller *Seller `json:"seller,omitempty"`
	// Product is its role's, if it has one.
	Product string `json:"product,omitempty"`
}
