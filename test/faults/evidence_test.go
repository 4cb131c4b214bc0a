package faults

import (
	"context"
	"errors"
	"path/filepath"
	"testing"

	protocol "github.com/stellar/go-stellar-sdk/protocols/rpc"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/custody"
	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
	"souk/internal/market/hire"
	"souk/internal/model/money"
	"souk/internal/ops/datadir"
	"souk/internal/payment/buyer"
	"souk/internal/platform/store"
	"souk/internal/testkit/expect"
	"souk/x402"
)

// opening is the chain before the first query.
type opening struct {
	ledger   uint32
	balances map[string]int64
}

func (c *cluster) openingState(unlistedPayee string) opening {
	agents, err := c.contract.List(c.t.Context())
	expect.NoError(c.t, err)
	accounts := []string{c.wallet, unlistedPayee}
	for _, agent := range agents {
		accounts = append(accounts, agent.Payee)
	}
	before := opening{ledger: c.latestLedger(), balances: map[string]int64{}}
	for _, account := range accounts {
		before.balances[account] = c.net.USDC(c.t, account)
	}
	return before
}

func (c *cluster) latestLedger() uint32 {
	latest, err := c.net.Client.GetLatestLedger(c.t.Context())
	expect.NoError(c.t, err)
	return latest.Sequence
}

// transfer is a USDC transfer event, with the nonce that its transaction spent. A void is a transfer of nothing.
type transfer struct {
	tx, from, to string
	amount       money.Amount
	nonce        nonce
}

// history is what the chain shows at the end.
type history struct {
	// endLedger is the latest ledger when the last hold had ended.
	endLedger uint32
	transfers []transfer
	// gains are the changes of the balances.
	gains     map[string]int64
	records   []registry.Record
	summaries []registry.Summary
	agents    []registry.Agent
	// jobs and channels are all the writes to the two contracts, oldest first.
	jobs     []custody.Change[custody.Job]
	channels []custody.Change[custody.Channel]
}

func (c *cluster) readChain(before opening, endLedger uint32) history {
	h := history{endLedger: endLedger, jobs: c.jobChanges(), channels: c.channelChanges(), gains: map[string]int64{}, transfers: c.readTransfers(before.ledger)}
	for account, balance := range before.balances {
		h.gains[account] = c.net.USDC(c.t, account) - balance
	}
	for page := (registry.ChangePage{Next: registry.Cursor{Ledger: before.ledger}}); !page.CaughtUp; {
		var err error
		page, err = c.contract.Changes(c.t.Context(), page.Next)
		expect.NoError(c.t, err)
		for _, change := range page.Changes {
			if change.Record != nil {
				h.records = append(h.records, *change.Record)
			} else if change.Summary != nil {
				h.summaries = append(h.summaries, *change.Summary)
			}
		}
	}
	var err error
	h.agents, err = c.contract.List(c.t.Context())
	expect.NoError(c.t, err)
	return h
}

func (c *cluster) jobChanges() []custody.Change[custody.Job] {
	return changesOf(c.t, expect.Must(custody.EscrowAt(c.client, c.contracts.Escrow, nil)).Changes)
}

func (c *cluster) channelChanges() []custody.Change[custody.Channel] {
	return changesOf(c.t, expect.Must(custody.ChannelsAt(c.client, c.contracts.Channel, nil)).Changes)
}

func changesOf[T any](t *testing.T, each func(context.Context, uint32, *custody.Hash, func(custody.Change[T]) error) (uint32, uint32, error)) (all []custody.Change[T]) {
	_, _, err := each(t.Context(), 0, nil, func(change custody.Change[T]) error {
		all = append(all, change)
		return nil
	})
	expect.NoError(t, err)
	return all
}

// readTransfers uses the Stellar SDK's client, and none of the code by which souk itself follows a payment.
func (c *cluster) readTransfers(from uint32) (transfers []transfer) {
	request := protocol.GetEventsRequest{
		StartLedger: from + 1, Filters: []protocol.EventFilter{{ContractIDs: []string{stellarrpc.Testnet.USDC}}},
		Pagination: &protocol.PaginationOptions{Limit: 1000},
	}
	for {
		page, err := c.net.Client.GetEvents(c.t.Context(), request)
		expect.NoError(c.t, err)
		for _, event := range page.Events {
			transfers = append(transfers, c.readTransfer(event))
		}
		cursor, err := protocol.ParseCursor(page.Cursor)
		expect.NoError(c.t, err)
		if len(page.Events) == 0 && cursor.Ledger >= page.LatestLedger {
			return transfers
		}
		request.StartLedger, request.Pagination.Cursor = 0, &cursor
	}
}

