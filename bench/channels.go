package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/payment/buyer"
	"souk/internal/platform/ctxsync"
	"souk/x402/channel"
)

const (
	depositBudget = 40 * money.Unit
	// feeJobs are paid by channel. Of those by exact, which wait for ledgers, only feeSample are, and their fees are scaled up.
	feeJobs, feeSample = 10_000, 256
	// openWait bounds the wait for a channel to open.
	openWait = time.Minute
)

func paymentChannels(ctx context.Context, r *rig) (rows []row, _ error) {
	var failures []error
	for _, measure := range []func(context.Context, *rig) ([]row, error){channelCalls, channelLedgers, channelFees} {
		measured, err := part{measure: measure}.run(ctx, r.souk, r.quick)
		rows, failures = append(rows, measured...), append(failures, err)
	}
	return rows, errors.Join(failures...)
}

// channelMarket is a directMarket whose buyer may open channels.
type channelMarket struct {
	directMarket
	contract string
}

func (m channelMarket) ChannelContract(context.Context) (string, error) { return m.contract, nil }
func (channelMarket) Payees() map[string]string                         { return map[string]string{} }

// channelCalls is paidCalls with a channel. The official stack has only exact.
func channelCalls(ctx context.Context, r *rig) ([]row, error) {
	network, seller, cfg, err := r.paidServers(ctx)
	if err != nil {
		return nil, err
	}
	listed, err := registry.At(network.chain, seller.ContractID)
	if err != nil {
		return nil, err
	}
	contracts, err := listed.PaymentContracts(ctx)
	if err != nil {
		return nil, err
	}
	b, err := r.newBuyer(ctx, network, seller, cfg, contracts.Channel)
	if err != nil {
		return nil, err
	}
	keeping, stop := context.WithCancel(ctx)
	var keeper sync.WaitGroup
	keeper.Go(func() { b.KeepChannels(keeping) })
	r.onClose(func() { stop(); keeper.Wait() })
	ours, byExact, err := b.throughChannel(ctx, contracts.Channel)
	if err != nil {
		return nil, err
	}
	official, err := r.officialStack(ctx, network)
	if err != nil {
		return nil, err
	}
	busy, err := alternate(ctx, r.rounds(5), load{Callers: callers, Calls: math.MaxInt32, Length: 3 * time.Second}, ours, official)
	if err != nil {
		return nil, err
	}
	alone, err := alternate(ctx, r.rounds(5), load{Callers: 1, Calls: 30, Length: time.Minute}, ours, official)
	if err != nil {
		return nil, err
	}
	const beside = "the official stack, by exact"
	rate := rateRow(fmt.Sprintf("paid calls a second by channel, %d callers", callers), busy[0], beside, busy[1], 10)
	rate.note = fmt.Sprintf("By channel under load, souk made %s. In all rounds, warm-up included, %d fell back to exact.", account(busy[0]), byExact.Load())
	return []row{rate, timeRow("one paid call by channel", alone[0].medianTime(), beside, alone[1].medianTime(), 1.0/5)}, nil
}

// throughChannel buys until a channel is open. Before each look at the chain, the side cashes its highest voucher, and it
// counts what is left of the deposit as the payer's.
func (b *storingBuyer) throughChannel(ctx context.Context, address string) (_ side, byExact *atomic.Int64, _ error) {
	contract, err := channel.At(b.cfg.Chain, address, b.cfg.Channels)
	if err != nil {
		return side{}, nil, err
	}
	var best buyer.Purchase
	for deadline := time.Now().Add(openWait); best.Channel == ""; {
		if best, err = b.buy(ctx); err != nil || time.Now().After(deadline) {
			return side{}, nil, errors.Join(errors.New("no channel has opened"), err)
		}
	}
	var mu sync.Mutex
	s, byExact := b.side, new(atomic.Int64)
	s.round = repeat(func(ctx context.Context) error {
		purchase, err := b.buy(ctx)
		mu.Lock()
		defer mu.Unlock()
		if purchase.Channel == "" {
			byExact.Add(1)
		} else if purchase.ChannelTotal > best.ChannelTotal {
			best = purchase
		}
		return err
	})
	s.read = func(ctx context.Context) (payer, payee money.Amount, err error) {
		id := buyer.Deposit{ID: best.Channel}.Hash()
		if _, err := contract.Cash(ctx, channel.Voucher{Channel: id, Total: int64(best.ChannelTotal), Signature: best.ChannelSignature}); err != nil {
			return 0, 0, err
		}
		for { // A top-up may land between the reads.
			before, beforeErr := contract.Get(ctx, id)
			payer, payee, err = b.side.balances(ctx)
			after, afterErr := contract.Get(ctx, id)
			if err = errors.Join(beforeErr, err, afterErr); err != nil || before.Deposited == after.Deposited {
				return payer + money.Amount(after.Deposited-after.Cashed), payee, err
			}
		}
	}
	return s, byExact, nil
}

func (s *server) allXLM(ctx context.Context) (sum money.Amount, _ error) {
	names, err := s.folder().KeyNames()
	for _, name := range names {
		key, err := s.folder().Key(name)
		if err != nil {
			return 0, err
		}
		account, err := s.chain.Account(ctx, key.Address())
		if err != nil {
			return 0, err
		}
		sum += account.XLM
	}
	return sum, err
}

