package city

import (
	"testing"

	"souk/internal/testkit/expect"
)

func TestProductsKeepTheNamesThatPlayersWrote(t *testing.T) {
	for _, name := range []string{"crème brûlée", "3d printer", "緑茶"} {
		s := &State{Version: Version, Products: map[string]*Product{}}
		written := &ProductionPlan{OutputProduct: name, Inputs: []Input{{"сахар", 1}, {"cane_sugar", 1}}, OutputQuantity: 1}
		s.registerRecipe("agent_1", written.normalised())
		s.keepRecipeSpellings(written)
		s.Firms = []*Firm{{Business: Business{Trade: Trade{Type: "Café Service", Category: Slug("Café Service"), Product: "caf" + checksummed.FindString(Slug("Café Service"))}}}}
		names := s.Names()
		expect.Equal(t, "the output", names.Of(Slug(name)), name)
		expect.Equal(t, "the inputs", names.Of(Slug("сахар"))+", "+names.Of("cane_sugar"), "сахар, cane sugar")
		expect.Equal(t, "a service", names.Of(s.Firms[0].Product), "Café")
		expect.Equal(t, "news", names.Spell(News{Text: "ada_b sold 2 " + Slug(name)}).Text, "ada_b sold 2 "+name)
	}
}

func TestNoCharacterPassesForTheKeeperOrABuyer(t *testing.T) {
	for name, reserved := range map[string]bool{"The keeper": true, "KEEPER": true, "the City Hall": true, "Residents": true, "Buyer GABC2345": true, "Beekeeper": false} {
		expect.Equal(t, name, (&State{Version: Version}).isReserved(name), reserved)
		expect.Equal(t, name+" in old logs", new(State).isReserved(name), false)
	}
}
