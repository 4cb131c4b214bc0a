package buyer

import (
	"context"
	"net/http"
	"sync"
	"time"

	"souk/internal/model/money"
	"souk/x402/channel"
)

const (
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
	// best is the purchase with the highest total seen here, and unnamed the orders that the seller has not been told of.
	best    Purchase
	unnamed []channel.Hash
	// taken is the highest total that the seller has taken from this process.
	taken   money.Amount
	sending bool
	// The keeper sends nothing again before retryAt.
	retryAt time.Time
	pause   time.Duration
	// lowAt is the deposit at which the keeper was last told that the channel is running out.
	lowAt money.Amount
}

// adopt gives the total in a seller's statement if that is news and bears our signature, or else 0.
func (t *tab) adopt(statement channel.Statement) money.Amount {
	t.mu.Lock()
	known := int64(t.best.ChannelTotal)
	t.mu.Unlock()
	if shown := t.payer.Adopt(t.id, known, statement); shown > known {
		return money.Amount(shown)
	}
	return 0
}

// remit hands the voucher for some paid purchases to their seller, in the background. Those that come while one is on
// its way share the next.
func (k *keeper) remit(t *tab, paid ...Purchase) {
	t.mu.Lock()
	defer t.mu.Unlock()
	for _, p := range paid {
		if t.unnamed = append(t.unnamed, p.OrderNonce()); p.ChannelTotal >= t.best.ChannelTotal {
			t.best = Purchase{Order: Order{Agent: p.Agent, Endpoint: p.Endpoint}, ChannelTotal: p.ChannelTotal, ChannelSignature: p.ChannelSignature}
		}
	}
	if !t.sending {
		t.sending = true
		go func() {
			for k.sendVoucher(t) {
			}
		}()
	}
}

func (k *keeper) sendVoucher(t *tab) (sent bool) {
	t.mu.Lock()
	best, orders := t.best, t.unnamed[max(len(t.unnamed)-ordersPerVoucher, 0):]
	t.unnamed, t.sending = nil, len(orders) > 0
	t.mu.Unlock()
	if len(orders) == 0 {
		return false
	}
	ctx, cancel := context.WithTimeout(context.Background(), remitTimeout)
	defer cancel()
	route, voucher := k.market.Route(best.Order), channel.Voucher{Channel: t.id, Total: int64(best.ChannelTotal), Signature: best.ChannelSignature}
	err := t.payer.Remit(ctx, route.Client.Transport, http.MethodPost, route.URL, channel.Remittance{Voucher: voucher, Pays: orders})
	t.mu.Lock()
	defer t.mu.Unlock()
	if err == nil {
		t.taken, t.pause = best.ChannelTotal, 0
		return true
	}
	k.cfg.Log.Info("a voucher will be sent again", "agent", best.Agent, "channel", t.id, "error", err)
	t.retryAt, t.pause = time.Now().Add(t.pause), min(2*t.pause+k.cfg.RetryWindow, longestRemitPause)
	return true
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
