package seller

import (
	"cmp"
	"context"
	"log/slog"
	"time"

	"gorm.io/gorm"

	"souk/internal/payment/cashing"
	"souk/internal/platform/store"
	"souk/x402/channel"
)

// lastCashWait is how long a paywall that is stopping waits for its vouchers to be cashed.
const lastCashWait = 20 * time.Second

// accounts is a channel.Store.
type accounts struct{ db *store.DB }

func (a accounts) UpdateAccount(ctx context.Context, id string, change func(stored []byte) ([]byte, error)) error {
	return a.db.Write(ctx, func(tx *store.Tx) error {
		if err := tx.Lock("channel-account/" + id); err != nil {
			return err
		}
		var stored string
		if err := tx.Raw("SELECT account FROM channel_accounts WHERE channel = ?", id).Scan(&stored).Error; err != nil {
			return err
		}
		switch account, err := change([]byte(stored)); {
		case err != nil || string(account) == stored:
			return err
		case account == nil:
			return tx.Later().Exec("DELETE FROM channel_accounts WHERE channel = ?", id).Error
		default:
			return tx.Later().Exec("INSERT INTO channel_accounts VALUES (?, ?) ON CONFLICT (channel) DO UPDATE SET account = excluded.account",
				id, string(account)).Error
		}
	})
}

func (a accounts) Accounts(ctx context.Context) (all [][]byte, _ error) {
	var stored []string
	err := a.db.Read(ctx).Raw("SELECT account FROM channel_accounts").Scan(&stored).Error
	for _, account := range stored {
		all = append(all, []byte(account))
	}
	return all, err
}

// HasChannels says whether any buyer's channel may still have something to cash.
func HasChannels(db *gorm.DB) (has bool, err error) {
	err = db.Raw("SELECT EXISTS (SELECT 1 FROM channel_accounts)").Scan(&has).Error
	return has, err
}

func openChannels(cfg Config) (*channel.Seller, error) {
	return cfg.Channels.Seller(channel.SellerConfig{Store: accounts{cfg.DB}, Cashed: func(ctx context.Context, change channel.Change) {
		if err := cfg.DB.Write(ctx, cashing.Of(cfg.Channels.Address(), change).Note); err != nil {
			cmp.Or(cfg.Log, slog.Default()).Warn("a channel's cashing was not noted", "tx", change.Tx, "error", err)
		}
	}})
}

// TakesChannels says whether a route may offer that scheme.
func (p *Paywall) TakesChannels() bool {
	return p.channels != nil
}

// CashChannels cashes every voucher. Call it once the server has stopped, since it may stay off for longer than a
// buyer's close takes. A failure is only logged, as the vouchers are kept.
func (p *Paywall) CashChannels() {
	if p.channels == nil {
		return
	}
	ctx, cancel := context.WithTimeout(context.Background(), lastCashWait)
	defer cancel()
	if err := p.channels.Cash(ctx); err != nil {
		cmp.Or(p.log, slog.Default()).Warn("some payment channels were not cashed; start again within a day", "error", err)
	}
}
