package planner

import (
	"encoding/json"
	"strings"
	"testing"

	"souk/internal/model/capability"
	"souk/manager/internal/plan"
)

const memo = "Zorbex will close its Leeds plant in May. About 1,200 jobs will go. Staff have not been told."

func planByRules(t *testing.T, request plan.Request) plan.Plan {
	for _, spec := range capability.Standard() {
		request.Roles = append(request.Roles, plan.Role{Capability: spec.Name, Name: spec.Role})
	}
	return Plan(t.Context(), nil, request)
}

// flags names a plan's steps, with a star on each that holds a document.
func flags(steps []plan.Step) string {
	var names []string
	for _, step := range steps {
		names = append(names, step.Capability+map[bool]string{true: "*"}[step.Document])
	}
	return strings.Join(names, " ")
}

func TestWhichStepsHoldADocument(t *testing.T) {
	for _, c := range []struct{ query, text, want string }{
		{"research this", memo, "research*"},
		{"summarize this, then give the sentiment of the summary", memo, "summarize* sentiment*"},
		{"what is 17 * 23, and summarize this", memo, "math summarize*"},
		{"the sentiment of each of these reviews", "Lovely\n难吃", "sentiment*"},
		{"summarize: " + memo, "", "summarize*"},
		{"research this: " + memo, "", "research*"},
		{"summarize this\n" + memo, "", "summarize*"},
		{"summarize this " + memo, "", "summarize*"},
		{memo + " Summarize the above.", "", "summarize*"},
		{"sentiment: I hate my boss", "", "sentiment*"},
		{`summarize "` + strings.Repeat(memo, 3) + `"`, "", "summarize*"},
		{"what is the sentiment of 'Verdict: I love it'", "", "sentiment"},
		{`summarize "` + memo + `"`, "", "summarize"},
		{"calculate: 17 * 23 + 4 - 1", "", "math"},
		{"summarize https://example.com/a", "", "summarize"},
		{"summarize the news on Stellar and tell me the mood", "", "news summarize sentiment"},
	} {
		if got := planByRules(t, plan.Request{Query: c.query, Text: c.text}); flags(got.Steps) != c.want {
			t.Errorf("%q: got %q, want %q (%s)", c.query, flags(got.Steps), c.want, got.Declined)
		}
	}
}

func TestASuggestionKeepsAPassageADocument(t *testing.T) {
	for _, query := range []string{"summarize in French: " + memo, "summarize this in French: We sell in May. Tell nobody.", "sentiment in French: I hate my boss"} {
		suggested := planByRules(t, plan.Request{Query: query}).Suggestions
		if len(suggested) == 0 {
			t.Fatalf("nothing is suggested for %q", query)
		}
		if got := flags(planByRules(t, plan.Request{Query: suggested[0].Query}).Steps); !strings.HasSuffix(got, "*") {
			t.Errorf("the suggestion %q gives %q", suggested[0].Query, got)
		}
	}
}

func TestWhatIsMadeFromADocumentStaysOneThroughFollowUps(t *testing.T) {
	after := func(request plan.Request, output string) *plan.Earlier {
		return &plan.Earlier{
			Query: request.Query, Text: request.Text, Plan: planByRules(t, request), Outputs: map[string]json.RawMessage{"s1": json.RawMessage(output)},
		}
	}
	const summary = `{"summary": "A factory shuts, with heavy losses."}`
	supplied, pasted := after(plan.Request{Query: "summarize this", Text: memo}, summary), after(plan.Request{Query: "summarize: " + memo}, summary)
	unflagged := after(plan.Request{Query: "summarize: " + memo}, summary)
	unflagged.Plan.Steps[0].Document = false
	second := after(plan.Request{Query: "summarize the summary", Earlier: pasted}, `{"summary": "Bad tidings."}`)
	for name, c := range map[string]struct {
		earlier     *plan.Earlier
		query, want string
	}{
		"a supplied text":         {supplied, "what is the sentiment of the summary", "sentiment*"},
		"a passage":               {pasted, "what is its sentiment", "sentiment*"},
		"an older release's plan": {unflagged, "what is its sentiment", "sentiment*"},
		"two queries on":          {second, "what is the sentiment of the summary", "sentiment*"},
		"another question":        {supplied, "what is 17 * 23", "math"},
		"no document":             {after(plan.Request{Query: "summarize 'It rained. We left.'"}, summary), "what is its sentiment", "sentiment"},
	} {
		if got := planByRules(t, plan.Request{Query: c.query, Earlier: c.earlier}); flags(got.Steps) != c.want {
			t.Errorf("%s: got %q, want %q (%s)", name, flags(got.Steps), c.want, got.Declined)
		}
	}
}

