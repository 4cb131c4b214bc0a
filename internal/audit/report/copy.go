package report

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"strings"

	"gorm.io/gorm"

	"souk/internal/chain/registry"
	"souk/internal/market/trials"
	"souk/internal/model/session"
	"souk/internal/payment/buyer"
	"souk/internal/payment/seller"
	"souk/internal/platform/store"
	"souk/x402"
)

// batchSize keeps a backlog from holding up other writes for long.
const batchSize = 200

// copyPurchases reports one batch of this node's purchases, and says how many there were.
func (f *Follower) copyPurchases(ctx context.Context) (int, error) {
	var purchases []buyer.Purchase
	err := f.DB.View(ctx, func(db *gorm.DB) error {
		// A trial stays secret until it is judged, as other workers may still be answering the same question.
		secret, err := trials.Unjudged(db)
		if err == nil {
			purchases, err = buyer.Unreported(db, batchSize, secret)
		}
		return err
	})
	if err != nil || len(purchases) == 0 {
		return 0, err
	}
	keys := make([]string, len(purchases))
	for i, purchase := range purchases {
		keys[i] = purchase.ClaimKey
	}
	hosted, err := seller.Sales(f.DB.Read(ctx), keys)
	if err != nil {
		return 0, err
	}
	return len(purchases), f.write(ctx, func(tx *store.Tx) error {
		if err := checkMarked(buyer.MarkReported(tx, purchases)); err != nil {
			return err
		}
		payments := make([]Payment, len(purchases))
		for i, purchase := range purchases {
			payments[i] = f.paymentOfPurchase(purchase, hosted[purchase.ClaimKey])
		}
		payments, err := f.amendEscrowed(tx, payments)
		if err != nil {
			return err
		}
		return f.add(tx, payments)
	})
}

// copySales reports one batch of sales. Those to this node's own hirers are reported as purchases.
func (f *Follower) copySales(ctx context.Context) (int, error) {
	batch, err := seller.Unreported(f.DB.Read(ctx), batchSize)
	if err != nil || len(batch) == 0 {
		return 0, err
	}
	keys := make([]string, len(batch))
	for i, sold := range batch {
		keys[i] = sold.ClaimKey
	}
	ours, err := buyer.BriefsOfClaims(f.DB.Read(ctx), keys...)
	if err != nil {
		return 0, err
	}
	var payments []Payment
	for _, sold := range batch {
		if _, bought := ours[sold.ClaimKey]; sold.State == x402.Settled && !bought {
			payments = append(payments, f.paymentOfSale(sold))
		}
	}
	return len(batch), f.write(ctx, func(tx *store.Tx) error {
		if err := checkMarked(seller.MarkReported(tx, keys)); err != nil {
			return err
		}
		return f.add(tx, payments)
	})
}

// write takes turns with other nodes' followers, since readers follow the payments by number.
func (f *Follower) write(ctx context.Context, copyBatch func(*store.Tx) error) error {
	return f.DB.Write(ctx, func(tx *store.Tx) error {
		if err := tx.Lock("payments"); err != nil {
			return err
		}
		return copyBatch(tx)
	})
}

// errOvertaken rolls back a batch of which another node has just copied a part.
var errOvertaken = errors.New("another node reported it first")

func checkMarked(all bool, err error) error {
	if err == nil && !all {
		return errOvertaken
	}
	return err
}

func (f *Follower) add(tx *store.Tx, payments []Payment) error {
	if len(payments) == 0 {
		return nil
	}
	var last int64
	if err := tx.Raw("SELECT COALESCE(MAX(seq), 0) FROM payments").Scan(&last).Error; err != nil {
		return err
	}
	for i := range payments {
		payments[i].Seq = last + int64(i) + 1
		f.touch(payments[i].Capability)
	}
	if err := tx.Create(&payments).Error; err != nil {
		return err
	}
	events, err := eventsOfPayments(tx.DB, payments)
	if err != nil {
		return err
	}
	if err := addEvents(tx, events); err != nil {
		return err
	}
	tx.AfterCommit(f.announce)
	return addToTallies(tx, payments)
}

