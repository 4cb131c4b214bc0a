package source

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
	"strconv"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/singleflight"
	"golang.org/x/time/rate"

	"souk/internal/platform/safehttp"
)

const (
	callTimeout  = 6 * time.Second
	maxBodyBytes = 4 << 20
	// maxWait is how long a job queues for a rate limit; past it, another worker serves the buyer sooner.
	maxWait = 2 * time.Second
	// maxAtOnce is Wikipedia's limit, and polite everywhere.
	maxAtOnce = 3

	defaultPause = 30 * time.Second
	longestPause = 15 * time.Minute
)

// Source is one outside service.
type Source struct {
	terms
	// off says why the source may not be used.
	off    error
	client *http.Client
	header http.Header
	pace   *rate.Limiter
	slots  chan struct{}
	calls  singleflight.Group
	cache  *lru.Cache[string, cached]

	mu          sync.Mutex
	pausedUntil time.Time
}

func newSource(cfg Config, name string, service terms) *Source {
	cache, _ := lru.New[string, cached](maxCached) // It fails only for a size below 1.
	s := &Source{
		terms: service, client: cfg.HTTP, header: http.Header{"User-Agent": {safehttp.UserAgent}},
		pace:  rate.NewLimiter(rate.Every(service.interval), service.burst),
		slots: make(chan struct{}, maxAtOnce), cache: cache,
	}
	if safehttp.IsLoopback(Host(service.base)) { // The operator's own mirror sets its own pace, with 429.
		s.pace.SetLimit(rate.Inf)
	}
	if cfg.Contact != "" {
		s.header.Set("User-Agent", fmt.Sprintf("%s (%s)", safehttp.UserAgent, cfg.Contact))
	}
	if service.keyVariable != "" && cfg.Getenv != nil && cfg.Getenv(service.keyVariable) != "" {
		s.header.Set(service.keyHeader, cfg.Getenv(service.keyVariable))
		s.client = safehttp.WithoutRedirects(cfg.HTTP) // One would carry the key to whatever host it named.
	} else if service.needsKey {
		s.off = fmt.Errorf("%w: it needs %s", ErrOff, service.keyVariable)
	}
	if service.noResale && cfg.Mainnet && !slices.Contains(cfg.Allow, name) {
		s.off = fmt.Errorf("%w: its terms forbid resale, so on mainnet the operator must allow the source %q", ErrOff, name)
	}
	return s
}

// Title is the service's name as readers know it.
func (s *Source) Title() string {
	return s.title
}

// IsOff says whether the operator's settings rule the source out.
func (s *Source) IsOff() bool {
	return s.off != nil
}

func (s *Source) call(ctx context.Context, path string) (Reply, error) {
	if err := s.awaitTurn(ctx); err != nil {
		return Reply{}, err
	}
	defer func() { <-s.slots }()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, s.base+path, nil)
	if err != nil {
		return Reply{}, errors.New("its URL is not valid")
	}
	request.Header = s.header.Clone()
	response, err := s.client.Do(request)
	if err != nil {
		return Reply{}, s.unreachable(err)
	}
	defer response.Body.Close()
	if response.StatusCode == http.StatusTooManyRequests {
		s.pause(response.Header.Get("Retry-After"))
		return Reply{}, ErrThrottled
	}
	body, err := safehttp.ReadAll(response.Body, maxBodyBytes)
	if err != nil {
		return Reply{}, s.unreachable(err)
	}
	return Reply{Status: response.StatusCode, ContentType: response.Header.Get("Content-Type"), Body: body, At: time.Now()}, nil
}

// awaitTurn takes one of the slots, which the caller gives back.
func (s *Source) awaitTurn(ctx context.Context) error {
	s.mu.Lock()
	paused := time.Now().Before(s.pausedUntil)
	pace := s.pace
	s.mu.Unlock()
	queue, cancel := context.WithTimeout(ctx, maxWait)
	defer cancel()
	if paused || pace.Wait(queue) != nil {
		return ErrThrottled
	}
	select {
	case s.slots <- struct{}{}:
		return nil
	case <-ctx.Done():
		return ErrThrottled
	}
}

func (s *Source) pause(retryAfter string) {
	wait := defaultPause
	if seconds, err := strconv.ParseInt(retryAfter, 10, 32); err == nil {
		wait = time.Duration(seconds) * time.Second
	} else if until, err := http.ParseTime(retryAfter); err == nil {
		wait = time.Until(until)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.pausedUntil = time.Now().Add(min(wait, longestPause))
}

// unreachable words a failed call for the buyer, who must not see the URL: an operator's may hold a secret.
func (s *Source) unreachable(err error) error {
	if errors.Is(err, safehttp.ErrTooLarge) {
		return fmt.Errorf("%w: over %d MB", ErrOdd, maxBodyBytes>>20)
	}
	failed, ok := errors.AsType[*net.OpError](err)
	if offline := errors.Is(err, safehttp.ErrOffline); offline || ok && failed.Op != "read" && failed.Op != "write" {
		// The service never saw the call, so it does not count, and the next job too is told the real cause at once.
		s.mu.Lock()
		defer s.mu.Unlock()
		s.pace = rate.NewLimiter(s.pace.Limit(), s.burst)
		if offline {
			return safehttp.ErrOffline
		}
		return fmt.Errorf("%w: it is down, or there is no network", ErrUnreachable)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%w: no answer within %s", ErrUnreachable, callTimeout)
	}
	return ErrUnreachable
}
