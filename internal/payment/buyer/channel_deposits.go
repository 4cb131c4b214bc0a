package buyer

import (
	"context"
	"database/sql"
	"maps"
	"slices"
	"time"

	"github.com/stellar/go-stellar-sdk/strkey"

	"souk/internal/chain/custody"
	"souk/internal/model/money"
	"souk/internal/model/wire"
	"souk/internal/platform/store"
	"souk/x402"
	"souk/x402/channel"
)

const (
	// hiresToOpen is how many jobs a worker must have delivered within idleAfter.
	hiresToOpen = 3
	// A deposit is the budget's usualShare, if that is for usualJobs to manyJobs. One for fewer than fewestJobs would cost
	// more fees than it saves.
	usualShare                      = 16
	fewestJobs, usualJobs, manyJobs = 5, 100, 2500
	// A deposit that runs low within quickUse makes the next growth times as large, up to the budget's largestShare.
	quickUse     = 10 * time.Minute
	growth       = 4
	largestShare = 4
)

// wish is a hire that was paid by exact, from a seller that offered a channel.
type wish struct {
	agent string
	price money.Amount
	offer x402.Offer
}

// noteHire wishes for a channel to the seller of a closed purchase. A trial, which has no Proof, is no custom.
func (k *keeper) noteHire(p *activePurchase) {
	at := slices.IndexFunc(p.challenge.Accepts, func(offer x402.Offer) bool { return offer.Scheme == Channel && offer.PayTo == p.Payee })
	if at < 0 || k.cfg.DepositBudget == 0 || p.Scheme != Exact || p.Verdict != Delivered || p.Proof == "" || p.Wallet != k.wallet() ||
		k.usable(p.Wallet, p.Payee) != nil || k.isResting(p.Payee) {
		return
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.wishes[p.Payee] = wish{p.Agent, p.Price, p.challenge.Accepts[at]}
	k.signal()
}

// depositFor sizes a channel's next deposit.
func (k *keeper) depositFor(row Deposit) money.Amount {
	step := row.Step / 2
	if row.FundedAt.Add(quickUse) > store.Now() {
		step = row.Step * growth
	}
	usual := min(max(k.cfg.DepositBudget/usualShare, usualJobs*row.Price), manyJobs*row.Price)
	return min(max(step, usual), max(k.cfg.DepositBudget/largestShare, 2*fewestJobs*row.Price))
}

// planDeposits stores the deposits to make, so that each counts against the budget before it is sent.
func (k *keeper) planDeposits(ctx context.Context) error {
	rows, err := liveDeposits(k.cfg.DB.Read(ctx))
	if err != nil || k.cfg.DepositBudget == 0 {
		return err
	}
	free, underWay := k.cfg.DepositBudget, money.Amount(0)
	for _, row := range rows {
		free, underWay = free.Minus(row.Locked()), underWay+row.Wanted-row.Deposited
	}
	due, err := k.newChannels(ctx, rows)
	for _, row := range rows {
		if row.State == wire.ChannelOpen && row.Wanted == row.Deposited && row.isLow() && row.Price > 0 {
			due = append(due, row)
		}
	}
	if err != nil || len(due) == 0 {
		return err
	}
	if free > 0 {
		account, err := k.cfg.RPC.Account(ctx, k.wallet())
		if err != nil {
			return err
		}
		free = min(free, account.USDC.Minus(underWay)/2) // The rest is for the hires that are paid by exact.
	}
	for _, row := range due {
		amount, now := min(k.depositFor(row), free), store.Now()
		switch {
		case amount < fewestJobs*row.Price:
			k.rest(row.Payee, restWindows*k.cfg.RetryWindow)
			continue
		case row.Wanted == 0:
			row.Wanted, row.Step, row.FundedAt, row.UsedAt = amount, amount, now, now
			err = k.cfg.DB.Write(ctx, func(tx *store.Tx) error { return tx.Later().Create(&row).Error })
		default:
			err = k.exec(ctx, "UPDATE channels SET wanted = wanted + ?, step = ?, funded_at = ? WHERE id = ?", amount, amount, now, row.ID)
		}
		if free -= amount; err != nil {
			return err
		}
	}
	return nil
}

// newChannels takes the wishes, and gives a row for each that has earned a channel. One for a live channel sets its Price.
func (k *keeper) newChannels(ctx context.Context, live []Deposit) (rows []Deposit, _ error) {
	k.mu.Lock()
	wishes := k.wishes
	k.wishes = map[string]wish{}
	k.mu.Unlock()
	for _, payee := range slices.Sorted(maps.Keys(wishes)) {
		wished := wishes[payee]
		if at := slices.IndexFunc(live, func(row Deposit) bool { return row.Payee == payee && row.State != wire.ChannelClosing }); at >= 0 {
			k.rest(payee, k.cfg.RetryWindow) // Its hires need not wake the keeper.
			live[at].Price = max(live[at].Price, wished.price)
			continue
		}
		var past struct{ Number, Hires uint32 }
		// Hires from before a close began do not count, or the next would undo it.
		err := k.cfg.DB.Read(ctx).Raw(`SELECT (SELECT COALESCE(MAX(number) + 1, 0) FROM channels WHERE payee = @payee) AS number,
			(SELECT COUNT(*) FROM (SELECT 1 FROM purchases WHERE agent = @agent AND verdict = 'delivered' AND created > @since AND proof <> ''
				AND created > (SELECT COALESCE(MAX(used_at), 0) FROM channels WHERE payee = @payee) LIMIT @most) AS recent) AS hires`,
			sql.Named("payee", payee), sql.Named("agent", wished.agent), sql.Named("since", store.Now().Add(-idleAfter)), sql.Named("most", hiresToOpen)).
			Scan(&past).Error
		if err != nil {
			return nil, err
		} else if past.Hires < hiresToOpen {
			continue
		}
		address, err := k.listed.ChannelContract(ctx)
		if err != nil {
			return nil, err
		}
		row, err := k.newRow(address, wished.agent, payee, past.Number)
		if _, payer, payerErr := k.at(address); err != nil || payerErr != nil || !payer.Supports(wished.offer) {
			k.rest(payee, idleAfter) // The offer is not for the registry's contract, or for a payee that it takes.
			continue
		}
		row.Price = wished.price
		rows = append(rows, row)
	}
	return rows, nil
}

func (k *keeper) newRow(contract, agent, payee string, number uint32) (Deposit, error) {
	row := Deposit{Contract: contract, Wallet: k.wallet(), Payee: payee, Agent: agent, Number: number, State: wire.ChannelOpen}
	id, err := row.terms().ID()
	row.ID = id.String()
	return row, err
}

func (d Deposit) terms() channel.Terms {
	terms := channel.Terms{Buyer: d.Wallet, Payee: d.Payee, Delay: custody.MinDelay, Number: d.Number}
	key, _ := strkey.Decode(strkey.VersionByteAccountID, d.Wallet) // ID refuses a wallet that is no account.
	copy(terms.Key[:], key)
	return terms
}

// fund sends a deposit that is stored. If there was no room for one, it makes some: what is cashed is no longer locked.
func (k *keeper) fund(ctx context.Context, t *tab, row Deposit, locked money.Amount) (submitted bool, _ error) {
	switch {
	case locked > k.cfg.DepositBudget: // It has been lowered.
	case row.Wanted > row.Deposited:
		change, err := t.contract.Deposit(ctx, k.cfg.Wallets[0], row.terms(), int64(row.Wanted))
		if err != nil || change.After.Cashed > 0 {
			return true, err
		}
		return true, k.exec(ctx, "UPDATE channels SET ledger = ? WHERE id = ? AND ledger = 0", change.Ledger, row.ID)
	case row.isLow() && row.Price > 0 && min(row.Total, row.Deposited)-row.PaidOut >= fewestJobs*row.Price:
		defer k.signal()
		return true, k.cash(ctx, t, row)
	}
	return false, nil
}

// discover finds, once, the channels that the chain has and the books lack, as after a restore from a backup. Their ids
// follow from the wallet, the payee and a count.
func (k *keeper) discover(ctx context.Context) error {
	if k.discovered.Load() {
		return nil
	}
	address, err := k.listed.ChannelContract(ctx)
	if err != nil || address == "" {
		k.discovered.Store(err == nil)
		return err
	}
	contract, _, err := k.at(address)
	if err != nil {
		return err
	}
	known, err := Deposits(k.cfg.DB.Read(ctx))
	if err != nil {
		return err
	}
	agents, next := k.listed.Payees(), map[string]uint32{}
	for _, row := range known {
		agents[row.Payee], next[row.Payee] = row.Agent, max(next[row.Payee], row.Number+1)
	}
	for len(agents) > 0 {
		candidates := map[channel.Hash]Deposit{}
		for payee, agent := range agents {
			if row, err := k.newRow(address, agent, payee, next[payee]); err == nil {
				candidates[row.Hash()] = row
			}
		}
		found, err := contract.GetAll(ctx, slices.Collect(maps.Keys(candidates))...)
		if err != nil {
			return err
		}
		clear(agents)
		for id, seen := range found {
			row := candidates[id]
			row.Wanted, row.FundedAt, row.UsedAt = money.Amount(seen.Deposited), store.Now(), store.Now()
			if err := k.cfg.DB.Write(ctx, func(tx *store.Tx) error { return tx.Later().Create(&row).Error }); err != nil {
				return err
			}
			agents[row.Payee], next[row.Payee] = row.Agent, row.Number+1
		}
	}
	k.discovered.Store(true)
	return nil
}