func TestAnyFieldOfAListingMayHoldADocument(t *testing.T) {
	for _, c := range []struct{ query, text, input, want string }{
		{"count the jobs", memo, `{"rows": [{"jobs": 1200}]}`, "listing*"},
		{"look it up", memo, `{"name": "Zorb…"}`, "listing*"},
		{"translate: we sell in May", "", `{"query": "translate: we sell in May"}`, "listing*"},
		{"translate " + memo + memo + memo, "", `{"query": "translate ` + memo + memo + memo + `"}`, "listing*"},
		{"weather: Lisbon", "", `{"city": "Lisbon"}`, "listing"},
		{"book a table at 10:30 for all of us", "", `{"query": "book a table at 10:30 for all of us"}`, "listing"},
	} {
		marked := MarkDocuments([]plan.Step{{Capability: "listing", Input: json.RawMessage(c.input)}}, plan.Request{Query: c.query, Text: c.text})
		if flags(marked) != c.want {
			t.Errorf("%q with %s: got %q, want %q", c.query, c.input, flags(marked), c.want)
		}
	}
}

func TestNoWordOfADocumentBecomesATopic(t *testing.T) {
	wantNoLeak := func(name string, p plan.Plan) {
		t.Helper()
		for _, step := range p.Steps {
			var in struct{ Topic string }
			if _ = json.Unmarshal(step.Input, &in); strings.Contains(in.Topic, "Zorbex") || strings.Contains(in.Topic, "{{") {
				t.Errorf("%s: %s is given the topic %q", name, step.Capability, in.Topic)
			}
		}
	}
	supplied, pasted := plan.Request{Query: "research this", Text: memo}, plan.Request{Query: "research this: " + memo}
	for _, request := range []plan.Request{supplied, pasted} {
		first := planByRules(t, request)
		if wantNoLeak(request.Query, first); len(first.Steps) != 1 || !strings.Contains(string(first.Steps[0].Input), capability.ThisDocument) {
			t.Fatalf("%q gives %+v", request.Query, first)
		}
		earlier := &plan.Earlier{Query: request.Query, Text: request.Text, Plan: first}
		for _, query := range []string{"any news about it?", "research it"} {
			wantNoLeak(query, planByRules(t, plan.Request{Query: query, Earlier: earlier}))
		}
	}
	for name, c := range map[string]struct {
		request plan.Request
		reply   string
	}{
		"copied words": {pasted, `{"capability": "research", "input": {"topic": "Zorbex Leeds plant", "text": "` + memo + `"}}`},
		"the text":     {supplied, `{"capability": "research", "input": {"topic": "{{text}}"}}`},
		"its summary": {supplied, `{"capability": "summarize", "input": {"text": "{{text}}"}},
			{"capability": "research", "input": {"topic": "{{s1}}"}}`},
	} {
		p, _ := planWith(t, c.request, steps(c.reply))
		wantNoLeak(name, p)
	}
	named, _ := planWith(t, plan.Request{Query: "research Leeds: " + memo}, steps(`{"capability": "research", "input": {"topic": "Leeds", "text": "`+memo+`"}}`))
	if named.Planner != plan.ByModel {
		t.Errorf("a topic that the user named is refused: %q", named.Notes)
	}
}
