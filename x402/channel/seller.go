package channel

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"souk/internal/model/money"
	"souk/x402"
)

const (
	rememberedChannels = 16_384
	// viewLife is how long a seller goes by what it last read of a channel. A close takes a day, so this is safe.
	viewLife = 10 * time.Minute
)

// Store keeps a seller's accounts, one for each channel. They hold the vouchers, so to lose one is to lose money.
// Package souk/x402/sqlclaims has one. It must be safe for concurrent use.
type Store interface {
	// UpdateAccount replaces an account, which is UTF-8 text, by what change makes of it. change is given nil if there
	// is none, and returns nil to delete it. No other update of the account comes in between, and the write is durable
	// when the call returns. change may be called more than once, and its error is returned with nothing written.
	UpdateAccount(ctx context.Context, channel string, change func(stored []byte) ([]byte, error)) error
	// Accounts gives all of them.
	Accounts(ctx context.Context) ([][]byte, error)
}

// SellerConfig holds a seller's limits. Store is required. Amounts are in USDC's smallest unit.
type SellerConfig struct {
	Store Store
	// MaxPrice is the dearest job that is sold through a channel. The default is 0.01 USDC.
	MaxPrice int64
	// CreditPercent is the share of what a buyer has paid that it may owe. It may always owe one job. The default is 10.
	CreditPercent int64
	// DailyCredit bounds what all buyers owe together with what was written off this UTC day. The default is 1 USDC.
	DailyCredit int64
	// PayWithin is how long after the route's Timeout an unpaid order is written off. The default is a minute.
	PayWithin time.Duration
	// A channel is cashed when CashAt is waiting, by default 1 USDC, when 0.001 USDC has waited for CashEvery, by
	// default an hour, and as soon as its buyer starts to close it.
	CashAt    int64
	CashEvery time.Duration
	// Cashed, if set, is told of each channel that was cashed. A crash can skip it; the contract's Changes has them all.
	Cashed func(ctx context.Context, change Change)
}

// Seller is the [x402.Scheme]. Keep its paywall's Run running, which cashes the vouchers: a seller that is off for a
// day can lose what it has not cashed.
//
// A claim is stored with its reply, after the work. It is Settled once a voucher has paid it, with no Transaction, and
// Expired if it is written off. Several processes may share a Store, and each learns of the others' credit when it
// reconciles.
type Seller struct {
	contract *Contract
	cfg      SellerConfig
	extra    json.RawMessage
	views    *lru.Cache[Hash, view]
	// closing counts the claims that are being closed off a request's path.
	closing sync.WaitGroup

	mu sync.Mutex
	// exposures is nil until the store has been read, and exposed is their sum.
	exposures map[Hash]int64
	exposed   int64
	// finished has the orders whose claims are closed. They leave their account with its next write.
	finished map[Hash]map[Hash]bool
	// payoutTried is when each share that the token refuses was last asked for.
	payoutTried map[Hash]time.Time
}

// view is a channel as it was read from the chain.
type view struct {
	Channel
	read time.Time
}

// Seller makes a Seller. Close it when done.
func (c *Contract) Seller(cfg SellerConfig) (*Seller, error) {
	if cfg.Store == nil {
		return nil, errors.New("channel: SellerConfig needs a Store")
	}
	if min(cfg.MaxPrice, cfg.CreditPercent, cfg.DailyCredit, cfg.CashAt) < 0 || min(cfg.PayWithin, cfg.CashEvery) < 0 || cfg.CreditPercent > 100 {
		return nil, errors.New("channel: no limit in SellerConfig can be negative, and CreditPercent is at most 100")
	}
	const usdc = int64(money.Unit)
	cfg.MaxPrice, cfg.CreditPercent, cfg.DailyCredit = cmp.Or(cfg.MaxPrice, usdc/100), cmp.Or(cfg.CreditPercent, 10), cmp.Or(cfg.DailyCredit, usdc)
	cfg.PayWithin, cfg.CashAt, cfg.CashEvery = cmp.Or(cfg.PayWithin, time.Minute), cmp.Or(cfg.CashAt, usdc), cmp.Or(cfg.CashEvery, time.Hour)
	views, err := lru.New[Hash, view](rememberedChannels)
	if err != nil {
		return nil, err
	}
	s := &Seller{contract: c, cfg: cfg, views: views, finished: map[Hash]map[Hash]bool{}, payoutTried: map[Hash]time.Time{}}
	s.extra, err = json.Marshal(extra{Contract: c.Address()})
	return s, err
}

// Close waits for the claims that are being closed. Stop the server first. It cashes nothing; see [Seller.Cash].
func (s *Seller) Close() { s.closing.Wait() }

