package audit

import (
	"context"
	"errors"

	"souk/internal/audit/transfer"
	"souk/internal/chain/stellarrpc"
	"souk/internal/platform/store"
	"souk/x402"
)

// movement is a transfer on its way through the checks.
type movement struct {
	transfer.Event
	// Bought and Sold say that a purchase, or a sale, has just this transfer.
	Bought, Sold bool
	// ClaimKey names the payment that it spent, where that is known.
	ClaimKey string
}

// checkTransfers checks that the database accounts for each transfer on the chain.
func (a *auditor) checkTransfers(ctx context.Context) error {
	query := a.scratch.Raw(`SELECT t.*,
		EXISTS (SELECT 1 FROM payments p WHERE p.side = 'purchase' AND ` + accountsFor + `) AS bought,
		EXISTS (SELECT 1 FROM payments p WHERE p.side = 'sale' AND ` + accountsFor + `) AS sold,
		(SELECT claim_key FROM payments p WHERE ` + accountsFor + `) AS claim_key
		FROM transfers t WHERE early ORDER BY id`)
	return store.Each(query, func(m movement) error { return a.checkTransfer(ctx, m) })
}

func (a *auditor) checkTransfer(ctx context.Context, m movement) error {
	_, outgoing := a.Wallets[m.Sender]
	_, incoming := a.Wallets[m.Receiver]
	needsPurchase, needsSale := outgoing && !m.Bought, incoming && !m.Sold && m.Amount > 0
	switch {
	case m.Sender == "":
		a.noteOther("issued", m)
		return nil
	case a.escrowContracts[m.Sender] && m.Receiver == a.Recorder: // A refund, which checkEscrows compares.
		return nil
	case a.channels.contracts[m.Sender], a.channels.contracts[m.Receiver]:
		return a.checkChannelTransfer(m)
	case !needsPurchase && !needsSale:
		return nil
	}
	if m.ClaimKey == "" {
		plain, err := a.identify(ctx, &m)
		switch {
		case err != nil:
			return err
		case plain && outgoing:
			a.noteOther("payment", m)
			return nil
		}
	}
	if needsPurchase {
		if found, err := a.compare(InPurchase, m); err != nil {
			return err
		} else if !found {
			a.report.differs(InTransfer, "transaction %s moved %s USDC from %s to %s, and belongs to no purchase", m.Tx, m.Amount, m.Sender, m.Receiver)
		}
	}
	if !needsSale {
		return nil
	}
	// A sale with no claim here may have been made by a paywall that keeps its own.
	found, err := a.compare(InSale, m)
	if !found && !outgoing {
		a.noteOther("deposit", m)
	}
	return err
}

// identify reads the transaction behind a transfer, for the payment that it spent. A plain one called no contract.
func (a *auditor) identify(ctx context.Context, m *movement) (plain bool, err error) {
	result, err := a.Chain.Transaction(ctx, m.Tx)
	if errors.Is(err, stellarrpc.ErrNotFound) {
		return false, errors.New("the RPC server has an event of transaction " + m.Tx + " and not the transaction; try again")
	} else if err != nil {
		return false, err
	}
	call, err := transfer.InTransaction(result)
	if err == nil {
		m.ClaimKey = x402.Identity{Network: a.Chain.Network().ID, Payer: call.From, Nonce: call.Nonce}.Key()
	}
	return errors.Is(err, transfer.ErrPlain), nil
}

// compare checks a transfer against the payment whose nonce it spent, which may have been open when the database was
// read.
func (a *auditor) compare(side Kind, m movement) (found bool, err error) {
	var matches []payment
	err = a.scratch.Raw("SELECT * FROM payments WHERE claim_key = ? AND claim_key <> '' AND side = ? LIMIT 1", m.ClaimKey, side).Scan(&matches).Error
	if err != nil || len(matches) == 0 {
		return false, err
	}
	p := matches[0]
	void := m.Amount == 0 && m.Receiver == m.Sender
	cashed := m.Amount == p.Amount && m.Receiver == p.Payee
	if void && p.State == x402.Settled || !void && (p.unspent() || !cashed) {
		a.report.differs(side, "%s %s is %s, for %s USDC to %s, and transaction %s spent its nonce on %s USDC to %s",
			side, p.Name, p.State, p.Amount, p.Payee, m.Tx, m.Amount, m.Receiver)
	}
	return true, nil
}

func (a *auditor) noteOther(kind string, m movement) {
	a.report.note(OtherTransfer{Kind: kind, From: m.Sender, To: m.Receiver, Amount: m.Amount, Tx: m.Tx})
}
