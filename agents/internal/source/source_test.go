package source

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"
)

// service answers in memory, so that tests can run the real limits on a fake clock.
type service struct {
	answer func(*http.Request) (*http.Response, error)
	calls  atomic.Int64
}

func (s *service) RoundTrip(r *http.Request) (*http.Response, error) {
	s.calls.Add(1)
	return s.answer(r)
}

func reply(status int, header http.Header) func(*http.Request) (*http.Response, error) {
	return func(*http.Request) (*http.Response, error) {
		return &http.Response{StatusCode: status, Header: header, Body: io.NopCloser(strings.NewReader("{}"))}, nil
	}
}

func open(t *testing.T, name string, answer func(*http.Request) (*http.Response, error)) (*Source, *service) {
	s := &service{answer: answer}
	catalog, err := NewCatalog(Config{HTTP: &http.Client{Transport: s}, Getenv: func(string) string { return "key" }})
	if err != nil {
		t.Fatal(err)
	}
	return catalog.Get(name), s
}

func get(ctx context.Context, from *Source, path string) error {
	_, err := Fetch(ctx, from, path, func(r Reply) (int, error) { return r.Status, r.Check() })
	return err
}

func expect(t *testing.T, from *Source, s *service, path string, want error, calls int64) {
	t.Helper()
	if err := get(t.Context(), from, path); !errors.Is(err, want) || s.calls.Load() != calls {
		t.Errorf("%s: got %v after %d calls, want %v after %d", path, err, s.calls.Load(), want, calls)
	}
}

func TestRepliesAreSharedUntilTheyAge(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		from, s := open(t, Coinbase, reply(http.StatusOK, nil))
		var group sync.WaitGroup
		for range 20 {
			group.Go(func() { expect(t, from, s, "/a", nil, 1) })
		}
		group.Wait()
		time.Sleep(keepPrices)
		s.answer = reply(http.StatusBadGateway, nil)
		expect(t, from, s, "/a", ErrBadReply, 2)
		s.answer = reply(http.StatusOK, nil)
		expect(t, from, s, "/a", nil, 3)
	})
}

func TestTheCacheIsBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		from, s := open(t, Frankfurter, reply(http.StatusOK, nil))
		for i := range int64(2 * maxCached) {
			expect(t, from, s, fmt.Sprint("/", i), nil, i+1)
		}
		if from.cache.Len() != maxCached {
			t.Errorf("%d replies are kept", from.cache.Len())
		}
	})
}

func TestCallsKeepToTheRateLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		from, s := open(t, GDELT, reply(http.StatusOK, nil))
		start := time.Now()
		expect(t, from, s, "/a", nil, 1)
		expect(t, from, s, "/b", ErrThrottled, 1)
		time.Sleep(4 * time.Second)
		expect(t, from, s, "/b", nil, 2)
		if waited := time.Since(start).Round(time.Millisecond); waited != 5*time.Second {
			t.Errorf("the second call came after %s", waited)
		}
	})
}

func TestRetryAfterIsObeyed(t *testing.T) {
	for header, wait := range map[string]time.Duration{"120": 2 * time.Minute, "": defaultPause, "999999999": longestPause} {
		synctest.Test(t, func(t *testing.T) {
			from, s := open(t, Wikipedia, reply(http.StatusTooManyRequests, http.Header{"Retry-After": {header}}))
			expect(t, from, s, "/a", ErrThrottled, 1)
			s.answer = reply(http.StatusOK, nil)
			time.Sleep(wait - time.Second)
			expect(t, from, s, "/b", ErrThrottled, 1)
			time.Sleep(time.Second)
			expect(t, from, s, "/b", nil, 2)
		})
	}
}

func TestASourceThatStallsIsLeft(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		from, s := open(t, Kraken, func(r *http.Request) (*http.Response, error) {
			body, feed := io.Pipe()
			context.AfterFunc(r.Context(), func() { feed.CloseWithError(r.Context().Err()) })
			return &http.Response{StatusCode: http.StatusOK, Body: body}, nil
		})
		start := time.Now()
		expect(t, from, s, "/a", ErrUnreachable, 1)
		if waited := time.Since(start); waited != callTimeout {
			t.Errorf("waited %s", waited)
		}
	})
}

