// Package config holds a node's settings, and checks them against each other and against its data folder.
package config

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"net/url"
	"time"

	"souk/internal/chain/stellarrpc"
	"souk/internal/model/money"
	"souk/internal/ops/datadir"
	"souk/internal/platform/safehttp"
)

// The values of --network.
const (
	Local   = "local"
	Testnet = "testnet"
	Pubnet  = "pubnet"
)

// DefaultListen is where souk serves unless told otherwise.
const DefaultListen = "127.0.0.1:8402"

// The defaults that flags show.
const (
	DefaultChannels   = 16
	DefaultRateLimit  = 200
	DefaultMaxQueries = 256
)

// TestUSDCPage is where a person gets USDC for testnet.
const TestUSDCPage = "https://faucet.circle.com"

const testnetRPC = "https://soroban-testnet.stellar.org"

// Settings are the flags that shape a node. Zero values mean the defaults, which Resolve fills in.
type Settings struct {
	// NewBooks accepts that the database of a folder in use is lost.
	NewBooks bool
	// Open lets callers on this machine spend with no key, although the node has keys or a public URL.
	Open bool

	Offline bool

	// DatabaseURL names a PostgreSQL database that several nodes share. KeySeed gives them all the same keys.
	DatabaseURL, KeySeed string
	// NodeURL is where the other nodes reach this one.
	NodeURL string

	Network string
	// RPCURL is "" for the embedded chain.
	RPCURL string
	// FallbackRPCURLs are the further values of --rpc-url.
	FallbackRPCURLs []string
	ContractID      string
	LedgerClose     time.Duration

	FacilitatorURL string
	FacilitatorKey string
	Channels       int
	// MaxInclusionFee is in stroops.
	MaxInclusionFee int64

	// Retention is how long a query's documents and files are kept. Zero is until their owner deletes them.
	Retention time.Duration
	// PriceUnit, if set, overrides each bucket's own.
	PriceUnit money.Amount
	// DailyCap bounds what each of the node's wallets spends, in USDC; DailyFeeCap all its network fees, in XLM.
	DailyCap    money.Amount
	DailyFeeCap money.Amount
	// LossCap is what unproven workers may take for nothing in a day, in USDC, before no more are hired.
	LossCap money.Amount
	// DepositBudget is the most USDC that serve locks in payment channels. With none, it opens none.
	DepositBudget money.Amount

	// Trials says whether serve runs trials by itself. TrialBudget bounds what they spend in a day, in USDC.
	Trials      *bool
	TrialBudget money.Amount

	// ListWorkers lets serve add the built-in workers to a registry in which they are missing.
	ListWorkers bool

	// City runs the city and sells its goods. HouseAgents play in it.
	City, HouseAgents bool
	// CitySpeed is how many world seconds pass in one second.
	CitySpeed int
	// PlazaPassword is made up if it is "". PlazaTick and ArenaTurn are how long a tick and a turn may last.
	PlazaPassword        string
	PlazaTick, ArenaTurn time.Duration
	// ArenaLobby is how long an arena's first fighter waits for others.
	ArenaLobby time.Duration
	// AllowGames are the other servers whose plazas the chat may play in.
	AllowGames []string

	Listen       string
	TLSListen    string
	PublicURL    string
	AllowHosts   []string
	AllowOrigins []string
	// TrustedProxies may say, in X-Forwarded-For, who is calling.
	TrustedProxies []netip.Prefix
	// RateLimit is how many requests that spend one caller may make in a second.
	RateLimit int
	// MaxQueries bounds the queries that run at once. MaxSales bounds outsiders' paid calls, and apart from them the
	// node's own hires of its workers.
	MaxQueries, MaxSales int
	// MetricsKey is the bearer token for /metrics.
	MetricsKey string
	// AllowAddresses are the private addresses at which listed endpoints may be.
	AllowAddresses []netip.Prefix

	Sources      map[string]string
	AllowSources []string
	Contact      string
}