func byChannel(step session.Step) bool {
	return step.Hires[len(step.Hires)-1].Channel != nil
}

// openChannel asks for one job after another until one goes through a channel, and gives how many it took.
func (s *server) openChannel(ctx context.Context, query string) (jobs int, _ error) {
	for deadline := time.Now().Add(openWait); time.Now().Before(deadline); {
		answered, err := s.ask(ctx, query)
		if jobs++; err != nil || byChannel(answered.Steps[0]) {
			return jobs, err
		}
	}
	return jobs, errors.New("no channel has opened")
}

func channelLedgers(ctx context.Context, r *rig) ([]row, error) {
	node, err := r.serveAtPace(ctx, time.Second, "--deposit-budget", depositBudget.String())
	if err != nil {
		return nil, err
	}
	if _, err := node.openChannel(ctx, sum.query); err != nil {
		return nil, err
	}
	plan := shapes[1]
	var counts []uint32
	for range r.rounds(5) {
		count, err := node.ledgersFor(ctx, plan)
		if err != nil {
			return nil, err
		}
		counts = append(counts, count)
	}
	most := slices.Max(counts)
	return []row{{
		measure: "ledgers for " + plan.name + ", with an open channel", figure: fmt.Sprint(most), beside: fmt.Sprintf("by exact: %d", plan.levels),
		result: fmt.Sprintf("the worst of %d", len(counts)), goal: "0", met: most == 0,
	}}, nil
}

func channelFees(ctx context.Context, r *rig) ([]row, error) {
	jobs, sample := feeJobs, feeSample
	if r.quick {
		jobs, sample = jobs/20, sample/4
	}
	// Fees do not depend on the machine's load, so the two run side by side.
	var exact feeRun
	var exactErr error
	var sampling sync.WaitGroup
	other, err := newRig(r.souk, r.quick)
	if err != nil {
		return nil, err
	}
	defer other.close()
	sampling.Go(func() { exact, exactErr = other.feesOf(ctx, sample, false) })
	ours, err := r.feesOf(ctx, jobs, true)
	sampling.Wait()
	if err = errors.Join(err, exactErr); err != nil {
		return nil, err
	}
	scaled := exact.fees * money.Amount(ours.jobs) / money.Amount(exact.jobs)
	ratio := float64(ours.fees) / float64(scaled)
	return []row{{
		measure: fmt.Sprintf("network fees for %d jobs by channel, records included", jobs), figure: ours.fees.String() + " XLM",
		beside: "by exact: " + scaled.String() + " XLM", result: fmt.Sprintf("%.4f times", ratio), goal: "0.01 or less", met: ratio <= 0.01,
		note: fmt.Sprintf("The fees by channel include its opening, and %d jobs that were paid by exact. Those by exact are scaled up from %d jobs.",
			ours.byExact, exact.jobs),
	}}, nil
}

type feeRun struct {
	jobs, byExact int
	fees          money.Amount
}

// feesOf is what all of a node's accounts lose in XLM over so many jobs, at the public networks' pace. The node is
// stopped at the end, which cashes every voucher and records every result.
func (r *rig) feesOf(ctx context.Context, jobs int, withChannel bool) (run feeRun, err error) {
	flags, atOnce := []string{"--channels", fmt.Sprint(signers)}, signers
	if withChannel {
		flags, atOnce = append(flags, "--deposit-budget", depositBudget.String()), callers
	}
	node, err := r.marketInUse(ctx)
	if err == nil {
		node, err = r.restart(ctx, node, append(flags, "--ledger-close", stellarrpc.LedgerTime.String())...)
	}
	if err != nil {
		return run, err
	}
	had, err := node.allXLM(ctx)
	if err == nil && withChannel {
		run.jobs, err = node.openChannel(ctx, sum.query)
		run.byExact = run.jobs - 1
	}
	if err != nil {
		return run, err
	}
	var mu sync.Mutex
	plan := shapes[0]
	_, err = repeat(func(ctx context.Context) error {
		answered, err := node.ask(ctx, plan.query)
		if err != nil {
			return err
		}
		mu.Lock()
		defer mu.Unlock()
		run.jobs += len(answered.Steps)
		run.byExact += len(slices.DeleteFunc(answered.Steps, byChannel))
		return nil
	})(ctx, load{Callers: atOnce / plan.steps, Calls: (jobs - run.jobs + plan.steps - 1) / plan.steps, Length: time.Hour})
	if err = errors.Join(err, ctxsync.Sleep(ctx, rest)); err != nil {
		return run, err
	}
	if node, err = r.restart(ctx, node, flags...); err != nil {
		return run, err
	}
	has, err := node.allXLM(ctx)
	run.fees = had - has
	return run, err
}

// marketInUse has recorded results and opened a channel to another worker. So it has paid the rent for the two entries
// that are made only once: the recorder's count, and the contract's balance.
func (r *rig) marketInUse(ctx context.Context) (*server, error) {
	node, err := r.serve(ctx, "node", "--channels", fmt.Sprint(signers), "--deposit-budget", depositBudget.String())
	if err == nil {
		_, err = node.openChannel(ctx, mood.query)
	}
	return node, err
}
