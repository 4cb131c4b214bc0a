package wire

import (
	"encoding/json"
	"time"

	"souk/internal/model/money"
	"souk/internal/model/session"
)

// Listed is a row after its owner has registered, changed or retired it.
type Listed struct {
	Agent
	Active bool `json:"active"`
	// Tx is "" if nothing had to be written.
	Tx string `json:"tx,omitempty"`
}

// LostHires is how an agent fares against its rivals at one market.
type LostHires struct {
	Agent      string `json:"agent"`
	Capability string `json:"capability"`
	// Now is why a job would go to another at this moment. It is absent if the job would be the agent's.
	Now  *LostHire  `json:"now,omitempty"`
	Jobs int        `json:"jobs" doc:"How many of the capability's latest jobs the agent was a candidate for"`
	Won  int        `json:"won" doc:"How many of those it did"`
	Lost []LostHire `json:"lost" doc:"The latest of the rest, newest first"`
}

// LostHire is one job that went to another agent, or to no one. It holds nothing of the query.
type LostHire struct {
	At         time.Time     `json:"at"`
	Ledger     uint32        `json:"ledger"`
	Reason     string        `json:"reason"`
	Reputation int64         `json:"reputation"`
	PriceMicro int64         `json:"priceMicro"`
	Score      json.Number   `json:"score"`
	Proof      session.Proof `json:"proof,omitempty" enum:"own,trusted,pinned,tested,unproven"`
	PriceUnit  money.Amount  `json:"priceUnit" doc:"The amount that counted as a price of 1 in the scores"`

	Winner      string      `json:"winner,omitempty"`
	WinnerScore json.Number `json:"winnerScore,omitempty"`

	WinningPriceMicro int64 `json:"winningPriceMicro,omitempty" doc:"The highest price that would have won; absent if none would"`
	WinningReputation int64 `json:"winningReputation,omitempty" doc:"The lowest reputation that would have won at the same price; absent if none would"`
	JobsToReach       int   `json:"jobsToReach,omitempty" doc:"The successes in a row that lead to that reputation; absent if none do"`
}
