package hire

import (
	"cmp"
	"encoding/json"
	"fmt"
	"iter"
	"math/big"
	"slices"
	"sort"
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
	// Candidates has the winner first, then those who lost to it by score, then those who wait for them, then those who
	// may not be hired.
	Candidates []session.Candidate

	place func(registry.Agent) place
	// best is the winner's tier.
	best tier
}

// Proof gives the proof of any agent in the bucket, whether or not it is among the candidates.
func (r Ranking) Proof(agent registry.Agent) session.Proof {
	return r.place(agent).proof
}

// SitsOut gives the reason why no score would win the job for an agent, or "".
func (r Ranking) SitsOut(agent registry.Agent) string {
	return r.place(agent).sitsOut(r.best)
}

func (p place) sitsOut(best tier) string {
	if p.barred != "" || p.tier.compare(best) <= 0 {
		return p.barred
	}
	return p.tier.whyAfter(best)
}

// Rank picks from a bucket. barred gives the reason why an agent cannot be hired, or "".
func (f Formula) Rank(bucket []registry.Agent, barred func(registry.Agent) string) Ranking {
	return f.rankSorted(slices.Values(slices.SortedFunc(slices.Values(bucket), f.Compare)), func(agent registry.Agent) place {
		return place{barred: barred(agent)}
	})
}

// placed is an agent in a ranking.
type placed struct {
	registry.Agent
	place
}

// rankSorted takes agents, best score first, only until no later one could change what a decision keeps.
func (f Formula) rankSorted(sorted iter.Seq[registry.Agent], placeOf func(registry.Agent) place) Ranking {
	var hireable, barred []placed
	for agent := range sorted {
		p := placeOf(agent)
		if p.barred != "" {
			barred = insertWithinBound(barred, len(barred), agent, p)
			continue
		}
		at := sort.Search(len(hireable), func(i int) bool { return hireable[i].tier.compare(p.tier) > 0 })
		if hireable = insertWithinBound(hireable, at, agent, p); len(hireable) == MaxCandidates && hireable[MaxCandidates-1].tier == (tier{}) {
			break
		}
	}
	ranking := Ranking{Formula: f, Candidates: []session.Candidate{}, place: placeOf}
	if len(hireable) > 0 {
		ranking.Winner, ranking.best = &hireable[0].Agent, hireable[0].tier
	}
	for i, p := range slices.Concat(hireable, barred[:min(len(barred), MaxCandidates-len(hireable))]) {
		candidate := session.Candidate{
			Agent: p.ID, Reputation: p.Reputation, PriceMicro: p.PriceMicro, Score: f.Score(p.Agent), ChainScore: p.ChainScore(),
			Proof: p.proof, Reason: p.sitsOut(ranking.best),
		}
		if candidate.Barred = candidate.Reason != ""; !candidate.Barred && i > 0 {
			candidate.Reason = f.whyBehind(p.Agent, *ranking.Winner)
		}
		ranking.Candidates = append(ranking.Candidates, candidate)
	}
	return ranking
}

// insertWithinBound drops whoever then comes after the first MaxCandidates.
func insertWithinBound(list []placed, at int, agent registry.Agent, p place) []placed {
	if at == MaxCandidates {
		return list
	}
	return slices.Insert(list[:min(len(list), MaxCandidates-1)], at, placed{agent, p})
}

func (f Formula) whyBehind(loser, winner registry.Agent) string {
	dearer, lowerInReputation := loser.PriceMicro > winner.PriceMicro, loser.Reputation < winner.Reputation
	switch {
	case f.Points(loser) == f.Points(winner):
		return fmt.Sprintf("tied with %s, which registered earlier", winner.ID)
	case dearer && lowerInReputation:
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
