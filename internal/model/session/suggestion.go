package session

import "souk/internal/model/money"

// Suggestion is a request that the user of a declined one may have meant.
type Suggestion struct {
	Text       string    `json:"text" doc:"What it would do, in a few words. It may quote a lister"`
	Capability string    `json:"capability,omitempty" doc:"Set if it names a listing"`
	Request    Suggested `json:"request" doc:"A body for POST /api/query, to send as it stands"`
}

// Suggested is a query under the terms of the one that was declined.
type Suggested struct {
	Query    string       `json:"query"`
	Budget   money.Amount `json:"budget"`
	DailyCap money.Amount `json:"perDay,omitempty"`
	Text     string       `json:"text,omitempty" doc:"Only in a quote, which has no session for textFrom to name"`
	Files    []Upload     `json:"files,omitempty" doc:"Likewise"`
	TextFrom string       `json:"textFrom,omitempty"`
	After    string       `json:"after,omitempty"`
	Choice
}
