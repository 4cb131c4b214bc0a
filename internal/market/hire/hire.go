// Package hire gets one job done by the market, for the manager or for a worker that hires others.
//
// [Hirer.Hire] sorts the listed agents into tiers, proven ones first (eligibility.go), and each tier by score (rank.go). It
// has package buyer pay the best, and fails over until one delivers. Each purchase commits together with its session event,
// its hold on the daily loss cap and its result (market.go). The [Outbox] later sends the results to the registry.
package hire

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync"
	"time"

	"gorm.io/gorm"

	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
	"souk/internal/market/catalog"
	"souk/internal/market/journal"
	"souk/internal/model/capability"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/payment/budget"
	"souk/internal/payment/buyer"
	"souk/internal/platform/ctxsync"
	"souk/internal/platform/store"
)

const (
	// maxPayments bounds the payments signed for one job.
	maxPayments = 6
	// maxAttempts bounds all attempts, including those in which nothing was signed. It is higher, so that a few bad
	// listings cannot block a capability.
	maxAttempts = 20
	// maxRankings bounds how often one attempt is ranked again because a parallel hire used up the budget.
	maxRankings = 4
	// outageWait is how long a job is retried while the RPC server is unreachable.
	outageWait = 30 * time.Second

	// How long a worker has to answer, settlement included.
	plainTimeout  = 45 * time.Second
	hiringTimeout = 150 * time.Second
)

// Config is what a Hirer works with.
type Config struct {
	DB      *store.DB
	Catalog *catalog.Catalog
	// Registry names the escrow contract and its usual arbiter.
	Registry *registry.Contract
	Journal  *journal.Journal
	Outbox   *Outbox
	// PriceUnit, if set, overrides that of every bucket. A bucket is the agents listed for one capability.
	PriceUnit money.Amount
	// Own says whether this node hosts an agent.
	Own func(registry.Agent) bool
	// LossCap is what all unproven workers may be paid in a UTC day for no valid output, before no more are hired.
	LossCap money.Amount
	// Vetter is optional.
	Vetter Vetter
	// Buyer, Route and Admit may be left out of a Hirer that only ranks.
	Buyer buyer.Config
	// Route says how to reach an order's seller now.
	Route func(buyer.Order) buyer.Route
	// Admit, if set, applies backpressure: it waits until a new hire may begin. The wait does not count against the
	// seller's timeout.
	Admit func(context.Context, buyer.Order) (release func(), err error)
	// WalletLimits gives the caps that all of a wallet's payments share.
	WalletLimits func(wallet string) []budget.Limit
	Log          *slog.Logger
}

// Hirer is safe for concurrent use.
type Hirer struct {
	cfg   Config
	buyer *buyer.Buyer
	units *priceUnits
	// delivered maps the key of each job that is being hired for to its Job.Delivered.
	delivered *sync.Map
	// syncing is held by the decision that brings the catalog up to date.
	syncing sync.Mutex
}

// New makes a Hirer.
func New(cfg Config) *Hirer {
	if cfg.Vetter == nil {
		cfg.Vetter = noVetter{}
	}
	units, delivered := &priceUnits{}, &sync.Map{}
	return &Hirer{cfg: cfg, buyer: buyer.New(cfg.Buyer, market{cfg, units, delivered}), units: units, delivered: delivered}
}

// Job is one piece of work to buy.
type Job struct {
	// Key is the idempotency key. A second Hire with the same key resumes where the first stopped.
	Key string
	// SessionID, StepID, ParentClaim and Hirers say where the job comes from, as in buyer.Order.
	SessionID   string
	StepID      string
	ParentClaim string
	Hirers      []string

	Wallet     string
	Capability string
	Input      []byte
	Terms
	// Limits gives the job's budget, first, and any other caps. A *Stop from it ends the job.
	Limits buyer.Limits
	// Barred, if set, gives the reason why an agent may not do this job, or "".
	Barred func(registry.Agent) string
	// Deciding and Delivered, if set, save the caller commits of its own. Deciding runs in the transaction that stores a
	// decision, before any payment for it. Delivered runs in the one that closes the paid purchase, if this call closes it.
	Deciding, Delivered func(*store.Tx) error
}

// Stop is the error that ends a job without a further payment, as when it is cancelled or no agent is left.
type Stop struct {
	Reason string
}

func (s *Stop) Error() string {
	return s.Reason
}

// Result is how a job ended.
type Result struct {
	// Output is nil if the job was not done, and Failure then says why.
	Output    []byte
	Failure   string
	Purchases []buyer.Purchase
}

// Hire tries one agent after another until one delivers or the job must stop. As in buyer.Buy, ctx should last as long
// as the process, and after an error a second call resumes the job.
func (h *Hirer) Hire(ctx context.Context, job Job) (Result, error) {
	locked, err := h.buyer.Lock(ctx, job.Key)
	if err != nil {
		return Result{}, err
	}
	defer locked.Unlock()
	if job.Delivered != nil {
		h.delivered.Store(job.Key, job.Delivered)
		defer h.delivered.Delete(job.Key)
	}
	var result Result
	for payments := 0; payments < maxPayments && len(result.Purchases) < maxAttempts; {
		purchase, err := h.attempt(ctx, locked, job, result.Purchases, h.decide)
		if stop, ok := errors.AsType[*Stop](err); ok {
			result.Failure = explain(result.Purchases, stop.Reason)
			return result, nil
		} else if err != nil {
			return result, err
		}
		result.Purchases = append(result.Purchases, purchase)
		if purchase.Status() == session.HirePaid {
			result.Output = purchase.Output
			return result, nil
		}
		if purchase.Payment != nil {
			payments++
		}
	}
	result.Failure = explain(result.Purchases, fmt.Sprintf("gave up after %d hires", len(result.Purchases)))
	return result, nil
}