// Name implements [x402.Scheme].
func (s *Seller) Name() string { return Scheme }

// Offer implements [x402.Scheme].
func (s *Seller) Offer(price x402.Offer, timeout time.Duration) (x402.Offer, error) {
	switch amount, err := price.Units(); {
	case err != nil:
		return x402.Offer{}, err
	case amount > s.cfg.MaxPrice:
		return x402.Offer{}, fmt.Errorf("channel: the price is %d units and MaxPrice is %d", amount, s.cfg.MaxPrice)
	case price.Network != s.contract.network.ID || price.Asset != s.contract.network.USDC:
		return x402.Offer{}, fmt.Errorf("channel: the price is not in USDC on %s", s.contract.network.ID)
	case strings.HasPrefix(price.PayTo, "M"):
		return x402.Offer{}, errors.New("channel: a muxed account cannot be a channel's payee")
	}
	price.Scheme, price.MaxTimeoutSeconds, price.Extra = Scheme, int((timeout + s.cfg.PayWithin).Seconds()), s.extra
	return price, nil
}

// view gives a channel, and reads the chain only if the last reading is older than maxAge.
func (s *Seller) view(ctx context.Context, id Hash, maxAge time.Duration) (Channel, error) {
	if known, ok := s.views.Get(id); ok && time.Since(known.read) < maxAge {
		return known.Channel, nil
	}
	channel, err := s.contract.Get(ctx, id)
	if err == nil {
		s.see(channel)
	}
	return channel, err
}

func (s *Seller) see(channel Channel) {
	s.views.Add(channel.ID, view{channel, time.Now().Round(0)}) // The wall clock also runs while a machine sleeps.
}

// accounts reads the store, and learns from it how much credit is out.
func (s *Seller) accounts(ctx context.Context) ([]account, error) {
	stored, err := s.cfg.Store.Accounts(ctx)
	if err != nil {
		return nil, err
	}
	accounts, exposures, sum := make([]account, len(stored)), map[Hash]int64{}, int64(0)
	for i := range stored {
		if accounts[i], err = decodeAccount(stored[i]); err != nil {
			return nil, err
		}
		exposure := accounts[i].exposure(time.Now())
		exposures[accounts[i].Channel], sum = exposure, sum+exposure
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.exposures, s.exposed = exposures, sum
	return accounts, nil
}

// expose notes an account's exposure. It refuses one that has grown beyond the day's credit, if bounded.
func (s *Seller) expose(a *account, bounded bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	exposure := a.exposure(time.Now())
	sum := s.exposed - s.exposures[a.Channel] + exposure
	if bounded && sum > s.cfg.DailyCredit {
		return false
	}
	s.exposures[a.Channel], s.exposed = exposure, sum
	return true
}

// update changes a channel's account in one durable write, and gives it as written.
func (s *Seller) update(ctx context.Context, channel Channel, change func(*account) error) (a account, err error) {
	s.mu.Lock()
	counted, finished := s.exposures != nil, s.finished[channel.ID]
	delete(s.finished, channel.ID)
	s.mu.Unlock()
	if !counted {
		if _, err := s.accounts(ctx); err != nil {
			return a, err
		}
	}
	err = s.cfg.Store.UpdateAccount(ctx, channel.ID.String(), func(stored []byte) (_ []byte, err error) {
		if a, err = decodeAccount(stored); err != nil {
			return nil, err
		}
		a.Channel, a.Paid = channel.ID, max(a.Paid, channel.Cashed) // After a restore, the chain knows more.
		a.remove(func(o order) bool { return o.State != x402.Open && finished[o.Nonce] })
		if err := change(&a); err != nil {
			return nil, err
		}
		if s.expose(&a, false); a.spent(channel) {
			return nil, nil
		}
		return json.Marshal(a)
	})
	if err != nil {
		for nonce := range finished {
			s.finish(channel.ID, nonce)
		}
	}
	return a, err
}

func (s *Seller) finish(channel, nonce Hash) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.finished[channel] == nil {
		s.finished[channel] = map[Hash]bool{}
	}
	s.finished[channel][nonce] = true
}

// spent says that there is nothing left to keep of a channel.
func (a *account) spent(channel Channel) bool {
	return channel.State == Closed && channel.OwedPayee == 0 && len(a.Orders) == 0 && a.exposure(time.Now()) == 0
}

// VoucherOf gives a voucher whose total includes a settled claim. The first cashing that reaches that total paid it.
func VoucherOf(claim x402.Claim) (voucher Voucher, err error) {
	if err := json.Unmarshal(claim.Data, &voucher); err != nil {
		return voucher, fmt.Errorf("channel: the claim %s has no voucher", claim.Key)
	}
	return voucher, nil
}
