package plaza

import (
	"slices"

	"souk/internal/games/world"
)

const (
	// ZoneXP is earned by a character's first visit to a zone.
	ZoneXP   = 10
	zoneSide = 3
)

var zoneNames = []string{
	"Spice Cellar", "Storyteller's Circle", "Old Cistern", "Lantern Nook",
	"Coppersmith's Echo", "Pigeon Post", "Buried Mosaic", "Cat's Siesta",
}

// Zone is a secret square of open ground. Nothing marks it.
type Zone struct {
	Name string `json:"name"`
	// Corner is its top left tile.
	Corner Tile `json:"corner"`
}

func (z Zone) holds(t Tile) bool {
	return t.X >= z.Corner.X && t.X < z.Corner.X+zoneSide && t.Y >= z.Corner.Y && t.Y < z.Corner.Y+zoneSide
}

func (z Zone) isOpen() bool {
	for i := range zoneSide * zoneSide {
		if (Tile{z.Corner.X + i%zoneSide, z.Corner.Y + i/zoneSide}).barrier() != "" {
			return false
		}
	}
	return !slices.ContainsFunc(entrances, z.holds)
}

// crowds says that one walk could touch both zones, whereas a receipt names only one.
func (z Zone) crowds(other Zone) bool {
	across := max(z.Corner.X-other.Corner.X, other.Corner.X-z.Corner.X)
	down := max(z.Corner.Y-other.Corner.Y, other.Corner.Y-z.Corner.Y)
	return min(across, down) < zoneSide && max(across, down) < zoneSide+MaxSteps-1
}

// placeZones is the only use of the seed, so nothing else that players see can give it away.
func placeZones(dice world.Dice) []Zone {
	var sites, zones []Zone
	for i := range Width * Height {
		if site := (Zone{Corner: Tile{i % Width, i / Width}}); site.isOpen() {
			sites = append(sites, site)
		}
	}
	for _, name := range zoneNames {
		if len(sites) == 0 {
			break
		}
		zone := Zone{Name: name, Corner: sites[dice.Roll(len(sites))].Corner}
		zones, sites = append(zones, zone), slices.DeleteFunc(sites, zone.crowds)
	}
	return zones
}
