package market

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
)

func TestWebhookIsSignedRetriedAndSurvivesAKill(t *testing.T) {
	t.Parallel()
	type call struct {
		header http.Header
		body   []byte
	}
	var up atomic.Bool
	var last atomic.Pointer[call]
	receiver := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		switch {
		case r.URL.Path == "/gone":
			w.WriteHeader(http.StatusGone)
		case !up.Load():
			http.Redirect(w, r, "/gone", http.StatusTemporaryRedirect)
		}
		last.Store(&call{r.Header, body})
	}))
	defer receiver.Close()
	user := souktest.Prepared(t)
	expect.Contains(t, user.Run("ask", "--detach", "what is 1 + 1?").Stderr, "needs a running souk serve")
	expect.Contains(t, user.Run("ask", "--webhook", receiver.URL, "what is 1 + 1?").Stderr, "needs a running souk serve")

	server := user.Serve()
	mine, other := strings.TrimSpace(user.Must("keys", "create")), strings.TrimSpace(user.Must("keys", "create"))
	for _, bad := range []string{"127.0.0.1/hook", "ftp://127.0.0.1/", "http://", "http://127.0.0.1:99999/"} {
		reply := server.As(mine).Call(t, http.MethodPost, "/api/query", fmt.Sprintf(`{"query":"what is 1 + 1?","webhook":%q}`, bad))
		expect.Equal(t, bad, reply.Status, http.StatusBadRequest)
	}
	expect.Equal(t, "sessions", len(souktest.Get[wire.Sessions](t, server.As(mine), "/api/sessions").Sessions), 0)

	delivery := func(id string) session.Delivery {
		return *souktest.Get[session.Session](t, server.As(mine), "/api/status/"+id).Webhook
	}
	id := strings.TrimSpace(user.Must("ask", "--api-key", mine, "--detach", "--webhook", receiver.URL+"/hook?token=t0ken", "what is 17 * 23?"))
	souktest.Eventually(t, "a failed attempt", func() bool { return delivery(id).Attempts > 0 })
	expect.Contains(t, delivery(id).Describe(), "answered 307", "The next is at")
	firstID := last.Load().header.Get("Webhook-Id")
	server.Kill()
	up.Store(true)
	server = user.Serve()
	souktest.Eventually(t, "the delivery", func() bool { return delivery(id).Status == session.Delivered })

	got := last.Load()
	expect.Equal(t, "the message's id", got.header.Get("Webhook-Id"), firstID)
	for key, valid := range map[string]bool{mine: true, other: false} {
		verifier := expect.Must(standardwebhooks.NewWebhook(strings.TrimSpace(user.Must("keys", "webhook-secret", "--api-key", key))))
		expect.Equal(t, "valid", verifier.Verify(got.body, got.header) == nil, valid)
	}
	ended := souktest.Decode[session.Notification](t, string(got.body)).Data
	expect.Equal(t, "sent", fmt.Sprintf("%s: %s for %s", ended.ID, ended.Answer, ended.Spent), id+": 17 * 23 = 391 for 0.001")
	expect.Contains(t, user.Must("sessions", "show", id), "391", "The webhook was delivered")
	if shown := user.Must("sessions", "show", id, "--json") + server.Output(); strings.Contains(shown, "t0ken") {
		t.Errorf("the URL's token is shown: %s", shown)
	}

	declined := server.As(mine).Submit(t, fmt.Sprintf(`{"query":"sing to me","webhook":%q}`, receiver.URL+"/gone"))
	souktest.Eventually(t, "giving up", func() bool { return delivery(declined).Status == session.DeliveryFailed })
	expect.Equal(t, "attempts", delivery(declined).Attempts, 1)
}
