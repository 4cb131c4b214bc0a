package rules

import (
	"bytes"
	"fmt"
	"slices"

	"souk/internal/model/capability"
	"souk/internal/platform/plaintext"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner/quantity"
)

// draft is a plan in the making. Readers only append to its slices or replace them, so a plain copy serves as a trial.
type draft struct {
	request plan.Request
	// isPasted says that the request's text was cut from its query, so that no reference can stand for it.
	isPasted bool

	steps            []plan.Step
	notes, questions []string
	suggestions      []plan.Suggestion
	// parts are the clauses that have been read, and used the steps that the present one has used.
	parts        []part
	used         []plan.Step
	quoteFor     string
	usedSupplied bool
	// hasUnusedText says that a clause only gave a text, and no job has worked on it yet.
	hasUnusedText bool
	// isPointed says that a clause named prose as the source of the answers after it.
	isPointed bool
	// isWhole says that the present clause has gone into a step word for word.
	isWhole bool
	// problem says why what the last reader added cannot be bought.
	problem string

	// The rest is what a later "it" may mean.
	results []quantity.Result
	prose   plan.Text
	summary plan.Text
	subject string
	// waiting holds jobs whose text has not been named yet, as in "summarize and judge the mood of …".
	waiting []textJob
}

// add appends a step, unless the plan has the same one already, and returns the reference to its output.
func (d *draft) add(name string, input any, templates ...string) plan.Reference {
	role, listed := d.request.Role(name)
	step := plan.NewStep(plan.StepID(len(d.steps)), role, plaintext.MustJSON(input), templates)
	same := slices.IndexFunc(d.steps, func(s plan.Step) bool { return s.Capability == name && bytes.Equal(s.Input, step.Input) })
	if same >= 0 && capability.IsCityTrade(name) { // Asked twice, an answer is the same; an order may be meant twice.
		d.problem = "it repeats an order, so give the whole quantity once"
	}
	if same >= 0 {
		d.used = append(d.used, d.steps[same])
		return plan.Reference(d.steps[same].ID)
	}
	if !listed {
		d.problem = "no worker is listed for " + name + " right now"
	} else if len(d.steps) == plan.MaxSteps {
		d.problem = fmt.Sprintf("a query may have at most %d steps", plan.MaxSteps)
	} else if err := role.Check(step); err != nil {
		d.problem = plaintext.Line(err.Error(), 200)
	} else {
		d.steps, d.used = append(d.steps, step), append(d.used, step)
	}
	return plan.Reference(step.ID)
}

// supplied refers to the supplied document, if there is one.
func (d *draft) supplied() (plan.Text, bool) {
	if d.request.Text == "" {
		return plan.Text{}, false
	}
	if d.usedSupplied = true; d.isPasted {
		return plan.Text{Value: d.request.Text}, true
	}
	return plan.Supplied.Text(), true
}

// note records assumptions.
func (d *draft) note(texts ...string) {
	d.notes = plan.AddNotes(d.notes, texts...)
}

// ask records what a role would need to know. It returns true, since the clause was understood.
func (d *draft) ask(question string) bool {
	d.questions = append(d.questions, question)
	return true
}

// suggest offers a reading that the user can run in place of the clause. The query replaces that clause alone.
func (d *draft) suggest(suggestion plan.Suggestion) {
	if !slices.Contains(d.suggestions, suggestion) {
		d.suggestions = append(d.suggestions, suggestion)
	}
}
