// Package bridge puts the city on the market: it lists the firms in the registry, sells their goods and services for
// USDC, and answers questions from the city's records. docs/games/bridge.md describes it.
package bridge

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/chain/funding"
	"souk/internal/chain/registry"
	"souk/internal/games/city"
	"souk/internal/games/world"
	"souk/internal/model/capability"
	"souk/internal/model/money"
	"souk/internal/platform/ctxsync"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/store"
	"souk/x402"
)

// MicroPerCoin is the one rate of exchange: a coin is 0.0001 USDC.
const MicroPerCoin = 100

const (
	// lookEvery paces the comparison of the city with the registry, which costs no call while they agree.
	lookEvery  = 500 * time.Millisecond
	jobTimeout = 20 * time.Second
	// maxNameRunes bounds a player's name for something, wherever the bridge repeats it.
	maxNameRunes = 40
)

// Config is what a Bridge joins.
type Config struct {
	Registry
	World *world.World[*city.State]
	// Wake keeps the city's clock running for a while.
	Wake func()
	// HeldKey gives the key of a character's address, or world.ErrUnknownPlayer if the node does not hold it.
	HeldKey func(ctx context.Context, address string) (*keypair.Full, error)
	// Players are the city's token holders.
	Players world.Players

	// Payments reads the payments that firms are given. A bridge that sells nothing needs none.
	Payments x402.Chain
	// DB has the paywall's claims.
	DB     *store.DB
	Funder funding.Funder
	// OwnWallet is the node's manager, which orders for all its users and never leaves a payment to lapse on purpose.
	OwnWallet string
	Log       *slog.Logger
}

// Bridge is safe for concurrent use, except that only one goroutine may be in Sync or Run.
type Bridge struct {
	cfg         Config
	lister      *lister
	withdrawals ctxsync.KeyedMutex
}

// New makes a Bridge. It lists nothing until Sync or Run.
func New(cfg Config) *Bridge {
	b := &Bridge{cfg: cfg}
	b.lister = &lister{Registry: cfg.Registry, prepare: b.prepare, log: cfg.Log, paces: map[string]*firmPace{}, failures: map[string]writeFailure{}}
	return b
}

// Sync brings the registry in step with the city, as far as one pass can.
func (b *Bridge) Sync(ctx context.Context) error {
	var desired []desiredRow
	for _, source := range b.sources() {
		spec, _ := capability.Lookup(source.Capability)
		desired = append(desired, desiredRow{firm: source.ID, Listing: registry.Listing{
			ID: source.ID, Capability: source.Capability, Role: spec.Role, Description: source.Description,
			Payee: b.cfg.Key.Address(), PriceMicro: source.PriceMicro,
		}})
	}
	for _, offer := range b.offers() {
		desired = append(desired, desiredRow{firm: offer.BusinessID, Listing: b.listingOf(offer)})
	}
	return b.lister.pass(ctx, desired)
}

// Run keeps the registry in step until ctx ends.
func (b *Bridge) Run(ctx context.Context) {
	for failing := false; ctxsync.Sleep(ctx, lookEvery) == nil; {
		err := b.Sync(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			b.cfg.Log.Warn("the city's listings are falling behind", "error", err)
		}
		failing = err != nil
	}
}

// Worker gives the worker behind one of the bridge's rows, retired ones too, since a buyer may come back for its reply.
func (b *Bridge) Worker(row registry.Agent) capability.Worker {
	for _, source := range b.sources() {
		if source.Capability == row.Capability {
			source.ID = row.ID
			return source
		}
	}
	s := shop{Bridge: b, row: row}
	return capability.Worker{ID: row.ID, Capability: row.Capability, Description: row.Description, Timeout: jobTimeout, Screen: s.screen, Run: s.sell}
}

func (b *Bridge) offers() (offers []city.Offer) {
	b.cfg.World.View(func(s *city.State) { offers = s.Offers() })
	return offers
}

func (b *Bridge) listingOf(offer city.Offer) registry.Listing {
	listing := registry.Listing{
		ID: b.idOf(offer), Capability: capability.SupplyPrefix + offer.Slug, Role: capability.SupplierRole,
		Description: describe("Sold by the unit", offer), Payee: offer.OwnerAddress, PriceMicro: offer.UnitPrice * MicroPerCoin,
	}
	if offer.Kind == city.OfferService {
		listing.Capability, listing.Role = capability.ServicePrefix+offer.Slug, capability.ServiceRole
		listing.Description = describe("Done by the job", offer)
	}
	return listing
}

// describe names the product only if its bucket does not. It shortens the longer name until both fit the registry.
func describe(how string, offer city.Offer) string {
	product, firm := offer.ProductName, offer.Name
	if plain := inWords(offer.Slug); product == plain || product == strings.ToUpper(plain[:1])+plain[1:] {
		product = ""
	}
	for most := maxNameRunes; ; most-- {
		text := capability.CityListing{Product: plaintext.Line(product, most), Firm: plaintext.Line(firm, most)}.Describe(how)
		if len(text) <= registry.MaxDescriptionLen {
			return text
		}
	}
}

// idOf gives a firm one row for each thing that it ever sells, so a reputation is for one product, and is there again
// when the firm returns to it.
func (b *Bridge) idOf(offer city.Offer) string {
	return b.agentID(fmt.Sprintf("%.24s_%s", offer.Slug, offer.BusinessID), offer.Kind+" "+offer.Slug)
}

// agentID ends a name with a tag that only this bridge can work out. So two cities on one registry have different ids,
// and no one can register a firm's id before it opens.
func (b *Bridge) agentID(name, detail string) string {
	tag := hmac.New(sha256.New, []byte(b.cfg.Key.Seed()))
	fmt.Fprintf(tag, "souk bridge id\n%s\n%s\n%s", b.cfg.World.Origin(), name, detail)
	return fmt.Sprintf("%s_%x", name, tag.Sum(nil)[:4])
}

// quoted marks off a name that a player wrote.
func quoted(name string) string {
	return `"` + strings.ReplaceAll(plaintext.Line(name, maxNameRunes), `"`, "'") + `"`
}

func inUSDC(coins city.Coins) money.Amount {
	return money.Amount(coins) * MicroPerCoin * money.Micro
}
