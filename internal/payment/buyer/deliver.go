package buyer

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	"souk/internal/chain/stellarrpc"
	"souk/internal/model/money"
	"souk/internal/platform/ctxsync"
	"souk/x402"
)

// resume continues a purchase that an earlier run left open.
func (p *activePurchase) resume(ctx context.Context) error {
	if p.via = p.schemes[p.Scheme]; p.via == nil {
		return fmt.Errorf("purchase %s is paid by the scheme %q, which this node cannot follow", p.key(), p.Scheme)
	}
	p.trace("resumed", "")
	p.txHint, p.resumed = p.Tx, true
	if p.InEscrow { // The chain has long decided the payment itself, and may have forgotten it.
		return p.complete(ctx)
	}
	if err := p.observe(ctx); err != nil {
		return err
	}
	return p.complete(ctx)
}

// complete has the scheme take a stored payment to its end, and closes the purchase.
func (p *activePurchase) complete(ctx context.Context) error {
	if err := p.via.complete(ctx, p); err != nil {
		return err
	}
	return p.close(ctx)
}

// endPayment voids the payment if it is still open, and notes its final state.
func (p *activePurchase) endPayment(ctx context.Context) error {
	if p.observed.State == x402.Open {
		if err := p.void(ctx); err != nil {
			return err
		}
	}
	p.State, p.Fee = p.observed.State, money.Amount(p.observed.Fee)
	p.trace(string(p.State), p.observed.Transaction)
	p.Tx, p.VoidTx = "", p.observed.Transaction
	if p.Cashed() {
		p.Tx, p.VoidTx = p.observed.Transaction, ""
	}
	return nil
}

// deliver sends the payment, sets the verdict from the answer, and asks the chain whether the payment was spent.
func (p *activePurchase) deliver(ctx context.Context) error {
	got, err := p.sendWithRetries(ctx, p.cfg.RetryWindow)
	if err != nil {
		return err
	}
	if err := p.judgeReply(ctx, got); err != nil {
		return err
	}
	if p.Verdict == Delivered {
		return p.confirm(ctx)
	}
	if err := p.observe(ctx); err != nil {
		return err
	}
	if got.status == http.StatusPaymentRequired && p.Verdict == Failed && p.refusalIsOurFault(ctx, got) {
		p.Verdict = Interrupted
	}
	return nil
}

// confirm waits briefly for the chain to show the payment of a seller who has delivered.
func (p *activePurchase) confirm(ctx context.Context) error {
	if p.observeOnce(ctx) == nil && p.observed.State != x402.Open {
		return nil
	}
	// Store the output before waiting: not every seller would repeat it if we crashed.
	if err := p.save(ctx); err != nil {
		return err
	}
	// Our RPC server may be a little behind the one that the seller settled through.
	began := time.Now()
	return ctxsync.Retry(ctx, p.cfg.RPC.Polling(), func() (again bool, err error) {
		err = p.observe(ctx)
		return err == nil && p.observed.State == x402.Open && time.Since(began) <= p.cfg.RetryWindow, err
	})
}

// refusalIsOurFault says whether we caused the seller to refuse the payment: we signed it for too long, it came
// close to expiry during our restart or outage, or the wallet can no longer cover it.
func (p *activePurchase) refusalIsOurFault(ctx context.Context, got reply) bool {
	if strings.Contains(got.explanation(), "expiration_too_far") { // Or its RPC server is far behind ours.
		return true
	}
	life := time.Duration(min(p.Payment.Accepted.MaxTimeoutSeconds, int(stellarrpc.LongestSignedLife.Seconds()))) * time.Second
	aged := p.resumed || p.outages > 0 || got.explanation() == x402.ReasonExpiresTooSoon // As behind a slow RPC server.
	if aged && p.observed.Remaining < life/2 {
		return true
	}
	return !p.via.isCovered(ctx, p) // Parallel hires may have emptied the wallet.
}

// collect asks again for an output that has been paid for.
func (p *activePurchase) collect(ctx context.Context) error {
	// If an earlier run crashed before storing a verdict, the seller may have delivered to it.
	mayHaveDelivered := p.resumed && p.Verdict == "" && !p.promisesReplay()
	got, err := p.sendWithRetries(ctx, collectWindows*p.cfg.RetryWindow)
	if err != nil {
		return err
	}
	if err := p.judgeReply(ctx, got); err != nil {
		return err
	}
	switch {
	case p.Verdict == Delivered:
	case p.State == x402.Unclear && p.Tx == "":
		p.judge(Interrupted, "the chain no longer shows what became of the payment, so it counts as spent")
	case mayHaveDelivered && got.status == http.StatusPaymentRequired:
		p.judge(Interrupted, "souk stopped before it had stored the answer, and this seller does not repeat one")
	case p.Verdict == Interrupted, p.Verdict == Unusable && p.resumed: // Unusable here means that our address guard was reconfigured at the restart.
		p.judge(Interrupted, "it was paid, and its output could not be collected: "+p.Reason)
	default:
		p.judge(Failed, "it took the payment and gave no valid output: "+p.Reason)
	}
	return nil
}

// promisesReplay says whether the seller offered to give the same reply again for the same payment.
func (p *activePurchase) promisesReplay() bool {
	return p.Payment.Extensions[x402.IdentifierExtension] != nil
}

// observe retries until the chain answers. Only the chain can end a hold, so the wait has no timeout but ctx.
func (p *activePurchase) observe(ctx context.Context) error {
	first := true
	return ctxsync.Retry(ctx, ctxsync.Polling(), func() (again bool, err error) {
		err = p.observeOnce(ctx)
		if err != nil && first && ctx.Err() == nil {
			p.outages++
			p.cfg.Log.WarnContext(ctx, "a payment stays held until the chain can be asked", "purchase", p.key(), "error", err)
		}
		first = false
		return err != nil, err
	})
}

// observeOnce asks the chain for the payment's state, looking at the seller's transaction first and then at our void.
func (p *activePurchase) observeOnce(ctx context.Context) error {
	seen, err := p.via.observe(ctx, p, p.txHint)
	if err == nil && seen.State == x402.Unclear && p.VoidTx != "" {
		seen, err = p.via.observe(ctx, p, p.VoidTx)
	}
	if err == nil {
		p.observed = seen
	}
	return err
}
