package arena

import "slices"

// The court, and the storm that closes on its centre.
const (
	Size = 11
	// The storm takes the outer ring on turn StormBegins, and one more every StormEvery turns.
	StormBegins = 8
	StormEvery  = 5
	StormDamage = 3
)

// Tile is a place in the court. X grows to the east and Y to the south, from 0.
type Tile struct {
	X int `json:"x"`
	Y int `json:"y"`
}

// Centre is the last tile that the storm leaves.
var Centre = Tile{Size / 2, Size / 2}

// Wells cannot be walked on. They stop no attack.
var Wells = []Tile{{3, 3}, {7, 3}, {3, 7}, {7, 7}, {5, 1}, {5, 9}, {1, 5}, {9, 5}}

// Each gate is a mirror image of the others, so none is a better start.
var gates = []Tile{{3, 0}, {7, 0}, {10, 3}, {10, 7}, {7, 10}, {3, 10}, {0, 7}, {0, 3}}

// Distance counts steps, a diagonal as one.
func (t Tile) Distance(to Tile) int {
	return max(t.X-to.X, to.X-t.X, t.Y-to.Y, to.Y-t.Y)
}

// walkable is false for a well, and beyond the walls.
func (t Tile) walkable() bool {
	return t.Distance(Centre) <= Size/2 && !slices.Contains(Wells, t)
}

// Directions go clockwise, as steps does.
var (
	Directions = []string{"north", "northeast", "east", "southeast", "south", "southwest", "west", "northwest"}
	steps      = []Tile{{0, -1}, {1, -1}, {1, 0}, {1, 1}, {0, 1}, {-1, 1}, {-1, 0}, {-1, -1}}
)

// Step gives the next tile in one of the Directions.
func (t Tile) Step(direction string) Tile {
	step := steps[slices.Index(Directions, direction)]
	return Tile{t.X + step.X, t.Y + step.Y}
}

// toward gives the direction of the free tile that is nearest to a goal, or "" if none is nearer than this one.
func (t Tile) toward(goal Tile, taken func(Tile) bool) (direction string) {
	gap := func(from Tile) int { return (from.X-goal.X)*(from.X-goal.X) + (from.Y-goal.Y)*(from.Y-goal.Y) }
	best := gap(t)
	for _, way := range Directions {
		if next := t.Step(way); next.walkable() && !taken(next) && gap(next) < best {
			direction, best = way, gap(next)
		}
	}
	return direction
}

// SafeRadius is how far from the centre a fighter can end a turn and be out of the storm.
func SafeRadius(turn int) int {
	if turn < StormBegins {
		return Size / 2
	}
	return max(Size/2-1-(turn-StormBegins)/StormEvery, 0)
}

func (s *State) taken(tile Tile) bool {
	return slices.ContainsFunc(s.bodies(), func(b *Body) bool { return b.At == tile })
}