// chooser fills in an order's agent and terms.
type chooser func(ctx context.Context, job Job, order buyer.Order, earlier []buyer.Purchase) (buyer.Order, error)

// attempt makes the job's next purchase, or resumes it if an earlier run has stored it.
func (h *Hirer) attempt(ctx context.Context, locked *buyer.Job, job Job, earlier []buyer.Purchase, choose chooser) (buyer.Purchase, error) {
	order := buyer.Order{
		Job: job.Key, Attempt: len(earlier) + 1, SessionID: job.SessionID, StepID: job.StepID, ParentClaim: job.ParentClaim,
		Wallet: job.Wallet, Capability: job.Capability, Hirers: job.Hirers, Body: job.Input,
	}
	if locked.Has(order.Attempt) {
		return locked.Buy(ctx, order, nil)
	}
	for rankings, began := 1, time.Now(); ; {
		order, err := choose(ctx, job, order, earlier)
		if err != nil {
			return buyer.Purchase{}, err
		}
		purchase, err := h.buyRetryingOutage(ctx, locked, order, h.limits(job))
		unsent, ok := errors.AsType[*buyer.NotSentError](err)
		if !ok || ctx.Err() != nil || h.cfg.DB.Membership().Err() != nil {
			return purchase, err
		}
		_, overLimit := errors.AsType[*budget.ExceededError](err)
		switch full, atRisk := errors.AsType[*riskError](err); {
		case atRisk:
			if err := h.awaitRoomForRisk(ctx, job, full, began); err != nil {
				return buyer.Purchase{}, err
			}
		case overLimit && rankings < maxRankings:
			rankings++
		default:
			return buyer.Purchase{}, &Stop{Reason: unsent.Err.Error()}
		}
	}
}

func (h *Hirer) buyRetryingOutage(ctx context.Context, locked *buyer.Job, order buyer.Order, limits buyer.Limits) (purchase buyer.Purchase, err error) {
	began := time.Now()
	_ = ctxsync.Retry(ctx, ctxsync.Polling(), func() (again bool, _ error) {
		purchase, err = h.buyWhenAdmitted(ctx, locked, order, limits)
		return errors.Is(err, stellarrpc.ErrUnreachable) && time.Since(began) <= outageWait, nil
	}) // If ctx ends, the last try's error stands.
	return purchase, err
}

func (h *Hirer) buyWhenAdmitted(ctx context.Context, locked *buyer.Job, order buyer.Order, limits buyer.Limits) (buyer.Purchase, error) {
	if h.cfg.Admit != nil {
		release, err := h.cfg.Admit(ctx, order)
		if err != nil {
			return buyer.Purchase{}, &buyer.NotSentError{Err: err}
		}
		defer release()
	}
	return locked.Buy(ctx, order, limits)
}

func (h *Hirer) limits(job Job) buyer.Limits {
	return func(db *gorm.DB) ([]budget.Limit, error) {
		limits, err := job.Limits(db)
		return slices.Concat(limits, h.cfg.WalletLimits(job.Wallet)), err
	}
}

// explain joins the outcome of each hire with the reason for making no more.
func explain(purchases []buyer.Purchase, last string) string {
	var parts []string
	for _, purchase := range purchases {
		parts = append(parts, fmt.Sprintf("%s %s: %s", purchase.Agent, purchase.Status(), purchase.Reason))
	}
	if last != "" {
		parts = append(parts, last)
	}
	return strings.Join(parts, "; ")
}

// Pay buys one request from any x402 route, within the order's price and the wallet's caps.
func (h *Hirer) Pay(ctx context.Context, order buyer.Order, limits ...budget.Limit) (buyer.Purchase, error) {
	order.Attempt, order.Timeout = 1, hiringTimeout
	if len(order.Body) > capability.MaxInputBytes {
		return buyer.Purchase{}, fmt.Errorf("the body has over %d bytes", capability.MaxInputBytes)
	}
	return h.buyer.Buy(ctx, order, func(*gorm.DB) ([]budget.Limit, error) {
		return slices.Concat(limits, h.cfg.WalletLimits(order.Wallet)), nil
	})
}

// Hosts says whether an agent is one of this node's own workers, or in its own city.
func (h *Hirer) Hosts(agent registry.Agent) bool {
	return h.cfg.Own(agent)
}

// Resume finishes the purchases that an earlier run, or another node, left open.
func (h *Hirer) Resume(ctx context.Context) error {
	return h.buyer.Resume(ctx)
}

// Run calls Resume periodically until ctx ends, for purchases whose hire ended in an error.
func (h *Hirer) Run(ctx context.Context) {
	h.buyer.Run(ctx)
}
