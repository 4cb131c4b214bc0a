package x402

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"
)

// PaywallConfig is what a Paywall works with. Facilitator and Chain are required.
type PaywallConfig struct {
	Facilitator Facilitator
	Chain       Chain
	// Schemes are further ways to pay, which a route offers by name.
	Schemes []Scheme
	// Claims defaults to a store in memory, with which a crash can lose a reply that was paid for. Package
	// souk/x402/sqlclaims has a durable one.
	Claims ClaimStore
	// Settled, if set, is called once a payment has moved and before its reply is released. Abandoned, if set, is
	// called for a claim that will not be paid. Either is called again until it returns nil, also after a crash.
	Settled, Abandoned func(ctx context.Context, claim Claim) error
	// MaxJobsPerPayer bounds one payer's requests in progress, since verifying a payment reserves no funds.
	// The default is 128.
	MaxJobsPerPayer int
	// PublicURL is what buyers put before a route's path, such as "https://example.com/api". Without it, a 402 names
	// the request's own scheme and host, or those that a proxy on this machine gives in X-Forwarded-Proto and -Host.
	PublicURL string
	// AllowOrigins are the sites, such as "https://example.com" or "*" for all, whose pages may buy (CORS). Their
	// preflights are answered free of charge, so route OPTIONS to the paywall too.
	AllowOrigins []string
	// Logger defaults to slog.Default().
	Logger *slog.Logger
}

// Paywall sells requests. It verifies the payment, claims it for this one request, runs the handler into a buffer,
// stores the reply, settles, and only then releases the reply. Only a 2xx reply is charged for.
type Paywall struct {
	cfg PaywallConfig

	mu   sync.Mutex
	jobs map[string]int // By payer.
}

// NewPaywall makes a Paywall. Keep its [Paywall.Run] running beside the server.
func NewPaywall(cfg PaywallConfig) (*Paywall, error) {
	if cfg.Facilitator == nil || cfg.Chain == nil {
		return nil, errors.New("x402: a paywall needs a Facilitator and a Chain")
	}
	if cfg.MaxJobsPerPayer < 0 {
		return nil, errors.New("x402: PaywallConfig.MaxJobsPerPayer is negative")
	}
	if err := errors.Join(checkPublicURL(cfg.PublicURL), checkOrigins(cfg.AllowOrigins)); err != nil {
		return nil, err
	}
	if cfg.Claims == nil {
		cfg.Claims = newMemoryStore()
	}
	cfg.MaxJobsPerPayer = cmp.Or(cfg.MaxJobsPerPayer, 128)
	cfg.Logger = cmp.Or(cfg.Logger, slog.Default())
	cfg.Facilitator = denialAsRefusal{cfg.Facilitator, cfg.Logger}
	return &Paywall{cfg: cfg, jobs: map[string]int{}}, nil
}

// Route says what a handler costs and how much it may take.
type Route struct {
	// Offer is the price, unless Price is set.
	Offer Offer
	// Price, if set, prices each request. A *Refusal is passed on to the buyer; any other error is a 503.
	Price func(request *http.Request, body []byte) (Offer, error)
	// Schemes names the ways to pay, in the order of the 402: the price's own scheme, such as "exact", and any of
	// PaywallConfig.Schemes. The default is the price's own alone.
	Schemes []string
	// Description and Extensions go into the 402.
	Description string
	Extensions  Extensions
	// Timeout ends the handler's context, and a later reply is dropped and not charged for. A payment with less time
	// left is refused, so the offer's MaxTimeoutSeconds is raised to cover it. The default is 30 s.
	Timeout time.Duration
	// MaxBodyBytes and MaxReplyBytes bound the request and the reply. Each defaults to 8 MiB.
	MaxBodyBytes, MaxReplyBytes int
}

// Refusal turns a request away before any payment is taken.
type Refusal struct {
	// Status defaults to 400.
	Status int
	// Reason, if set, is a code for programs, such as ReasonInvalidPayload. Message is for people.
	Reason  string
	Message string
}

func (r *Refusal) Error() string {
	if r.Reason != "" && r.Message != "" {
		return r.Reason + ": " + r.Message
	}
	return r.Reason + r.Message
}

// Protect puts a handler behind the paywall, for every method and path that reaches it. The handler's context
// outlives a buyer who hangs up, since that buyer may come back for the reply.
func (p *Paywall) Protect(route Route, handler http.Handler) http.Handler {
	route.Timeout = cmp.Or(route.Timeout, 30*time.Second)
	route.MaxBodyBytes = cmp.Or(route.MaxBodyBytes, defaultMaxBodyBytes)
	route.MaxReplyBytes = cmp.Or(route.MaxReplyBytes, defaultMaxBodyBytes)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		s := &sale{Paywall: p, route: route, handler: handler, w: w, r: r}
		if s.allowOrigin() && s.answerPreflight() {
			return
		}
		err := s.serve()
		if refusal, ok := errors.AsType[*Refusal](err); ok {
			if refusal.Status == http.StatusTooManyRequests {
				w.Header().Set("Retry-After", "1")
			}
			writeError(w, cmp.Or(refusal.Status, http.StatusBadRequest), refusal.Error())
		} else if err != nil {
			p.cfg.Logger.Warn("x402: a sale could not go on", "path", r.URL.Path, "error", err)
			writeError(w, http.StatusServiceUnavailable, "the seller cannot take payments now; the same payment may be sent again")
		}
	})
}

// admit enforces MaxJobsPerPayer. Call release when the job ends.
func (p *Paywall) admit(payer string) (release func(), err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.jobs[payer] >= p.cfg.MaxJobsPerPayer {
		return nil, &Refusal{Status: http.StatusTooManyRequests, Message: "this payer has too many requests in progress"}
	}
	p.jobs[payer]++
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		if p.jobs[payer]--; p.jobs[payer] == 0 {
			delete(p.jobs, payer)
		}
	}, nil
}
