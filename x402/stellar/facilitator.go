package stellar

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"souk/internal/chain/custody"
	"souk/internal/chain/stellarrpc"
	"souk/x402"
)

const (
	// maxSubmissions bounds the payments that are queued, in flight, or waiting to be asked about again.
	maxSubmissions = 4096
	// submissionLife bounds the wait for a channel account and for the ledger, and then how long a success is kept.
	submissionLife = 3 * time.Minute
	// staleAfter is the wait for a channel account after which a payment is simulated again, since one that has been
	// voided or has lost its funds meanwhile would fail at our cost.
	staleAfter = 250 * time.Millisecond
)

// FacilitatorConfig holds a Facilitator's limits. The zero value gives the defaults.
type FacilitatorConfig struct {
	// MaxFee is the most to pay for one payment's resources, in stroops. The default is 50,000.
	MaxFee int64
	// LedgerTolerance is how far a payer's RPC server may be ahead of ours, in ledgers. The default is 6.
	LedgerTolerance uint32
	// SettleWait is how long Settle waits before it answers that the settlement is pending. The default is 20 s.
	SettleWait time.Duration
	// AllowPayee, if set, limits whose sales the facilitator pays fees for.
	AllowPayee func(address string) bool
	// Escrow, if set, is the contract in which the facilitator also locks the payments of package souk/x402/escrow.
	Escrow string
	// MaxLockFee is MaxFee for a lock, which pays the rent of the job's entry. The default is 5,000,000.
	MaxLockFee int64
}

// Facilitator verifies payments and submits them, paying their fees. It implements [x402.Facilitator].
//
// It keeps nothing on disk. After a restart, a payment that had landed is refused as spent, and [x402.Paywall] then
// finds its transaction on the chain.
type Facilitator struct {
	chain    *Chain
	channels *Channels
	cfg      FacilitatorConfig
	// escrow is nil unless the facilitator takes locks.
	escrow *custody.Escrow

	life    context.Context
	stop    context.CancelFunc
	running sync.WaitGroup

	mu          sync.Mutex
	submissions map[submissionKey]*submission
}

type submissionKey struct {
	payer string
	nonce int64
}

// submission is the one attempt to settle a nonce. It goes on when its caller stops waiting.
type submission struct {
	payment checked
	done    chan struct{}
	// outcome, err and eviction are set before done is closed. eviction deletes a success that no caller collects.
	outcome  x402.Settlement
	err      error
	eviction *time.Timer
	// hash and awaited are guarded by the Facilitator's mutex.
	hash    string
	awaited bool
}

// NewFacilitator makes a Facilitator that submits through the channels. Close it when done.
func NewFacilitator(channels *Channels, cfg FacilitatorConfig) (*Facilitator, error) {
	if channels == nil {
		return nil, errors.New("stellar: a facilitator needs Channels")
	}
	if cfg.MaxFee < 0 || cfg.MaxLockFee < 0 || cfg.SettleWait < 0 {
		return nil, errors.New("stellar: FacilitatorConfig.MaxFee, MaxLockFee and SettleWait cannot be negative")
	}
	var escrow *custody.Escrow
	if cfg.Escrow != "" {
		var err error
		if escrow, err = custody.EscrowAt(channels.chain.client, cfg.Escrow, nil); err != nil {
			return nil, fmt.Errorf("stellar: FacilitatorConfig.Escrow: %w", err)
		}
	}
	cfg.MaxLockFee = cmp.Or(cfg.MaxLockFee, 5_000_000)
	cfg.MaxFee = cmp.Or(cfg.MaxFee, 50_000)
	cfg.LedgerTolerance = cmp.Or(cfg.LedgerTolerance, 6)
	cfg.SettleWait = cmp.Or(cfg.SettleWait, 20*time.Second)
	life, stop := context.WithCancel(context.Background())
	return &Facilitator{
		chain: channels.chain, channels: channels, cfg: cfg, escrow: escrow, life: life, stop: stop,
		submissions: map[submissionKey]*submission{},
	}, nil
}

// Close stops following the transactions in flight. They may still land.
func (f *Facilitator) Close() {
	f.mu.Lock()
	f.stop()
	f.mu.Unlock()
	f.running.Wait()
}

// Supported implements [x402.Facilitator].
func (f *Facilitator) Supported(context.Context) (x402.Supported, error) {
	kinds := []x402.Kind{{Version: x402.Version, Scheme: scheme, Network: f.chain.network.ID, Extra: feesAreSponsored}}
	if f.escrow != nil {
		kinds = append(kinds, f.lockKind())
	}
	return x402.Supported{
		Kinds:   kinds,
		Signers: map[string][]string{"stellar:*": slices.Clone(f.channels.pool.Addresses())},
	}, nil
}

