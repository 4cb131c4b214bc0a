package operator

import (
	"context"
	"errors"
	"slices"

	"souk/internal/chain/custody"
	"souk/internal/chain/registry"
	"souk/internal/model/money"
	"souk/internal/payment/cashing"
)

// channelPayouts are the transactions that cashed channels to an agent's payees.
type channelPayouts struct {
	contract string
	payouts  []payout
}

type payout struct {
	cashing.Cashing
	payer, payee string
}

func (r EarningsReader) readPayouts(ctx context.Context, first uint32, payees map[string]bool) (found channelPayouts, _ error) {
	contracts, err := r.Registry.PaymentContracts(ctx)
	if errors.Is(err, registry.ErrNoPaymentContracts) {
		return found, nil
	} else if err != nil {
		return found, err
	}
	contract, err := custody.ChannelsAt(r.Chain, contracts.Channel, nil)
	if err != nil {
		return found, err
	}
	found.contract = contracts.Channel
	_, _, err = contract.Changes(ctx, first, nil, func(change custody.Change[custody.Channel]) error {
		if terms := change.After.Terms; payees[terms.Payee] && change.ToPayee > 0 {
			found.payouts = append(found.payouts, payout{cashing.Of(contracts.Channel, change), terms.Buyer, terms.Payee})
		}
		return nil
	})
	return found, err
}

// jobs gives the stored sales that were paid through channels, each with the transaction that cashed it. What was cashed
// beyond those is a batch, of which the chain does not show the jobs. arrived has the payees' transfers, for their times.
func (c channelPayouts) jobs(own []Sale, arrived map[string]Sale) (jobs, batches []Sale) {
	explained, signed, cashed := map[string]money.Amount{}, map[string]money.Amount{}, map[string]money.Amount{}
	for _, sale := range own {
		if sale.Channel == "" {
			continue
		}
		explained[sale.Channel] += sale.Amount
		signed[sale.Channel] = max(signed[sale.Channel], sale.total)
		if at := slices.IndexFunc(c.payouts, func(p payout) bool { return p.Channel == sale.Channel && p.Covers(sale.total) }); at >= 0 {
			sale.Tx = c.payouts[at].Tx
		}
		if !sale.othersJob {
			jobs = append(jobs, sale)
		}
	}
	for _, p := range c.payouts {
		cashed[p.Channel] = max(cashed[p.Channel], p.UpTo)
	}
	for _, p := range c.payouts {
		// Sales that are still to be cashed must not stand in for jobs that the books have lost, as in a restore.
		known := explained[p.Channel].Minus(signed[p.Channel].Minus(cashed[p.Channel]))
		if rest := p.UpTo.Minus(max(p.Above, known)); rest > 0 {
			batches = append(batches, Sale{At: arrived[p.Tx].At, Amount: rest, Payer: p.payer, Payee: p.payee, Tx: p.Tx, Channel: p.Channel, Batch: true})
		}
	}
	return jobs, batches
}
