package bridge

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/stellar/go-stellar-sdk/keypair"
	"golang.org/x/time/rate"

	"souk/internal/chain/registry"
	"souk/internal/market/catalog"
	"souk/internal/model/capability"
	"souk/internal/payment/budget"
	"souk/internal/platform/ctxsync"
)

const (
	// maxWrites bounds one pass, so that the next starts from a fresh look at the city.
	maxWrites    = 32
	writeTimeout = time.Minute

	// A firm's rows may change once a ledger, after a burst. New rows cost rent and stay for good, so they come slower.
	changeEvery, changeBurst     = 5 * time.Second, 8
	registerEvery, registerBurst = 5 * time.Minute, 6

	// A row that could not be written waits twice as long each time.
	firstRetry, longestRetry = time.Second, time.Minute
)

var errFeesLow = errors.New("the node has used half of today's cap on network fees, and keeps the rest for payments")

// Registry is where the bridge lists, and as whom.
type Registry struct {
	Contract *registry.Contract
	Catalog  *catalog.Catalog
	// Key owns the rows.
	Key *keypair.Full
	// PublicURL starts the endpoints of new rows. With Repoint, it replaces those of the old ones too.
	PublicURL string
	Repoint   bool
	Fees      *budget.FeeMeter
}

// desiredRow is something that should be on the market: a firm's offer, or one of the city's sources.
type desiredRow struct {
	// Listing has no endpoint.
	registry.Listing
	firm string
}

// lister makes the registry say what the city does. It compares the two afresh each time, and remembers only what
// paces it, so a crash loses nothing. Its passes run one at a time.
type lister struct {
	Registry
	// prepare makes sure that payees can be paid, and says why of those that cannot.
	prepare func(ctx context.Context, payees []string) map[string]error
	log     *slog.Logger

	paces map[string]*firmPace

	mu       sync.Mutex
	failures map[string]writeFailure // By agent id.
}

type firmPace struct {
	changes, registrations *rate.Limiter
	tried                  time.Time
}

type writeFailure struct {
	cause  error
	pauses *backoff.ExponentialBackOff
	retry  time.Time
}

// change is one write. With no desired row, it retires the row.
type change struct {
	desiredRow
	row    registry.Agent
	listed bool
}

func (c change) id() string {
	return cmp.Or(c.ID, c.row.ID)
}

