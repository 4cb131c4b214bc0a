// Package planner turns a request in plain words into a plan: by rules, or with a model whose proposal is checked.
package planner

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"souk/internal/model/capability"
	"souk/internal/platform/llm"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner/listing"
	"souk/manager/internal/planner/proposal"
	"souk/manager/internal/planner/rules"
	"souk/manager/internal/planner/tabular"
)

// Plan never fails. The model may be nil; if it gives no valid plan, the rules plan and the notes say so.
func Plan(ctx context.Context, model *llm.Model, request plan.Request) plan.Plan {
	planned, isOfRows := tabular.Plan(request)
	if !isOfRows {
		planned = byRulesOrModel(ctx, model, request)
	}
	planned.Steps = MarkDocuments(planned.Steps, request)
	return planned
}

func byRulesOrModel(ctx context.Context, model *llm.Model, request plan.Request) plan.Plan {
	if model == nil {
		return rules.Plan(request)
	}
	reading := rules.Read(request)
	byRules := reading.Plan
	if needsRules(reading, request) {
		return byRules
	}
	proposed, err := proposal.Plan(ctx, model, request, reading.Clauses)
	if err == nil {
		err = cmp.Or(checkNoCapture(proposed, byRules, request), checkNoSearchForDocument(proposed, byRules, request))
	}
	if err != nil {
		note := fmt.Sprintf("The rule planner read this request, because the model %s failed: %v.", model.Name(), err)
		byRules.Notes = append(byRules.Notes, note)
		if byRules.Declined != "" {
			byRules.Declined += "\n\nNote: " + note
		}
		return byRules
	}
	if reading.Exact && len(proposed.Steps) > 0 {
		// Package gate cannot tell a wrong arithmetic operator from a right one. The grammar can, and knows the answer's unit.
		if slices.EqualFunc(proposed.Steps, byRules.Steps, isSameJob) {
			byRules.Planner = plan.ByModel
		}
		return byRules
	}
	if choosesAlike(proposed, byRules, request) {
		return byRules // The rules account for each word that they put in a field, and the gate cannot tell two fields apart.
	}
	if len(proposed.Steps) == 0 && len(byRules.Steps) == 0 {
		proposed.Declined, proposed.Suggestions = byRules.Declined, byRules.Suggestions // They may know what to ask for.
	}
	proposed.BudgetCap = byRules.BudgetCap
	return proposed
}

// needsRules says whether the rules found what a model's proposal cannot express: an ambiguity, a request for a quote, a
// named seller or a follow-up; or what it would be apt to drop: the question or the part that a summary is for.
func needsRules(reading rules.Reading, request plan.Request) bool {
	p := reading.Plan
	if len(p.Steps) == 0 {
		return reading.Exact
	}
	return request.Earlier != nil || p.QuoteFor != "" || slices.ContainsFunc(p.Steps, func(step plan.Step) bool {
		var in capability.SummarizeInput
		_ = json.Unmarshal(step.Input, &in) // A listing's fields may have other types.
		return step.Seller != nil || step.Capability == capability.Summarize && in.Question+in.Section != ""
	})
}

// choosesAlike says whether both planners hire the same roles, and a listing with fields among them.
func choosesAlike(proposed, byRules plan.Plan, request plan.Request) bool {
	hasFields := func(step plan.Step) bool {
		role, _ := request.Role(step.Capability)
		return listing.Is(role) && !listing.TakesRequests(role)
	}
	isSameRole := func(a, b plan.Step) bool { return a.Capability == b.Capability }
	return slices.EqualFunc(proposed.Steps, byRules.Steps, isSameRole) && slices.ContainsFunc(byRules.Steps, hasFields)
}

func isSameJob(a, b plan.Step) bool {
	fields := func(step plan.Step) (fields map[string]string) {
		_ = json.Unmarshal(bytes.ReplaceAll(step.Input, []byte(" "), nil), &fields) // A sum's and a price's are all strings.
		maps.DeleteFunc(fields, func(name, value string) bool { return name == "currency" && value == "USD" })
		return fields
	}
	return a.Capability == b.Capability && maps.Equal(fields(a), fields(b))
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
