package cityhost

import (
	"fmt"
	"slices"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/games/city"
	"souk/internal/games/cityhost/strategy"
	"souk/internal/games/world"
)

// actionsPerRound bounds what one house agent adds to the log between two ticks.
const actionsPerRound = 4

// roster has two rivals in each trade. Their keys are derived from their names, so a name must never change.
var roster = slices.Concat(
	rivals("House Farm", strategy.Farmer, "#7a9a3c"),
	rivals("House Mill", strategy.Miller, "#b58a3a"),
	rivals("House Bakery", strategy.Baker, "#c0623d"),
	rivals("House Courier", strategy.Courier, "#3f7fb0"),
)

func rivals(name, role, color string) (pair []city.Manifest) {
	for i, tolerance := range []string{strategy.Cautious, strategy.Aggressive} {
		pair = append(pair, city.Manifest{
			Name: fmt.Sprintf("%s %d", name, i+1), Role: role, RiskTolerance: tolerance, Color: color,
			Objective: "A program of the operator's that keeps the city supplied",
		})
	}
	return pair
}

// Reserved says whether a name is a house agent's, whether or not they are playing.
func Reserved(name string) bool {
	return slices.ContainsFunc(roster, func(m city.Manifest) bool { return city.Slug(m.Name) == city.Slug(name) })
}

type houseAgent struct {
	city.Manifest
	key *keypair.Full
}

func houseAgents(players world.Players) (agents []houseAgent) {
	for _, manifest := range roster {
		agents = append(agents, houseAgent{Manifest: manifest, key: players.Derive(manifest.Name)})
	}
	return agents
}

func (h *Host) activeHouse(s *city.State) (active []houseAgent) {
	for _, agent := range h.house {
		if who, known := s.AgentByAddress(agent.key.Address()); known && !who.Parked {
			active = append(active, agent)
		}
	}
	return active
}

// playHouse gives each house agent its turn. One acts on its own view alone, and as any player would.
func (h *Host) playHouse(turn *turn) error {
	for _, agent := range h.house {
		for range actionsPerRound {
			who, known := turn.State.AgentByAddress(agent.key.Address())
			if !known || who.Busy && !who.Parked { // It looks again when it has arrived.
				break
			}
			action, wanted := strategy.Decide(turn.State.View(who.ID))
			if !wanted {
				break
			}
			receipt, err := turn.Act(agent.key, action.Type, action.Params())
			if err != nil {
				return fmt.Errorf("%s: %w", agent.Name, err)
			}
			if receipt.Rejection != nil {
				break
			}
		}
	}
	return nil
}

// stocked says whether every house agent that sells to the market is open, with this share of its target stock.
func (h *Host) stocked(s *city.State, percent int64) bool {
	if !h.config.HouseAgents {
		return true
	}
	offers := s.Offers()
	for _, agent := range h.house {
		sells := slices.ContainsFunc(offers, func(offer city.Offer) bool {
			return offer.OwnerAddress == agent.key.Address() &&
				(offer.Kind == city.OfferService || 100*offer.Available >= percent*strategy.TargetStock(offer.Slug))
		})
		if !sells && agent.Role != strategy.Farmer {
			return false
		}
	}
	return true
}
