package bridge

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
)

func TestOrdersInPlainWords(t *testing.T) {
	if testing.Short() {
		t.Skip("founds a city")
	}
	t.Parallel()
	server := souktest.Prepared(t, souktest.WithCity).Serve("--trials=false")
	declined := func(query string, says ...string) session.Session {
		t.Helper()
		s := server.Ended(t, server.Submit(t, souktest.Query(query)))
		expect.Equal(t, query, fmt.Sprint(s.Status, " ", s.Spent), "declined 0")
		expect.Contains(t, s.Answer, says...)
		return s
	}

	quote := declined("how much would it cost to buy 10 flour", "Nothing has been bought")
	expect.Equal(t, "suggestions beyond the budget", len(declined("how much would it cost to buy 9000 flour", "raise the budget").Suggestions), 0)
	declined("buy 10 flour from Nobody", "House Mill 1", "House Mill 2")
	declined("buy 2 knives", `No firm in the city has "knives"`, "flour")
	declined("buy a knife", `No firm in the city has "knife"`)
	after := func(earlier session.Session, query string) session.Session {
		return server.Ended(t, server.Submit(t, fmt.Sprintf(`{"query": %q, "after": %q}`, query, earlier.ID)))
	}
	cost := after(ask(t, server, "2 + 2"), "how much would it cost to buy 10 flour")
	expect.Equal(t, "a figure from before the quote, doubled", after(cost, "double that").Status, session.Declined)
	orders, _ := orderEvents(t, server, 0)
	expect.Equal(t, "orders so far", len(orders), 0)

	taken := server.Ended(t, server.Submit(t, string(expect.Must(json.Marshal(quote.Suggestions[0].Request)))))
	expect.Contains(t, taken.Answer, "Bought 10 flour")
	expect.Contains(t, quote.Answer, "would cost "+taken.Spent.String()+" USDC")

	mills := souktest.Get[wire.Agents](t, server, "/api/agents?capability=supply_flour").Agents
	for _, name := range []string{"House Mill 1", "House Mill 2"} {
		named := mills[slices.IndexFunc(mills, func(mill wire.Agent) bool { return strings.Contains(mill.Description, name) })]
		expect.Equal(t, "the seller", paidHire(ask(t, server, "buy 2 flour from "+name)).Agent, named.ID)
	}
	corrected := ask(t, server, "buy 3 flour, no make that 5")
	expect.Equal(t, "steps", len(corrected.Steps), 1)
	expect.Contains(t, corrected.Answer, "Bought 5 flour")
}
