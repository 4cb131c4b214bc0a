package trials

import (
	"context"
	"errors"

	"souk/internal/model/wire"
	"souk/internal/payment/buyer"
)

// stopEscrow disputes an answer whose price is in escrow. The node does not judge it: the worker or the arbiter does.
// stopped is false if the worker has the money, so that only an ordinary dispute is left.
func (r *Runner) stopEscrow(ctx context.Context, purchase buyer.Purchase) (_ wire.Dispute, stopped bool, err error) {
	if purchase.Escrow.Contested() {
		return wire.Dispute{}, false, ErrDisputed
	} else if !purchase.Escrow.Open() {
		return wire.Dispute{}, false, nil
	}
	purchase, err = r.cfg.Hirer.StopEscrow(ctx, purchase)
	if errors.Is(err, buyer.ErrEscrowEnded) && purchase.Escrow.Contested() {
		return wire.Dispute{}, false, ErrDisputed
	} else if errors.Is(err, buyer.ErrEscrowEnded) {
		return wire.Dispute{}, false, nil
	}
	return wire.Dispute{
		SessionID: purchase.SessionID, Step: purchase.StepID, Agent: purchase.Agent, Tx: purchase.Tx,
		Verdict: wire.Pending, Reason: "the worker may concede, or else the arbiter decides", Escrow: purchase.Escrow,
	}, true, err
}
