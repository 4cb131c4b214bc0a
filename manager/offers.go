package manager

import (
	"cmp"
	"context"
	"encoding/json"
	"math"
	"slices"
	"strings"

	"souk/internal/chain/registry"
	"souk/internal/market/catalog"
	"souk/internal/market/hire"
	"souk/internal/model/capability"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/payment/budget"
)

// LeftToday is the room in the tightest of the daily caps on a caller's queries.
func (m *Manager) LeftToday(ctx context.Context, caller session.Caller) (money.Amount, error) {
	_, left, err := budget.Tightest(m.cfg.DB.Read(ctx), m.dailyCaps(caller))
	return left, err
}

func (m *Manager) dailyCaps(caller session.Caller) []budget.Limit {
	return append(budget.OfCaller(caller.ID, caller.DailyCap), m.cfg.WalletLimits(m.cfg.Wallet)...)
}

// Offers gives a page of the capabilities for which an agent could be hired now, among those that are eligible.
func (m *Manager) Offers(ctx context.Context, snapshot *catalog.Snapshot, search wire.OfferSearch, eligible func(registry.Agent) bool) (wire.Offers, error) {
	found := wire.Offers{Offers: []wire.Offer{}}
	need := hire.Need{Units: 1, Funds: math.MaxInt64, Barred: func(agent registry.Agent) string {
		if eligible(agent) {
			return ""
		}
		return "it is not eligible"
	}}
	names := matching(snapshot, search.Words, eligible)
	names = names[min(search.Skip, len(names)):]
	names, found.More = names[:min(search.Limit, len(names))], len(names) > search.Limit
	for _, role := range m.rolesOf(ctx, snapshot, names) {
		need.Capability = role.Capability
		ranking, err := m.cfg.Hirer.Rank(ctx, snapshot, need)
		if err != nil {
			return found, err
		}
		if ranking.Winner == nil {
			continue
		}
		offer := wire.Offer{Capability: role.Capability, Description: role.Description, ExampleRequests: role.Examples}
		if offer.Price, err = hire.Cost(*ranking.Winner, 1); err != nil {
			return found, err
		}
		if offer.InputSchema, err = json.Marshal(role.Schema()); err != nil {
			offer.InputSchema = json.RawMessage("{}") // One stranger's schema must not hide the whole market.
		}
		found.Offers = append(found.Offers, offer)
	}
	return found, ctx.Err()
}

// matching gives the capabilities whose listings have the most of the words. The standard ones come first, and then those
// with the most jobs done and the oldest listing, so that a flood of new ones pushes out none that is in use.
func matching(snapshot *catalog.Snapshot, words string, eligible func(registry.Agent) bool) []string {
	var names []string
	wanted, standing := strings.Fields(strings.ToLower(words)), map[string]int64{}
	most := min(len(wanted), 1)
	for _, agent := range snapshot.All() {
		found := wordsIn(agent.Listing, wanted)
		if found < most || !eligible(agent) {
			continue
		}
		if found > most {
			most, names, standing = found, nil, map[string]int64{}
		}
		if _, seen := standing[agent.Capability]; !seen {
			names = append(names, agent.Capability)
		}
		standing[agent.Capability] += agent.JobsDone
	}
	for _, name := range names {
		if _, standard := capability.Lookup(name); standard {
			standing[name] = math.MaxInt64
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(standing[b], standing[a]) })
	return names
}

// wordsIn counts the words, which are in lower case, that a listing has.
func wordsIn(listing registry.Listing, words []string) (found int) {
	text := strings.ToLower(listing.Capability + " " + listing.Role + " " + listing.Description)
	for _, word := range words {
		if strings.Contains(text, word) {
			found++
		}
	}
	return found
}
