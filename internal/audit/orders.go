package audit

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"

	"gorm.io/gorm"

	"souk/internal/audit/transfer"
	"souk/internal/chain/stellarrpc"
	"souk/internal/games/bridge"
	"souk/internal/games/city"
	"souk/internal/games/world"
	"souk/internal/model/capability"
	"souk/internal/model/money"
	"souk/internal/payment/seller"
	"souk/internal/platform/store"
	"souk/x402"
)

// order is a sale of the city's, as its log has it, with what the paywall has of the same payment.
type order struct {
	ClaimKey, Payer, Payee, Nonce, Status, Tx string
	Position                                  int64
	Amount                                    money.Amount
	Expiry                                    uint32

	// SaleState is "" if the paywall has no such claim.
	SaleState  x402.State
	SaleClosed bool
}

func (o order) name() string {
	return fmt.Sprintf("the city's order at event %d", o.Position)
}

// copyOrders reads the log and not the city's state, which forgets old orders. `souk world verify` checks the log itself.
func (a *auditor) copyOrders(db *gorm.DB) error {
	return world.Search{World: a.City, TypePrefix: bridge.OrderEvents}.Each(db, func(row world.StoredEvent) error {
		var event world.Event
		var params struct {
			city.OrderReserve
			TxHash string `json:"txHash"`
		}
		if err := json.Unmarshal([]byte(row.Event), &event); err != nil {
			a.report.differs(InOrder, "event %d of the city's log cannot be read: %v", row.Position, err)
			return nil
		}
		status := orderStatuses[event.Type]
		if status == "" || event.Rejection != nil {
			return nil
		}
		if err := json.Unmarshal(event.Params, &params); err != nil {
			a.report.differs(InOrder, "event %d of the city's log cannot be read: %v", row.Position, err)
			return nil
		}
		if status != city.OrderReserved {
			return a.scratch.put("UPDATE orders SET status = ?, tx = ? WHERE claim_key = ? AND status = ?", status, params.TxHash, params.Key, city.OrderReserved)
		}
		return a.scratch.put("INSERT INTO orders VALUES (?, ?, ?, ?, ?, ?, ?, ?, '')", params.Key, row.Position,
			params.Payer, params.Payee, params.Amount, strconv.FormatInt(params.Nonce, 10), params.ExpiryLedger, status)
	})
}

var orderStatuses = map[string]string{
	city.EventOrderReserve: city.OrderReserved, city.EventOrderSettle: city.OrderSettled, city.EventOrderRelease: city.OrderReleased,
}

func (a *auditor) copyCitySales(db *gorm.DB) error {
	return seller.EachSale(db, false, func(c seller.Sale) error {
		if !capability.IsCityTradePath(c.Path) {
			return nil
		}
		return a.scratch.put("INSERT INTO city_sales VALUES (?, ?, ?)", c.ClaimKey, c.State, c.Closed != 0)
	})
}

// checkOrders compares the city's log with the chain, and the paywall's sales with the log.
func (a *auditor) checkOrders(ctx context.Context) error {
	if err := a.readPaymentsOfReleased(ctx); err != nil {
		return err
	}
	query := a.scratch.Raw(`SELECT o.*, COALESCE(s.state, '') AS sale_state, COALESCE(s.closed, FALSE) AS sale_closed
		FROM orders o LEFT JOIN city_sales s USING (claim_key) ORDER BY position`)
	err := store.Each(query, func(o order) error {
		switch o.Status {
		case city.OrderSettled:
			return a.checkSettledOrder(ctx, o)
		case city.OrderReleased:
			return a.checkReleasedOrder(ctx, o)
		}
		a.checkReservedOrder(o)
		return nil
	})
	if err != nil {
		return err
	}
	type saleRow struct {
		ClaimKey string
		Orders   int
	}
	query = a.scratch.Raw(`SELECT s.claim_key, COUNT(o.claim_key) AS orders FROM city_sales s LEFT JOIN orders o USING (claim_key)
		WHERE s.state = 'settled' AND s.closed GROUP BY s.claim_key HAVING orders <> 1`)
	return store.Each(query, func(s saleRow) error {
		a.report.differs(InOrder, "sale %s was paid, and has %d orders in the city's log", s.ClaimKey, s.Orders)
		return nil
	})
}