func TestNoNetworkIsNeverReportedAsARateLimit(t *testing.T) {
	for _, cause := range []error{&net.DNSError{Err: "no such host"}, errors.New("network is unreachable")} {
		from, s := open(t, GDELT, func(*http.Request) (*http.Response, error) { return nil, &net.OpError{Op: "dial", Err: cause} })
		expect(t, from, s, "/a", ErrUnreachable, 1)
		expect(t, from, s, "/a", ErrUnreachable, 2)
	}
}

func TestAKeyFollowsNoRedirect(t *testing.T) {
	from, s := open(t, NewsAPI, reply(http.StatusFound, http.Header{"Location": {"https://elsewhere.example/"}}))
	expect(t, from, s, "/a", ErrBadReply, 1)
}

func TestWikipediaGetsTenCallsAMinuteWithoutAURLOrAnAddress(t *testing.T) {
	for contact, anonymous := range map[string]bool{"": true, "Ann": true, "@ann": true, "https://ops.example": false, "ann@ops.example": false} {
		synctest.Test(t, func(t *testing.T) {
			s := &service{answer: reply(http.StatusOK, nil)}
			catalog, err := NewCatalog(Config{HTTP: &http.Client{Transport: s}, Contact: contact})
			if err != nil {
				t.Fatal(err)
			}
			for i := range 120 {
				_ = get(t.Context(), catalog.Get(Wikipedia), fmt.Sprint("/", i))
				time.Sleep(time.Second)
				if calls := s.calls.Load(); anonymous && i == 59 && calls != 10 {
					t.Errorf("%q: %d calls in the first minute", contact, calls)
				}
			}
			if calls := s.calls.Load(); anonymous && calls != 20 || !anonymous && calls != 120 {
				t.Errorf("%q: %d calls in two minutes", contact, calls)
			}
		})
	}
}

func TestCoinGeckosKeyLastsTheMonth(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		from, s := open(t, CoinGecko, reply(http.StatusOK, nil))
		for end := time.Now().AddDate(0, 0, 31); time.Now().Before(end); time.Sleep(3 * time.Minute) {
			if err := get(t.Context(), from, "/a"); err != nil && !errors.Is(err, ErrSpent) {
				t.Fatal(err)
			}
		}
		if calls := s.calls.Load(); calls > 10_000 || calls < 9000 {
			t.Errorf("%d calls", calls)
		}
	})
}

func TestASlowSourceIsAwaitedOnlyWhenNeeded(t *testing.T) {
	for _, c := range []struct {
		takes, wait time.Duration
		othersServe bool
		answers     int
	}{
		{11 * time.Second, grace, true, 1}, {11 * time.Second, 11 * time.Second, false, 2}, {25 * time.Second, longestAsk, false, 1},
	} {
		synctest.Test(t, func(t *testing.T) {
			quick, _ := open(t, HackerNews, reply(http.StatusOK, nil))
			slow, s := open(t, GDELT, func(r *http.Request) (*http.Response, error) {
				if time.Sleep(c.takes); r.Context().Err() != nil {
					return nil, r.Context().Err()
				}
				return reply(http.StatusOK, nil)(r)
			})
			start := time.Now()
			answers, _ := AskAll(t.Context(), []*Source{slow, quick}, func(ctx context.Context, from *Source) (bool, error) {
				return true, get(ctx, from, "/a")
			}, func([]bool) bool { return c.othersServe })
			if waited := time.Since(start); waited != c.wait || len(answers) != c.answers {
				t.Errorf("%+v: %d answers after %s", c, len(answers), waited)
			}
			time.Sleep(time.Minute)
			expect(t, slow, s, "/a", nil, 1) // The late reply serves the next job.
		})
	}
}
