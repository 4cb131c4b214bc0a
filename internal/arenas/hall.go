// Package arenas runs matches: seats, deadlines, house bots and records.
package arenas

// Hall holds a node's arenas.
type Hall struct{}
