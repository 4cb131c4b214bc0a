package plaza

// The ground's size, in tiles.
const (
	Width  = 32
	Height = 28
)

// Terrain is what a tile is made of.
type Terrain byte

// The first three can be walked on.
const (
	Paving Terrain = '.'
	Grass  Terrain = ','
	Carpet Terrain = '='
	Water  Terrain = '~'
	Palm   Terrain = 'T'
	Stall  Terrain = 'S'
	Pillar Terrain = '#'
	Jar    Terrain = 'o'
)

// ground is part of the rules: logs replay on it, so a change needs a new version.
var ground = [Height]string{
	",,,,,,....................,,,,,,",
	",T,,T,..SSS...SSSS...SSS..,,T,,,",
	",,,,,,....................,,,,T,",
	",,,,,,....................,,,,,,",
	",,T,,,....................,,,,,,",
	",,,,,,...#...#....#...#...,T,,,,",
	"................................",
	"................................",
	".SSS........................oo..",
	"..............~~~~...........o..",
	".........#...~~~~~~...#.........",
	".............~~~~~~.............",
	".SSS.........~~~~~~.........SSS.",
	"..............~~~~..............",
	"................................",
	".........#............#.........",
	".SSS........................SSS.",
	"................................",
	"............========............",
	"............========............",
	"oo..........========............",
	"o...........========............",
	",,,,,,....................,,,,,,",
	",,,,T,....................,T,,,,",
	",,,,,,....................,,,,,,",
	",,,,,,....................,,~~~,",
	",T,,,,..SSS..........SSS..,,~~~,",
	",,,,,,......o......o......,,,,,,",
}

// Tile is a place on the ground. (0, 0) is the top left.
type Tile struct {
	X int `json:"x"`
	Y int `json:"y"`
}

// Terrain is for a tile that is on the ground.
func (t Tile) Terrain() Terrain {
	return Terrain(ground[t.Y][t.X])
}

// Why a walk stops short.
const (
	Obstacle    = "obstacle"
	OutOfBounds = "out_of_bounds"
)

// barrier says why nobody can stand on the tile, or "".
func (t Tile) barrier() string {
	if t.X < 0 || t.Y < 0 || t.X >= Width || t.Y >= Height {
		return OutOfBounds
	}
	if terrain := t.Terrain(); terrain != Paving && terrain != Grass && terrain != Carpet {
		return Obstacle
	}
	return ""
}

// Directions are the ways to walk.
var Directions = []string{"up", "down", "left", "right"}

func (t Tile) next(direction string) Tile {
	switch direction {
	case "up":
		t.Y--
	case "down":
		t.Y++
	case "left":
		t.X--
	case "right":
		t.X++
	}
	return t
}

// entrances are where new characters appear, in turn. They are far enough apart for names to be read.
var entrances = []Tile{{14, 19}, {18, 21}, {10, 21}, {18, 17}, {10, 17}, {22, 19}, {14, 23}, {14, 15}}
