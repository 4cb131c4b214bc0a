package wire

import (
	"time"

	"souk/internal/model/money"
	"souk/internal/model/session"
)

// The usual and the largest size of a page of sessions.
const (
	DefaultSessions = 20
	MaxSessions     = 100
)

// DemoHeader, on a request with the owner's token, makes the demo a caller of its own. An API key would do that too, but
// would close the node to visitors who have none.
const DemoHeader = "Souk-Demo"

// SessionSearch asks for a page of the caller's own sessions.
type SessionSearch struct {
	// Words must each start a word of a session's query, in any case and order.
	Words string
	// Before is the Next of the page before, or "" for the newest.
	Before string
	Limit  int
}

// Sessions is a page of a caller's sessions, newest first.
type Sessions struct {
	Sessions []SessionSummary `json:"sessions"`
	// Next is "" on the last page.
	Next string `json:"next,omitempty"`
}

// SessionSummary is a session without its answer and steps.
type SessionSummary struct {
	ID        string         `json:"sessionId"`
	Query     string         `json:"query"`
	Status    session.Status `json:"status"`
	Budget    money.Amount   `json:"budget"`
	Spent     money.Amount   `json:"spent"`
	CreatedAt time.Time      `json:"createdAt"`
}
