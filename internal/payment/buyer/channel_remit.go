package buyer

import (
	"context"
	"net/http"
	"sync"
	"time"

	"souk/internal/model/money"
	"souk/x402"
	"souk/x402/channel"
)

const (
	// remitDelay is how long a voucher waits for an order to carry it.
	remitDelay   = 10 * time.Millisecond
	remitTimeout = 10 * time.Second
	// ordersPerVoucher is the most that a seller lets one voucher name. The total pays any others all the same.
	ordersPerVoucher = 256
	// longestRemitPause bounds the pause, which doubles, after a seller has not taken a voucher.
	longestRemitPause = 10 * time.Minute
)

// tab is what this process keeps in memory of one channel. The database has all that must not be lost.
type tab struct {
	id       channel.Hash
	contract *channel.Contract
	payer    *channel.Payer

	mu sync.Mutex
	// voucher is the highest seen here, seller the way to its payee, and unnamed the orders that it has not been told of.
	voucher channel.Voucher
	seller  Order
	unnamed []channel.Hash
	// taken is the highest total that the seller has taken from this process.
	taken   money.Amount
	sending bool
	// The keeper sends nothing again before retryAt.
	retryAt time.Time
	pause   time.Duration
	// lowAt is the deposit at which the keeper was last told that the channel is running out.
	lowAt money.Amount
	// terms has the 402s whose latest order was delivered.
	terms map[termsKey]x402.Challenge
}

// adopt gives the total in a seller's statement if that is news and bears our signature, or else 0.
func (t *tab) adopt(statement channel.Statement) money.Amount {
	t.mu.Lock()
	known := t.voucher.Total
	t.mu.Unlock()
	if shown := t.payer.Adopt(t.id, known, statement); shown > known {
		return money.Amount(shown)
	}
	return 0
}

// remit hands the voucher for some paid purchases to their seller: with the next order if that comes at once, and else
// alone, in the background.
func (k *keeper) remit(t *tab, paid ...Purchase) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, p := range paid {
		if t.unnamed = append(t.unnamed, p.OrderNonce()); int64(p.ChannelTotal) >= t.voucher.Total {
			t.voucher = channel.Voucher{Channel: t.id, Total: int64(p.ChannelTotal), Signature: p.ChannelSignature}
			t.seller = Order{Agent: p.Agent, Endpoint: p.Endpoint}
		}
	}
	k.sendSoon(t)
}

// sendSoon needs t.mu held.
func (k *keeper) sendSoon(t *tab) {
	if !t.sending && len(t.unnamed) > 0 {
		t.sending = true
		time.AfterFunc(remitDelay, func() { k.sendAlone(t) })
	}
}

// take gives what the seller has not been sent, for the caller to send. It has no Pays if there is nothing.
func (t *tab) take() (channel.Remittance, Order) {
	t.mu.Lock()
	defer t.mu.Unlock()
	remittance := channel.Remittance{Voucher: t.voucher, Pays: t.unnamed[max(len(t.unnamed)-ordersPerVoucher, 0):]}
	t.unnamed = nil
	return remittance, t.seller
}

// sendOrder sends a purchase's order, with the voucher for earlier ones.
func (k *keeper) sendOrder(ctx context.Context, p *activePurchase) (reply, error) {
	t, stored := p.tab, p.Payment
	earlier, _ := t.take()
	if len(earlier.Pays) == 0 {
		return p.sendWithRetries(ctx, p.cfg.RetryWindow)
	}
	carrying, err := channel.Carrying(*stored, earlier)
	var got reply
	if err == nil {
		p.Payment = &carrying
		got, err = p.sendWithRetries(ctx, p.cfg.RetryWindow)
		p.Payment = stored
	}
	statement, _ := channel.ReadStatement(got.header)
	t.mu.Lock()
	defer t.mu.Unlock()
	if statement.Voucher.Total >= earlier.Voucher.Total {
		t.taken = max(t.taken, money.Amount(earlier.Voucher.Total))
	} else {
		t.unnamed = append(earlier.Pays, t.unnamed...)
		k.sendSoon(t)
	}
	return got, err
}

// sendAlone leaves a failure to remitLate.
func (k *keeper) sendAlone(t *tab) {
	var err error
	remittance, seller := t.take()
	if len(remittance.Pays) > 0 {
		ctx, cancel := context.WithTimeout(context.Background(), remitTimeout)
		defer cancel()
		route := k.market.Route(seller)
		err = t.payer.Remit(ctx, route.Client.Transport, http.MethodPost, route.URL, remittance)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if err != nil {
		k.cfg.Log.Info("a voucher will be sent again", "agent", seller.Agent, "channel", t.id, "error", err)
		t.retryAt, t.pause = time.Now().Add(t.pause), min(2*t.pause+k.cfg.RetryWindow, longestRemitPause)
	} else if len(remittance.Pays) > 0 {
		t.taken, t.pause = max(t.taken, money.Amount(remittance.Voucher.Total)), 0
	}
	t.sending = false
	k.sendSoon(t)
}

// remitLate sends the voucher that a crash or a failure kept from the seller, and stores what the seller has taken.
func (k *keeper) remitLate(ctx context.Context, t *tab, row Deposit) error {
	t.mu.Lock()
	taken, busy := t.taken, t.sending || time.Now().Before(t.retryAt)
	t.mu.Unlock()
	if taken > row.Remitted {
		if err := k.exec(ctx, "UPDATE channels SET remitted = ? WHERE id = ? AND remitted < ?", taken, row.ID, taken); err != nil {
			return err
		}
	}
	if taken = max(taken, row.Remitted); busy || taken >= row.Total {
		return nil
	}
	paid, err := find(k.cfg.DB.Read(ctx).Where("channel = ? AND channel_total > 0 AND channel_total > ?", row.ID, taken).
		Order("channel_total DESC").Limit(ordersPerVoucher), briefColumns+", channel_signature")
	if len(paid) > 0 {
		k.remit(t, paid...)
	}
	return err
}

// AwaitVouchers waits until no voucher is on its way, or ctx ends.
func (b *Buyer) AwaitVouchers(ctx context.Context) {
	for b.keeper != nil && b.keeper.isSending() && ctx.Err() == nil {
		time.Sleep(time.Millisecond)
	}
}

func (k *keeper) isSending() (sending bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	for _, t := range k.tabs {
		t.mu.Lock()
		sending = sending || t.sending
		t.mu.Unlock()
	}
	return sending
}
