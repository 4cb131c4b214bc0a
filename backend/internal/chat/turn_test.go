package chat

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"souk/internal/platform/safehttp"
	"souk/internal/platform/store/storetest"
	"souk/internal/testkit/expect"
)

func TestATurnPlaysAndHires(t *testing.T) {
	r := newRig(t)
	start := r.x()
	r.say("1", "walk three tiles right and say hello").has("move say", fmt.Sprintf("I walked 3 tiles right, to (%d, ", start+3), "I said “Hello!”")
	r.say("2", "go 7 left and what is 17 * 23?").has("move move ask_market hire", "I walked 7 tiles left", "391", "That cost 0.001")
	r.say("3", "where am I? what can I say?").has("look vocabulary", fmt.Sprintf("I am Ada, at (%d, ", start-4), "Praise ****!", "coffee")
	r.say("4", "say whatever and go right").has("say! move", "not in the vocabulary", "I walked 1 tile right")
	r.say("5", "say "+password+" "+r.login.Secret).has("say!")

	far := r.say("6", "walk 100 left, then say yes")
	if moves := strings.Count(far.tools, "move"); moves > 4 || !strings.HasSuffix(far.tools, "move say") || !strings.Contains(far.text, "): ") {
		t.Errorf("a walk that is stopped should end there, and say why: %+v", far)
	}
}

func TestAReviewTellsWhatWasDoneAndDoesNothing(t *testing.T) {
	r := newRig(t)
	start := r.x()
	const message = "go right 2 and what is 17 * 23?"
	request := requestOf(t, userMessage("1", message))
	request.Trigger = review
	r.run(t.Context(), request, func(string) bool { return true }).has("")
	expect.Equal(t, "payments for a message that never arrived", len(r.market.paid), 0)

	r.say("1", message)
	r.run(t.Context(), request, func(string) bool { return true }).has("move ask_market hire", "I walked 2 tiles right", "391")
	expect.Equal(t, "tiles walked", r.x()-start, 2)
	expect.Equal(t, "payments", len(r.market.paid), 1)
}

func TestRegenerateDoesNothingTwice(t *testing.T) {
	r := newRig(t)
	start := r.x()
	const message, tools = "go right 2, say nonsense, and what is 17 * 23?", "move say! ask_market hire"
	var twins sync.WaitGroup
	for range 3 {
		twins.Go(func() { r.say("1", message).has(tools, "I walked 2 tiles right", "391") })
	}
	twins.Wait()
	r.agent = &Agent{DB: r.agent.DB, Games: r.agent.Games, Log: r.agent.Log} // As after a restart.
	r.say("1", message).has(tools, "I walked 2 tiles right", "391", repeatNote)
	r.buyer.ID = "another key"
	r.say("1", message).has("move say! ask_market!", "under another API key")
	expect.Equal(t, "tiles walked", r.x()-start, 2)
	expect.Equal(t, "payments", len(r.market.paid), 1)

	r.say("2", message).has(tools)
	r.say("2", "go left").has("move")
	r.say("", "go left").has("move")
	r.say("", "go left").has("move")
	expect.Equal(t, "tiles walked after a new message, an edited one, and two with no id", r.x()-start, 1)
	expect.Equal(t, "payments", len(r.market.paid), 2)

	count := func(before time.Time) (rows int64) {
		expect.Must(OldRecords(r.agent.DB).Prune(t.Context(), before, 100))
		expect.NoError(t, r.agent.DB.Read(t.Context()).Model(&actionRow{}).Count(&rows).Error)
		return rows
	}
	expect.Equal(t, "records that are still fresh", count(time.Now().Add(-keepRecords)), 9)
	expect.Equal(t, "records that are not", count(time.Now().Add(time.Second)), 0)
}

func TestRegenerateUnderANewChatID(t *testing.T) {
	r := newRig(t)
	start := r.x()
	send := func(chatID, trigger string) told {
		request := requestOf(t, userMessage("1", "go left and what is 17 * 23?"))
		request.ID, request.Trigger = chatID, trigger
		return r.run(t.Context(), request, func(string) bool { return true })
	}
	send("first", regenerate).has("move ask_market hire") // As when the message itself never arrived.
	send("reloaded", regenerate).has("move ask_market hire", "391", repeatNote)
	expect.Equal(t, "payments", len(r.market.paid), 1)
	send("another", "submit-message").has("move ask_market hire")
	expect.Equal(t, "payments once another chat has sent the same", len(r.market.paid), 2)
	expect.Equal(t, "tiles walked", start-r.x(), 2)
}