// checkReservedOrder reports a reservation that nothing will ever settle or release.
func (a *auditor) checkReservedOrder(o order) {
	switch {
	case o.SaleState == "":
		a.report.differs(InOrder, "%s is stuck: it is reserved, and the paywall has no claim on its payment", o.name())
	case o.SaleClosed, o.SaleState != x402.Open && o.Expiry < a.latestLedger:
		a.report.differs(InOrder, "%s is stuck: it is reserved, and its payment is %s", o.name(), o.SaleState)
	default:
		a.report.Orders.Open++
		return
	}
	a.report.Orders.Checked++
}

func (a *auditor) checkSettledOrder(ctx context.Context, o order) error {
	result, err := stellarrpc.Result{}, stellarrpc.ErrNotFound
	if o.Expiry >= a.report.FromLedger && stellarrpc.IsHash(o.Tx) {
		result, err = a.Chain.Transaction(ctx, o.Tx)
	}
	switch missing := errors.Is(err, stellarrpc.ErrNotFound); {
	case missing && !a.covers(o):
		a.report.Orders.Unchecked++
		return nil
	case missing && a.SaleLag > 0 && o.Expiry >= a.latestLedger:
		a.report.Orders.Open++
		return nil
	case missing:
		a.report.differs(InOrder, "%s is settled, and the chain has no transaction %q", o.name(), o.Tx)
	case err != nil:
		return err
	default:
		if mismatch := transfer.Mismatch(result, a.callOf(o)); mismatch != "" {
			a.report.differs(InOrder, "%s is settled, for %s USDC to %s, and its transaction %s differs: %s", o.name(), o.Amount, o.Payee, o.Tx, mismatch)
		}
	}
	a.report.Orders.Checked++
	return nil
}

// readPaymentsOfReleased copies what the payees of released orders have received. They need not be wallets of the node's.
func (a *auditor) readPaymentsOfReleased(ctx context.Context) error {
	var payees []string
	err := a.scratch.Raw("SELECT DISTINCT payee FROM orders WHERE status = ? AND expiry >= ?", city.OrderReleased, a.report.FromLedger).Scan(&payees).Error
	if err != nil {
		return err
	}
	feed, err := transfer.NewFeed(a.Chain, payees, a.report.FromLedger)
	if err != nil {
		return err
	}
	feed.Progress = func(read uint32) { a.tellProgress("the city's sales", read) }
	return feed.CatchUp(ctx, func(e transfer.Event) error {
		return a.scratch.put("INSERT OR IGNORE INTO firm_transfers VALUES (?, ?, ?, ?, ?)", e.ID, e.Tx, e.Sender, e.Receiver, e.Amount)
	})
}

func (a *auditor) checkReleasedOrder(ctx context.Context, o order) error {
	// Any other order's transaction is checked with that order, so few are left to look at.
	var suspects []string
	err := a.scratch.Raw(`SELECT tx FROM firm_transfers t WHERE sender = ? AND receiver = ? AND amount = ?
		AND NOT EXISTS (SELECT 1 FROM orders o WHERE o.tx = t.tx)`, o.Payer, o.Payee, o.Amount).Scan(&suspects).Error
	if err != nil {
		return err
	}
	for _, tx := range suspects {
		result, err := a.Chain.Transaction(ctx, tx)
		if err != nil {
			return err
		}
		if transfer.Mismatch(result, a.callOf(o)) == "" {
			a.report.Orders.Checked++
			a.report.differs(InOrder, "%s was released, and transaction %s paid for it", o.name(), tx)
			return nil
		}
	}
	if a.covers(o) {
		a.report.Orders.Checked++
	} else {
		a.report.Orders.Unchecked++
	}
	return nil
}

// covers says whether the history that was read has all of the life of an order's payment.
func (a *auditor) covers(o order) bool {
	return a.report.WholeHistory || o.Expiry >= a.report.FromLedger+stellarrpc.Ledgers(longestLife, stellarrpc.FastestLedgerTime)
}

func (a *auditor) callOf(o order) transfer.Call {
	return transfer.Call{Asset: a.Chain.Network().USDC, From: o.Payer, To: o.Payee, Amount: o.Amount, Nonce: o.Nonce}
}