// Resolve fills in what the folder remembers and the defaults, and refuses settings that contradict the folder.
func (s Settings) Resolve(meta datadir.Metadata) (Settings, error) {
	if err := s.checkMetadata(meta); err != nil {
		return s, err
	}
	s.Network = cmp.Or(s.Network, meta.Network, Local)
	if s.RPCURL == "" {
		s.RPCURL, s.FallbackRPCURLs = meta.RPCURL, meta.FallbackRPCURLs
	}
	s.ContractID = cmp.Or(s.ContractID, meta.ContractID)
	s.LossCap = cmp.Or(s.LossCap, money.Unit/5)
	s.Trials = cmp.Or(s.Trials, new(s.Network != Pubnet))
	s.TrialBudget = cmp.Or(s.TrialBudget, money.Unit)
	s.Channels = cmp.Or(s.Channels, DefaultChannels)
	s.RateLimit = cmp.Or(s.RateLimit, DefaultRateLimit)
	s.MaxQueries = cmp.Or(s.MaxQueries, DefaultMaxQueries)
	s.MaxSales = cmp.Or(s.MaxSales, s.usualMaxSales())
	switch s.Network {
	case Pubnet:
		if s.RPCURL == "" {
			return s, errors.New("--network pubnet needs --rpc-url: Stellar runs no public RPC server for it")
		}
	case Testnet:
		s.RPCURL = cmp.Or(s.RPCURL, testnetRPC)
		fallthrough
	default:
		s.DailyCap = cmp.Or(s.DailyCap, 100*money.Unit)
	}
	s.DailyFeeCap = cmp.Or(s.DailyFeeCap, DefaultFeeCap(s.Network))
	if s.LedgerClose != 0 && !s.Embedded() {
		return s, errors.New("--ledger-close sets the pace of the embedded network, and this node uses another")
	}
	return s, nil
}

// usualMaxSales is three ledgers' worth. With the node's own hires that is six, or 30 s of the 45 s that a buyer waits.
// Where ledgers are quick, or the channels are someone else's, they set no such limit.
func (s Settings) usualMaxSales() int {
	if s.FacilitatorURL != "" || s.Network == Local && s.LedgerClose < time.Second {
		return max(128, 3*s.Channels)
	}
	return 3 * s.Channels
}

func (s Settings) checkMetadata(meta datadir.Metadata) error {
	const advice = "; use another --data folder"
	switch {
	case meta.Network == "":
		return nil
	case s.Network != "" && s.Network != meta.Network:
		return fmt.Errorf("this data folder belongs to the %s network, not to %s%s", meta.Network, s.Network, advice)
	case s.RPCURL != "" && meta.RPCURL == "":
		return errors.New("this data folder holds a chain of its own, so it cannot join someone else's" + advice)
	case s.ContractID != "" && meta.ContractID != "" && s.ContractID != meta.ContractID:
		return fmt.Errorf("this data folder belongs to the registry %s, not to %.70s%s", meta.ContractID, s.ContractID, advice)
	}
	return nil
}

// Embedded says whether the node runs its own chain.
func (s Settings) Embedded() bool {
	return s.RPCURL == ""
}

// Stellar is the network whose passphrase and USDC the node uses.
func (s Settings) Stellar() stellarrpc.Network {
	if s.Network == Pubnet {
		return stellarrpc.Pubnet
	}
	return stellarrpc.Testnet
}

// Guard is for addresses that strangers choose: listed endpoints, and the pages that queries name.
func (s Settings) Guard() safehttp.Guard {
	return safehttp.Guard{Offline: s.Offline, Loopback: s.Network == Local, Allow: s.AllowAddresses}
}

// CheckURL says what is wrong with the address of a web service. It does not repeat the text, which may hold a key.
func CheckURL(text string) error {
	parsed, err := url.Parse(text)
	if err != nil || parsed.Scheme != "http" && parsed.Scheme != "https" || parsed.Hostname() == "" {
		return errors.New("not a URL that starts with http:// or https://")
	}
	return nil
}

// DefaultFeeCap is a network's DailyFeeCap unless one is set.
func DefaultFeeCap(network string) money.Amount {
	if network == Pubnet {
		return 50 * money.Unit
	}
	return 1000 * money.Unit
}