// pass makes the writes that are due. One that fails is tried again later, and holds up no other.
func (l *lister) pass(ctx context.Context, desired []desiredRow) error {
	maps.DeleteFunc(l.paces, func(_ string, p *firmPace) bool { return p.rested() })
	if len(l.due(desired)) == 0 {
		return nil
	}
	if err := l.Catalog.Sync(ctx); err != nil { // An earlier write may have landed unseen.
		return err
	}
	changes := l.due(desired)
	changes = changes[:min(len(changes), maxWrites)]
	unpayable := l.prepare(ctx, l.payeesOf(changes))
	for _, c := range changes {
		err := cmp.Or(unpayable[c.Payee], unpayable[l.Key.Address()])
		if err == nil {
			err = l.write(ctx, c)
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if err != nil && c.ID != "" && c.row.Active { // A row that cannot be made true must not go on selling.
			_, retireErr := l.Contract.Retire(ctx, l.Key, c.ID)
			err = errors.Join(err, retireErr)
		}
		l.note(c.id(), err)
		l.paceOf(c.firm).tried = time.Now()
	}
	return l.Catalog.Sync(ctx)
}

// due lists the differences that may be written now: retirements first, then the firms that have waited longest.
func (l *lister) due(desired []desiredRow) []change {
	snapshot := l.Catalog.Snapshot()
	wanted := map[string]bool{}
	var changes []change
	for _, s := range desired {
		wanted[s.ID] = true
		row, listed := snapshot.Agent(s.ID)
		s.Endpoint = l.PublicURL + capability.WorkerPath(s.Capability, s.ID)
		if listed && !l.Repoint {
			s.Endpoint = row.Endpoint
		}
		switch {
		case listed && row.Owner != l.Key.Address():
			l.note(s.ID, registry.ErrIDTaken)
		case row.Active && row.Listing == s.Listing:
			l.note(s.ID, nil)
		case l.paceOf(s.firm).limiter(listed).Tokens() >= 1:
			changes = append(changes, change{desiredRow: s, row: row, listed: listed})
		}
	}
	for _, row := range snapshot.All() {
		if row.Owner == l.Key.Address() && !wanted[row.ID] {
			wanted[row.ID] = true
			changes = append(changes, change{row: row, listed: true})
		}
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	maps.DeleteFunc(l.failures, func(id string, _ writeFailure) bool { return !wanted[id] })
	changes = slices.DeleteFunc(changes, func(c change) bool { return time.Now().Before(l.failures[c.id()].retry) })
	slices.SortStableFunc(changes, func(a, b change) int {
		return cmp.Or(cmp.Compare(min(len(a.ID), 1), min(len(b.ID), 1)), l.paceOf(a.firm).tried.Compare(l.paceOf(b.firm).tried))
	})
	return changes
}

// payeesOf lists the accounts that the changes bring to the market, and the bridge's own, which pays for them.
func (l *lister) payeesOf(changes []change) []string {
	payees := []string{l.Key.Address()}
	for _, c := range changes {
		if c.ID != "" && (!c.row.Active || c.row.Payee != c.Payee) && !slices.Contains(payees, c.Payee) {
			payees = append(payees, c.Payee)
		}
	}
	return payees
}

func (l *lister) write(ctx context.Context, c change) (err error) {
	ctx, cancel := context.WithTimeout(ctx, writeTimeout)
	defer cancel()
	if c.ID == "" {
		_, err = l.Contract.Retire(ctx, l.Key, c.row.ID)
		return err
	}
	if err := cmp.Or(c.Validate(), l.checkFees(ctx)); err != nil {
		return err
	}
	if c.listed {
		_, err = l.Contract.Update(ctx, l.Key, c.Listing)
	} else {
		_, err = l.Contract.Register(ctx, l.Key, c.Listing)
	}
	if err == nil {
		l.paceOf(c.firm).limiter(c.listed).Reserve()
	}
	return err
}

// checkFees keeps players, who play for free, from spending the fees that payments need.
func (l *lister) checkFees(ctx context.Context) error {
	_, left, err := budget.Tightest(l.Fees.DB.Read(ctx), []budget.Limit{l.Fees.Limit()})
	if err == nil && left < l.Fees.Cap/2 {
		return errFeesLow
	}
	return err
}

func (l *lister) paceOf(firm string) *firmPace {
	if l.paces[firm] == nil {
		l.paces[firm] = &firmPace{
			changes:       rate.NewLimiter(rate.Every(changeEvery), changeBurst),
			registrations: rate.NewLimiter(rate.Every(registerEvery), registerBurst),
		}
	}
	return l.paces[firm]
}

// rested says that both token buckets are full, so the firm's entry can be dropped.
func (p *firmPace) rested() bool {
	return p.changes.Tokens() >= changeBurst && p.registrations.Tokens() >= registerBurst
}

func (p *firmPace) limiter(listed bool) *rate.Limiter {
	if listed {
		return p.changes
	}
	return p.registrations
}

// note records how a row's write went.
func (l *lister) note(id string, cause error) {
	l.mu.Lock()
	defer l.mu.Unlock()
	before, again := l.failures[id]
	if cause == nil {
		delete(l.failures, id)
		return
	}
	pauses := cmp.Or(before.pauses, ctxsync.Doubling(firstRetry, longestRetry))
	pauses.MaxInterval = longestRetry
	if _, theirs := errors.AsType[*noTrustline](cause); theirs {
		pauses.MaxInterval = changeEvery // Looking costs nothing, and its owner is waiting.
	} else if !again {
		l.log.Warn("a listing of the city's could not be written", "agent", id, "error", cause)
	}
	l.failures[id] = writeFailure{cause: cause, pauses: pauses, retry: time.Now().Add(min(pauses.NextBackOff(), pauses.MaxInterval))}
}

// whyNot says why a desired row is not on the market as it should be.
func (l *lister) whyNot(id string) string {
	l.mu.Lock()
	defer l.mu.Unlock()
	cause := l.failures[id].cause
	if theirs, ok := errors.AsType[*noTrustline](cause); ok {
		return theirs.Error()
	}
	for _, public := range []error{errFeesLow, registry.ErrIDTaken} { // Any other may name the operator's RPC server.
		if errors.Is(cause, public) {
			return public.Error()
		}
	}
	if cause != nil {
		return "its listing could not be written, and will be tried again"
	}
	return "its listing is waiting its turn"
}

// RetireAll takes a city that no longer runs off the market.
func RetireAll(ctx context.Context, r Registry) error {
	var failures []error
	for _, row := range r.Catalog.Snapshot().All() {
		if row.Owner != r.Key.Address() {
			continue
		}
		if _, err := r.Contract.Retire(ctx, r.Key, row.ID); err != nil {
			failures = append(failures, fmt.Errorf("retire %w", err))
		}
	}
	return errors.Join(failures...)
}
