package llm

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"
)

type turn struct {
	status           int
	retryAfter, body string
}

// script answers in memory, so that the waits run on a fake clock. It repeats its last turn.
type script struct {
	turns []turn
	asked []map[string]json.RawMessage
}

func (s *script) RoundTrip(r *http.Request) (*http.Response, error) {
	var fields map[string]json.RawMessage
	if err := json.NewDecoder(r.Body).Decode(&fields); err != nil {
		return nil, err
	}
	s.asked = append(s.asked, fields)
	next, w := s.turns[min(len(s.asked), len(s.turns))-1], httptest.NewRecorder()
	w.Header().Set("Retry-After", next.retryAfter)
	w.WriteHeader(next.status)
	fmt.Fprint(w, next.body)
	return w.Result(), nil
}

// play gives the reply, or else the error's text.
func (s *script) play(t *testing.T, settings string) string {
	model, err := FromEnv(environment(settings+" LLM_API_KEY=sk-1 LLM_BASE_URL=https://model.example"), &http.Client{Transport: s})
	if err != nil {
		t.Fatal(err)
	}
	reply, err := model.Complete(t.Context(), "system", "prompt")
	if err != nil {
		return err.Error()
	}
	return reply
}

func TestOnlyPassingErrorsAreRetried(t *testing.T) {
	ok, overloaded := turn{200, "", hello}, turn{529, "", `{"type":"error","error":{"type":"overloaded_error","message":"Overloaded"}}`}
	throttled := func(wait string) turn {
		return turn{429, wait, `{"error":{"message":"slow down","code":"rate_limit_exceeded"}}`}
	}
	for _, c := range []struct {
		settings string
		turns    []turn
		want     string
		calls    int
		wait     time.Duration
	}{
		{"", []turn{throttled("7"), ok}, "hello", 2, 7 * time.Second},
		{"LLM_PROVIDER=anthropic", []turn{overloaded, {200, "", `{"content":[{"type":"text","text":"hello"}]}`}}, "hello", 2, firstPause},
		{"", []turn{{200, "", `{"error":{"code":502,"message":"the provider failed"}}`}, {503, "", "busy"}, ok}, "hello", 3, 3 * firstPause},
		{"", []turn{overloaded}, "529: Overloaded", maxTries, 3 * firstPause},
		{"", []turn{throttled("3600")}, "429: slow down", 1, 0},
		{"LLM_TIMEOUT=5s", []turn{throttled("7")}, "429: slow down", 1, 0},
		{"", []turn{{429, "", `{"error":{"message":"no credit","code":"insufficient_quota"}}`}}, "429: no credit", 1, 0},
		{"", []turn{{402, "", `{"error":{"message":"Insufficient Balance"}}`}}, "402: Insufficient Balance", 1, 0},
	} {
		synctest.Test(t, func(t *testing.T) {
			s, start := &script{turns: c.turns}, time.Now()
			if got := s.play(t, c.settings); !strings.HasSuffix(got, c.want) || len(s.asked) != c.calls || time.Since(start) != c.wait {
				t.Errorf("%v: got %q after %d calls and %s", c.turns, got, len(s.asked), time.Since(start))
			}
		})
	}
}

func TestContentMayBeAListOfParts(t *testing.T) {
	const thought = `{"type":"thinking","thinking":[{"type":"text","text":"a draft"}]}`
	for choice, want := range map[string]string{
		`"message":{"content":[` + thought + `,{"type":"text","text":"hel"},{"type":"text","text":"lo"}]}`: "hello",
		`"message":{"content":[` + thought + `]}`:                                                          ErrNoAnswer.Error(),
		`"message":{"content":[{"type":"text","text":"hel"}]},"finish_reason":"length"`:                    "the reply was cut off at 16384 tokens",
	} {
		if got := (&script{turns: []turn{{200, "", `{"choices":[{` + choice + `}]}`}}}).play(t, ""); got != want {
			t.Errorf("%s: got %q", choice, got)
		}
	}
}

func TestAModelThatThinksThroughItsTokensGetsMore(t *testing.T) {
	spent := turn{200, "", `{"choices":[{"message":{"content":"","reasoning_content":"a draft"},"finish_reason":"length"}]}`}
	for settings, want := range map[string]string{"": "4096 16384", "LLM_CONTEXT_TOKENS=4096": "1024 4092"} {
		s := &script{turns: []turn{spent, {200, "", hello}}}
		if got := s.play(t, settings); got != "hello" || fmt.Sprintf("%s %s", s.asked[0]["max_tokens"], s.asked[1]["max_tokens"]) != want {
			t.Errorf("%q: got %q for %s", settings, got, s.asked)
		}
	}
}

func TestOnlyDeepSeekIsToldNotToThink(t *testing.T) {
	for settings, want := range map[string]string{
		"LLM_BASE_URL=https://api.deepseek.com LLM_MODEL=deepseek-v4-flash": `{"type":"disabled"}`,
		"LLM_BASE_URL=https://api.deepseek.com LLM_MODEL=deepseek-reasoner": "",
		"LLM_MODEL=deepseek-v4-flash":                                       "",
	} {
		s := &script{turns: []turn{{200, "", hello}}}
		if s.play(t, settings); string(s.asked[0]["thinking"]) != want {
			t.Errorf("%s: sent %s", settings, s.asked)
		}
	}
}
