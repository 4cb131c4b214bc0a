package evaluation

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"

	"souk/internal/model/capability"
	"souk/internal/platform/llm"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner"
	"souk/manager/internal/planner/lex"
	"souk/manager/internal/planner/quantity"
)

// modelSample is how many rows of each label a model is tried on, since each costs seconds or money.
const modelSample = 15

// PlannerScores is the result of Routing. It prints as a table.
type PlannerScores []PlannerScore

// PlannerScore is how one planner did on one part of the data.
type PlannerScore struct {
	Planner string `json:"planner"`
	Part    string `json:"part"`
	// Right counts the Answerable requests that got the right role and a usable input.
	Answerable int `json:"answerable"`
	Right      int `json:"right"`
	// Paid counts the Others that got a step, and so would have cost money.
	Others int `json:"others"`
	Paid   int `json:"paid"`
	// FellBack counts the requests on which a model failed and the rules planned instead.
	FellBack int `json:"fellBack"`
}

// Routing scores the rule planner on routing.jsonl in dataDir. Given a model, it also scores both planners on
// a fixed sample of the held-back half. It hires nobody.
func Routing(ctx context.Context, dataDir string, model *llm.Model) (PlannerScores, error) {
	rows, err := readRows[routingRow](os.DirFS(dataDir), "routing.jsonl")
	if err != nil {
		return nil, err
	}
	development := slices.DeleteFunc(slices.Clone(rows), routingRow.isHeldBack)
	heldBack := slices.DeleteFunc(rows, func(row routingRow) bool { return !row.isHeldBack() })
	scores := PlannerScores{scorePlanner(ctx, nil, "development half", development), scorePlanner(ctx, nil, "held-back half", heldBack)}
	if model != nil {
		sample := sampleRouting(heldBack)
		scores = append(scores, scorePlanner(ctx, nil, "held-back sample", sample), scorePlanner(ctx, model, "held-back sample", sample))
	}
	return scores, ctx.Err()
}

// String implements fmt.Stringer.
func (scores PlannerScores) String() string {
	lines := []string{"planner\trows\tright role, usable input\tpaid for the rest\tfell back to rules"}
	for _, s := range scores {
		lines = append(lines, fmt.Sprintf("%s\t%s\t%s\t%s\t%d", s.Planner, s.Part, share(s.Right, s.Answerable), share(s.Paid, s.Others), s.FellBack))
	}
	return aligned(lines)
}

type routingRow struct {
	Query string `json:"query"`
	// Expect is a capability, or "none".
	Expect string `json:"expect"`
}

func (row routingRow) missing() string {
	if row.Query == "" || row.Expect == "" {
		return `"query" and "expect"`
	}
	return ""
}

func (row routingRow) digest() []byte {
	sum := sha256.Sum256([]byte(row.Query))
	return sum[:]
}

// isHeldBack splits the rows in two by hash.
func (row routingRow) isHeldBack() bool {
	return row.digest()[0]%2 == 1
}

// isAnswerable rules out rows that name a role but give it nothing to work on: a sum with no number, algebra, and
// placeholder countries. These rules are model-labelled.
func (row routingRow) isAnswerable() bool {
	tokens := lex.Scan(row.Query)
	switch row.Expect {
	case "none":
		return false
	case capability.Math:
		return len(tokens.Of(lex.Number)) > 0 && !tokens.Has("x squared|cubed")
	case capability.Price:
		return !tokens.Has("country|currency a|b|x|y")
	}
	return true
}

func sampleRouting(rows []routingRow) []routingRow {
	rows = slices.SortedFunc(slices.Values(rows), func(a, b routingRow) int { return bytes.Compare(a.digest(), b.digest()) })
	taken := map[string]int{}
	return slices.DeleteFunc(rows, func(row routingRow) bool {
		taken[row.Expect]++
		return taken[row.Expect] > modelSample
	})
}

func scorePlanner(ctx context.Context, model *llm.Model, part string, rows []routingRow) PlannerScore {
	roles := marketOf(nil, false)
	score := PlannerScore{Planner: plan.ByRules, Part: part}
	if model != nil {
		score.Planner = model.Name()
	}
	for _, row := range rows {
		planned := planner.Plan(ctx, model, plan.Request{Query: row.Query, Roles: roles})
		if model != nil && planned.Planner == plan.ByRules {
			score.FellBack++
		}
		if row.isAnswerable() {
			score.Answerable++
			if isRightPlan(row, planned.Steps) {
				score.Right++
			}
		} else {
			score.Others++
			if len(planned.Steps) > 0 {
				score.Paid++
			}
		}
	}
	return score
}

// isRightPlan says whether every step has the row's role and an input that a worker takes, and no number of the request
// was lost. The data has no answers, so it cannot tell a right operator or direction from a wrong one.
func isRightPlan(row routingRow, steps []plan.Step) bool {
	var inputs strings.Builder
	for _, step := range steps {
		var in capability.MathInput
		isSum := json.Unmarshal(step.Input, &in) == nil && quantity.IsNotation(lex.Scan(in.Expression))
		if step.Capability != row.Expect || capability.CheckInput(step.Capability, step.Input) != nil || step.Capability == capability.Math && !isSum {
			return false
		}
		inputs.WriteString(strings.NewReplacer(`"`, " ", ",", " ").Replace(string(step.Input)))
	}
	used := lex.Scan(inputs.String()).Of(lex.Number)
	for _, asked := range lex.Scan(row.Query).Of(lex.Number) {
		if asked.Text != "1" && !slices.ContainsFunc(used, func(t lex.Token) bool { return t.Text == asked.Text }) {
			return false
		}
	}
	return len(steps) > 0
}
