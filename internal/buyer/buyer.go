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

	"souk/internal/allowance"
	"souk/internal/logs"
	"souk/internal/store"
	"souk/x402"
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
	// Route says how to reach an order's seller now.
	Route func(Order) Route
	// Turn, if set, waits until a new order may begin. That wait is no part of the time that its seller has.
	Turn func(context.Context, Order) (done func(), err error)
	// Outdated, if set, says whether an order's listing may have changed since the order was made.
	Outdated func(context.Context, Order) bool
	// ChainIsUp tells a seller's trouble from trouble that we share.
	ChainIsUp func(context.Context) bool
	// Changed, if set, runs in each transaction that holds a price or closes a purchase.
	Changed func(*store.Tx, Purchase) error
	// Patience is how long a seller who gives no clear answer is tried, and the unit of the longer waits.
	// The default is 5 s.
	Patience time.Duration
	Log      *slog.Logger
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
type Limits func(*gorm.DB) ([]allowance.Limit, error)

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
	payers map[string]*stellar.Payer
}

// New makes a Buyer.
func New(cfg Config) *Buyer {
	cfg.Patience = cmp.Or(cfg.Patience, 5*time.Second)
	cfg.Log = cmp.Or(cfg.Log, slog.New(slog.DiscardHandler))
	b := &Buyer{cfg: cfg, payers: map[string]*stellar.Payer{}}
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
		d.Purchase = Purchase{Order: order, Created: store.Now()}
		err = d.beginInTurn(logs.WithSession(ctx, d.SessionID), limits)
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

// Resume follows every purchase that is still open to its end. It signs no new payment. On a shared
// database it leaves alone those that are being followed.
func (b *Buyer) Resume(ctx context.Context) error {
	var open []Purchase
	if err := b.cfg.DB.Read(ctx).Select("job", "attempt", "wallet").Where("closed = 0").Find(&open).Error; err != nil {
		return err
	}
	failures := make([]error, len(open))
	var group sync.WaitGroup
	for i, purchase := range open {
		group.Go(func() {
			if !b.cfg.DB.Shared() || !b.isFollowed(ctx, purchase.Order) {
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

func (o Order) lockName() string {
	return "purchase/" + o.key()
}

// deal is one purchase in progress.
type deal struct {
	*Buyer
	Purchase
	payer *stellar.Payer
	// seen is the chain's latest word on the payment.
	seen x402.Observation
	// receipt is the transaction that the seller last named. It is only a place to look.
	receipt string
	// resumed says that an earlier run may have sent the payment, and even been answered.
	resumed bool
	// outages counts the times that the chain could not be asked.
	outages int
}

func (d *deal) beginInTurn(ctx context.Context, limits Limits) error {
	if d.cfg.Turn != nil {
		done, err := d.cfg.Turn(ctx, d.Order)
		if err != nil {
			return &NotSentError{err}
		}
		defer done()
	}
	return d.begin(ctx, limits)
}

// hold stores the signed payment and takes its price, both or neither.
func (d *deal) hold(ctx context.Context, limits Limits) error {
	return d.cfg.DB.Write(ctx, func(tx *store.Tx) error {
		current, err := limits(tx.DB)
		if err != nil {
			return err
		}
		if d.Scopes, err = allowance.Take(tx, d.Price, current...); err != nil {
			return err
		}
		return d.announce(tx, tx.Create(&d.Purchase).Error)
	})
}

// save stores what has been learnt of an open purchase.
func (d *deal) save(ctx context.Context) error {
	return d.cfg.DB.Write(ctx, func(tx *store.Tx) error { return d.update(tx) })
}

func (d *deal) update(tx *store.Tx) error {
	result := tx.Select("body", "state", "verdict", "reason", "output", "tx", "void_tx", "fee", "trace", "closed").
		Where("job = ? AND attempt = ? AND closed = 0", d.Job, d.Attempt).Updates(&d.Purchase)
	if result.Error == nil && result.RowsAffected != 1 {
		return fmt.Errorf("purchase %s was closed by someone else", d.key())
	}
	return result.Error
}

// close ends the purchase, and gives its price back if the chain has shown it unspent.
func (d *deal) close(ctx context.Context) error {
	if d.Verdict == Failed && !d.Spent() && d.cfg.Outdated != nil && d.cfg.Outdated(ctx, d.Order) {
		d.judge(Interrupted, "its listing may have changed while it was being hired: "+d.Reason)
	}
	d.Closed, d.Body = store.Now(), nil
	if d.Verdict != Delivered {
		d.Output = nil
	}
	return d.cfg.DB.Write(ctx, func(tx *store.Tx) error {
		if d.Payment == nil {
			return d.announce(tx, tx.Create(&d.Purchase).Error)
		}
		if d.State == x402.Voided || d.State == x402.Expired {
			if err := allowance.GiveBack(tx, d.Price, d.Scopes...); err != nil {
				return err
			}
		}
		return d.announce(tx, d.update(tx))
	})
}

func (d *deal) announce(tx *store.Tx, written error) error {
	if written != nil || d.cfg.Changed == nil {
		return written
	}
	return d.cfg.Changed(tx, d.Purchase)
}
