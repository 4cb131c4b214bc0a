// Package town runs the city: its clock and its house agents.
package town

// Town is the running city.
type Town struct{}
