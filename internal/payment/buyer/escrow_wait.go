package buyer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"souk/internal/chain/custody"
	"souk/internal/chain/stellarrpc"
	"souk/internal/model/capability"
	"souk/internal/model/money"
	"souk/internal/platform/ctxsync"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/store"
	"souk/x402/escrow"
)

const (
	// The pause between two polls is a twentieth of the time waited so far, within these bounds.
	pollShare                           = 20
	shortestPollPause, longestPollPause = 50 * time.Millisecond, 30 * time.Second
	// pollTimeout lets the largest reply arrive.
	pollTimeout = 2 * time.Minute
	// A seller may fail to show a delivered result for a tenth of the job's time, as while it restarts, and at least
	// for as long as any other seller.
	patienceShare = 10
	// disputeMargin is the part of the review time that is kept for a dispute to land.
	disputeMargin = 10 * time.Minute
	// progressGap bounds the progress events of one job.
	progressGap = time.Second
	// longestSilence is how often progress is told even if there is none, so that those who follow the query stay.
	longestSilence = 5 * time.Minute
)

// waiter follows one job under escrow. All that it must remember is on the chain, so a restart simply makes a new one.
type waiter struct {
	*activePurchase
	contract *escrow.Contract
	id       escrow.Hash
	// missingSince is when the seller first failed to show a job's result, and saved when progress was last stored.
	missingSince, saved time.Time
}

// awaitJob returns once a locked job has a verdict. That takes no longer than the deadline on the chain, and the chain
// is waited for without end, as it is for any payment.
func (p *activePurchase) awaitJob(ctx context.Context) (err error) {
	w, told := &waiter{activePurchase: p}, time.Now()
	if w.contract, _, err = p.escrowAt(p.Escrow.Contract, p.Escrow.Arbiter); err != nil {
		return err
	}
	if err := w.id.UnmarshalText([]byte(p.Escrow.ID)); err != nil {
		return err
	}
	for began, failing := time.Now(), false; ; {
		done, err := w.step(ctx)
		if done && err == nil {
			p.trace(p.Escrow.State, "")
			return nil
		}
		if time.Since(told) > longestSilence && !done {
			told, err = time.Now(), cmp.Or(p.saveProgress(ctx), err)
		}
		if err != nil && !failing && ctx.Err() == nil {
			p.cfg.Log.WarnContext(ctx, "a job under escrow could not be followed, and will be tried again", "purchase", p.key(), "error", err)
		}
		failing = err != nil
		pause := min(max(time.Since(began)/pollShare, shortestPollPause), longestPollPause)
		if err := cmp.Or(p.cfg.DB.Membership().Err(), ctxsync.Sleep(ctx, pause)); err != nil {
			return err
		}
	}
}

func (w *waiter) step(ctx context.Context) (done bool, _ error) {
	status, pollErr := w.poll(ctx)
	if status.State == "" || ctx.Err() != nil { // It is the chain that did not answer.
		return false, cmp.Or(ctx.Err(), pollErr)
	}
	now, err := w.contract.Now(ctx)
	if err != nil {
		return false, err
	}
	if status.State == escrow.Locked {
		return false, w.whileRunning(ctx, status, now, pollErr)
	}
	w.see(status.Job)
	switch {
	case status.Reply != nil:
		if err := w.accept(ctx, capability.ReadReply(status.Reply.Header, status.Reply.Body)); err != nil || w.Verdict == Delivered {
			return true, err
		}
	case status.State == escrow.Expired:
		w.judgeExpiry(pollErr)
	case status.State == escrow.Abandoned && status.Failure == nil && w.missingFor() < w.cfg.RetryWindow:
		return false, nil // The poll was lost, or came just before the end. Only its answer tells a decline from a failure.
	case status.State == escrow.Abandoned:
		w.judgeFailure(status)
	case status.Refund == status.Terms.Amount:
		w.judge(Failed, "it gave the price back, and showed no output")
	case errors.Is(pollErr, escrow.ErrWrongResult):
		w.judge(Failed, "its output does not have the hash that it delivered")
	case w.mayStillShow(status, now):
		return false, nil
	default:
		w.judgeMissing(pollErr)
	}
	return true, w.disputeDelivery(ctx, status.Job)
}

func (w *waiter) poll(ctx context.Context) (escrow.Status, error) {
	route := w.market.Route(w.Order)
	client := *route.Client
	client.Timeout = pollTimeout
	status, err := w.contract.Poll(ctx, &client, w.signer(w.Wallet), cmp.Or(w.Method, http.MethodPost), route.URL, w.id,
		capability.MaxReplyBytes(w.Capability))
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		err = wrapped.Err
	}
	return status, err
}

func (w *waiter) see(job escrow.Job) {
	if w.seeEscrow(job); !w.InEscrow {
		w.refund = money.Amount(job.Refund)
	}
}

