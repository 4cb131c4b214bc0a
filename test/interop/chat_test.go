package interop

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"

	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
	"souk/internal/testkit/sourcestest"
)

const (
	chatPassword = "open-sesame"
	// sumPrice is what the leading math worker charges.
	sumPrice = money.Unit / 1000
)

// chatNode is a node whose chat is judged by its wallet's balance on the chain.
type chatNode struct {
	*souktest.Server
	wallet string
}

func (n *chatNode) balance(t *testing.T) money.Amount {
	return n.Balance(t, n.wallet)
}

// spends fails the test unless the wallet has paid an amount by the time that it ends.
func (n *chatNode) spends(t *testing.T, want money.Amount) func() {
	before := n.balance(t)
	return func() {
		t.Helper()
		if got := before - n.balance(t); got != want {
			t.Errorf("the wallet paid %s USDC, want %s", got, want)
		}
	}
}

// newCharacter gives the headers of a character, as names and values in turn.
func (n *chatNode) newCharacter(t *testing.T, name string) []string {
	t.Helper()
	headers := []string{"X-Game-URL", n.URL, "X-Game-Password", chatPassword, "X-Player-Name", name}
	made := souktest.Decode[map[string]string](t, n.Call(t, http.MethodPost, "/api/agent/connect", "", headers...).Body)
	if len(made) != 4 || made["name"] != name || made["game_url"] != n.URL || made["player_id"] == "" || made["secret"] == "" {
		t.Fatalf("connect gave %v", made)
	}
	return append(headers, "X-Player-Secret", made["secret"], "X-Player-Id", made["player_id"])
}

// column asks the game itself where a character stands.
func (n *chatNode) column(t *testing.T, character []string) int {
	reply := n.Call(t, http.MethodPost, "/game/controls/spawn", "{}", "X-Workshop-Password", chatPassword, "Authorization", "Bearer "+character[7])
	return souktest.Decode[struct{ Result struct{ X int } }](t, reply.Body).Result.X
}

func chatBody(id, text string) string {
	return fmt.Sprintf(`{"id":"chat","messages":[{"id":%q,"role":"user","parts":[{"type":"text","text":%q}]}]}`, id, text)
}

func (n *chatNode) says(t *testing.T, body string, headers []string, status int, texts ...string) string {
	t.Helper()
	reply := n.Call(t, http.MethodPost, "/api/agent/chat", body, headers...)
	if status == http.StatusOK {
		texts = append(texts, "data: {\"type\":\"finish\"}\n\ndata: [DONE]\n\n")
	} else {
		texts = append(texts, `{"detail":"`)
	}
	for _, text := range texts {
		if reply.Status != status || !strings.Contains(reply.Body, text) {
			t.Errorf("%.100s with %v: want %d with %q, got %d:\n%s", body, headers, status, text, reply.Status, reply.Body)
		}
	}
	return reply.Body
}

type chatTurn struct {
	Text      string            `json:"text,omitempty"`
	Continues bool              `json:"continues,omitempty"`
	Headers   map[string]string `json:"headers,omitempty"`
	// The answer must have these tools, with a "!" after one that did not succeed, and these words.
	tools, says string
}

// converse has one version of the ai package hold a conversation.
func (n *chatNode) converse(t *testing.T, version string, character []string, turns ...chatTurn) {
	t.Helper()
	if testing.Short() {
		t.Skip("it starts Node")
	}
	node := expect.Program(t, "node")
	installed(t, "node", "node_modules/"+version)
	headers := map[string]string{}
	for i := 0; i < len(character); i += 2 {
		headers[character[i]] = character[i+1]
	}
	settings := expect.Must(json.Marshal(map[string]any{"version": version, "url": n.URL, "headers": headers, "turns": turns}))
	command, _ := peer(t, node, "official/chat.js", string(settings))
	output, err := command.Output()
	if err != nil {
		t.Fatal(err)
	}
	answers := souktest.Decode[[]struct{ Status, Error, Tools, Text string }](t, string(output))
	for i, turn := range turns {
		got, refused := answers[i], turn.Headers != nil
		if got.Tools != turn.tools || !strings.Contains(got.Text+got.Error, turn.says) || (got.Status == "ready") == refused {
			t.Errorf("turn %d: got %+v, want %+v", i, got, turn)
		}
	}
}

