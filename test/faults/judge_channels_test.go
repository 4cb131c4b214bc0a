package faults

import (
	"fmt"

	"souk/internal/chain/custody"
	"souk/internal/model/money"
	"souk/internal/payment/buyer"
	"souk/x402"
)

// channelsPaidForWhatWasDelivered holds each channel's payout to the orders that were seen to leave and that brought an
// output. The chain has only the sum, so the books say which those are, and the users' sessions must then agree.
func (j *judge) channelsPaidForWhatWasDelivered() {
	j.channels = map[string]custody.Channel{}
	paidOut, delivered, sold := map[string]money.Amount{}, map[string]money.Amount{}, map[string]money.Amount{}
	for _, change := range j.chain.channels {
		j.channels[change.After.ID.String()] = change.After
		paidOut[change.After.ID.String()] += money.Amount(change.ToPayee)
	}
	for _, p := range j.books.purchases {
		if p.Scheme != buyer.Channel || !p.Cashed() {
			continue
		}
		sent := j.wire.orders[p.ClaimKey]
		if sent.amount != p.Price || j.channels[p.Channel].Terms.Payee != p.Payee {
			j.find("a hire differs from its order", "%s #%d cost %s, and its order was %+v", p.Job, p.Attempt, p.Price, sent)
		}
		if p.Verdict != buyer.Delivered {
			j.find("a failure was paid for", "%s #%d: %s", p.Job, p.Attempt, p.Reason)
		}
		delivered[p.Channel] += sent.amount
		j.outlays = append(j.outlays, outlay{sent.marker, p.Payee, p.ClaimKey, sent.amount})
	}
	for _, claim := range j.books.sales {
		if claim.State == x402.Settled {
			sold[claim.Channel] += claim.Amount
		}
	}
	booked := map[string]buyer.Deposit{}
	for _, row := range j.books.deposits {
		booked[row.ID] = row
	}
	for id, ended := range j.channels {
		paid, row := paidOut[id], booked[id]
		if paid != delivered[id] {
			j.find("a channel paid for other than what was delivered", "%s got %s for jobs worth %s", row.Agent, paid, delivered[id])
		}
		if j.wire.vouchers[id] > paid || sold[id] > paid {
			j.find("a seller lost a voucher's money", "%s was sent %s, booked %s, and got %s", row.Agent, j.wire.vouchers[id], sold[id], paid)
		}
		if row.Deposited != money.Amount(ended.Deposited) || row.PaidOut != paid || row.Total != paid || row.Held != 0 || row.Locked() != 0 {
			j.find("a deposit differs from its channel", "%+v, and the chain has %+v", row, ended)
		}
	}
}

func (j *judge) depositsKeptWithinTheirBudget() {
	var locked money.Amount
	for _, moved := range j.chain.transfers {
		switch j.contracts.Channel {
		case moved.from:
			locked -= moved.amount
		case moved.to:
			if locked += moved.amount; locked > depositBudget() {
				j.find("the deposit budget was passed", "%s was locked after %s", locked, moved.tx)
			}
		}
	}
}

func (j *judge) channelSummary() string {
	deposits, cashings := 0, 0
	for _, moved := range j.chain.transfers {
		if moved.to == j.contracts.Channel {
			deposits++
		}
	}
	for _, change := range j.chain.channels {
		if change.ToPayee > 0 {
			cashings++
		}
	}
	return fmt.Sprintf("%d channels, with %d deposits and %d cashings", len(j.channels), deposits, cashings)
}
