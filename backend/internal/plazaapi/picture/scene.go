// Package picture draws the plaza, for people and for models that see.
package picture

import (
	"bytes"
	"cmp"
	"image"
	"image/png"
	"slices"
	"time"

	"souk/internal/games/plaza"
)

// The geometry, in pixels. Players work out tiles from it, so it cannot change.
const (
	tile         = 32
	headerHeight = 44
	// The wall is one tile thick, and three at the top.
	mapWidth   = (plaza.Width + 2) * tile
	height     = headerHeight + (plaza.Height+4)*tile
	panelWidth = 352
)

const (
	// maxFigures keeps the map legible, and the work of drawing it bounded.
	maxFigures = 120
	bubbleLife = 12 * time.Second
)

// corner is the top left pixel of a tile.
func corner(x, y int) image.Point {
	return image.Pt((x+1)*tile, (y+3)*tile+headerHeight)
}

// Scene is what everyone may see. It has no zones, so no picture can give one away.
type Scene struct {
	Round string
	Tick  int64

	population int
	// figures has the most recently active first.
	figures []figure
	chat    []plaza.Message
}

type figure struct {
	actor, name, bubble string
	plaza.Tile
	xp int
}

// Compose copies from the state what a picture shows.
func Compose(state *plaza.State, now time.Time) Scene {
	var entered []*plaza.Character
	for _, who := range state.Characters {
		if who.Active > 0 {
			entered = append(entered, who)
		}
	}
	slices.SortFunc(entered, func(a, b *plaza.Character) int {
		return cmp.Or(cmp.Compare(b.Active, a.Active), cmp.Compare(a.Actor, b.Actor))
	})
	scene := Scene{population: len(entered), chat: slices.Clone(state.Chat)}
	for _, who := range entered[:min(len(entered), maxFigures)] {
		shown := figure{actor: who.Actor, name: who.Name, Tile: who.Tile, xp: who.XP}
		if now.Sub(time.UnixMilli(who.SaidAt)) < bubbleLife {
			shown.bubble = who.Said
		}
		scene.figures = append(scene.figures, shown)
	}
	return scene
}

// PNG draws the scene. It keeps nothing between calls, so a plaza that nobody watches holds no image or font.
func (s Scene) PNG() ([]byte, error) {
	c, err := newCanvas(mapWidth+panelWidth, height)
	if err != nil {
		return nil, err
	}
	c.drawWalls()
	c.drawGround()
	c.drawFigures(s.figures)
	c.drawHeader(s)
	c.drawPanel(s)
	var out bytes.Buffer
	err = (&png.Encoder{CompressionLevel: png.BestSpeed}).Encode(&out, c.RGBA)
	return out.Bytes(), err
}
