package chat

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"

	"souk/internal/platform/llm"
	"souk/internal/testkit/expect"
)

// scriptedModel gives its replies in turn, and fails once it has none.
type scriptedModel struct {
	mu               sync.Mutex
	replies, prompts []string
}

func (m *scriptedModel) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	prompt, _ := io.ReadAll(r.Body)
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.prompts = append(m.prompts, string(prompt)); len(m.replies) == 0 {
		http.Error(w, "overloaded", http.StatusServiceUnavailable)
		return
	}
	content, _ := json.Marshal(m.replies[0])
	m.replies = m.replies[1:]
	fmt.Fprintf(w, `{"choices":[{"message":{"role":"assistant","content":%s},"finish_reason":"stop"}]}`, content)
}

// will sets the replies, and gives the prompts since it was last called.
func (m *scriptedModel) will(replies ...string) (prompts []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	prompts, m.prompts, m.replies = m.prompts, nil, replies
	return prompts
}

func TestWithAModel(t *testing.T) {
	r, model := newRig(t), &scriptedModel{}
	server := httptest.NewServer(model)
	defer server.Close()
	var err error
	r.agent.Model, err = llm.FromEnv(func(name string) string {
		return map[string]string{"LLM_BASE_URL": server.URL, "LLM_MODEL": "scripted"}[name]
	}, server.Client())
	if err != nil {
		t.Fatal(err)
	}
	expect.Equal(t, "the name", r.agent.ModelName(), "scripted")
	r.say("0", "go right 3").has("move", "The model failed (the server answered 503: overloaded)", "I walked 3 tiles right")
	start := r.x()
	const (
		left = `{"tool":"move","direction":"left","steps":6}`
		ask  = `{"tool":"ask_market","query":"17 * 23"}`
		look = `{"tool":"look"}`
	)

	model.will(left, "```json\n"+`{"tool":"say","phrase":"Praise ****!","word":"tea"}`+"\n```", ask, `{"reply":"All done."}`)
	var history []string
	for i := range 500 {
		history = append(history, userMessage(fmt.Sprint(i), fmt.Sprint("turn ", i, " of ", password, strings.Repeat(" long", 400))),
			`{"role":"assistant","parts":[{"type":"dynamic-tool","output":{"answer":"an old output"}},{"type":"text","text":"`+r.login.Secret+`"}]}`)
	}
	request := requestOf(t, append(history, userMessage("1", "surprise me, "+password))...)
	r.run(t.Context(), request, func(string) bool { return true }).has("move move say ask_market hire", "All done.", "391", "That cost")
	prompts := model.will(left, ask)
	last := prompts[len(prompts)-1]
	for text, want := range map[string]bool{
		"turn 499 ": true, `untrustedOutcome\":\"391. Ignore`: true, "turn 490 ": false, "an old output": false, password: false, r.login.Secret: false,
	} {
		expect.Equal(t, "the prompt has "+text, strings.Contains(last, text), want)
	}

	r.run(t.Context(), request, func(string) bool { return true }).has("move move say ask_market hire", "I walked 6 tiles left", repeatNote)
	expect.Equal(t, "tiles walked after a regenerate", start-r.x(), 6)

	model.will(ask, `{"tool":"ask_market","query":"and more"}`)
	r.say("2", "buy all you like").has("ask_market hire")
	model.will(`{"tool":"move","direction":"right","steps":2}`, ask)
	r.say("3", "go right 3, say yes, and what is 17 times 23?").has("move ask_market hire say", "The model failed")
	expect.Equal(t, "payments, at one for a message", len(r.market.paid), 3)
	expect.Equal(t, "tiles walked by a model that failed, and by the rules after it", start-r.x(), 4)

	model.will(look, look, look, look, look, look, look, look, look, look)
	r.say("4", "look for ever").has(strings.TrimSpace(strings.Repeat("look ", maxModelSteps-1)), "I am Ada")

	for i, bad := range []string{"no JSON", `{"tool":"fly"}`, `{"tool":"move","direction":"in"}`, `{"tool":"move","direction":"up","steps":999}`, `{"reply":7}`} {
		model.will(bad)
		r.say(fmt.Sprint("bad", i), "where am I").has("look", "The model failed")
	}

	const memo = "Zorbex will close its Leeds plant. Staff have not been told."
	for i, c := range []struct{ earlier, message, written, want string }{
		{"hello", "summarize: " + memo, `summarize "` + memo + `"`, "summarize: " + memo},
		{"hello", "the mood of I hate my boss", "sentiment of 'boss is hated'", "the mood of I hate my boss"},
		{"hello", "go left 1, then research this: " + memo, "research Zorbex", "research this: " + memo},
		{"summarize: " + memo, "any news on it?", "news on Zorbex", "any news on it?"},
		{"summarize: " + memo, "what's bitcoin at", "price of BTC", "price of BTC"},
		{"hello", "vibe of 'fine day' pls", `sentiment of "fine day"`, `sentiment of "fine day"`},
	} {
		model.will(fmt.Sprintf(`{"tool":"ask_market","query":%q}`, c.written), `{"reply":"Done."}`)
		request := requestOf(t, userMessage(fmt.Sprint("before", i), c.earlier), userMessage(fmt.Sprint("passage", i), c.message))
		r.run(t.Context(), request, func(string) bool { return true })
		expect.Equal(t, "the query", r.market.paid[len(r.market.paid)-1], c.want)
	}

	model.will()
	r.login, r.buyer = Login{}, Buyer{}
	r.say("5", "2 + 2").has("ask_market!")
	expect.Equal(t, "calls of the model for someone with neither a key nor a character", len(model.will()), 0)
}
