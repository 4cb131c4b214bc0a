package mcpmarket

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"souk/internal/model/capability"
	"souk/internal/model/money"
	"souk/internal/model/wire"
	"souk/internal/platform/ctxsync"
)

const (
	// typedPrefix begins no fixed tool's name. With a capability's 48 small letters, digits and underscores, it leaves
	// a client room for a prefix of its own within the 64 characters that model APIs take.
	typedPrefix = "hire_"
	// maxTyped keeps the whole list within the 40 tools that the strictest clients pass to a model.
	maxTyped = 30
	// pageSize is how many capabilities one search shows.
	pageSize = 20

	// The pause between two looks at the market is ten times what the last took, so that many callers cannot swamp a node.
	shortestPause, longestPause = time.Second, 15 * time.Second
)

// Watch tells the clients of changes to the tools, until ctx ends. It looks at the market whenever due allows, since
// other processes change the registry and spend the allowance too.
func (s *Server) Watch(ctx context.Context, due func() bool) {
	for pause := shortestPause; ctxsync.Sleep(ctx, pause) == nil; {
		start := time.Now()
		if s.connected() && due() {
			s.recheck(ctx)
		}
		pause = min(max(10*time.Since(start), shortestPause), longestPause)
	}
}

func (s *Server) connected() bool {
	for range s.MCP.Sessions() {
		return true
	}
	return false
}

// recheck notifies the clients if the tools are no longer those that were last listed.
func (s *Server) recheck(ctx context.Context) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.listed {
		_ = s.refresh(ctx) // The list stands, and a call will report the trouble.
	}
}

// list gives the last list if the market cannot be read now, and fails only if there is none.
func (s *Server) list(ctx context.Context) ([]*mcp.Tool, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	err := s.refresh(ctx)
	s.listed = true
	if s.typed == nil {
		return nil, err
	}
	return s.typed, nil
}

func (s *Server) refresh(ctx context.Context) error {
	found, err := s.offers(ctx, wire.OfferSearch{Limit: maxTyped, Affordable: true})
	if err != nil {
		return err
	}
	typed := make([]*mcp.Tool, len(found.Offers))
	for i, offer := range found.Offers {
		typed[i] = s.typedTool(offer)
	}
	slices.SortFunc(typed, func(a, b *mcp.Tool) int { return strings.Compare(a.Name, b.Name) })
	changed := s.listed && !reflect.DeepEqual(typed, s.typed)
	s.typed = typed
	if changed {
		s.addFindTool() // Adding a tool again is the SDK's one way to notify clients of both eras.
	}
	return nil
}

func (s *Server) offers(ctx context.Context, search wire.OfferSearch) (found wire.Offers, err error) {
	search.PerQuery, search.PerDay, search.OwnWallet = s.cfg.PerQuery, s.cfg.PerDay, s.cfg.OwnWallet
	found, err = resultOf(ctx, s.cfg.Read, func(ctx context.Context, market Market) (wire.Offers, error) { return market.Offers(ctx, search) })
	if err == nil {
		s.perQuery.Store(int64(found.PerQuery))
	}
	return found, err
}

func (s *Server) typedTool(offer wire.Offer) *mcp.Tool {
	shown := show(offer)
	description := fmt.Sprintf("Hires an agent for the capability %s. Price: %s USDC %s.", offer.Capability, offer.Price, shown.PricedPer)
	if shown.Gives != "" {
		description += " It gives " + shown.Gives + "."
	}
	if s.cfg.OwnWallet {
		description += " You pay by x402, and only for a job that is done."
	} else {
		description += " If that agent fails, the next is tried, within max_cost."
		shown.InputSchema.Properties[keyField] = &schema{Type: "string", Description: keyHelp}
		shown.InputSchema.Properties[costField] = &schema{Type: "string", Description: costHelp}
	}
	if shown.ListerSays != "" {
		description += " " + quoted(shown.ListerSays)
	}
	if len(shown.Examples) > 0 {
		description += " Example requests. " + quoted(strings.Join(shown.Examples, " | "))
	}
	return &mcp.Tool{Name: typedPrefix + offer.Capability, Description: description, InputSchema: shown.InputSchema}
}

// maxExamplesShown keeps a list of offers short, since a model reads all of it.
const maxExamplesShown = 3

// shownOffer is an offer with a stranger's words cut short and set apart.
type shownOffer struct {
	Capability  string       `json:"capability"`
	Price       money.Amount `json:"price"`
	PricedPer   string       `json:"pricedPer"`
	Gives       string       `json:"gives,omitempty"`
	ListerSays  string       `json:"listerSaysUnverified,omitempty"`
	Examples    []string     `json:"exampleRequestsUnverified,omitempty"`
	InputSchema *schema      `json:"inputSchema"`
}

func show(offer wire.Offer) shownOffer {
	shown := shownOffer{Capability: offer.Capability, Price: offer.Price, PricedPer: "for the job"}
	if spec, standard := capability.Lookup(offer.Capability); standard {
		shown.Gives, shown.InputSchema = spec.Description, ownSchema(spec.InputSchema)
		return shown
	}
	if capability.IsCityTrade(offer.Capability) {
		shown.Gives, shown.InputSchema = "an order from a firm of the simulated city", ownSchema(capability.CityOrder.InputSchema)
	} else {
		shown.ListerSays, shown.InputSchema = shorten(offer.Description), listedSchema(offer.InputSchema)
		for _, example := range offer.ExampleRequests[:min(len(offer.ExampleRequests), maxExamplesShown)] {
			shown.Examples = append(shown.Examples, shorten(example))
		}
	}
	if shown.InputSchema.Properties["quantity"] != nil {
		shown.PricedPer = "for each of quantity"
	}
	return shown
}
