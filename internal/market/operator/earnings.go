package operator

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path"
	"slices"
	"time"

	"gorm.io/gorm"

	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
	"souk/internal/model/money"
	"souk/internal/payment/seller"
)

// Sale is one paid job.
type Sale struct {
	At     time.Time    `json:"at"`
	Amount money.Amount `json:"amount"`
	Payer  string       `json:"payer"`
	Payee  string       `json:"payee"`
	// Tx is "" for a job whose channel is still to be cashed.
	Tx      string `json:"tx"`
	Channel string `json:"channel,omitempty"`
	// Batch says that it stands for all the jobs that Tx cashed and no paywall here has stored.
	Batch bool `json:"batch,omitempty"`

	// total is that of the voucher that paid it.
	total money.Amount
	// othersJob says that its paywall sold it for another listing.
	othersJob bool
}

// Earnings is what an agent has been paid for jobs.
type Earnings struct {
	Agent string       `json:"agent"`
	Count int          `json:"count"`
	Total money.Amount `json:"total"`
	// Uncashed is the part of Total that is signed in payment channels, and not cashed yet.
	Uncashed money.Amount `json:"uncashed,omitempty"`
	// Jobs are oldest first.
	Jobs []Sale `json:"jobs"`
	// HistoryFrom is how far back the RPC server remembers. Of earlier jobs, only a paywall's own are known.
	HistoryFrom time.Time `json:"historyFrom"`
	// Unassigned was paid to a payee that several agents share, with no record of whose job it was. It is not in Total.
	Unassigned money.Amount `json:"unassigned,omitempty"`
	// Summarized counts its jobs that were recorded in summaries. Those name no payment, so they cannot tell whose it was.
	Summarized int64 `json:"summarized,omitempty"`
}

// EarningsReader reads earnings from the chain, so it works for any kind of worker and trusts no market's records.
type EarningsReader struct {
	Chain    *stellarrpc.Client
	Registry *registry.Contract
	// Own are the sales that the agent's paywall has stored, if it has one.
	Own []Sale
	// Tester is the account from which the operator's own checks pay. Those are no earnings.
	Tester string
}

// PaywallSales reads the sales that a paywall has stored. With only, they are for the path that ends so.
func PaywallSales(db *gorm.DB, only string) (sales []Sale, err error) {
	claims, err := seller.Settled(db)
	for _, claim := range claims {
		if others := only != "" && path.Base(claim.Path) != only; !others || claim.Channel != "" {
			sales = append(sales, Sale{
				At: claim.Created.Time().UTC().Truncate(time.Second), Amount: claim.Amount, Payer: claim.Payer, Payee: claim.Payee,
				Tx: cmp.Or(claim.Tx, claim.CashedIn), Channel: claim.Channel, total: claim.ChannelTotal, othersJob: others,
			})
		}
	}
	return sales, err
}

// Earnings lists an agent's paid jobs. rivals are the other listings, which may name the same payee.
func (r EarningsReader) Earnings(ctx context.Context, agent registry.Agent, rivals []registry.Agent) (Earnings, error) {
	history, err := r.Chain.History(ctx)
	if err != nil {
		return Earnings{}, err
	}
	past, err := r.readRegistry(ctx, history.First, agent, rivals)
	if err != nil {
		return Earnings{}, fmt.Errorf("read the registry's history: %w", err)
	}
	channels, err := r.readPayouts(ctx, history.First, past.ownPayees)
	if err != nil {
		return Earnings{}, fmt.Errorf("read the payment channels' history: %w", err)
	}
	var direct []Sale
	cashings := map[string]Sale{}
	for _, payee := range slices.Sorted(maps.Keys(past.ownPayees)) {
		received, err := transfersTo(ctx, r.Chain, payee, history.First)
		if err != nil {
			return Earnings{}, fmt.Errorf("read the payments to %s: %w", payee, err)
		}
		for _, sale := range received {
			if sale.Payer == channels.contract {
				cashings[sale.Tx] = sale
			} else {
				direct = append(direct, sale)
			}
		}
	}
	sales, unassigned, err := r.directSales(ctx, agent.ID, past, direct)
	if err != nil {
		return Earnings{}, err
	}
	earnings := Earnings{Agent: agent.ID, Jobs: []Sale{}, HistoryFrom: history.Since, Unassigned: unassigned, Summarized: past.summarized}
	jobs, batches := channels.jobs(r.Own, cashings)
	for _, sale := range slices.Concat(sales, jobs, batches) {
		if sale.Batch && past.othersPayees[sale.Payee] {
			earnings.Unassigned += sale.Amount
		} else if sale.Payer != r.Tester {
			earnings.add(sale)
		}
	}
	slices.SortFunc(earnings.Jobs, func(a, b Sale) int { return cmp.Or(a.At.Compare(b.At), cmp.Compare(a.Tx, b.Tx)) })
	return earnings, nil
}

