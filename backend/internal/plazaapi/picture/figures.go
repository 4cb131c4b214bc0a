package picture

import (
	"hash/crc32"
	"image"
	"slices"
)

var robes = []rgb{0xff6b6b, 0x4dabf7, 0x51cf66, 0xcc7bf0, 0xffa94d, 0x38d9c9, 0xf783c0, 0xffe066}

func robe(actor string) rgb {
	return robes[crc32.ChecksumIEEE([]byte(actor))%uint32(len(robes))]
}

// drawFigures puts the most recently active on top, and gives their bubbles and names the first choice of room.
func (c *canvas) drawFigures(figures []figure) {
	var taken []image.Rectangle
	for _, who := range slices.Backward(figures) {
		at := corner(who.X, who.Y)
		taken = append(taken, box(at, 4, 2, tile-8, tile-4))
		c.oval(box(at, 3, 25, 26, 7), shadow)
		c.rounded(box(at, 5, 13, 22, 18), 8, ink)
		c.rounded(box(at, 7, 15, 18, 14), 6, robe(who.actor))
		c.oval(box(at, 8, 1, 16, 16), ink)
		c.oval(box(at, 10, 3, 12, 12), cream)
		c.fill(box(at, 13, 7, 2, 3), ink)
		c.fill(box(at, 17, 7, 2, 3), ink)
	}
	var bubbles []image.Rectangle
	for _, who := range figures {
		area := centred(who, measure(c.strong, who.bubble)+20, 28, -36)
		if who.bubble != "" && !slices.ContainsFunc(bubbles, area.Overlaps) { // The chat has one that is left out.
			bubbles = append(bubbles, area)
			c.drawBubble(who, area)
		}
	}
	taken = append(taken, bubbles...)
	for _, who := range figures {
		if tag, found := placeName(who, measure(c.label, who.name)+12, taken); found {
			taken = append(taken, tag)
			c.rounded(tag, 6, ink)
			c.writeCentred(c.label, tag, who.name, robe(who.actor))
		}
	}
}

func (c *canvas) drawBubble(who figure, area image.Rectangle) {
	tail := box(corner(who.X, who.Y), 8, -10, 16, 11)
	c.rounded(area, 10, ink)
	c.pointer(tail, ink)
	c.rounded(area.Inset(2), 8, white)
	c.pointer(box(tail.Min, 3, -1, 10, 8), white)
	c.writeCentred(c.strong, area, who.bubble, ink)
}

// centred puts a box on a figure's column, drop pixels down from the top of its tile, and keeps it on the map.
func centred(who figure, width, height, drop int) image.Rectangle {
	at := corner(who.X, who.Y)
	at.X = min(max(at.X+(tile-width)/2, 2), mapWidth-width-2)
	return box(at, 0, drop, width, height)
}

// placeName tries each side of a figure, so as to hide nothing. In a crowd there may be no room.
func placeName(who figure, width int, taken []image.Rectangle) (image.Rectangle, bool) {
	const tall = 18
	at := corner(who.X, who.Y)
	for _, tag := range []image.Rectangle{
		centred(who, width, tall, tile), centred(who, width, tall, -tall), box(at, tile, 8, width, tall), box(at, -width, 8, width, tall),
	} {
		if tag.In(image.Rect(0, 0, mapWidth, height)) && !slices.ContainsFunc(taken, tag.Overlaps) {
			return tag, true
		}
	}
	return image.Rectangle{}, false
}