func TestChat(t *testing.T) {
	t.Parallel()
	// An exchange that answers only once it is let go, so that a turn can be stopped in mid-hire.
	held, letGo := context.WithCancel(t.Context())
	defer letGo()
	reached, sources := make(chan struct{}, 100), sourcestest.New(t)
	sources.Replace("coinbase", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reached <- struct{}{}
		<-held.Done()
		sourcestest.Reply(http.StatusOK, `{"data":{"amount":"90000","base":"BTC","currency":"USD"}}`).ServeHTTP(w, r)
	}))
	stranger := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a game off the allow-list was called") }))
	defer stranger.Close()
	friend := serve(t, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"player_id":"7","name":"Guest","secret":"of another game"}`)
	}))
	flags := []string{"--trials=false", "--open", "--plaza-password", chatPassword, "--plaza-tick", "10ms", "--allow-host", "souk.example", "--allow-game", friend}
	operator := souktest.New(t, souktest.Sources(sources.URLs))
	n := &chatNode{Server: operator.Serve(flags...)}
	n.wallet = souktest.JSON[wire.Wallet](operator, "wallet").Address

	for _, version := range []string{"ai5", "ai", "ai7"} {
		t.Run("several turns in "+version, func(t *testing.T) {
			character := n.newCharacter(t, version)
			start := n.column(t, character)
			const both = "walk left and tell me what is 17 * 23"
			paid := n.spends(t, 2*sumPrice)
			n.converse(t, version, character,
				chatTurn{Text: "walk two tiles right and say hello", tools: "move say", says: "Hello!"},
				chatTurn{Text: both, tools: "move ask_market hire", says: "391"},
				chatTurn{tools: "move ask_market hire", says: "391"},
				chatTurn{Continues: true, tools: "move ask_market hire", says: "391"},
				chatTurn{Text: "say something of my own", tools: "say!", says: "not in the vocabulary"},
				chatTurn{Text: both, Headers: map[string]string{"X-Game-Password": "wrong"}, says: `{"detail":`},
				chatTurn{tools: "move ask_market hire", says: "391"},
				chatTurn{Text: "compose a lullaby", tools: "ask_market"},
				chatTurn{Text: "where am I?", tools: "look", says: fmt.Sprintf("at (%d, ", start)},
			)
			paid()
		})
	}

	t.Run("connect", func(t *testing.T) {
		if got := n.Call(t, http.MethodGet, "/api/agent", "").Body; got != `{"model":"rules"}` {
			t.Errorf("the agent is %s", got)
		}
		character := n.newCharacter(t, "Ada")
		for _, c := range []struct {
			status  int
			says    string
			headers []string
		}{
			{http.StatusOK, `"name":"Ada","secret":"` + character[7], []string{"X-Player-Name", "Other"}},
			{http.StatusOK, `"name":"Ada"`, []string{"Host", "souk.example", "X-Game-URL", "http://souk.example"}},
			{http.StatusOK, `"name":"Guest"`, []string{"X-Game-URL", friend}},
			{http.StatusUnauthorized, `"detail"`, []string{"X-Game-Password", "wrong"}},
			{http.StatusUnauthorized, `"detail"`, []string{"X-Player-Secret", "unknown"}},
			{http.StatusUnprocessableEntity, `"detail"`, []string{"X-Player-Secret", "", "X-Player-Name", "no spaces"}},
			{http.StatusForbidden, `"detail"`, []string{"X-Game-URL", stranger.URL}},
		} {
			reply := n.Call(t, http.MethodPost, "/api/agent/connect", "", append(character[:10:10], c.headers...)...)
			if reply.Status != c.status || !strings.Contains(reply.Body, c.says) {
				t.Errorf("%v: %d %s", c.headers, reply.Status, reply.Body)
			}
		}
	})

	t.Run("what is refused moves and costs nothing", func(t *testing.T) {
		defer n.spends(t, 0)()
		character, good := n.newCharacter(t, "Still"), chatBody("1", "walk left, and 2 + 2")
		with := func(headers ...string) []string { return append(character[:10:10], headers...) }
		start := n.column(t, character)
		n.says(t, good, with("Origin", "https://elsewhere.example"), http.StatusForbidden)
		n.says(t, good, with("Host", "elsewhere.example"), http.StatusForbidden)
		n.says(t, good, with("Content-Type", "text/plain"), http.StatusUnsupportedMediaType)
		n.says(t, good, with("Authorization", "Bearer unknown"), http.StatusUnauthorized)
		n.says(t, good, with("X-Game-URL", stranger.URL), http.StatusForbidden)
		n.says(t, good, with("X-Player-Secret", "unknown"), http.StatusUnauthorized)
		n.says(t, `{"budget":"lots",`+good[1:], character, http.StatusBadRequest)
		for _, bad := range []string{"", "{", "[]", "{}", `{"messages":7}`, `{"messages":[{"role":"user","content":"2 + 2"}]}`, chatBody("1", " "),
			chatBody("1", strings.Repeat("1+", 5000)), `{"trigger":"regenerate-message",` + chatBody("", "2 + 2")[1:]} {
			n.says(t, bad, character, http.StatusUnprocessableEntity)
		}
		if moved := n.column(t, character) - start; moved != 0 {
			t.Errorf("the character moved by %d", moved)
		}
	})

	t.Run("visitors play, and keys hire within their caps", func(t *testing.T) {
		defer n.spends(t, sumPrice)()
		visitor := append(n.newCharacter(t, "Visitor"), "X-Forwarded-For", "192.0.2.1")
		n.says(t, chatBody("1", "say hello, and 2 + 2"), visitor, http.StatusOK, "I said", "needs an API key")
		key := souktest.JSON[wire.Key](operator, "keys", "create", "chat", "--per-query", "0.001", "--per-day", "0.001")
		holder := []string{"Authorization", "Bearer " + key.Secret, "Host", "souk.example"}
		n.says(t, `{"budget":"0.5",`+chatBody("2", "6 * 7")[1:], holder, http.StatusForbidden, "cap")
		n.says(t, chatBody("2", "6 * 7"), holder, http.StatusOK, "42", `"status":"paid"`)
		n.says(t, chatBody("3", "6 * 8"), holder, http.StatusOK, `"status":"declined"`)
	})

	t.Run("a long conversation", func(t *testing.T) {
		defer n.spends(t, sumPrice)()
		earlier := `{"id":"u","role":"user","parts":[{"type":"text","text":"1 + 1"}]},{"id":"a","role":"assistant","parts":[` +
			`{"type":"dynamic-tool","toolName":"ask_market","output":{"answer":"` + strings.Repeat("x", 2000) + `"}}]},`
		body := strings.Replace(chatBody("long", "17 * 23"), `[{`, `[`+strings.Repeat(earlier, 1500)+`{`, 1)
		n.says(t, body, nil, http.StatusOK, "391")
	})

	t.Run("stop signs nothing new, and follows what was sent", func(t *testing.T) {
		before := n.balance(t)
		body := chatBody("stop", "the price of BTC, then multiply it by 3")
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		request := expect.Must(http.NewRequestWithContext(ctx, http.MethodPost, n.URL+"/api/agent/chat", strings.NewReader(body)))
		request.Header.Set("Content-Type", "application/json")
		first := expect.Must(http.DefaultClient.Do(request))
		<-reached
		stop()
		// The same message waits until the stopped turn is over, so its first tool part shows that the cancel is stored.
		again := expect.Must(http.Post(request.URL.String(), "application/json", strings.NewReader(body)))
		var read strings.Builder
		for !strings.Contains(read.String(), "tool-input-available") {
			expect.Must(io.CopyN(&read, again.Body, 1))
		}
		letGo()
		expect.Must(io.Copy(&read, again.Body))
		_, _ = first.Body.Close(), again.Body.Close()

		ended := souktest.Get[session.Session](t, n.Server, "/api/status/"+regexp.MustCompile(`"sessionId":"(\w+)"`).FindStringSubmatch(read.String())[1])
		if ended.Status != session.Cancelled || len(ended.Steps) != 2 || len(ended.Steps[1].Hires) != 0 ||
			ended.Spent == 0 || ended.Spent != before-n.balance(t) {
			t.Errorf("the wallet paid %s for %+v", before-n.balance(t), ended)
		}
	})

	t.Run("regenerate after a crash", func(t *testing.T) {
		defer n.spends(t, sumPrice)()
		character, body := n.newCharacter(t, "Phoenix"), chatBody("1", "walk right and what is 17 * 23?")
		start := n.column(t, character)
		n.says(t, body, character, http.StatusOK, "391")
		n.Kill()
		n.Server = operator.Serve(flags...)
		character[1] = n.URL
		n.says(t, `{"trigger":"regenerate-message",`+body[1:], character, http.StatusOK, "I walked 1 tile right", "391")
		if moved := n.column(t, character) - start; moved != 1 {
			t.Errorf("the character moved by %d", moved)
		}
	})
}
