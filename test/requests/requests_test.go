// Package requests checks the planner's answers, for which it needs both the manager and the workers.
package requests

import (
	"os"
	"path/filepath"
	"testing"

	"souk/agents"
	"souk/internal/testkit/expect"
	"souk/manager/evaluation"
)

func answers(t *testing.T, dataDir string) evaluation.AnswerScores {
	return expect.Must(evaluation.Answers(t.Context(), dataDir, expect.Must(agents.Builtin(agents.Config{}))))
}

func TestNoRequestBuysAWrongAnswer(t *testing.T) {
	scores := answers(t, os.Getenv("SOUK_TEST_DATA"))
	t.Logf("\n%s", scores)
	answerable, right := map[bool]int{}, map[bool]int{}
	for _, s := range scores {
		isSum := s.Set == "arithmetic"
		answerable[isSum] += s.Answerable
		right[isSum] += s.Right
		for _, miss := range s.Misses {
			if miss.Paid {
				t.Errorf("%s: %q bought %q", s.Set, miss.Request, miss.Got)
			} else {
				t.Logf("%s: %q was declined: %.160q", s.Set, miss.Request, miss.Got)
			}
		}
	}
	if 100*right[false] < 80*answerable[false] || right[true] < answerable[true] {
		t.Errorf("want 80%% of the requests and all of the sums answered rightly, got\n%s", scores)
	}
}

func TestEachKindOfWrongAnswerIsCounted(t *testing.T) {
	dir := t.TempDir()
	const set = `{"request": "2 BTC in euros", "figures": ["144000"], "unit": "EUR"}
{"after": "6 * 7", "request": "double that", "figures": ["84"]}
{"request": "news on Mars", "news": [{"topic": "mars"}]}
{"request": "6 * 7", "figures": ["43"]}
{"request": "2 BTC in euros", "figures": ["144000"], "unit": "USD"}
{"request": "price of BTC and ETH", "figures": ["90000"]}
{"request": "news on Mars", "news": [{"topic": "mars", "tone": "negative"}]}
{"request": "6 * 7", "decline": true}
{"request": "sing", "figures": ["1"]}
{"request": "sing", "decline": true}`
	if err := os.WriteFile(filepath.Join(dir, "requests-own.jsonl"), []byte(set), 0o600); err != nil {
		t.Fatal(err)
	}
	scores := answers(t, dir)
	if s := scores[len(scores)-1]; [5]int{s.Answerable, s.Right, s.Paid, s.Wrong, len(s.Misses)} != [5]int{8, 3, 8, 5, 6} {
		t.Errorf("got %+v", s)
	}
}
