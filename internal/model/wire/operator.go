package wire

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"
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

// Summary says who would get the next job, and how the agent has fared, in whole sentences.
func (r LostHires) Summary() (sentences []string) {
	say := func(format string, args ...any) { sentences = append(sentences, fmt.Sprintf(format, args...)) }
	if now := r.Now; now == nil {
		say("%s would get the next %s job.", r.Agent, r.Capability)
	} else {
		say("The next %s job would go to %s, not %s: %s.", r.Capability, cmp.Or(now.Winner, "no one"), r.Agent, now.Reason)
		if remedy := now.Remedy(); remedy != "" {
			say("It would win with %s.", remedy)
		}
		if now.Proof == session.Unproven {
			say("It is unproven in this market. Passing its trials, or its owner's `souk trust %s`, would change that.", r.Agent)
		}
	}
	if r.Jobs == 0 {
		say("This market has had no %s job lately for which it was a candidate.", r.Capability)
	} else {
		say("It did %d of the last %s.", r.Won, jobs(r.Jobs))
	}
	return sentences
}

// Remedy says what would have won the job, or is "" if nothing would.
func (l LostHire) Remedy() string {
	var ways []string
	if l.WinningPriceMicro > 0 {
		ways = append(ways, fmt.Sprintf("a price of %s USDC", money.Amount(l.WinningPriceMicro)*money.Micro))
	}
	if l.JobsToReach > 0 {
		ways = append(ways, fmt.Sprintf("a reputation of %d (%s away)", l.WinningReputation, jobs(l.JobsToReach)))
	}
	return strings.Join(ways, ", or ")
}

func jobs(n int) string {
	if n == 1 {
		return "1 job"
	}
	return fmt.Sprintf("%d jobs", n)
}

// CheckRequest names the agent to check.
type CheckRequest struct {
	Agent string `json:"agent" maxLength:"48"`
}
