// Package buyer pays for one request over x402, so that no crash, timeout or dishonest seller can make it pay twice.
//
// [Buyer.Buy] takes these steps:
//
//  1. Fetch the seller's 402, check its terms against the order, and sign a payment (sign.go).
//  2. In one transaction, store the payment and hold its price against the budget (hold.go).
//  3. Leave the payment to its scheme (scheme.go). For exact, send it, and while the outcome is unknown resend the same
//     bytes and sign nothing new (resend.go). Then ask the chain what became of it (deliver.go), and void it if it is
//     still unspent (void.go).
//  4. In one transaction, close the purchase, and spend or release the hold (hold.go, postings.go).
//
// Only the chain ends the hold of a payment that can be cashed, by showing it settled, voided or expired. After a restart,
// [Buyer.Resume] continues each open purchase from step 3.
//
// The package owns the tables purchases, postings and channels. Others read them through read.go, postings.go and
// channel_books.go.
package buyer

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/http"
	"sync"
	"time"

	"gorm.io/gorm"

	"souk/internal/chain/stellarrpc"
	"souk/internal/model/money"
	"souk/internal/payment/budget"
	"souk/internal/platform/ctxsync"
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
	// DepositBudget is the most that the first wallet locks in payment channels. With none, no purchase uses one.
	DepositBudget money.Amount
	// RPC is asked whether the chain is up, so that an outage is not blamed on a seller.
	RPC *stellarrpc.Client
	// RetryWindow is how long a payment is resent to a seller who gives no clear answer. The longer waits are multiples
	// of it. The default is 5 s.
	RetryWindow time.Duration
	Log         *slog.Logger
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
	// Own says that this node hosts the seller, so a failure of its paywall is not the seller's fault.
	Own bool
}

// Limits gives the budgets and caps that must have room for a price, or an error if nothing may be paid. It is called
// in the transaction that stores the payment.
type Limits func(*gorm.DB) ([]budget.Limit, error)

// NotSentError reports a failure on our side before any payment was sent: no funds, no room in a limit, no RPC server.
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
	// schemes are by their names in x402.
	schemes map[string]scheme
	// escrowMarket is nil unless the market is one.
	escrowMarket EscrowMarket
	// keeper is nil unless the buyer can use payment channels.
	keeper *keeper
	// owedTries has the time of the last try at each refund that the token has refused.
	owedTries sync.Map
}

// New makes a Buyer.
func New(cfg Config, market Market) *Buyer {
	cfg.RetryWindow = cmp.Or(cfg.RetryWindow, 5*time.Second)
	cfg.Log = cmp.Or(cfg.Log, slog.New(slog.DiscardHandler))
	b := &Buyer{cfg: cfg, market: market, schemes: map[string]scheme{Exact: newExact(cfg)}}
	if b.escrowMarket, _ = market.(EscrowMarket); b.escrowMarket != nil {
		b.schemes[Escrow] = escrowed{}
	}
	if listed, ok := market.(ChannelMarket); ok && cfg.Channels != nil {
		b.keeper = newKeeper(cfg, market, listed)
		b.schemes[Channel] = channelled{b.keeper}
	}
	return b
}

// Buy makes a purchase, or resumes the stored one with the same job and attempt. Whatever the seller does, the result
// is a closed purchase.
//
// An error is a failure on our side. Unless it is a *NotSentError, the price may still be held until a later Buy or
// Resume finishes the purchase. So pass a ctx that lasts as long as the process, and use limits to stop new spending.
func (b *Buyer) Buy(ctx context.Context, order Order, limits Limits) (Purchase, error) {
	job, err := b.Lock(ctx, order.Job)
	if err != nil {
		return Purchase{}, err
	}
	defer job.Unlock()
	return job.Buy(ctx, order, limits)
}

// Run finishes the purchases whose Buy failed or was cut off, and follows money in escrow, until ctx ends.
func (b *Buyer) Run(ctx context.Context) {
	var rounds sync.WaitGroup
	defer rounds.Wait()
	rounds.Go(func() { b.keepFollowingEscrows(ctx) })
	for ctxsync.Sleep(ctx, resumeWindows*b.cfg.RetryWindow) == nil {
		rounds.Go(func() { // Rounds may overlap, since one can wait minutes for a payment to expire, or a day for a job.
			if err := b.resumeWhere(ctx, "closed = 0"); err != nil && ctx.Err() == nil {
				b.cfg.Log.ErrorContext(ctx, "open payments could not be followed", "error", err)
			}
		})
	}
}

// Resume finishes every open purchase that no Buy is working on, here or on another node. It signs no new payment, and
// leaves the jobs that are running under escrow to their Buy, or to Run.
func (b *Buyer) Resume(ctx context.Context) error {
	return b.resumeWhere(ctx, "closed = 0 AND NOT in_escrow")
}

func (b *Buyer) resumeWhere(ctx context.Context, condition string) error {
	var open []Purchase
	if err := b.cfg.DB.Read(ctx).Select("job", "attempt", "wallet").Where(condition).Find(&open).Error; err != nil {
		return err
	}
	failures := make([]error, len(open))
	var group sync.WaitGroup
	for i, purchase := range open {
		group.Go(func() { failures[i] = b.finish(ctx, purchase.Order) })
	}
	group.Wait()
	return errors.Join(failures...)
}

func (b *Buyer) chainIsUp(ctx context.Context) bool {
	return b.cfg.RPC.Reachable(ctx)
}