func (c *cluster) readTransfer(event protocol.EventInfo) transfer {
	decode := func(encoded string) (value xdr.ScVal) {
		expect.NoError(c.t, xdr.SafeUnmarshalBase64(encoded, &value))
		return value
	}
	if kind := decode(event.TopicXDR[0]).MustSym(); kind != "transfer" {
		c.t.Fatalf("transaction %s has a %s event", event.TransactionHash, kind)
	}
	from, fromErr := decode(event.TopicXDR[1]).MustAddress().String()
	to, toErr := decode(event.TopicXDR[2]).MustAddress().String()
	expect.NoError(c.t, errors.Join(fromErr, toErr))
	spent, _ := nonceOf(authorizationIn(invocationIn(c.net.Await(c.t, event.TransactionHash).EnvelopeXDR)))
	return transfer{tx: event.TransactionHash, from: from, to: to, amount: money.Amount(decode(event.ValueXDR).MustI128().Lo), nonce: spent}
}

// books is what the databases say. It is on trial, and no evidence.
type books struct {
	purchases []buyer.Purchase
	sessions  int64
	// used is what each budget counts as spent or held.
	used map[string]money.Amount
	// sold are the transactions of the worker's settled claims.
	sold []string
	// sales are the claims that are not by exact: the worker's in channels, and the studio's.
	sales    []sale
	deposits []buyer.Deposit
	// records are each node's, by their numbers.
	records []map[int64]hire.Record
	// wrong are the jobs of the trials that were answered wrongly.
	wrong  []string
	trials int64
}

type sale struct {
	ClaimKey, Channel string
	State             x402.State
	Amount            money.Amount
}

func (c *cluster) openBooks(node *process) *store.DB {
	switch {
	case node == c.manager && c.databaseURL != "":
		return expect.Must(store.OpenPostgres(c.t.Context(), c.databaseURL, true))
	case node == c.studio:
		return expect.Must(store.Open(c.t.Context(), filepath.Join(node.dataDir(), datadir.PaywallsFolder, studio, "claims.db")))
	}
	return expect.Must(store.Open(c.t.Context(), filepath.Join(node.dataDir(), "souk.db")))
}

func (c *cluster) readBooks() books {
	b := books{used: map[string]money.Amount{}}
	for _, node := range []*process{c.manager, c.worker, c.studio} {
		file := c.openBooks(node)
		defer file.Close()
		db := file.Read(c.t.Context())
		var (
			purchases  []buyer.Purchase
			sales      []sale
			records    []hire.Record
			allowances []struct {
				Scope string
				Used  money.Amount
			}
			refunds []struct {
				Job     string
				Attempt int
				Amount  money.Amount
			}
		)
		expect.NoError(c.t, errors.Join(
			db.Omit("output", "payment", "cashed_in").Find(&purchases).Error, db.Table("allowances").Find(&allowances).Error, db.Find(&records).Error,
			db.Table("claims").Where("claim_key LIKE 'souk-%'").Select("claim_key, channel, state, amount").Find(&sales).Error,
			db.Table("postings").Where("kind = 'refund'").Find(&refunds).Error,
		))
		refunded := map[[32]byte]money.Amount{}
		for _, refund := range refunds {
			refunded[buyer.Order{Job: refund.Job, Attempt: refund.Attempt}.Hash()] = refund.Amount
		}
		for i, p := range purchases {
			if p.Cashed() {
				purchases[i].Balance = buyer.Balance{Spent: p.Price - refunded[p.Hash()], Refunded: refunded[p.Hash()]}
			}
		}
		b.purchases, b.sales = append(b.purchases, purchases...), append(b.sales, sales...)
		b.records = append(b.records, map[int64]hire.Record{})
		for _, record := range records {
			b.records[len(b.records)-1][record.Number] = record
		}
		for _, allowance := range allowances {
			b.used[allowance.Scope] = allowance.Used
		}
		switch node {
		case c.manager:
			b.deposits = expect.Must(buyer.Deposits(db))
			expect.NoError(c.t, db.Table("sessions").Count(&b.sessions).Error)
			expect.NoError(c.t, db.Table("trials").Count(&b.trials).Error)
			expect.NoError(c.t, db.Table("trials").Where("verdict = 'wrong'").Pluck("job", &b.wrong).Error)
		case c.worker:
			expect.NoError(c.t, db.Table("claims").Where("state = 'settled' AND claim_key NOT LIKE 'souk-%'").Pluck("tx", &b.sold).Error)
		}
	}
	return b
}
