package city

import (
	"fmt"
	"slices"

	"souk/internal/games/world"
)

// Version is the latest version of the rules.
const Version = 2

// Upgrade is the params of an upgrade event, by which a city takes up the next version of the rules.
type Upgrade struct {
	Version int `json:"version"`
}

// RulesVersion is the version that the next event will be judged by.
func (s *State) RulesVersion() int {
	return max(s.Version, 1)
}

// v1 marks each place where old logs need the first version's behaviour. Checkpoints sign the state's JSON, so under it
// no later field may be set and no sentence may differ.
func (s *State) v1() bool {
	return s.Version == 0
}

func (s *State) upgrade(params []byte) error {
	var to Upgrade
	if err := decode(params, &to); err != nil {
		return err
	}
	if to.Version > Version {
		return fmt.Errorf("%w: the city has taken up version %d", world.ErrUnknownRules, to.Version)
	}
	if to.Version != s.RulesVersion()+1 {
		return world.Malformed("the city is at version %d, and cannot go to %d", s.RulesVersion(), to.Version)
	}
	s.Version = to.Version
	for _, a := range s.Agents {
		s.upgradeAgent(a)
	}
	for _, f := range s.Firms {
		s.upgradeFirm(f)
	}
	s.estimateCosts()
	for _, a := range s.Agents {
		if a.Task != nil && a.Task.Carrying == nil {
			next, _ := actionRules[a.Task.Type].plan(s, a, a.Task.Action) // One that is illegal now is refused on arrival.
			a.Task.Terms = next.terms
		}
	}
	s.decide("rules", CityHall, true, "The city took up version %d of its rules", to.Version)
	return nil
}

// upgradeAgent goes by what a character has, since version 1 kept no record of where it came from.
func (s *State) upgradeAgent(a *Agent) {
	a.Earned = max(0, s.netWorth(a)-StartingCash)
	for product, quantity := range a.Inventory {
		a.markStored(product, max(0, quantity-a.PaidGoods[product]))
	}
}

func (s *State) upgradeFirm(f *Firm) {
	switch f.Kind {
	case KindService:
		f.Product = s.serviceID(f.Product)
	case KindProducer:
		if starter := starterFor(f.Product); starter != nil && !f.ProductionPlan.follows(starter) {
			f.ProductionPlan = starter.clone()
			s.chronicle(f, "recipe", "%s went back to the usual recipe for %s", f.Name, f.Product)
		}
		s.storeUnusedInputs(f)
	}
}

// estimateCosts takes the cheapest recipe in use for goods that were made before costs were recorded. The second round
// prices those that are made of other made goods, such as bread.
func (s *State) estimateCosts() {
	for range 2 {
		var seen []string
		for _, f := range s.Firms {
			if f.Kind == KindProducer {
				s.noteCost(f.ProductionPlan, !slices.Contains(seen, f.Product))
				seen = append(seen, f.Product)
			}
		}
	}
}
