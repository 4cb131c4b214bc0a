// Package proposal has a model propose a plan, and checks all of it before anything is paid.
//
// A proposal can name capabilities and their inputs, and nothing else: it has no place for a worker or a budget.
package proposal

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"souk/internal/platform/llm"
	"souk/internal/platform/plaintext"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner/gate"
	"souk/manager/internal/planner/listing"
	"souk/manager/internal/planner/rules"
)

type proposal struct {
	Steps   []step   `json:"steps"`
	LeftOut []string `json:"leftOut"`
}

type step struct {
	ID         string `json:"id"`
	Capability string `json:"capability"`
	// Role is what some models call the capability.
	Role  string                     `json:"role"`
	Needs []string                   `json:"needs"`
	Input map[string]json.RawMessage `json:"input"`
}

// Plan asks the model for a plan, and once more if the first is faulty. The error says why there is none.
func Plan(ctx context.Context, model *llm.Model, request plan.Request, clauses []rules.Clause) (plan.Plan, error) {
	request.Roles = listing.Shortlisted(request) // The prompt shows no others, and the checks accept none.
	p := newPrompt(request, model.MaxPromptBytes())
	var fault error
	question := p.user
	for range 2 {
		reply, err := model.CompleteJSON(ctx, p.system, question)
		if err != nil && !errors.Is(err, llm.ErrNoAnswer) {
			return plan.Plan{}, err
		}
		if fault = err; fault == nil {
			var result plan.Plan
			if result, fault = read(reply, request, clauses); fault == nil {
				result.Notes = append(result.Notes, p.notes...)
				return result, nil
			}
		}
		question = fmt.Sprintf("%s\n\nYour reply was: %s\nIt was refused: %s\nReply again, with the corrected JSON only.",
			p.user, clip(reply, 700), clip(fault.Error(), 300))
	}
	return plan.Plan{}, fmt.Errorf("its plan was refused twice: %s", clip(fault.Error(), 300))
}

func clip(text string, maxBytes int) string {
	return plaintext.Line(strings.ToValidUTF8(text[:min(len(text), maxBytes)], ""), maxBytes)
}

func read(reply string, request plan.Request, clauses []rules.Clause) (plan.Plan, error) {
	object, ok := llm.FindJSON(reply, "steps")
	if !ok {
		return plan.Plan{}, errors.New(`no JSON object with "steps"`)
	}
	var proposed proposal
	if err := json.Unmarshal(object, &proposed); err != nil {
		if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
			err = fmt.Errorf("%q cannot be a JSON %s", mismatch.Field, mismatch.Value)
		}
		return plan.Plan{}, err
	}
	steps, err := validate(proposed.Steps, request)
	if err != nil {
		return plan.Plan{}, err
	}
	result := plan.Plan{Planner: plan.ByModel, Steps: steps}
	if len(steps) == 0 {
		result.Declined = "No role fits this request. " + request.Offer()
		return result, nil
	}
	parts := partsOf(clauses, steps, proposed.LeftOut, request.Query)
	if objections := gate.Check(parts, request.Now); len(objections) > 0 {
		return plan.Plan{}, fmt.Errorf("it does not serve the whole request: %w", objections[0])
	}
	if note := gate.LeftOut(parts, request.Now); note != "" {
		result.Partial, result.Notes = true, []string{note}
	}
	return result, nil
}