// Settle implements [x402.Facilitator]. It submits a payment once and reports its success to one caller only, so that
// even a seller who keeps no claims delivers once. Any other caller is told that it is pending, and a repeat after
// a pending answer waits for the same transaction.
func (f *Facilitator) Settle(ctx context.Context, payment x402.Payment, offer x402.Offer) (x402.Settlement, error) {
	candidate, err := f.check(payment, offer)
	var settlement x402.Settlement
	if err == nil {
		settlement, err = f.await(ctx, candidate)
	}
	if refused, ok := errors.AsType[*refusal](err); ok {
		settlement, err = x402.Settlement{Reason: refused.reason, Message: refused.message}, nil
	}
	settlement.Network, settlement.Payer = offer.Network, candidate.payer()
	return settlement, err
}

func (f *Facilitator) await(ctx context.Context, payment checked) (x402.Settlement, error) {
	key := submissionKey{text(payment.from), payment.nonce}
	attempt, first, err := f.join(key, payment)
	if err != nil {
		return x402.Settlement{}, err
	}
	if !first {
		return f.pending(attempt), nil // Not a refusal: the seller may have lost the first answer, and the payment may yet land.
	}
	ctx, cancel := context.WithTimeout(ctx, f.cfg.SettleWait)
	defer cancel()
	select {
	case <-attempt.done:
		if attempt.eviction != nil {
			attempt.eviction.Stop()
		}
		f.forget(key, attempt)
		return attempt.outcome, attempt.err
	case <-ctx.Done():
		f.mu.Lock()
		attempt.awaited = false
		f.mu.Unlock()
		return f.pending(attempt), nil
	}
}

func (f *Facilitator) pending(attempt *submission) x402.Settlement {
	f.mu.Lock()
	defer f.mu.Unlock()
	return x402.Settlement{Reason: x402.ReasonPending, Transaction: attempt.hash}
}

// join finds the submission for a nonce, or starts it. first says that no other caller is waiting for it.
func (f *Facilitator) join(key submissionKey, payment checked) (_ *submission, first bool, _ error) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if attempt, ok := f.submissions[key]; ok {
		if !attempt.payment.to.Equals(payment.to) || attempt.payment.amount != payment.amount || attempt.payment.job != payment.job {
			return nil, false, refuse(reasonDuplicate)
		}
		first, attempt.awaited = !attempt.awaited, true
		return attempt, first, nil
	}
	if f.life.Err() != nil || len(f.submissions) >= maxSubmissions {
		return nil, false, errors.New("stellar: the facilitator takes no more payments now")
	}
	attempt := &submission{payment: payment, done: make(chan struct{}), awaited: true}
	f.submissions[key] = attempt
	f.running.Go(func() {
		attempt.outcome, attempt.err = f.submit(attempt)
		if attempt.outcome.Success {
			attempt.eviction = time.AfterFunc(submissionLife, func() { f.forget(key, attempt) })
		} else {
			f.forget(key, attempt) // A repeat may try again, and refused payments must not fill the table.
		}
		close(attempt.done)
	})
	return attempt, true, nil
}

func (f *Facilitator) forget(key submissionKey, attempt *submission) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.submissions[key] == attempt {
		delete(f.submissions, key)
	}
}

func (f *Facilitator) submit(attempt *submission) (x402.Settlement, error) {
	ctx, cancel := context.WithTimeout(f.life, submissionLife)
	defer cancel()
	draft, err := f.simulate(ctx, attempt.payment)
	if err != nil {
		return x402.Settlement{}, err
	}
	simulated := time.Now()
	channel, err := f.channels.pool.Lease(ctx)
	if err != nil {
		return x402.Settlement{}, fmt.Errorf("stellar: %w", err)
	}
	defer channel.Release()
	if time.Since(simulated) > staleAfter {
		if draft, err = f.simulate(ctx, attempt.payment); err != nil {
			return x402.Settlement{}, err
		}
	}
	draft.BeforeSend = func(signed stellarrpc.Signed) error {
		f.mu.Lock()
		defer f.mu.Unlock()
		attempt.hash = signed.Hash
		return nil
	}
	result, err := channel.Submit(ctx, draft)
	switch {
	case err == nil:
		return x402.Settlement{Success: true, Transaction: result.Hash}, nil
	case errors.Is(err, stellarrpc.ErrUnknown):
		return x402.Settlement{Reason: x402.ReasonPending, Transaction: result.Hash}, nil
	case errors.Is(err, stellarrpc.ErrFailed):
		return x402.Settlement{Reason: reasonTransactionFailed, Transaction: result.Hash, Message: err.Error()}, nil
	case errors.Is(err, stellarrpc.ErrUnreachable):
		return x402.Settlement{}, fmt.Errorf("stellar: submit: %w", err)
	}
	return x402.Settlement{Reason: reasonSubmissionFailed, Message: err.Error()}, nil
}