// directSales gives the agent's jobs that had a transfer of their own: those that its paywall has stored, and those
// among the transfers received. It also sums the payments that may have been another agent's.
func (r EarningsReader) directSales(ctx context.Context, agentID string, past registryHistory, received []Sale) (_ []Sale, unassigned money.Amount, _ error) {
	byTx := map[string]Sale{}
	for _, sale := range r.Own {
		if sale.Channel == "" {
			byTx[sale.Tx], past.doneBy[sale.Tx] = sale, agentID
		}
	}
	for _, sale := range received {
		switch worker, known := past.doneBy[sale.Tx]; {
		case worker == agentID:
			sale.Payer = cmp.Or(byTx[sale.Tx].Payer, sale.Payer) // Under escrow, the chain names the contract.
			byTx[sale.Tx] = sale
		case known || sale.Payer == r.Tester:
		default:
			if sold, err := r.isPayment(ctx, sale.Tx); err != nil {
				return nil, 0, err
			} else if sold && past.othersPayees[sale.Payee] {
				unassigned += sale.Amount
			} else if sold {
				byTx[sale.Tx] = sale
			}
		}
	}
	return slices.Collect(maps.Values(byTx)), unassigned, nil
}

func (e *Earnings) add(sale Sale) {
	e.Jobs, e.Count, e.Total = append(e.Jobs, sale), e.Count+1, e.Total+sale.Amount
	if sale.Channel != "" && sale.Tx == "" {
		e.Uncashed += sale.Amount
	}
}

// registryHistory is what the registry's events say of who was paid.
type registryHistory struct {
	ownPayees, othersPayees map[string]bool
	// doneBy maps a settling transaction to the agent that a recorder says it paid.
	doneBy     map[string]string
	summarized int64
}

func (r EarningsReader) readRegistry(ctx context.Context, first uint32, agent registry.Agent, rivals []registry.Agent) (registryHistory, error) {
	past := registryHistory{ownPayees: map[string]bool{}, othersPayees: map[string]bool{}, doneBy: map[string]string{}}
	note := func(row registry.Agent) {
		if row.ID == agent.ID {
			past.ownPayees[row.Payee] = true
		} else if row.Payee != agent.Owner || row.Owner == agent.Owner || row.JobsDone > 0 {
			// A stranger's listing that merely names the agent's own account does not cast doubt on its earnings.
			past.othersPayees[row.Payee] = true
		}
	}
	for _, row := range append(rivals, agent) {
		note(row)
	}
	err := r.Registry.CatchUp(ctx, &registry.Cursor{Ledger: first}, maxEventPages, func(page registry.ChangePage) error {
		for _, change := range page.Changes {
			if note(change.Agent); change.Record != nil && change.Record.Tx != "" {
				past.doneBy[change.Record.Tx] = change.Agent.ID
			} else if change.Summary != nil && change.Agent.ID == agent.ID {
				done, _ := change.Summary.Counts()
				past.summarized += done
			}
		}
		return nil
	})
	return past, err
}
