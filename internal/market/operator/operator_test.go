package operator

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"souk/internal/chain/registry"
	"souk/internal/market/hire"
	"souk/internal/model/money"
	"souk/internal/platform/safehttp"
)

func TestVetting(t *testing.T) {
	id := func(id string) error { return VetID(id, []string{"prc_pro"}, []string{"moon_lore", "wave"}) }
	local := safehttp.Guard{Loopback: true}
	for i, c := range []struct {
		err  error
		says string
	}{
		{id("moon_lore2"), ""},
		{id("soukous"), ""},
		{id("m00n_lore"), "like moon_lore"},
		{id("moon_1ore"), "like moon_lore"},
		{id("moonlore_"), "like moon_lore"},
		{id("r_noon_lore"), "like moon_lore"},
		{id("vvave"), "like wave"},
		{id("prc_pr0"), "like prc_pro"},
		{id("prc_pro"), "built-in"},
		{id("adrnin"), "reserved"},
		{id("s0uk_math"), "reserved"},
		{VetCapability("math", "MathSolver"), ""},
		{VetCapability("rnath", "Sums"), "like the standard math"},
		{VetCapability("sums", "mathsolver"), "reserved for the capability math"},
		{VetCapability("service_repair", "Repair"), "the city's"},
		{VetEndpoint("http://127.0.0.1:9402/a?b=c", local, false), ""},
		{VetEndpoint("http://localhost:9402", safehttp.Guard{}, false), "not public"},
		{VetEndpoint("http://localhost:9402", local, true), "must be https"},
		{VetEndpoint("http://0.0.0.0:9402", local, false), "to listen on"},
		{VetEndpoint("http://localhost:99999", local, false), "port"},
		{VetEndpoint("http://:9402", local, false), "with a host"},
	} {
		if (c.err == nil) != (c.says == "") || !strings.Contains(fmt.Sprint(c.err), c.says) {
			t.Errorf("case %d: got %v, want %q", i, c.err, c.says)
		}
	}
}

func TestWhatWouldHaveWonWinsAndOneStepLessDoesNot(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		formula := hire.Formula{PriceUnit: rapid.SampledFrom([]money.Amount{money.Micro, 1000, money.Unit}).Draw(t, "unit")}
		draw := func(number int64) registry.Agent {
			return registry.Agent{
				Number: number, Reputation: rapid.Int64Range(0, topReputation).Draw(t, "reputation"),
				Listing: registry.Listing{ID: fmt.Sprint(number), PriceMicro: rapid.Int64Range(1, 50_000).Draw(t, "price")},
			}
		}
		loser, winner := draw(1), draw(2)
		if formula.Compare(loser, winner) < 0 {
			loser, winner = winner, loser
		}
		wins := func(price, reputation int64) bool {
			changed := loser
			changed.PriceMicro, changed.Reputation = price, reputation
			return formula.Rank([]registry.Agent{changed, winner}, func(registry.Agent) string { return "" }).Winner.ID == loser.ID
		}
		if price := formula.WinningPrice(loser, winner); price > 0 && !wins(price, loser.Reputation) || wins(price+1, loser.Reputation) {
			t.Errorf("price %d", price)
		}
		reputation := winningReputation(formula, loser, winner)
		if reputation == 0 && wins(loser.PriceMicro, topReputation) ||
			reputation > 0 && (!wins(loser.PriceMicro, reputation) || wins(loser.PriceMicro, reputation-1)) {
			t.Errorf("reputation %d", reputation)
		}
	})
}

func TestJobsToReach(t *testing.T) {
	// From 5,000, two successes give 5,050 and 5,099. Above 9,900 they add nothing.
	if got := [3]int{jobsToReach(5000, 5099), jobsToReach(5000, 5100), jobsToReach(5000, 9950)}; got != [3]int{2, 3, 0} {
		t.Error(got)
	}
}

func TestCSVHoldsNoFormula(t *testing.T) {
	var sheet strings.Builder
	err := Earnings{Agent: "acme", Jobs: []Sale{{Amount: 20_000, Payer: "\t@SUM(A1)", Payee: "-1+1;=2", Tx: "=1,\n2"}}}.WriteCSV(&sheet)
	if want := `,acme,0.002,'@SUM(A1),'-1+1;'=2,"'=1, 2"` + "\n"; err != nil || !strings.HasSuffix(sheet.String(), want) {
		t.Errorf("%v: %s", err, sheet.String())
	}
}
