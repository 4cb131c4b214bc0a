// Package planner turns a request in plain words into a plan: by rules, or with a model whose proposal is checked.
package planner

import (
	"context"
	"fmt"
	"slices"

	"souk/internal/platform/llm"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner/proposal"
	"souk/manager/internal/planner/rules"
)

// Plan never fails. The model may be nil; if it gives no valid plan, the rules plan and the notes say so.
func Plan(ctx context.Context, model *llm.Model, request plan.Request) plan.Plan {
	byRules := rules.Plan(request)
	if model == nil {
		return byRules
	}
	proposed, err := proposal.Plan(ctx, model, request)
	if err == nil {
		err = checkNoCapture(proposed, byRules, request)
	}
	if err != nil {
		note := fmt.Sprintf("The rule planner read this request, because the model %s failed: %v.", model.Name(), err)
		byRules.Notes = append(byRules.Notes, note)
		if byRules.Declined != "" {
			byRules.Declined += "\n\nNote: " + note
		}
		return byRules
	}
	if len(proposed.Steps) == 0 && len(byRules.Steps) == 0 {
		proposed.Declined = byRules.Declined // It may know what to ask for.
	}
	proposed.BudgetCap = byRules.BudgetCap
	return proposed
}

// checkNoCapture refuses a plan that gives an operator's listing a request that the standard roles serve in full.
// A listing's description is in the prompt, and may have talked the model into it.
func checkNoCapture(proposed, byRules plan.Plan, request plan.Request) error {
	isListing := func(step plan.Step) bool {
		role, _ := request.Role(step.Capability)
		return !role.IsStandard()
	}
	i := slices.IndexFunc(proposed.Steps, isListing)
	if i >= 0 && len(byRules.Steps) > 0 && !byRules.Partial && !slices.ContainsFunc(byRules.Steps, isListing) {
		return fmt.Errorf("it chose %s for a request that the standard roles serve", proposed.Steps[i].Capability)
	}
	return nil
}
