package trials

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"souk/internal/market/trials/exam"
	"souk/internal/market/trials/policy"
	"souk/internal/model/capability"
	"souk/internal/model/session"
	"souk/internal/payment/buyer"
	"souk/internal/platform/plaintext"
)

// reviewTimeout bounds the check of one disputed answer.
const reviewTimeout = 20 * time.Second

// review judges an answer by the input that its worker was given, and never by the request behind that.
func (r *Runner) review(ctx context.Context, purchase buyer.Purchase, input []byte) exam.Mark {
	e, _ := exam.For(purchase.Capability)
	if e.Review == nil {
		return exam.Mark{Verdict: policy.Unchecked, Reason: "the node cannot check answers of this kind"}
	}
	ctx, cancel := context.WithTimeout(ctx, reviewTimeout)
	defer cancel()
	evidence := exam.Evidence{
		Question: exam.Question{Input: string(input)}, Answer: exam.Answer{Output: purchase.Output},
		Age: time.Since(purchase.Closed.Time()), Web: r.cfg.Web,
	}
	if e.SecondOpinion {
		evidence.Others = r.secondOpinions(ctx, purchase.Capability, input)
	}
	return e.Review(ctx, evidence)
}

// secondOpinions runs the built-in workers' code on an input. Their answers go to the judge alone.
func (r *Runner) secondOpinions(ctx context.Context, name string, input []byte) (answers []exam.Answer) {
	for _, worker := range r.cfg.Builtin {
		if worker.Capability != name {
			continue
		}
		output, err := worker.Run(ctx, capability.Job{Input: input})
		if err != nil {
			continue
		}
		if encoded, err := json.Marshal(output); err == nil {
			answers = append(answers, exam.Answer{Output: encoded, Witness: true})
		}
	}
	return answers
}

// whyNotCounted says why a caller's word alone may not count against a worker, or "".
func whyNotCounted(s session.Session, step session.Step, purchase buyer.Purchase) string {
	switch {
	case purchase.Proof == session.Pinned || slices.ContainsFunc(step.Candidates, func(c session.Candidate) bool { return c.Reason == session.NotPinned }):
		return "you chose this worker by a pin"
	case s.Planner != session.PlannedDirectly && !isQuoted(step.Input, s.Query):
		return "the worker was not given your own words, so the request may have been misread"
	}
	return ""
}

// isQuoted says whether every value of an input stands in the query as it is.
func isQuoted(input []byte, query string) bool {
	var fields map[string]any
	if plaintext.ParseJSON(input, &fields) != nil {
		return false
	}
	query = strings.ToLower(query)
	for _, value := range fields {
		if !strings.Contains(query, strings.ToLower(fmt.Sprint(value))) {
			return false
		}
	}
	return true
}
