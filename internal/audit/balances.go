package audit

import (
	"cmp"
	"context"
	"slices"

	"souk/internal/model/money"
	"souk/internal/platform/store"
)

func (a *auditor) readBalances(ctx context.Context) error {
	for address, name := range a.Wallets {
		account, err := a.Chain.Account(ctx, address)
		if err != nil {
			return err
		}
		a.report.Wallets = append(a.report.Wallets, Wallet{Name: name, Address: address, Balance: account.USDC})
	}
	slices.SortFunc(a.report.Wallets, func(a, b Wallet) int { return cmp.Or(cmp.Compare(a.Name, b.Name), cmp.Compare(a.Address, b.Address)) })
	return nil
}

// walletTotals adds up one wallet's transfers.
type walletTotals struct {
	*Wallet
	received, sent money.Amount
	// balanced says that the totals equalled the balance at some point after the last early transfer. The balance was
	// read at an unknown one of those points.
	balanced bool
}

func (t *walletTotals) add(received, sent money.Amount, early bool) {
	t.received, t.sent = t.received+received, t.sent+sent
	matches := t.received-t.sent == t.Balance
	if early || matches && !t.balanced {
		t.Received, t.Sent, t.balanced = t.received, t.sent, matches
	}
}

func (a *auditor) checkBalances(context.Context) error {
	totals := map[string]*walletTotals{}
	for i, wallet := range a.report.Wallets {
		totals[wallet.Address] = &walletTotals{Wallet: &a.report.Wallets[i], balanced: wallet.Balance == 0}
	}
	type transferRow struct {
		Sender, Receiver string
		Amount           money.Amount
		Early            bool
	}
	err := store.Each(a.scratch.Raw("SELECT sender, receiver, amount, early FROM transfers WHERE sender <> receiver ORDER BY id"), func(t transferRow) error {
		if sender := totals[t.Sender]; sender != nil {
			sender.add(0, t.Amount, t.Early)
		}
		if receiver := totals[t.Receiver]; receiver != nil {
			receiver.add(t.Amount, 0, t.Early)
		}
		return nil
	})
	for _, wallet := range a.report.Wallets {
		switch {
		case totals[wallet.Address].balanced:
			a.report.Balances.Checked++
		case !a.report.WholeHistory: // What it held when the history starts is not known.
			a.report.Balances.Unchecked++
		default:
			a.report.Balances.Checked++
			a.report.differs(InBalance, "%s holds %s USDC, and its transfers come to %s", wallet.Address, wallet.Balance, wallet.Received-wallet.Sent)
		}
	}
	return err
}
