package faults

import (
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"souk/internal/model/capability"
	"souk/internal/model/money"
	"souk/internal/model/session"
)

func (j *judge) noStrangerSawADocument() {
	for _, leak := range j.wire.leaks {
		j.find("a stranger saw a document", "%s", leak)
	}
}

// provenWorkersGotTheirTurn excuses a step that failed, or went to an unproven worker, only if the crashes or the user
// left no proven one to do it.
func (j *judge) provenWorkersGotTheirTurn() {
	for _, q := range j.queries {
		if q.ended.Status == session.Declined && q.isAmple() && len(q.Exclude) == 0 && q.Capability != render && q.Capability != stamp && !strings.Contains(q.ended.Answer, "benched") {
			j.find("a query was declined", "query %d: %s", q.marker, q.ended.Answer)
		}
		for _, step := range q.ended.Steps {
			unchecked := slices.ContainsFunc(step.Hires, func(h session.Hire) bool { return h.Unchecked && h.Status == session.HirePaid })
			var output struct{ Result string }
			_ = json.Unmarshal(step.Output, &output) // No output has no result.
			isSum := slices.Contains([]string{capability.Math, tally, render, stamp}, step.Capability)
			wrong := isSum && step.Status == session.StepDone && output.Result != strconv.Itoa(markerIn(step.Input)+addend)
			if wrong && !unchecked || unchecked && !strings.Contains(q.ended.Answer, "unchecked") {
				j.find("a wrong or unchecked answer does not say so", "query %d: %s\n%+v", q.marker, q.ended.Answer, step)
			}
			if left := j.provenLeftOut(step); (step.Status != session.StepDone || unchecked) && left != "" && q.isAmple() && !q.cancel {
				j.find("a proven worker was left out", "query %d, where %s was not tried: %+v", q.marker, left, step)
			}
		}
	}
}

// provenLeftOut names a trusted worker that could have done a step and was not tried, or gives "".
func (j *judge) provenLeftOut(step session.Step) string {
	for _, c := range step.Candidates {
		tried := slices.ContainsFunc(step.Hires, func(h session.Hire) bool { return h.Agent == c.Agent })
		unavailable := c.Reason == session.NotPinned || c.Reason == session.Excluded || strings.HasPrefix(c.Reason, "benched until")
		if slices.Contains(j.trusted, c.Agent) && !tried && !unavailable {
			return c.Agent
		}
	}
	return ""
}

// lostToThieves gives what the chain shows of users' money in thieves' hands, and the thefts from each step.
func (j *judge) lostToThieves() (lost money.Amount, thefts map[int]int) {
	thefts = map[int]int{}
	for _, moved := range j.chain.transfers {
		if marker := j.wire.payments[moved.nonce].marker; moved.to == j.thieves && marker != 0 {
			lost += moved.amount
			thefts[marker]++
		}
	}
	return lost, thefts
}

func (j *judge) lossesKeptTheirBounds() {
	lost, thefts := j.lostToThieves()
	for marker, count := range thefts {
		if count > 2 {
			j.find("a job's losses passed their bound", "step %d was robbed %d times", marker, count)
		}
	}
	// The payment that reaches the cap may pass it.
	if bound := (lossCap() + thiefPrice - 1) * money.Amount(j.days); lost > bound {
		j.find("the day's losses passed their bound", "%s was lost, and the bound is %s", lost, bound)
	}
}

func (j *judge) strangersSummary() string {
	lost, _ := j.lostToThieves()
	listed := len(j.chain.agents) - len(j.trusted) - len([]string{"fickle", forger, hoarder, idler, stall})
	return fmt.Sprintf("%d strangers, %d trials (%d wrong), %s of users' money lost under a cap of %s", listed, j.books.trials, len(j.books.wrong), lost, lossCap())
}
