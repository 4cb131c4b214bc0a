package llm

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

const (
	key   = "sk-very-secret"
	hello = `{"choices": [{"message": {"content": "hello"}}]}`
)

func environment(settings string) func(string) string {
	return func(name string) string {
		for setting := range strings.FieldsSeq(settings) {
			if value, ok := strings.CutPrefix(setting, name+"="); ok {
				return value
			}
		}
		return ""
	}
}

func complete(t *testing.T, settings string, handler http.HandlerFunc) (string, error) {
	t.Helper()
	server := httptest.NewServer(handler)
	defer server.Close()
	model, err := FromEnv(environment(settings+" LLM_MODEL=m LLM_API_KEY="+key+" LLM_BASE_URL="+server.URL), server.Client())
	if err != nil {
		t.Fatal(err)
	}
	return model.CompleteJSON(t.Context(), "system", "prompt")
}

func TestFromEnv(t *testing.T) {
	if model, err := FromEnv(environment("LLM_PROVIDER=anthropic"), nil); model != nil || err != nil {
		t.Errorf("with no model set: %v, %v", model, err)
	}
	for settings, want := range map[string]string{
		"LLM_MODEL=m":                             "neither LLM_API_KEY nor LLM_BASE_URL",
		"LLM_API_KEY=k LLM_PROVIDER=other":        "LLM_PROVIDER",
		"LLM_BASE_URL=localhost:11434":            "LLM_BASE_URL",
		"LLM_API_KEY=k LLM_TEMPERATURE=NaN":       "LLM_TEMPERATURE",
		"LLM_API_KEY=k LLM_MAX_TOKENS_FIELD=size": "LLM_MAX_TOKENS_FIELD",
		"LLM_API_KEY=k LLM_CONTEXT_TOKENS=10":     "LLM_CONTEXT_TOKENS",
		"LLM_API_KEY=k LLM_TIMEOUT=0s":            "LLM_TIMEOUT",
	} {
		if _, err := FromEnv(environment(settings), nil); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v", settings, err)
		}
	}
}

func TestRequestFollowsTheSettings(t *testing.T) {
	for settings, want := range map[string]string{
		"":                                      `temperature= max_tokens=1024 max_completion_tokens= response_format={"type":"json_object"}`,
		"LLM_TEMPERATURE=1 LLM_JSON_MODE=false": `temperature=1 max_tokens=1024 max_completion_tokens= response_format=`,
		"LLM_MAX_TOKENS_FIELD=max_completion_tokens LLM_JSON_MODE=0": `temperature= max_tokens= max_completion_tokens=1024 response_format=`,
	} {
		reply, err := complete(t, settings, func(w http.ResponseWriter, r *http.Request) {
			var body map[string]json.RawMessage
			_ = json.NewDecoder(r.Body).Decode(&body)
			got := fmt.Sprintf("temperature=%s max_tokens=%s max_completion_tokens=%s response_format=%s",
				body["temperature"], body["max_tokens"], body["max_completion_tokens"], body["response_format"])
			if got != want || r.URL.Path != "/v1/chat/completions" || r.Header.Get("Authorization") != "Bearer "+key {
				t.Errorf("%q: got %s at %s", settings, got, r.URL.Path)
			}
			fmt.Fprint(w, hello)
		})
		if reply != "hello" || err != nil {
			t.Errorf("%q: got %q, %v", settings, reply, err)
		}
	}
}

func TestAnthropicBlocksAreJoinedWithoutThinking(t *testing.T) {
	reply, err := complete(t, "LLM_PROVIDER=anthropic", func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path != "/v1/messages" || r.Header.Get("X-Api-Key") != key {
			t.Errorf("got %s", r.URL.Path)
		}
		fmt.Fprint(w, `{"content": [{"type": "thinking", "thinking": "a draft"}, {"type": "text", "text": "hel"}, {"type": "text", "text": "lo"}]}`)
	})
	if reply != "hello" || err != nil {
		t.Errorf("got %q, %v", reply, err)
	}
}

func TestFailuresNameTheirCauseAndNeverTheKey(t *testing.T) {
	reply := func(status int, body string) http.HandlerFunc {
		return func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Location", "/elsewhere")
			w.WriteHeader(status)
			fmt.Fprint(w, body)
		}
	}
	for want, handler := range map[string]http.HandlerFunc{
		"401: bad key [key]": reply(401, `{"error": {"message": "bad key `+key+`"}}`),
		`422: {"detail"`:     reply(422, `{"detail": "unknown field"}`),
		"answered 307":       reply(307, ""),
		"malformed":          reply(200, `{"choices": [null]}`),
		"cut off":            reply(200, `{"choices": [{"message": {"content": "hel"}, "finish_reason": "length"}]}`),
		"holds no answer":    reply(200, `{"choices": [{"message": {"content": "<think>a draft"}}]}`),
		"too large":          reply(200, strings.Repeat(" ", 2*maxResponseBytes)),
	} {
		if _, err := complete(t, "", handler); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), key) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSilentServerTimesOut(t *testing.T) {
	_, err := complete(t, "LLM_TIMEOUT=50ms", func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		w.(http.Flusher).Flush()
		<-r.Context().Done()
	})
	if err == nil || !strings.Contains(err.Error(), "no reply within 50ms") {
		t.Errorf("got %v", err)
	}
}
