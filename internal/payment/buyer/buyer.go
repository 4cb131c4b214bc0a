// Package buyer pays for one request over x402 so that no crash, time-out or lie can make it pay twice.
//
// A payment is stored together with its hold on the budget, and only then sent. While its outcome is unknown, the same
// bytes are sent again and nothing new is signed. The hold ends only on the chain's word: the payment settled, expired,
// or was voided.
package buyer

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"gorm.io/gorm"

	"souk/internal/chain/stellarrpc"
	"souk/internal/payment/budget"
	"souk/internal/platform/ctxsync"
	"souk/internal/platform/logs"
	"souk/internal/platform/store"
	"souk/x402/stellar"
)

// Config is what a Buyer works with.
type Config struct {
	DB    *store.DB
	Chain *stellar.Chain
	// Wallets are the accounts that orders may pay from.
	Wallets []stellar.Signer
	// Channels submit voids. Without them, a hold lasts until its payment expires.
	Channels *stellar.Channels
	// RPC is asked whether the chain is up, so that an outage is not blamed on a seller.
	RPC *stellarrpc.Client
	// Patience is how long a seller who gives no clear answer is tried, and the unit of the longer waits.
	// The default is 5 s.
	Patience time.Duration
	Log      *slog.Logger
}

// Market is what a Buyer needs from the code that places its orders. A purchase may be resumed by another process, so
// these cannot be arguments of Buy.
type Market interface {
	// Route says how to reach an order's seller now.
	Route(Order) Route
	// ListingChanged says whether the seller's listing may differ from the order by now. If so, a failure that cost
	// nothing is not blamed on the seller.
	ListingChanged(context.Context, Order) bool
	// Record runs in the transaction that holds a purchase's price, and in the one that closes the purchase. An error
	// rolls that transaction back.
	Record(*store.Tx, Purchase) error
}

// Route is the way to one seller.
type Route struct {
	URL    string
	Client *http.Client
	// Own says that this node hosts the seller, whose payment troubles are then ours.
	Own bool
}

// Limits gives the allowances that must have room for a price, or an error if nothing may be signed. It is called in
// the transaction that stores the payment.
type Limits func(*gorm.DB) ([]budget.Limit, error)

// NotSentError reports our own trouble before any payment left: no funds, no room in a limit, no RPC.
type NotSentError struct {
	Err error
}

func (e *NotSentError) Error() string {
	return e.Err.Error()
}

func (e *NotSentError) Unwrap() error {
	return e.Err
}

// Buyer is safe for concurrent use.
type Buyer struct {
	cfg    Config
	market Market
	payers map[string]*stellar.Payer
}

// New makes a Buyer.
func New(cfg Config, market Market) *Buyer {
	cfg.Patience = cmp.Or(cfg.Patience, 5*time.Second)
	cfg.Log = cmp.Or(cfg.Log, slog.New(slog.DiscardHandler))
	b := &Buyer{cfg: cfg, market: market, payers: map[string]*stellar.Payer{}}
	for _, wallet := range cfg.Wallets {
		b.payers[wallet.Address()] = cfg.Chain.Payer(wallet)
	}
	return b
}

// Buy takes an order to its end, or picks up the stored purchase of the same name. Whatever the seller does, the result
// is a closed purchase.
//
// An error is our own. Unless it is a *NotSentError, the price may still be held, and a later Buy or Resume goes on from
// there. So ctx should be the process's life, and limits the way to stop new spending.
func (b *Buyer) Buy(ctx context.Context, order Order, limits Limits) (Purchase, error) {
	unlock, err := b.cfg.DB.Lock(ctx, order.lockName())
	if err != nil {
		return Purchase{}, err
	}
	defer unlock()
	payer, ok := b.payers[order.Wallet]
	if !ok {
		return Purchase{}, fmt.Errorf("this node has no key for the wallet %s", order.Wallet)
	}
	d := &deal{Buyer: b, payer: payer}
	err = b.cfg.DB.Read(ctx).Take(&d.Purchase, "job = ? AND attempt = ?", order.Job, order.Attempt).Error
	switch {
	case errors.Is(err, gorm.ErrRecordNotFound):
		d.Purchase = newPurchase(order)
		err = d.begin(logs.WithSession(ctx, d.SessionID), limits)
	case err == nil && d.Closed == 0:
		err = d.resume(logs.WithSession(ctx, d.SessionID))
	}
	if err != nil {
		return Purchase{}, err
	}
	return d.Purchase, nil
}

// Has says whether an order's purchase is stored.
func (b *Buyer) Has(ctx context.Context, order Order) (bool, error) {
	var count int64
	err := b.cfg.DB.Read(ctx).Model(&Purchase{}).Where("job = ? AND attempt = ?", order.Job, order.Attempt).Count(&count).Error
	return count > 0, err
}

// Run calls Resume from time to time until ctx ends, so that a hold whose Buy ended in an error needs no restart.
func (b *Buyer) Run(ctx context.Context) {
	var rounds sync.WaitGroup
	defer rounds.Wait()
	for ctxsync.Sleep(ctx, resumePatience*b.cfg.Patience) == nil {
		rounds.Go(func() { // A round may have to wait for a payment's expiry.
			if err := b.Resume(ctx); err != nil && ctx.Err() == nil {
				b.cfg.Log.ErrorContext(ctx, "open payments could not be followed", "error", err)
			}
		})
	}
}

// Resume takes to its end every open purchase that no one is following. It signs no new payment.
func (b *Buyer) Resume(ctx context.Context) error {
	var open []Purchase
	if err := b.cfg.DB.Read(ctx).Select("job", "attempt", "wallet").Where("closed = 0").Find(&open).Error; err != nil {
		return err
	}
	failures := make([]error, len(open))
	var group sync.WaitGroup
	for i, purchase := range open {
		group.Go(func() {
			if !b.isFollowed(ctx, purchase.Order) {
				_, failures[i] = b.Buy(ctx, purchase.Order, nil)
			}
		})
	}
	group.Wait()
	return errors.Join(failures...)
}

func (b *Buyer) isFollowed(ctx context.Context, order Order) bool {
	unlock, err := b.cfg.DB.TryLock(ctx, order.lockName())
	if err == nil {
		unlock()
	}
	return errors.Is(err, store.ErrLocked)
}

func (b *Buyer) chainIsUp(ctx context.Context) bool {
	_, err := b.cfg.RPC.Health(ctx)
	return err == nil
}

func (o Order) lockName() string {
	return "purchase/" + o.key()
}
