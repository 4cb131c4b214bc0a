package source

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"slices"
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
	pausedBy    error
	// counted holds the times of the calls within the quota's span.
	counted []time.Time
}

func newSource(cfg Config, name string, service terms) *Source {
	cache, _ := lru.New[string, cached](maxCached) // It fails only for a size below 1.
	s := &Source{
		terms: service, client: cfg.HTTP, header: http.Header{"User-Agent": {safehttp.UserAgent}},
		pace:  rate.NewLimiter(rate.Every(service.interval), service.burst),
		slots: make(chan struct{}, maxAtOnce), cache: cache,
	}
	s.timeout = cmp.Or(s.timeout, callTimeout)
	if cfg.Contact != "" {
		s.header.Set("User-Agent", fmt.Sprintf("%s (%s)", safehttp.UserAgent, cfg.Contact))
	}
	if service.keyVariable != "" && cfg.Getenv != nil && cfg.Getenv(service.keyVariable) != "" {
		s.header.Set(service.keyHeader, cfg.Getenv(service.keyVariable))
		s.quota = service.keyQuota
		s.client = safehttp.WithoutRedirects(cfg.HTTP) // One would carry the key to whatever host it named.
	} else if service.needsKey {
		s.off = fmt.Errorf("%w: it needs %s", ErrOff, service.keyVariable)
	}
	if safehttp.IsLoopback(Host(service.base)) { // The operator's own mirror sets its own pace, with 429.
		s.pace.SetLimit(rate.Inf)
		s.quota = quota{}
	}
	if service.noResale && cfg.Mainnet && !slices.Contains(cfg.Allow, name) {
		s.off = fmt.Errorf("%w: its terms forbid resale, so on mainnet the operator must allow the source %q", ErrOff, name)
	}
	return s
}

// Fail names the source as the one that failed.
func (s *Source) Fail(cause error) error {
	return &Error{Source: s.title, Cause: cause}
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
	body, err := safehttp.ReadAll(response.Body, maxBodyBytes)
	if refused := s.refusal(response, body); refused != nil {
		s.pauseFor(refused)
		return Reply{}, refused
	}
	if err != nil {
		return Reply{}, s.unreachable(err)
	}
	return Reply{Status: response.StatusCode, ContentType: response.Header.Get("Content-Type"), Body: body, At: time.Now()}, nil
}

// refusal is nil unless the service says that it has had enough calls.
func (s *Source) refusal(response *http.Response, body []byte) error {
	wait := safehttp.RetryAfter(response.Header)
	switch tooMany := response.StatusCode == http.StatusTooManyRequests; {
	case tooMany && s.spentCode != "" && bytes.Contains(body, []byte(s.spentCode)):
		return ErrSpent
	case tooMany, response.StatusCode == http.StatusServiceUnavailable && wait > 0:
		return Throttled{Wait: wait}
	}
	return nil
}

// unreachable words a failed call for the buyer, who must not see the URL: an operator's may hold a secret.
func (s *Source) unreachable(err error) error {
	if errors.Is(err, safehttp.ErrTooLarge) {
		return fmt.Errorf("%w: over %d MB", ErrBadReply, maxBodyBytes>>20)
	}
	failed, ok := errors.AsType[*net.OpError](err)
	if offline := errors.Is(err, safehttp.ErrOffline); offline || ok && failed.Op != "read" && failed.Op != "write" {
		s.uncount()
		if offline {
			return safehttp.ErrOffline
		}
		return fmt.Errorf("%w: it is down, or there is no network", ErrUnreachable)
	}
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("%w: no answer within %s", ErrUnreachable, s.timeout)
	}
	return ErrUnreachable
}
