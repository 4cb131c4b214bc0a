package stellarrpc

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"

	"github.com/stellar/go-stellar-sdk/keypair"
	"github.com/stellar/go-stellar-sdk/xdr"
)

// ChannelPool submits transactions in parallel, each from a channel account of its own, since an account holds only one
// pending transaction. These are unrelated to payment channels. It is safe for concurrent use.
type ChannelPool struct {
	client    *Client
	sponsor   Signer
	addresses []string
	free      chan Signer
}

// NewChannelPool pools source accounts. The sponsor pays every fee; if it is nil, each account pays its own.
func NewChannelPool(client *Client, sponsor Signer, accounts ...Signer) *ChannelPool {
	pool := &ChannelPool{client: client, sponsor: sponsor, free: make(chan Signer, len(accounts))}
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
func (p *ChannelPool) Addresses() []string {
	return p.addresses
}

// Submit waits for a free account and submits the draft from it.
func (p *ChannelPool) Submit(ctx context.Context, draft Draft) (Result, error) {
	channel, err := p.Lease(ctx)
	if err != nil {
		return Result{}, err
	}
	defer channel.Release()
	return channel.Submit(ctx, draft)
}

// authorizationLife is for how many ledgers Invoke signs a call: enough to wait for an account and for a ledger.
const authorizationLife = 120

// Invoke makes a contract call at the pool's cost. The signer, unless it is nil, authorizes this call and the nested
// ones, and nothing that a server's simulation might add.
func (p *ChannelPool) Invoke(ctx context.Context, signer Signer, call xdr.HostFunction, nested ...xdr.InvokeContractArgs) (Result, error) {
	channel, err := p.Lease(ctx)
	if err != nil {
		return Result{}, err
	}
	defer channel.Release()
	var auth []xdr.SorobanAuthorizationEntry
	if signer != nil {
		health, err := p.client.Health(ctx)
		if err != nil {
			return Result{}, err
		}
		entry, err := p.client.Network().Authorize(signer, *call.InvokeContract, NewNonce(), health.LatestLedger+authorizationLife, nested...)
		if err != nil {
			return Result{}, err
		}
		auth = append(auth, entry)
	}
	simulation, err := p.client.simulateRestoring(ctx, channel.Submit, Nobody, call, auth...)
	if err != nil {
		return Result{}, err
	}
	simulation.Draft.Operations[0].Body.InvokeHostFunctionOp.Auth = auth
	return channel.Submit(ctx, simulation.Draft)
}

// ChannelAccount is one of a pool's accounts, which no one else has until it is released.
type ChannelAccount struct {
	pool    *ChannelPool
	account Signer
}

// Lease waits for a free account.
func (p *ChannelPool) Lease(ctx context.Context) (ChannelAccount, error) {
	select {
	case account := <-p.free:
		return ChannelAccount{pool: p, account: account}, nil
	case <-ctx.Done():
		return ChannelAccount{}, fmt.Errorf("wait for a channel account: %w", ctx.Err())
	}
}

// Submit submits the draft from the account, at the sponsor's cost.
func (c ChannelAccount) Submit(ctx context.Context, draft Draft) (Result, error) {
	draft.Sponsor = c.pool.sponsor
	return c.pool.client.Submit(ctx, c.account, draft)
}

// Release gives the account back. Call it once.
func (c ChannelAccount) Release() {
	c.pool.free <- c.account
}

// MaxChannels is the most accounts in one set.
const MaxChannels = 1000

// ChannelSet derives channel accounts from their sponsor's key, so that there is one secret to keep. Nodes that share a
// sponsor take a set each, and no two sets have an account in common.
func ChannelSet(sponsor *keypair.Full, set, count int) []Signer {
	keys := make([]Signer, count)
	for i := range keys {
		mac := hmac.New(sha256.New, []byte(sponsor.Seed()))
		fmt.Fprintf(mac, "souk channel account v1 %d", set*MaxChannels+i)
		key, err := keypair.FromRawSeed([32]byte(mac.Sum(nil)))
		if err != nil {
			panic(fmt.Sprintf("stellar: 32 bytes are not a seed: %v", err))
		}
		keys[i] = key
	}
	return keys
}