// paymentOfPurchase takes the seller's side too, which is zero unless this node hosts the seller.
func (f *Follower) paymentOfPurchase(purchase buyer.Purchase, sold seller.Sale) Payment {
	hash := purchase.Hash()
	payment := Payment{
		ID: hex.EncodeToString(hash[:]), Job: purchase.Job, Attempt: purchase.Attempt,
		Payer: Manager, Seller: Party(purchase.Agent), Capability: purchase.Capability, Wallet: purchase.Wallet, Payee: purchase.Payee,
		Price: purchase.Price, Status: purchase.Status(), Verdict: purchase.Verdict, Spent: purchase.Spent(), Refunded: purchase.Balance.Refunded,
		Tx: cmp.Or(purchase.Tx, purchase.VoidTx), Fee: purchase.Fee, Trace: publicTrace(purchase.Trace, sold.Created),
		Created: purchase.Created, Closed: purchase.Closed, Channel: purchase.Channel, ChannelTotal: purchase.ChannelTotal,
		Escrow: purchase.Escrow,
	}
	if len(purchase.Hirers) > 0 {
		payment.Payer = Party(purchase.Hirers[len(purchase.Hirers)-1])
	} else if strings.HasPrefix(purchase.Job, trials.JobPrefix) {
		payment.Payer = Trials
	}
	if purchase.Agent == "" {
		payment.Seller, payment.Capability = f.sellerOf(sold)
	}
	if payment.Seller == Unlisted {
		payment.Seller, payment.Capability = f.sellerAt(purchase.Endpoint, purchase.Payee)
	}
	return payment
}

func (f *Follower) paymentOfSale(sold seller.Sale) Payment {
	hash := sha256.Sum256([]byte(sold.ClaimKey))
	payment := Payment{
		ID: hex.EncodeToString(hash[:]), Payer: Outsiders, Wallet: sold.Payer, Payee: sold.Payee, Price: sold.Amount,
		Status: session.HirePaid, Verdict: buyer.Delivered, Spent: true, Tx: sold.Tx, Created: sold.Created, Closed: sold.Closed,
		Trace: []Step{{At: sold.Created, What: Verified}, {At: sold.Closed, What: string(x402.Settled)}},
	}
	if payment.Channel, payment.ChannelTotal = sold.Channel, sold.ChannelTotal; sold.Channel != "" {
		payment.Trace = []Step{{At: sold.Created, What: Ordered}, {At: sold.Closed, What: Totalled}}
	}
	payment.Seller, payment.Capability = f.sellerOf(sold)
	return payment
}

// sellerOf reads a path of the form /agents/CAPABILITY/ID. Without the id, the payee tells which agent it was.
func (f *Follower) sellerOf(sold seller.Sale) (_ Party, capability string) {
	capability, id, _ := strings.Cut(strings.TrimPrefix(sold.Path, "/agents/"), "/")
	snapshot := f.Catalog.Snapshot()
	if agent, ok := snapshot.Agent(id); ok {
		return Party(agent.ID), agent.Capability
	}
	for _, agent := range snapshot.Bucket(capability) {
		if agent.Payee == sold.Payee {
			return Party(agent.ID), capability
		}
	}
	return Unlisted, ""
}

// sellerAt finds the listing behind a payment by URL: the first with its payee and endpoint, or else the only one with
// its payee, as an agent's earnings do.
func (f *Follower) sellerAt(endpoint, payee string) (seller Party, capability string) {
	paid := slices.DeleteFunc(f.Catalog.Snapshot().Rows(), func(agent registry.Agent) bool { return agent.Payee != payee })
	at := slices.IndexFunc(paid, func(agent registry.Agent) bool { return agent.Endpoint == endpoint })
	if at < 0 && len(paid) != 1 {
		return Unlisted, ""
	}
	return Party(paid[max(at, 0)].ID), paid[max(at, 0)].Capability
}
