// Package stellar is x402's "exact" scheme on Stellar, paid in USDC.
//
// A payment is one signed Soroban authorization for one transfer. It names no submitter, so the buyer pays no network
// fee: a [Facilitator] wraps it in a transaction of its own. Start from a [Chain].
package stellar

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/chain/funding"
	"souk/internal/chain/stellarrpc"
	"souk/internal/model/money"
	"souk/x402"
)

// The networks, by their CAIP-2 names.
const (
	Testnet = "stellar:testnet"
	Pubnet  = "stellar:pubnet"
)

const (
	scheme = "exact"
	// defaultTimeoutSeconds is the life of a payment, as the official sellers set it.
	defaultTimeoutSeconds = 300
)

// ErrUnreachable is in the error of any call for which no RPC server gave a usable answer. Neither the payer nor the
// payee is at fault, and the call may be made again.
var ErrUnreachable = stellarrpc.ErrUnreachable

var feesAreSponsored = json.RawMessage(`{"areFeesSponsored":true}`)

// Signer holds the ed25519 key of an account (G…). The Stellar SDK's *keypair.Full is one.
type Signer interface {
	Address() string
	Sign(message []byte) ([]byte, error)
}

// FeeMeter keeps a cap on network fees, which are in stroops.
type FeeMeter interface {
	// Reserve sets aside the most that a transaction can cost, or refuses it. The function that it returns is told
	// what was really charged, once that is known. If the outcome stays unknown it is never called, and the most stands.
	Reserve(ctx context.Context, maxFee int64) (charged func(fee int64), err error)
}

// Config says which network to use. Network and RPCURL are required.
type Config struct {
	Network string
	RPCURL  string
	// FallbackRPCURLs are other servers of the same network, for when one fails, throttles us or is behind.
	FallbackRPCURLs []string
	// HTTPClient, if set, makes the RPC calls.
	HTTPClient *http.Client
	// MaxInclusionFee is the most to bid for a place in a ledger, in stroops. The default is 100,000.
	MaxInclusionFee int64
	// Fees, if set, is asked before each transaction is sent.
	Fees FeeMeter
}

// Chain is a Stellar network, reached through its RPC. It implements [x402.Chain] and is safe for concurrent use.
type Chain struct {
	client   *stellarrpc.Client
	network  stellarrpc.Network
	spenders *spenderCache
}

// NewChain makes a Chain without connecting.
func NewChain(cfg Config) (*Chain, error) {
	network, err := stellarrpc.NetworkByID(cfg.Network)
	if err != nil {
		return nil, err
	}
	for _, address := range append([]string{cfg.RPCURL}, cfg.FallbackRPCURLs...) {
		if server, err := url.Parse(address); err != nil || server.Host == "" || server.Scheme != "http" && server.Scheme != "https" {
			return nil, errors.New("stellar: Config.RPCURL and each fallback must be an http or https URL")
		}
	}
	if cfg.MaxInclusionFee != 0 && cfg.MaxInclusionFee < stellarrpc.MinInclusionFee {
		return nil, fmt.Errorf("stellar: Config.MaxInclusionFee is %d, and no ledger takes less than %d", cfg.MaxInclusionFee, stellarrpc.MinInclusionFee)
	}
	return ChainOf(stellarrpc.NewClient(stellarrpc.Config{
		URL: cfg.RPCURL, Fallbacks: cfg.FallbackRPCURLs, Network: network, HTTP: cfg.HTTPClient, MaxInclusionFee: cfg.MaxInclusionFee, Fees: cfg.Fees,
	})), nil
}

// ChainOf lets the souk program share its own RPC client with a Chain. Other programs use [NewChain].
func ChainOf(client *stellarrpc.Client) *Chain {
	return &Chain{client: client, network: client.Network(), spenders: newSpenderCache()}
}

// Client lets souk's other schemes share the Chain's RPC client. It is of no use to other programs.
func (c *Chain) Client() *stellarrpc.Client { return c.client }

// Offer prices a route in USDC, given as a decimal such as "0.001". The payee is an account with a USDC trustline,
// or a contract.
func (c *Chain) Offer(payTo, usdc string) (x402.Offer, error) {
	amount, err := money.Parse(usdc)
	if err != nil {
		return x402.Offer{}, fmt.Errorf("stellar: the price: %w", err)
	}
	offer := x402.Offer{
		Scheme: scheme, Network: c.network.ID, Amount: amount.Atomic(), Asset: c.network.USDC, PayTo: payTo,
		MaxTimeoutSeconds: defaultTimeoutSeconds, Extra: feesAreSponsored,
	}
	if _, err := c.transferFor(payTo, offer); err != nil {
		return x402.Offer{}, err
	}
	return offer, nil
}

// Channels is a pool of accounts that submit transactions. An account holds one pending transaction at a time, so the
// pool's size is how many payments can land in one ledger.
type Channels struct {
	chain *Chain
	pool  *stellarrpc.ChannelPool
}

// Pool lets souk's other schemes submit through the accounts. It is of no use to other programs.
func (c *Channels) Pool() *stellarrpc.ChannelPool { return c.pool }

// Channels pools accounts that nothing else submits from. The sponsor pays every fee, through fee bumps. With no
// accounts, the sponsor submits by itself.
func (c *Chain) Channels(sponsor Signer, accounts ...Signer) *Channels {
	if len(accounts) == 0 {
		return &Channels{chain: c, pool: stellarrpc.NewChannelPool(c.client, nil, sponsor)}
	}
	sources := make([]stellarrpc.Signer, len(accounts))
	for i, account := range accounts {
		sources[i] = account
	}
	return &Channels{chain: c, pool: stellarrpc.NewChannelPool(c.client, sponsor, sources...)}
}

// OpenChannels pools count accounts whose keys are derived from the sponsor's, so that there is one secret to keep. It
// creates those that do not exist yet, with 1 XLM each from the sponsor, so call it at every start. Processes that share
// a sponsor each take a set of their own, numbered from 0.
func (c *Chain) OpenChannels(ctx context.Context, sponsor *keypair.Full, set, count int) (*Channels, error) {
	if sponsor == nil || set < 0 || count < 1 || count > stellarrpc.MaxChannels {
		return nil, fmt.Errorf("stellar: OpenChannels needs a sponsor, a set from 0, and a count from 1 to %d", stellarrpc.MaxChannels)
	}
	accounts := stellarrpc.ChannelSet(sponsor, set, count)
	if err := (funding.Funder{Chain: c.client, Treasury: sponsor}).OpenAll(ctx, funding.Channels(accounts)...); err != nil {
		return nil, fmt.Errorf("stellar: %w", err)
	}
	return &Channels{chain: c, pool: stellarrpc.NewChannelPool(c.client, sponsor, accounts...)}, nil
}
