package audit

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"slices"

	"gorm.io/gorm"

	"souk/internal/chain/custody"
	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
	"souk/internal/model/money"
	"souk/internal/payment/buyer"
	"souk/internal/payment/cashing"
	"souk/internal/payment/seller"
	"souk/internal/platform/store"
	"souk/x402"
)

// channelBooks is both sides of the payment channels. They are few, so they are kept in memory.
type channelBooks struct {
	// listed is the registry's contract, and contracts has it and any other into which the node has deposited.
	listed    string
	contracts map[string]bool
	deposits  []buyer.Deposit
	// bought and sold add up the jobs, by channel.
	bought, sold map[string]*channelSum
	// early is the chain's state from before the books were read.
	early map[string]custody.Channel
	// sent is what the early transfers have put into the contracts.
	sent money.Amount
}

type channelSum struct {
	payer, payee string
	// paid is the sum of the prices, and highest the highest total that was signed for one of them.
	paid, held, highest money.Amount
}

// addToChannel gives false for a job between other parties than the channel's earlier ones.
func addToChannel(sums map[string]*channelSum, id string, job channelSum) bool {
	sum := sums[id]
	if sum == nil {
		sums[id] = &job
		return true
	}
	sum.paid, sum.held, sum.highest = sum.paid+job.paid, sum.held+job.held, max(sum.highest, job.highest)
	return sum.payer == job.payer && sum.payee == job.payee
}

func (a *auditor) readEarlyChannels(ctx context.Context) error {
	contracts, err := a.Contract.PaymentContracts(ctx)
	if err != nil && !errors.Is(err, registry.ErrNoPaymentContracts) {
		return err
	}
	a.channels = channelBooks{
		listed: contracts.Channel, contracts: map[string]bool{}, bought: map[string]*channelSum{}, sold: map[string]*channelSum{},
	}
	if contracts.Channel != "" {
		a.channels.contracts[contracts.Channel] = true
	}
	if a.channels.deposits, err = buyer.Deposits(a.DB.Read(ctx)); err == nil {
		a.channels.early, err = a.readChannels(ctx)
	}
	return err
}

// readChannels gives what the chain has of the channels that the books name.
func (a *auditor) readChannels(ctx context.Context) (map[string]custody.Channel, error) {
	ids, all := map[string][]custody.Hash{}, map[string]custody.Channel{}
	for _, row := range a.channels.deposits {
		ids[row.Contract] = append(ids[row.Contract], row.Hash())
	}
	for id := range a.channels.sold {
		ids[a.channels.listed] = append(ids[a.channels.listed], buyer.Deposit{ID: id}.Hash())
	}
	for address, ids := range ids {
		contract, damaged := custody.ChannelsAt(a.Chain, address, nil)
		if damaged != nil { // Its channels are then not found.
			continue
		}
		slices.SortFunc(ids, func(a, b custody.Hash) int { return slices.Compare(a[:], b[:]) })
		found, err := contract.GetAll(ctx, slices.Compact(ids)...)
		if err != nil {
			return nil, err
		}
		for id, channel := range found {
			all[id.String()] = channel
		}
	}
	return all, nil
}

func (a *auditor) copyChannels(db *gorm.DB) (err error) {
	if a.channels.deposits, err = buyer.Deposits(db); err != nil {
		return err
	}
	for _, row := range a.channels.deposits {
		a.channels.contracts[row.Contract] = true
	}
	return cashing.Each(db, func(c cashing.Cashing) error {
		return a.scratch.put("INSERT INTO cashings VALUES (?, ?, ?, ?, ?)", c.Channel, c.UpTo, c.Above, c.Contract, c.Tx)
	})
}

// copyChannelPurchase takes a purchase that was ordered through a channel.
func (a *auditor) copyChannelPurchase(p buyer.Stored) error {
	job := channelSum{payer: p.Wallet, payee: p.Payee, paid: p.Balance.Spent, held: p.Balance.Held, highest: p.ChannelTotal}
	if !addToChannel(a.channels.bought, p.Channel, job) || p.Balance.Spent > p.ChannelTotal || p.Balance.Spent > 0 && p.Verdict != buyer.Delivered {
		a.report.differs(InChannel, "purchase %s does not fit its channel %s", nameOf(p), p.Channel)
	}
	if p.Closed == 0 {
		a.report.Purchases.Open++
	} else {
		a.report.Purchases.Checked++
	}
	if p.Balance.Used() == 0 {
		return nil
	}
	return a.addToLimits(p)
}

// copyChannelSale takes a sale that was ordered through a channel.
func (a *auditor) copyChannelSale(c seller.Sale) {
	if c.Closed == 0 {
		a.report.Sales.Open++
		return
	}
	a.report.Sales.Checked++
	if c.State == x402.Settled && !addToChannel(a.channels.sold, c.Channel, channelSum{payer: c.Payer, payee: c.Payee, paid: c.Amount, highest: c.ChannelTotal}) {
		a.report.differs(InChannel, "sale %s does not fit its channel", c.ClaimKey)
	}
}

