package audit

import (
	"context"
	"encoding/json"

	"souk/internal/audit/transfer"
	"souk/internal/chain/custody"
	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
	"souk/internal/market/hire"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/payment/buyer"
	"souk/internal/platform/store"
)

// escrowRow is what the books say of one job in an escrow contract.
type escrowRow struct {
	Name, Contract, ID, Buyer, Payee, State string
	Amount, Refunded                        money.Amount
	Ended                                   bool
}

// copyEscrow takes a purchase whose price was locked.
func (a *auditor) copyEscrow(p buyer.Stored) error {
	var escrow session.Escrow
	if err := json.Unmarshal([]byte(p.Escrow), &escrow); err != nil {
		a.report.differs(InEscrow, "purchase %s has a damaged escrow: %v", nameOf(p), err)
		return nil
	}
	purchase := p.Brief()
	if purchase.Escrow = &escrow; hire.RefundCounts(purchase) && p.SessionID != "" {
		if err := a.wantRecord(p, registry.Dispute); err != nil {
			return err
		}
	}
	a.escrowContracts[escrow.Contract] = true
	return a.scratch.put("INSERT INTO escrow_jobs VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", nameOf(p), escrow.Contract, escrow.ID, p.Wallet,
		transfer.Unmuxed(p.Payee), escrow.State, p.Price, p.Balance.Refunded, p.Closed != 0 && !p.InEscrow)
}

// checkEscrows compares each locked purchase with its job, which the contract keeps after it has ended.
func (a *auditor) checkEscrows(ctx context.Context) error {
	var batch []escrowRow
	err := store.Each(a.scratch.Raw("SELECT * FROM escrow_jobs ORDER BY contract"), func(row escrowRow) (err error) {
		if len(batch) == stellarrpc.MaxKeys || len(batch) > 0 && batch[0].Contract != row.Contract {
			err, batch = a.compareEscrows(ctx, batch), nil
		}
		batch = append(batch, row)
		return err
	})
	if err != nil || len(batch) == 0 {
		return err
	}
	return a.compareEscrows(ctx, batch)
}

func (a *auditor) compareEscrows(ctx context.Context, rows []escrowRow) error {
	ids := make([]custody.Hash, len(rows))
	for i, row := range rows {
		_ = ids[i].UnmarshalText([]byte(row.ID)) // A damaged id finds no job.
	}
	var jobs map[custody.Hash]custody.Job
	if contract, damaged := custody.EscrowAt(a.Chain, rows[0].Contract, nil); damaged == nil {
		var err error
		if jobs, err = contract.GetAll(ctx, ids...); err != nil {
			return err
		}
	}
	for i, row := range rows {
		switch job, found := jobs[ids[i]]; {
		case !found:
			a.report.differs(InEscrow, "purchase %s is locked in escrow, and the contract has no job %s", row.Name, row.ID)
		case job.Terms.Buyer != row.Buyer || job.Terms.Payee != row.Payee || money.Amount(job.Terms.Amount) != row.Amount:
			a.report.differs(InEscrow, "purchase %s is of %s USDC, and its escrow is of %s from %s to %s",
				row.Name, row.Amount, money.Amount(job.Terms.Amount), job.Terms.Buyer, job.Terms.Payee)
		case !row.Ended && row.Refunded == 0:
			a.report.Escrows.Open++
			continue
		case string(job.State) != row.State || money.Amount(job.Refund-job.OwedBuyer) != row.Refunded:
			a.report.differs(InEscrow, "purchase %s is %s with %s USDC refunded, and its escrow is %s with %s",
				row.Name, row.State, row.Refunded, job.State, money.Amount(job.Refund-job.OwedBuyer))
		}
		a.report.Escrows.Checked++
	}
	return nil
}
