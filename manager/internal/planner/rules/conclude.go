package rules

import (
	"slices"

	"souk/manager/internal/plan"
	"souk/manager/internal/planner/gate"
)

// conclude gives the steps that were read, if the gate lets them through and nothing is in doubt.
func (r reading) conclude() (plan.Plan, []gate.Objection) {
	result := plan.Plan{Planner: plan.ByRules, Steps: []plan.Step{}, BudgetCap: r.budget}
	if len(r.steps) == 0 {
		return result, nil
	}
	parts := r.forGate()
	objections := gate.Check(parts, r.request.Now)
	if len(objections) > 0 || len(r.waiting) > 0 || r.hasUnusedText || r.quoteFor != "" && len(r.parts) > 1 {
		return result, objections
	}
	result.Steps, result.Notes, result.QuoteFor = slices.Clone(r.steps), slices.Clone(r.notes), r.quoteFor
	result.Figures = r.figures()
	for _, p := range r.parts {
		result.Notes = append(result.Notes, p.questions...)
	}
	if note := gate.LeftOut(parts, r.request.Now); note != "" {
		result.Partial, result.Notes = true, append(result.Notes, note)
	}
	if r.request.Text != "" && !r.usedSupplied {
		result.Notes = append(result.Notes, "No step needed the supplied text.")
	}
	return result, nil
}

// forGate gives the parts as the gate takes them. One that only named a job or a text is served by the others' steps.
func (r reading) forGate() []gate.Part {
	parts := make([]gate.Part, len(r.parts))
	for i, p := range r.parts {
		if parts[i] = p.Part; p.understood && len(p.Steps) == 0 {
			parts[i].Steps = r.steps
		}
	}
	return parts
}
