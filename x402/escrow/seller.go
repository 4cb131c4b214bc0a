package escrow

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"sync"
	"time"

	"souk/internal/chain/stellarrpc"
	"souk/x402"
	"souk/x402/internal/lock"
	"souk/x402/stellar"
)

// MaxTimeout is the longest that a route's handler may take.
const MaxTimeout = 24 * time.Hour

// SellerConfig holds a seller's terms. Signer and Arbiter are required.
type SellerConfig struct {
	// Signer delivers and concedes. It can give money back and never take any, so it need not be the payee's key.
	Signer stellar.Signer
	// Arbiter is the address that rules on disputes. It may not be the signer or the payee.
	Arbiter string
	// Review is how long a buyer may dispute, by default 24 hours. Ruling is how long the arbiter then has, by default 72.
	Review, Ruling time.Duration
	// MaxJobs bounds the jobs at work. Further buyers are turned away before their price is locked. The default is 256.
	MaxJobs int
}

// Seller is the [x402.Scheme]. Give its paywall a durable ClaimStore, and keep the paywall's Run running, which
// collects the money.
//
// A route's handler runs in the background, and may call [Progress]. A 2xx reply is delivered, and any other refunds
// the buyer. Work that a restart cuts short is run again at the buyer's next poll. A claim stays open until its job
// closes, and is then Settled if the payee got any of the price.
type Seller struct {
	contract *Contract
	cfg      SellerConfig

	life    context.Context
	stop    context.CancelFunc
	running sync.WaitGroup

	mu      sync.Mutex
	working map[Hash]*progress
	// payoutTried is when each share that the token refuses was last asked for.
	payoutTried map[Hash]time.Time
}

// Seller makes a Seller. Close it when done.
func (c *Contract) Seller(cfg SellerConfig) (*Seller, error) {
	if cfg.Signer == nil || cfg.MaxJobs < 0 {
		return nil, errors.New("escrow: SellerConfig needs a Signer, and its MaxJobs cannot be negative")
	}
	cfg.Review, cfg.Ruling, cfg.MaxJobs = cmp.Or(cfg.Review, 24*time.Hour), cmp.Or(cfg.Ruling, 72*time.Hour), cmp.Or(cfg.MaxJobs, 256)
	s := &Seller{contract: c, cfg: cfg, working: map[Hash]*progress{}, payoutTried: map[Hash]time.Time{}}
	if _, err := s.terms(cfg.Signer.Address(), 1, time.Second); err != nil {
		return nil, err
	}
	s.life, s.stop = context.WithCancel(context.Background())
	return s, nil
}

// Close ends the handlers' contexts and waits for them. Their jobs stay locked, to be run again after a restart.
func (s *Seller) Close() {
	s.mu.Lock()
	s.stop()
	s.mu.Unlock()
	s.running.Wait()
}

// Name implements [x402.Scheme].
func (s *Seller) Name() string { return Scheme }

// Offer implements [x402.Scheme].
func (s *Seller) Offer(price x402.Offer, timeout time.Duration) (x402.Offer, error) {
	if network := s.contract.client.Network(); price.Network != network.ID || price.Asset != network.USDC {
		return x402.Offer{}, fmt.Errorf("escrow: the price is not in USDC on %s", network.ID)
	}
	amount, err := price.Units()
	if err != nil {
		return x402.Offer{}, err
	}
	terms, err := s.terms(price.PayTo, amount, timeout)
	if err != nil {
		return x402.Offer{}, err
	}
	price.Scheme, price.MaxTimeoutSeconds = Scheme, lockSeconds
	price.Extra, err = json.Marshal(lock.Extra{
		Contract: s.contract.Address(), Seller: terms.Seller, Arbiter: terms.Arbiter, Flow: "escrow", FeesSponsored: true,
		WorkSeconds: uint32(terms.Work.Seconds()), ReviewSeconds: uint32(terms.Review.Seconds()), RulingSeconds: uint32(terms.Ruling.Seconds()),
	})
	return price, err
}

// lockSeconds is how long a buyer's payment waits to be locked.
const lockSeconds = 300

// WorkTime is the time for delivery that a route with this Timeout asks for. It adds a minute, or an hour to a day, in
// which the delivery can land.
func WorkTime(timeout time.Duration) time.Duration {
	return (timeout + max(time.Minute, timeout/24)).Truncate(time.Second)
}

func (s *Seller) terms(payee string, amount int64, timeout time.Duration) (Terms, error) {
	if timeout > MaxTimeout {
		return Terms{}, fmt.Errorf("escrow: a job may take %s, not %s", MaxTimeout, timeout)
	}
	terms := Terms{
		Buyer: stellarrpc.Nobody, Seller: s.cfg.Signer.Address(), Payee: payee, Arbiter: s.cfg.Arbiter, Amount: amount,
		Work: WorkTime(timeout), Review: s.cfg.Review, Ruling: s.cfg.Ruling,
	}
	if _, err := terms.ID(); err != nil {
		return Terms{}, fmt.Errorf("escrow: %w", err)
	}
	return terms, nil
}

// claimData is a claim's Data.
type claimData struct {
	Version int `json:"version"`
	// ContentType and Body are the request's, and are kept until the job closes.
	ContentType string `json:"contentType,omitempty"`
	Body        []byte `json:"body,omitempty"`
	// Refund is the buyer's share of a closed job.
	Refund int64 `json:"refund,omitempty,string"`
}

func (d claimData) encode() json.RawMessage {
	d.Version = 1
	encoded, _ := json.Marshal(d) // It has no field that can fail.
	return encoded
}

func dataOf(claim x402.Claim) (data claimData, err error) {
	if err := json.Unmarshal(claim.Data, &data); err != nil || data.Version != 1 {
		return data, fmt.Errorf("escrow: the claim store has not kept the Data of %s", claim.Key)
	}
	return data, nil
}

// RefundOf gives the part of a closed claim's price that went back to its buyer.
func RefundOf(claim x402.Claim) (int64, error) {
	data, err := dataOf(claim)
	return data.Refund, err
}
