package audit

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"gorm.io/gorm"

	"souk/internal/audit/transfer"
	"souk/internal/chain/stellarrpc"
	"souk/internal/payment/buyer"
	"souk/internal/payment/seller"
	"souk/x402"
)

// longestLife is the most that any payment is signed for.
const longestLife = time.Hour

// readDatabase copies the books as of one moment, and makes the checks that need nothing else.
func (a *auditor) readDatabase(ctx context.Context) error {
	return a.DB.View(ctx, func(db *gorm.DB) error {
		for _, read := range []func(*gorm.DB) error{
			a.copyRecords, a.copyLimits, a.copyPurchases, a.copySales, a.copyOrders, a.copyCitySales, a.checkSessions, a.checkJobs, a.checkDocuments,
			a.copyChannels, a.checkFollowUps, a.checkTableRows, a.checkDisputes,
		} {
			if err := read(db); err != nil {
				return fmt.Errorf("read the books: %w", err)
			}
		}
		return nil
	})
}

func nameOf(p buyer.Stored) string {
	return fmt.Sprintf("%s#%d", p.Job, p.Attempt)
}

// checkPostings wants a purchase's postings to follow from its payment's state.
func (a *auditor) checkPostings(p buyer.Stored) (want buyer.Balance) {
	switch {
	case p.Closed == 0:
		want.Held = p.Price
	case p.Brief().Cashed() && p.Scheme == buyer.Escrow: // checkEscrows compares the refund with the chain.
		want.Spent, want.Refunded = p.Price-p.Balance.Refunded, p.Balance.Refunded
	case p.Brief().Cashed():
		want.Spent = p.Price
	}
	if got := p.Balance; got != want {
		a.report.differs(InPurchase, "purchase %s of %s USDC is %q, and its postings show %s held, %s spent and %s refunded",
			nameOf(p), p.Price, p.State, got.Held, got.Spent, got.Refunded)
	}
	return want
}

func (a *auditor) copyPurchases(db *gorm.DB) error {
	return buyer.EachStored(db, !a.report.WholeHistory, a.copyPurchase)
}

func (a *auditor) copyPurchase(p buyer.Stored) error {
	balance, delivered := a.checkPostings(p), p.Closed != 0 && p.Verdict == buyer.Delivered
	if delivered && p.Price > 0 && !p.Brief().Cashed() {
		a.report.differs(InPurchase, "purchase %s counts as paid, and its payment is %q", nameOf(p), p.State)
	}
	if p.Closed != 0 && p.State == x402.Open {
		a.report.differs(InPurchase, "purchase %s is closed, and its payment is still open", nameOf(p))
	}
	stranger, finishedJob := !p.Proof.MayReadDocuments(), delivered && (p.SessionID != "" || p.ParentClaim != "")
	err := a.scratch.put("INSERT INTO hires VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
		p.Job, p.Attempt, p.SessionID, p.Agent, p.Proof, stranger, finishedJob, balance.Used(), balance.Held)
	if err != nil {
		return err
	}
	switch err := a.checkIsRecorded(p); {
	case err != nil || p.State == "": // With no state, nothing was signed.
		return err
	case p.Scheme == buyer.Channel:
		return a.copyChannelPurchase(p)
	}
	return a.copyTransferPurchase(p)
}

// copyTransferPurchase takes a purchase that has a transfer of its own, to its payee or into escrow.
func (a *auditor) copyTransferPurchase(p buyer.Stored) error {
	copied := payment{
		Side: InPurchase, Name: nameOf(p), ClaimKey: p.ClaimKey, Payer: p.Wallet, Payee: p.Payee, Amount: p.Price,
		State: p.State, Tx: p.Tx, Created: p.Created,
	}
	if p.Scheme != buyer.Exact {
		a.followAuthorization(&copied, p.Payment)
	}
	if p.Scheme == buyer.Escrow && p.State == x402.Settled {
		if err := a.copyEscrow(p); err != nil {
			return err
		}
	}
	if p.Closed == 0 {
		copied.State = x402.Open
	} else if p.State == x402.Voided {
		copied.Tx = p.VoidTx
	}
	if err := a.copyPayment(copied, p.Payment); err != nil || copied.unspent() {
		return err
	}
	return a.addToLimits(p)
}

// followAuthorization takes the receiver and the nonce from what was signed, for a scheme that pays through a contract.
func (a *auditor) followAuthorization(p *payment, stored string) {
	var signed x402.Payment
	err := json.Unmarshal([]byte(stored), &signed)
	call, callErr := transfer.InPayment(signed)
	if err = cmp.Or(err, callErr); err != nil {
		a.report.differs(p.Side, "%s %s: %v", p.Side, p.Name, err)
	}
	p.Payee, p.ClaimKey = call.To, x402.Identity{Network: a.Chain.Network().ID, Payer: call.From, Nonce: call.Nonce}.Key()
}

func (a *auditor) copySales(db *gorm.DB) error {
	return seller.EachSale(db, !a.report.WholeHistory, func(c seller.Sale) error {
		if strings.HasPrefix(c.ClaimKey, buyer.Channel+"/") {
			a.copyChannelSale(c)
			return nil
		}
		return a.copyPayment(payment{
			Side: InSale, Name: c.ClaimKey, ClaimKey: c.ClaimKey, Payer: c.Payer, Payee: c.Payee, Amount: c.Amount,
			State: c.State, Tx: c.Tx, Created: c.Created,
		}, c.Payment)
	})
}

func (a *auditor) copyPayment(p payment, signed string) error {
	if p.InHistory = a.report.WholeHistory; !p.InHistory {
		earliest, err := earliestLedger(signed)
		if err != nil {
			a.report.differs(p.Side, "%s %s: %v", p.Side, p.Name, err)
		}
		p.InHistory = earliest >= a.report.FromLedger
	}
	return a.scratch.put("INSERT INTO payments VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
		p.Side, p.Name, p.ClaimKey, p.Payer, transfer.Unmuxed(p.Payee), p.Amount, p.State, p.Tx, p.InHistory, p.Created)
}

// earliestLedger is the first in which a stored payment can have been spent: its expiry, less the life that it was given.
func earliestLedger(stored string) (uint32, error) {
	const slack = 32 // RPC servers differ in height.
	var signed x402.Payment
	if err := json.Unmarshal([]byte(stored), &signed); err != nil {
		return 0, fmt.Errorf("decode a payment: %w", err)
	}
	call, err := transfer.InPayment(signed)
	seconds := min(max(signed.Accepted.MaxTimeoutSeconds, 0), int(longestLife.Seconds()))
	return call.Expiry - min(call.Expiry, stellarrpc.Ledgers(time.Duration(seconds)*time.Second, stellarrpc.FastestLedgerTime)+slack), err
}
