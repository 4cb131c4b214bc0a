package throttle

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"souk/backend/internal/relay"
	"souk/internal/platform/safehttp"
)

func retryAfter(err error) string {
	if exceeded, ok := errors.AsType[*Exceeded](err); ok {
		return exceeded.RetryAfter()
	}
	return ""
}

func TestARefusalSaysWhenToComeBack(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := New(Limit{"tries", 4, time.Minute})
		if err := errors.Join(l.Take("ann", 3), l.Take("bob", 4)); err != nil {
			t.Fatal(err)
		}
		if err := l.Take("ann", 3); retryAfter(err) != "120" {
			t.Errorf("two tokens short: %v", err)
		}
		if time.Sleep(2*time.Minute + time.Second); l.Take("ann", 3) != nil {
			t.Error("refused at the time that was given")
		}
	})
}

func TestOnlyWrongGuessesCount(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := New(Limit{"guesses", 2, time.Minute})
		for _, right := range []bool{true, true, true, false, true, false} {
			if err := l.Guess("ann", right); err != nil {
				t.Fatal(err)
			}
		}
		if right, wrong := l.Guess("ann", true), l.Guess("ann", false); retryAfter(right) != "60" || retryAfter(wrong) != "60" {
			t.Errorf("with none left, a right guess gave %v and a wrong one %v", right, wrong)
		}
	})
}

func TestACrowdNeitherGrowsNorResetsALimiter(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := New(Limit{"tries", 1, time.Minute})
		admitted := 0
		for caller := range maxBuckets + 100 {
			if l.Take(fmt.Sprint(caller), 1) == nil {
				admitted++
			}
		}
		if err := l.Take("0", 1); admitted != maxBuckets+1 || len(l.buckets) != maxBuckets || retryAfter(err) != "60" {
			t.Errorf("%d admitted, %d buckets, %v", admitted, len(l.buckets), err)
		}
		if time.Sleep(time.Minute); l.Take("new", 1) != nil || len(l.buckets) != 1 {
			t.Errorf("%d buckets are kept once they have filled", len(l.buckets))
		}
	})
}

func TestTheAddressIsTheSameThroughARelay(t *testing.T) {
	nodes := &relay.Relay{Secret: "shared", Departure: func() <-chan struct{} { return nil }, Life: t.Context(), Log: slog.New(slog.DiscardHandler)}
	writer := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		nodes.Receive(r)
		fmt.Fprint(w, safehttp.CallerAddress(r))
	}))
	defer writer.Close()
	nodes.Transport, nodes.Writer = writer.Client().Transport, func(context.Context) (string, error) { return writer.URL, nil }

	for _, c := range []struct{ peer, forwarded, want string }{
		{"192.0.2.1:1", "127.0.0.1", "192.0.2.1"},
		{"[::ffff:192.0.2.1]:1", "", "192.0.2.1"},
		{"127.0.0.1:1", "127.0.0.1, 192.0.2.7", "192.0.2.7"},
		{"127.0.0.1:1", "192.0.2.7:4321", "192.0.2.7"},
		{"127.0.0.1:1", "nonsense", "invalid IP"},
		{"[2001:db8::5]:1", "", "2001:db8::"},
		{"[::1]:1", "2001:db8::5", "2001:db8::"},
		{"[::1]:1", "", "::1"},
	} {
		request, relayed := httptest.NewRequest(http.MethodGet, "/", nil), httptest.NewRecorder()
		request.RemoteAddr = c.peer
		request.Header.Set("X-Forwarded-For", c.forwarded)
		nodes.ServeHTTP(relayed, request)
		if direct := safehttp.CallerAddress(request).String(); direct != c.want || relayed.Body.String() != c.want {
			t.Errorf("%+v: %s, and %s through a relay", c, direct, relayed.Body)
		}
	}
}
