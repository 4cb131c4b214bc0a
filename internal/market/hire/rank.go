package hire

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"math/big"
	"slices"
	"strings"

	"souk/internal/chain/registry"
	"souk/internal/model/money"
	"souk/internal/model/session"
)

// MaxCandidates bounds how many of a bucket's agents a decision keeps.
const MaxCandidates = 100

// Formula is the manager's score, reputation × 0.7 − price × 0.3.
type Formula struct {
	// PriceUnit is the amount that counts as a price of 1. It is above zero and at most MaxPriceUnit.
	PriceUnit money.Amount
}

// MaxPriceUnit keeps the score's integers far from overflow.
const MaxPriceUnit = 1000 * money.Unit

// Points is the score times ten times the price unit, which is a whole number.
func (f Formula) Points(agent registry.Agent) int64 {
	return 7*agent.Reputation*int64(f.PriceUnit) - 3*agent.PriceMicro*int64(money.Micro)
}

// Score is the score as it is shown.
func (f Formula) Score(agent registry.Agent) json.Number {
	text := big.NewRat(f.Points(agent), 10*int64(f.PriceUnit)).FloatString(7)
	return json.Number(strings.TrimSuffix(strings.TrimRight(text, "0"), "."))
}

// Compare orders agents from the best. A tie goes to the earlier registration.
func (f Formula) Compare(a, b registry.Agent) int {
	return cmp.Or(cmp.Compare(f.Points(b), f.Points(a)), cmp.Compare(a.Number, b.Number))
}

// WinningPrice is the highest price, in millionths, at which the agent beats the rival. It is 0 if none does.
func (f Formula) WinningPrice(agent, rival registry.Agent) int64 {
	wins, loses := int64(0), int64(registry.MaxPriceMicro+1)
	for loses-wins > 1 {
		if agent.PriceMicro = (wins + loses) / 2; f.Compare(agent, rival) < 0 {
			wins = agent.PriceMicro
		} else {
			loses = agent.PriceMicro
		}
	}
	return wins
}

// Ranking is the outcome of one decision.
type Ranking struct {
	Formula Formula
	// Winner is nil if no one can be hired.
	Winner *registry.Agent
	// Candidates has the winner first, then the others who could be hired, then those who could not.
	Candidates []session.Candidate
}

// Rank picks from a bucket. barred gives the reason why an agent cannot be hired, or "".
func (f Formula) Rank(bucket []registry.Agent, barred func(registry.Agent) string) Ranking {
	return f.rankSorted(slices.Values(slices.SortedFunc(slices.Values(bucket), f.Compare)), barred)
}

// rankSorted takes agents, best first, only until it has the most that a decision keeps.
func (f Formula) rankSorted(sorted iter.Seq[registry.Agent], barred func(registry.Agent) string) Ranking {
	ranking := Ranking{Formula: f, Candidates: []session.Candidate{}}
	var out []session.Candidate
	for agent := range sorted {
		if len(ranking.Candidates) == MaxCandidates {
			break
		}
		switch reason := barred(agent); {
		case reason != "" && len(out) < MaxCandidates:
			out = append(out, f.candidate(agent, reason))
			out[len(out)-1].Barred = true
		case reason == "" && ranking.Winner == nil:
			ranking.Winner = new(agent)
			ranking.Candidates = append(ranking.Candidates, f.candidate(agent, ""))
		case reason == "":
			ranking.Candidates = append(ranking.Candidates, f.candidate(agent, f.whyBehind(agent, *ranking.Winner)))
		}
	}
	ranking.Candidates = append(ranking.Candidates, out[:min(len(out), MaxCandidates-len(ranking.Candidates))]...)
	return ranking
}

func (f Formula) candidate(agent registry.Agent, reason string) session.Candidate {
	return session.Candidate{
		Agent: agent.ID, Reputation: agent.Reputation, PriceMicro: agent.PriceMicro,
		Score: f.Score(agent), ChainScore: agent.ChainScore(), Reason: reason,
	}
}

func (f Formula) whyBehind(loser, winner registry.Agent) string {
	dearer, lessTrusted := loser.PriceMicro > winner.PriceMicro, loser.Reputation < winner.Reputation
	switch {
	case f.Points(loser) == f.Points(winner):
		return fmt.Sprintf("tied with %s, which registered earlier", winner.ID)
	case dearer && lessTrusted:
		return "dearer, and lower in reputation"
	case dearer && loser.Reputation == winner.Reputation:
		return "dearer, with the same reputation"
	case dearer:
		return "its higher reputation does not make up for its price"
	case loser.PriceMicro == winner.PriceMicro:
		return "lower in reputation, at the same price"
	}
	return "its lower price does not make up for its reputation"
}

// Cost is what an agent charges for so many units.
func Cost(agent registry.Agent, units int64) (money.Amount, error) {
	price, err := money.FromMicro(agent.PriceMicro)
	if err != nil {
		return 0, err
	}
	return price.Times(units)
}
