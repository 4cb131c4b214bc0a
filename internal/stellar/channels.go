package stellar

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"

	"github.com/stellar/go-stellar-sdk/keypair"
)

// Channels submits transactions in parallel, each from an account of its own, since an account holds only one
// pending transaction. It is safe for concurrent use.
type Channels struct {
	client    *Client
	sponsor   Signer
	addresses []string
	free      chan Signer
}

// NewChannels pools source accounts. The sponsor pays every fee; if it is nil, each account pays its own.
func NewChannels(client *Client, sponsor Signer, accounts ...Signer) *Channels {
	pool := &Channels{client: client, sponsor: sponsor, free: make(chan Signer, len(accounts))}
	if sponsor != nil {
		pool.addresses = append(pool.addresses, sponsor.Address())
	}
	for _, account := range accounts {
		pool.addresses = append(pool.addresses, account.Address())
		pool.free <- account
	}
	return pool
}

// Addresses lists every account that signs for the pool.
func (p *Channels) Addresses() []string {
	return p.addresses
}

// Submit waits for a free account and submits the draft from it.
func (p *Channels) Submit(ctx context.Context, draft Draft) (Result, error) {
	select {
	case account := <-p.free:
		defer func() { p.free <- account }()
		draft.Sponsor = p.sponsor
		return p.client.Submit(ctx, account, draft)
	case <-ctx.Done():
		return Result{}, fmt.Errorf("wait for a channel account: %w", ctx.Err())
	}
}

// ChannelKeys derives channel accounts from their sponsor's key, so that there is one secret to keep.
func ChannelKeys(sponsor *keypair.Full, count int) []Signer {
	keys := make([]Signer, count)
	for i := range keys {
		mac := hmac.New(sha256.New, []byte(sponsor.Seed()))
		fmt.Fprintf(mac, "souk channel account v1 %d", i)
		key, err := keypair.FromRawSeed([32]byte(mac.Sum(nil)))
		if err != nil {
			panic(fmt.Sprintf("stellar: 32 bytes are not a seed: %v", err))
		}
		keys[i] = key
	}
	return keys
}
