package picture

import (
	"image"
	"image/color"
	"math"
	"strconv"

	"golang.org/x/image/vector"

	"souk/internal/games/plaza"
)

const (
	wall     rgb = 0xb9683f
	wallDark rgb = 0x7c3f24
	ruler    rgb = 0x4a2a1a
)

// drawWalls draws the arcade at the top, and a ruler on each side.
func (c *canvas) drawWalls() {
	c.fill(image.Rect(0, headerHeight, mapWidth, height), ruler)
	c.fill(box(corner(-1, -3), 0, 0, mapWidth, 2*tile), wall)
	for x := -1; x <= plaza.Width; x += 2 {
		at := corner(x, -3)
		c.fill(box(at, 8, 0, 16, 7), wallDark)
		c.fill(box(at, 40, 0, 16, 7), wallDark)
		c.oval(box(at, 13, 15, 38, 38), wallDark)
		c.fill(box(at, 13, 34, 38, 30), wallDark)
		c.fill(box(at, 31, 15, 2, 14), ruler)
		c.rounded(box(at, 27, 28, 10, 14), 4, rgb(0xffc95c))
	}
	mark := func(x, y, number int) {
		area := box(corner(x, y), 0, 0, tile, tile)
		if number%2 == 1 {
			c.fill(area, rgb(0x5c3622))
		}
		c.writeCentred(c.strong, area, strconv.Itoa(number), cream)
	}
	for x := range plaza.Width {
		mark(x, -1, x)
		mark(x, plaza.Height, x)
	}
	for y := range plaza.Height {
		mark(-1, y, y)
		mark(plaza.Width, y, y)
	}
}

// drawGround keeps each obstacle within its tile, so that what looks open is open.
func (c *canvas) drawGround() {
	for i := range plaza.Width * plaza.Height {
		here := plaza.Tile{X: i % plaza.Width, Y: i / plaza.Width}
		at, terrain := corner(here.X, here.Y), here.Terrain()
		c.fill(box(at, 0, 0, tile, tile), floor(terrain)[(here.X+here.Y)%2])
		c.fill(box(at, 0, 0, tile, 1), color.NRGBA{A: 0x1c})
		c.fill(box(at, 0, 1, 1, tile-1), color.NRGBA{A: 0x1c})
		switch terrain {
		case plaza.Carpet:
			c.rounded(box(at, 11, 11, 10, 10), 3, rgb(0xecc9a0))
		case plaza.Water:
			c.rounded(box(at, 5, 9, 13, 3), 2, rgb(0xa8def0))
			c.rounded(box(at, 15, 21, 12, 3), 2, rgb(0xa8def0))
		case plaza.Palm:
			c.drawPalm(at)
		case plaza.Stall:
			c.drawStall(at, here)
		case plaza.Pillar:
			c.rounded(box(at, 2, 2, 29, 29), 4, rgb(0x5f5a55))
			c.oval(box(at, 6, 6, 21, 21), rgb(0xa7a097))
			c.oval(box(at, 11, 11, 11, 11), rgb(0x847d75))
		case plaza.Jar:
			c.oval(box(at, 3, 7, 26, 24), rgb(0x9c4a26))
			c.fill(box(at, 5, 17, 22, 3), rgb(0xe9b872))
			c.rounded(box(at, 9, 2, 14, 8), 3, wallDark)
		}
	}
}

// floor gives the two shades of a terrain's chequer.
func floor(terrain plaza.Terrain) [2]rgb {
	switch terrain {
	case plaza.Grass, plaza.Palm:
		return [2]rgb{0xbcd68f, 0xb4d086}
	case plaza.Carpet:
		return [2]rgb{0xdfa284, 0xda997b}
	case plaza.Water:
		return [2]rgb{0x2f8fbf, 0x2b88b8}
	}
	return [2]rgb{0xf0e0bd, 0xead8b2}
}

func (c *canvas) drawPalm(at image.Point) {
	c.oval(box(at, 3, 3, 28, 28), shadow)
	c.shape(box(at, 0, 0, tile, tile), rgb(0x1f6b3a), func(path *vector.Rasterizer, w, h float32) {
		const fronds = 7
		spoke := func(turn, reach float64) (x, y float32) {
			sin, cos := math.Sincos(turn * 2 * math.Pi / fronds)
			return w/2 + float32(reach*sin), h/2 - float32(reach*cos)
		}
		path.MoveTo(spoke(-0.5, 5))
		for frond := range fronds {
			turn := float64(frond)
			leftX, leftY := spoke(turn-0.5, 20)
			rightX, rightY := spoke(turn+0.3, 20)
			endX, endY := spoke(turn+0.5, 5)
			path.CubeTo(leftX, leftY, rightX, rightY, endX, endY)
		}
	})
	c.oval(box(at, 12, 12, 8, 8), rgb(0x8a5a2b))
}

var (
	awnings = []rgb{0xc8372d, 0x1f7a8c, 0x7b3f98, 0xd9822b}
	wares   = []rgb{0xf2b134, 0xd1495b, 0x7fb069}
)

func (c *canvas) drawStall(at image.Point, here plaza.Tile) {
	c.fill(box(at, 0, 0, tile, tile), rgb(0x6b4226))
	for stripe := range 4 {
		paint := awnings[(here.X/7+here.Y/4)%len(awnings)]
		if stripe%2 == 1 {
			paint = cream
		}
		c.fill(box(at, stripe*8, 0, 8, 15), paint)
		c.oval(box(at, stripe*8, 11, 8, 8), paint)
	}
	for heap := range 3 {
		c.oval(box(at, 2+heap*10, 22, 8, 7), wares[(heap+here.X)%len(wares)])
	}
}
