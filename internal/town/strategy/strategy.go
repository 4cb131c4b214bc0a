// Package strategy is how the house agents play: a function from a player's own view to its next action.
package strategy

import "souk/internal/world/city"

// The roles and risk tolerances in a manifest that the strategy heeds.
const (
	Farmer  = "farmer"
	Miller  = "miller"
	Baker   = "baker"
	Courier = "courier"

	Cautious   = "cautious"
	Aggressive = "aggressive"
)

// Decide gives the player's next action, or false if there is nothing worth doing now.
func Decide(city.View) (city.Action, bool) {
	return city.Action{}, false
}
