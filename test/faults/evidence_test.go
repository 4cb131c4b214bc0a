package faults

import (
	"errors"
	"path/filepath"
	"time"

	protocol "github.com/stellar/go-stellar-sdk/protocols/rpc"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
	"souk/internal/market/hire"
	"souk/internal/model/money"
	"souk/internal/payment/buyer"
	"souk/internal/platform/store"
	"souk/internal/testkit/expect"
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
}

func (c *cluster) readChain(before opening) history {
	h := history{endLedger: c.latestLedger(), gains: map[string]int64{}, transfers: c.readTransfers(before.ledger)}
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
	spent, _ := authorizationOf(invocationIn(c.net.Await(c.t, event.TransactionHash).EnvelopeXDR))
	return transfer{tx: event.TransactionHash, from: from, to: to, amount: money.Amount(decode(event.ValueXDR).MustI128().Lo), nonce: spent}
}

// books is what the two nodes' databases say. It is on trial, and no evidence.
type books struct {
	purchases []buyer.Purchase
	sessions  int64
	// used is what each budget counts as spent or held.
	used map[string]money.Amount
	// sold are the transactions of the worker's settled claims.
	sold []string
	// wrong are the jobs of the trials that were answered wrongly.
	wrong  []string
	trials int64
	// summarized are the records that the manager says its summaries stand for, by number.
	summarized map[int64]hire.Record
}

func (c *cluster) openBooks(node *process) (*store.DB, error) {
	if node == c.manager && c.databaseURL != "" {
		return store.OpenPostgres(c.t.Context(), c.databaseURL, true)
	}
	return store.Open(c.t.Context(), filepath.Join(node.dataDir(), "souk.db"))
}

// settledBooks waits until neither node has a hold or a record outstanding.
func (c *cluster) settledBooks() books {
	b := books{used: map[string]money.Amount{}, summarized: map[int64]hire.Record{}}
	for _, node := range []*process{c.manager, c.worker} {
		file, err := c.openBooks(node)
		expect.NoError(c.t, err)
		defer file.Close()
		db := file.Read(c.t.Context())
		outstanding := func() (count int) {
			expect.NoError(c.t, db.Raw("SELECT (SELECT COUNT(*) FROM purchases WHERE closed = 0) + (SELECT COUNT(*) FROM records WHERE NOT recorded)"+
				" + (SELECT COUNT(*) FROM trials WHERE closed = 0)").
				Scan(&count).Error)
			return count
		}
		// A long run makes results faster than one batch a ledger can record them, so only a standstill is a fault.
		for left := outstanding(); left > 0; left = outstanding() {
			await(c.t, "the "+node.name+" to end every hold and record every result", func() bool {
				time.Sleep(100 * time.Millisecond)
				return outstanding() < left
			})
		}
		var (
			purchases  []buyer.Purchase
			allowances []struct {
				Scope string
				Used  money.Amount
			}
		)
		expect.NoError(c.t, errors.Join(db.Omit("output").Find(&purchases).Error, db.Table("allowances").Find(&allowances).Error))
		b.purchases = append(b.purchases, purchases...)
		for _, allowance := range allowances {
			b.used[allowance.Scope] = allowance.Used
		}
		if node == c.manager {
			expect.NoError(c.t, db.Table("sessions").Count(&b.sessions).Error)
			expect.NoError(c.t, db.Table("trials").Count(&b.trials).Error)
			expect.NoError(c.t, db.Table("trials").Where("verdict = 'wrong'").Pluck("job", &b.wrong).Error)
			expect.NoError(c.t, store.Each(db.Raw("SELECT * FROM records WHERE batch > 0"), func(record hire.Record) error {
				b.summarized[record.Number] = record
				return nil
			}))
		} else {
			expect.NoError(c.t, db.Table("claims").Where("state = 'settled'").Pluck("tx", &b.sold).Error)
		}
	}
	return b
}
