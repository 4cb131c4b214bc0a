package evaluation

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"souk/internal/platform/llm"
	"souk/internal/platform/safehttp"
	"souk/internal/testkit/expect"
)

func TestRulePlannerMeetsItsTargets(t *testing.T) {
	scores, err := Routing(t.Context(), expect.Data(t), nil)
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("\n%s", scores)
	for _, s := range scores {
		if s.Answerable == 0 || 100*s.Right < 92*s.Answerable || 100*s.Paid > s.Others {
			t.Errorf("%s: want 92%% right and at most 1%% of the rest paid, got %+v", s.Part, s)
		}
	}
}

func TestEvaluatePlannerCountsMistakes(t *testing.T) {
	dir := t.TempDir()
	write := func(rows string) {
		if err := os.WriteFile(filepath.Join(dir, "routing.jsonl"), []byte(rows), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	write(`{"query": "what is 6 times 7", "expect": "math"}
{"query": "what is 6 times 8", "expect": "price"}
{"query": "assist with some math", "expect": "math"}
{"query": "news on Mars", "expect": "none"}
`)
	scores, err := Routing(t.Context(), dir, nil)
	if err != nil {
		t.Fatal(err)
	}
	a, b := scores[0], scores[1]
	if got := [4]int{a.Answerable + b.Answerable, a.Right + b.Right, a.Others + b.Others, a.Paid + b.Paid}; got != [4]int{2, 1, 2, 1} {
		t.Errorf("answerable, right, others, paid = %v", got)
	}
	write("{}\n")
	if _, err := Routing(t.Context(), dir, nil); err == nil || !strings.Contains(err.Error(), "line 1") {
		t.Errorf("a row with no query: %v", err)
	}
}

// TestRealModel is run by scripts/test-with-ollama. However badly the model plans, the checks must keep it from
// spending on most of what no role serves.
func TestRealModel(t *testing.T) {
	if os.Getenv("SOUK_TEST_MODEL") == "" {
		t.Skip("needs a real model server: run scripts/test-with-ollama")
	}
	model, err := llm.FromEnv(os.Getenv, safehttp.Trusted(true))
	if err != nil || model == nil {
		t.Fatalf("the LLM_* variables name no model: %v", err)
	}
	if _, err := model.Complete(t.Context(), "Reply with one word.", "Say hello."); err != nil {
		t.Fatal(err)
	}
	scores, err := Routing(t.Context(), expect.Data(t), model)
	if err != nil {
		t.Fatal(err)
	}
	t.Logf("\n%s", scores)
	s := scores[len(scores)-1]
	if s.FellBack == s.Answerable+s.Others {
		t.Error("no plan of the model's was accepted")
	}
	if 2*s.Paid > s.Others {
		t.Errorf("%d of %d requests that no role serves got a paid step", s.Paid, s.Others)
	}
}