func TestStop(t *testing.T) {
	r := newRig(t)
	r.say("0", "go right 3")
	start := r.x()
	request := requestOf(t, userMessage("1", "go left 7 and what is 17 * 23?"))

	ctx, stop := context.WithCancel(t.Context())
	r.expect(func(w http.ResponseWriter, move *http.Request) {
		stop()
		r.plaza.ServeHTTP(w, move)
	})
	r.run(ctx, request, func(string) bool { return true }).has("move", "stopped")
	expect.Equal(t, "tiles walked by the move that had been sent", start-r.x(), 5)

	hangsUp := func(text string) bool { return !strings.Contains(text, `"toolName":"hire"`) }
	r.run(t.Context(), request, hangsUp).has("move move ask_market! hire", "stopped")
	expect.Equal(t, "payments after a stop", len(r.market.paid), 0)

	ctx, shutDown := context.WithCancelCause(t.Context())
	r.market.meanwhile = func() { shutDown(ErrShutdown) }
	r.run(ctx, request, func(string) bool { return true }).has("move move ask_market! hire", "the node is stopping")

	for range 2 {
		r.run(t.Context(), request, func(string) bool { return true }).has("move move ask_market hire", "I walked 7 tiles left", "391")
	}
	expect.Equal(t, "tiles walked", start-r.x(), 7)
	expect.Equal(t, "payments", len(r.market.paid), 1)
	expect.Equal(t, "sessions, of which a stop cancelled one and the shutdown none", len(r.market.sessions), 2)
}

func TestAGameThatIsSlowOrFails(t *testing.T) {
	r := newRig(t)
	start := r.x()
	busy := answering(http.StatusTooManyRequests, `{"detail":"a move is pending"}`)

	r.expect(answering(http.StatusAccepted, `{"status":"pending"}`), busy, busy)
	r.say("1", "go right 6").has("move move", "still pending", "I walked 1 tile right")
	r.say("1", "go right 6").has("move move", "still pending")
	expect.Equal(t, "tiles walked beside the pending move", r.x()-start, 1)

	r.expect(busy, busy, busy, busy, busy, busy, busy, busy, busy, busy)
	r.say("2", "go right, say yes, and 2 + 2").has("move! ask_market hire", "a move is pending")
	r.say("2", "go right, say yes, and 2 + 2").has("ask_market hire move say")
	expect.Equal(t, "tiles walked once the refused move was tried again", r.x()-start, 2)

	r.expect(func(w http.ResponseWriter, move *http.Request) {
		r.plaza.ServeHTTP(httptest.NewRecorder(), move)
		panic(http.ErrAbortHandler)
	})
	for range 2 {
		r.say("3", "go right").has("move!", "may or may not have happened")
	}
	expect.Equal(t, "tiles walked with a move whose answer was lost", r.x()-start, 3)

	r.expect(answering(http.StatusUnauthorized, `{"detail":"`+password+` is wrong"}`))
	r.say("4", "go left").has("move!", "[hidden] is wrong")

	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect was followed") }))
	defer elsewhere.Close()
	r.expect(http.RedirectHandler(elsewhere.URL, http.StatusTemporaryRedirect).ServeHTTP)
	r.say("5", "go left").has("move!", "the game answered 307")
}

func TestVisitorsAndPlainChats(t *testing.T) {
	r := newRig(t)
	r.buyer = Buyer{}
	r.say("1", "go left and what is 2 + 2?").has("move ask_market!", "needs an API key")
	r.buyer = Buyer{ID: "key", Market: r.market}
	r.say("1", "go left and what is 2 + 2?").has("move ask_market hire", repeatNote)

	r.login = Login{}
	r.say("1", "go left and what is 2 + 2?").has("move! ask_market hire", "log in to the plaza first", "391")
	r.buyer.ID = "another key"
	r.say("1", "go left and what is 2 + 2?").has("move! ask_market hire")
	expect.Equal(t, "payments, for three conversations that only look alike", len(r.market.paid), 3)

	r.say("2", "summarize this\n"+strings.Repeat("Go left. ", 2000)).has("ask_market hire")
	expect.Equal(t, "the query of a long message", r.market.paid[3], "summarize this")

	r.market.broken = errors.New("a cause for the log only")
	got := r.say("3", "2 + 2")
	got.has("ask_market!")
	expect.Equal(t, "the failure before any text", got.failure, "the node failed; its log has the cause")
}

func TestAQuietStreamIsKeptAlive(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		slow := &stall{meanwhile: func() { time.Sleep(3*safehttp.KeepAliveEvery + time.Second) }}
		r, comments := &rig{t: t, agent: &Agent{DB: storetest.Open(t)}, buyer: Buyer{Market: slow}}, 0
		r.run(t.Context(), requestOf(t, userMessage("1", "2 + 2")), func(text string) bool {
			if strings.HasPrefix(text, ":") {
				comments++
			}
			return true
		}).has("ask_market hire")
		expect.Equal(t, "comments", comments, 3)
	})
}