// checkChannelTransfer takes money that went into a channel contract, or came out of one.
func (a *auditor) checkChannelTransfer(m movement) error {
	if a.channels.contracts[m.Receiver] {
		a.channels.sent += m.Amount
		return nil
	}
	var noted bool
	err := a.scratch.Raw("SELECT EXISTS (SELECT 1 FROM cashings WHERE tx = ?)", m.Tx).Scan(&noted).Error
	if !noted && m.Receiver != a.Recorder { // The paywall that sold those jobs may keep its own books.
		a.noteOther("deposit", m)
	}
	return err
}

// checkChannels compares each channel with its entry, which the contract keeps after it has closed.
func (a *auditor) checkChannels(ctx context.Context) error {
	late, err := a.readChannels(ctx)
	if err != nil {
		return err
	}
	var wanted money.Amount
	signed := map[string]money.Amount{}
	for _, row := range a.channels.deposits {
		a.compareDeposit(row, late[row.ID])
		wanted, signed[row.ID] = wanted+row.Wanted, row.Total
	}
	if a.channels.sent > wanted {
		a.report.differs(InChannel, "%s USDC went into payment channels, and the books have deposits of %s", a.channels.sent, wanted)
	}
	for _, id := range slices.Sorted(maps.Keys(a.channels.bought)) {
		if _, known := signed[id]; !known {
			a.report.differs(InChannel, "purchases name the channel %q, which the books do not have", id)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(a.channels.sold)) {
		a.compareSales(id, *a.channels.sold[id], late[id])
		signed[id] = max(signed[id], a.channels.sold[id].highest)
	}
	for id, total := range signed {
		if uncashed := total.Minus(cashing.PaidOut(late[id])); uncashed > 0 && late[id].State != custody.Closed {
			a.report.Channels.Open, a.report.Uncashed = a.report.Channels.Open+1, a.report.Uncashed+uncashed
		} else {
			a.report.Channels.Checked++
		}
	}
	return store.Each(a.scratch.Raw("SELECT * FROM cashings"), func(c cashing.Cashing) error { return a.checkCashing(ctx, c) })
}

func (a *auditor) compareDeposit(row buyer.Deposit, late custody.Channel) {
	differs := func(format string, args ...any) {
		a.report.differs(InChannel, "the channel %s to %s "+format, append([]any{row.ID, row.Agent}, args...)...)
	}
	early, jobs := a.channels.early[row.ID], cmp.Or(a.channels.bought[row.ID], &channelSum{payer: row.Wallet, payee: row.Payee})
	switch {
	case late.State == "" && row.Deposited+row.Total > 0:
		differs("is not in its contract")
	case jobs.payer != row.Wallet || jobs.payee != row.Payee || late.State != "" && (late.Terms.Buyer != row.Wallet || late.Terms.Payee != row.Payee):
		differs("is between other parties than the books say")
	case money.Amount(early.Deposited) > row.Wanted || row.Deposited > money.Amount(late.Deposited):
		differs("has deposits of %s USDC, and the books show %s", money.Amount(late.Deposited), row.Deposited)
	case money.Amount(early.Cashed) > row.Total || row.PaidOut > cashing.PaidOut(late):
		differs("was cashed for %s USDC, and the books show %s cashed of %s signed", money.Amount(late.Cashed), row.PaidOut, row.Total)
	case jobs.paid != row.Total || jobs.highest > row.Total:
		differs("has a signed total of %s USDC, and its purchases come to %s", row.Total, jobs.paid)
	case jobs.held != row.Held:
		differs("keeps %s USDC for open purchases, and they come to %s", row.Held, jobs.held)
	}
}

func (a *auditor) compareSales(id string, jobs channelSum, late custody.Channel) {
	switch {
	case late.State == "" || late.Terms.Buyer != jobs.payer || late.Terms.Payee != jobs.payee:
		a.report.differs(InChannel, "sales from %s to %s name the channel %q, and the contract has none such", jobs.payer, jobs.payee, id)
	case jobs.paid > jobs.highest || jobs.highest > money.Amount(late.Deposited):
		a.report.differs(InChannel, "the sales in channel %s come to %s USDC, with a voucher for %s and deposits of %s",
			id, jobs.paid, jobs.highest, money.Amount(late.Deposited))
	case late.State == custody.Closed && jobs.highest > money.Amount(late.Cashed):
		a.report.differs(InChannel, "channel %s has closed, and %s USDC of its sales were never cashed", id, jobs.highest-money.Amount(late.Cashed))
	}
}

func (a *auditor) checkCashing(ctx context.Context, c cashing.Cashing) error {
	var changes []custody.Change[custody.Channel]
	contract, damaged := custody.ChannelsAt(a.Chain, c.Contract, nil)
	if damaged == nil && stellarrpc.IsHash(c.Tx) {
		result, err := a.Chain.Transaction(ctx, c.Tx)
		if err == nil {
			changes, err = contract.ChangesOf(result)
		}
		if missing := errors.Is(err, stellarrpc.ErrNotFound); missing && !a.report.WholeHistory {
			a.report.Cashings.Unchecked++
			return nil
		} else if err != nil && !missing {
			return err
		}
	}
	a.report.Cashings.Checked++
	if !slices.ContainsFunc(changes, func(change custody.Change[custody.Channel]) bool { return cashing.Of(c.Contract, change) == c }) {
		a.report.differs(InChannel, "transaction %q did not cash channel %s from %s to %s USDC", c.Tx, c.Channel, c.Above, c.UpTo)
	}
	return nil
}
