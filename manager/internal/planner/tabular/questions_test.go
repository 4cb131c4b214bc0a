package tabular

import (
	"encoding/json"
	"flag"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"

	"souk/internal/model/capability"
	"souk/internal/platform/document"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner/rules"
)

var questionsFile = flag.String("questions", "testdata/questions.txt", "the questions to score; the default file explains its format")

func TestEverydayQuestions(t *testing.T) {
	file, err := os.ReadFile(*questionsFile)
	if err != nil {
		t.Fatal(err)
	}
	score := map[string]int{}
	for _, section := range strings.Split("\n"+string(file), "\n## ")[1:] {
		name, rest, _ := strings.Cut(section, "\n")
		text, cases, _ := strings.Cut(rest, "--\n")
		for line := range strings.SplitSeq(strings.TrimSpace(cases), "\n") {
			query, want, _ := strings.Cut(line, " => ")
			request := plan.Request{Query: query, Text: text, Files: []plan.File{{Name: name + ".csv", Kind: document.Table, Text: text}}, Roles: market()}
			p, ok := Plan(request)
			if !ok {
				p = rules.Plan(request)
			}
			answers, verdict := strings.Split(want, " or "), "wrong"
			if len(p.Steps) == 0 {
				verdict = "declined"
			} else if slices.ContainsFunc(answers, func(answer string) bool { return gives(p, answer) }) {
				verdict = "right"
			}
			if score[verdict]++; verdict == "declined" && len(p.Suggestions) > 0 {
				score["declined with suggestions"]++
			}
			if verdict == "wrong" || verdict == "declined" && !slices.Contains(answers, "ask") {
				t.Errorf("%s, %s: %s\n got %.110s %v", verdict, name, line, p.Declined, resultsOf(p))
			}
		}
	}
	t.Log(score)
}

// gives says whether a plan has just the results of an answer.
func gives(p plan.Plan, answer string) bool {
	results, parts := resultsOf(p), strings.Split(answer, "; ")
	for _, part := range parts {
		name, figure, isNamed := strings.Cut(part, "=")
		want, err := strconv.ParseFloat(figure, 64)
		if !isNamed {
			if want, err = strconv.ParseFloat(part, 64); err == nil {
				name = ""
			}
		}
		if !slices.ContainsFunc(results, func(got result) bool {
			return strings.Contains(got.label, name) && (err != nil || math.Abs(got.value-want) <= 1e-5*math.Abs(want))
		}) {
			return false
		}
	}
	return len(results) == len(parts)
}

type result struct {
	label string
	value float64
}

func resultsOf(p plan.Plan) (results []result) {
	for i, step := range p.Steps {
		got := result{label: step.Capability, value: math.NaN()}
		var in capability.MathInput
		if step.Each != nil {
			row := slices.IndexFunc(step.Each.Rows, func(row plan.Row) bool { return row.Input != nil })
			column := slices.IndexFunc(p.Table.Cells[row], func(cell string) bool {
				return strings.Contains(string(step.Each.Rows[row].Input), `"`+cell+`"`)
			})
			got.label = fmt.Sprintf("%s(%s, %d)", step.Capability, p.Table.Columns[max(column, 0)], step.Each.Jobs)
		} else if json.Unmarshal(step.Input, &in) == nil && i < len(p.Figures) {
			expression, _ := parser.ParseExpr(in.Expression)
			got = result{p.Figures[i].Label, evaluate(expression)}
		}
		results = append(results, got)
	}
	return results
}

func evaluate(expression ast.Expr) float64 {
	switch e := expression.(type) {
	case *ast.BasicLit:
		value, _ := strconv.ParseFloat(e.Value, 64)
		return value
	case *ast.ParenExpr:
		return evaluate(e.X)
	case *ast.UnaryExpr:
		return -evaluate(e.X)
	case *ast.BinaryExpr:
		x, y := evaluate(e.X), evaluate(e.Y)
		return map[token.Token]float64{token.ADD: x + y, token.SUB: x - y, token.MUL: x * y, token.QUO: x / y}[e.Op]
	case *ast.CallExpr:
		var values []float64
		for _, argument := range e.Args {
			values = append(values, evaluate(argument))
		}
		low, high := slices.Min(values), slices.Max(values)
		return map[string]float64{"min": low, "max": high, "avg": (low + high) / 2}[fmt.Sprint(e.Fun)]
	}
	return math.NaN()
}