func (w *waiter) whileRunning(ctx context.Context, status escrow.Status, now time.Time, pollErr error) error {
	if status.Due(now) {
		if _, err := w.contract.Settle(ctx, w.id); !errors.Is(err, escrow.ErrNothingDue) {
			return err
		}
		return nil
	}
	if errors.Is(pollErr, escrow.ErrUnknownJob) { // The seller has lost the request, and the payment brings it again.
		w.exchange(ctx, w.Payment)
	}
	progress := plaintext.Line(status.Message, maxReasonRunes)
	if status.Percent > 0 {
		progress = strings.TrimSpace(fmt.Sprintf("%d%% %s", status.Percent, progress))
	}
	if pollErr != nil || progress == w.Escrow.Progress || time.Since(w.saved) < progressGap {
		return nil
	}
	seen := *w.Escrow
	seen.Progress, w.saved = progress, time.Now()
	w.Escrow = &seen
	return w.saveProgress(ctx)
}

func (p *activePurchase) saveProgress(ctx context.Context) error {
	return p.cfg.DB.Write(ctx, func(tx *store.Tx) error {
		if err := p.escrowMarket.Progressed(tx, p.Purchase); err != nil {
			return err
		}
		return p.update(tx)
	})
}

// judgeExpiry excuses a seller that we could not have reached: its work goes on after a restart only when it is polled.
func (w *waiter) judgeExpiry(pollErr error) {
	if got := (reply{err: pollErr}); got.noNetwork() || got.forbidden() {
		w.judge(Interrupted, "nothing was delivered in time, and this node cannot reach it: "+pollErr.Error())
		return
	}
	w.judge(Failed, "it did not deliver in time")
}

func (w *waiter) judgeFailure(status escrow.Status) {
	if status.Failure == nil {
		w.judge(Failed, "it gave the job up")
		return
	}
	got := reply{status: status.Failure.Status, body: status.Failure.Body}
	if got.status == http.StatusUnprocessableEntity || got.status == http.StatusTooManyRequests {
		w.judge(Declined, got.explanation())
		return
	}
	w.judge(Failed, fmt.Sprintf("it answered %d: %s", got.status, got.explanation()))
}

func (w *waiter) missingFor() time.Duration {
	if w.missingSince.IsZero() {
		w.missingSince = time.Now()
	}
	return time.Since(w.missingSince)
}

func (w *waiter) mayStillShow(status escrow.Status, now time.Time) bool {
	if status.State == escrow.Delivered && status.Deadline.Sub(now) < disputeMargin {
		return false
	}
	return w.missingFor() < max(status.Terms.Work/patienceShare, collectWindows*w.cfg.RetryWindow)
}

func (w *waiter) judgeMissing(pollErr error) {
	verdict, reason := Failed, "it delivered a hash, and shows no output"
	if got := (reply{err: pollErr}); got.noNetwork() || got.forbidden() {
		verdict, reason = Interrupted, "its output could not be fetched"
	}
	if pollErr != nil {
		reason += ": " + pollErr.Error()
	}
	w.judge(verdict, reason)
}

// disputeDelivery stops the money of a job that brought no valid output, if the review is still open.
func (w *waiter) disputeDelivery(ctx context.Context, job escrow.Job) error {
	if job.State != escrow.Delivered {
		return nil
	}
	job, err := w.move(ctx, w.Purchase, (*custody.Escrow).Dispute)
	if err == nil {
		w.see(job)
	}
	return err
}

// escrowMove is a call that a job's buyer signs.
type escrowMove func(*custody.Escrow, context.Context, stellarrpc.Signer, custody.Hash) (custody.Change[custody.Job], error)

// move makes a call, and gives the job as it then stands, also if the contract refuses the call.
func (b *Buyer) move(ctx context.Context, purchase Purchase, move escrowMove) (custody.Job, error) {
	contract, id, err := b.escrowOf(purchase)
	if err != nil {
		return custody.Job{}, err
	}
	signer := b.signer(purchase.Wallet)
	if signer == nil {
		return custody.Job{}, fmt.Errorf("this node has no key for the wallet %s", purchase.Wallet)
	}
	change, err := move(contract, ctx, signer, id)
	if errors.Is(err, custody.ErrWrongState) || errors.Is(err, custody.ErrTooLate) {
		return contract.Get(ctx, id)
	}
	return change.After, err
}

// escrowOf gives a contract that can only be read if the Buyer has no Channels.
func (b *Buyer) escrowOf(purchase Purchase) (contract *custody.Escrow, id custody.Hash, err error) {
	var via *stellarrpc.ChannelPool
	if b.cfg.Channels != nil {
		via = b.cfg.Channels.Pool()
	}
	contract, err = custody.EscrowAt(b.cfg.RPC, purchase.Escrow.Contract, via)
	return contract, id, errors.Join(err, id.UnmarshalText([]byte(purchase.Escrow.ID)))
}
