package picture

import (
	"fmt"
	"image"
	"slices"
)

const (
	panel rgb = 0x2e231c
	muted rgb = 0xc9b79c
	gold  rgb = 0xffc95c

	margin     = 16
	lineHeight = 22
	left       = mapWidth + margin
	right      = mapWidth + panelWidth - margin
	// The list of players has rosterLines lines, and the chat has the rest.
	rosterLines = 14
	chatTop     = headerHeight + (rosterLines+4)*lineHeight
)

func (c *canvas) drawHeader(s Scene) {
	c.fill(image.Rect(0, 0, mapWidth+panelWidth, headerHeight), ink)
	c.write(c.title, margin, 30, "The plaza", gold)
	c.write(c.body, 150, 29, "x grows to the right, y downward.  Water, stalls, pillars, palms and jars block the way.  Secret zones are not shown.", muted)
	status := fmt.Sprintf("%s  ·  tick %d", s.Round, s.Tick)
	c.write(c.strong, right-measure(c.strong, status), 29, status, cream)
}

func (c *canvas) drawPanel(s Scene) {
	c.fill(image.Rect(mapWidth, headerHeight, mapWidth+panelWidth, height), panel)
	y := c.heading(headerHeight, fmt.Sprintf("Players (%d)", s.population))
	listed := s.figures[:min(len(s.figures), rosterLines)]
	for _, who := range listed {
		xp := fmt.Sprintf("%d XP", who.xp)
		c.write(c.strong, left, y, shorten(c.strong, who.name, 176), robe(who.actor))
		c.write(c.body, left+184, y, fmt.Sprintf("(%d, %d)", who.X, who.Y), cream)
		c.write(c.body, right-measure(c.body, xp), y, xp, muted)
		y += lineHeight
	}
	if rest := s.population - len(listed); rest > 0 {
		c.write(c.body, left, y, fmt.Sprintf("and %d who acted longer ago", rest), muted)
	}
	c.drawChat(s)
}

// drawChat shows as many of the latest messages as fit, oldest first. A long one has its text on a second line.
func (c *canvas) drawChat(s Scene) {
	y := c.heading(chatTop, "Chat")
	indents := make([]int, len(s.chat))
	first, room := len(s.chat), (height-margin-y)/lineHeight+1
	for i, message := range slices.Backward(s.chat) {
		indents[i] = measure(c.strong, message.Name+": ")
		room--
		if left+indents[i]+measure(c.body, message.Text) > right {
			indents[i], room = 0, room-1
		}
		if room >= 0 {
			first = i
		}
	}
	for i, message := range s.chat[first:] {
		c.write(c.strong, left, y, shorten(c.strong, message.Name, right-left-8)+":", robe(message.Actor))
		indent := indents[first+i]
		if indent == 0 {
			indent, y = margin, y+lineHeight
		}
		c.write(c.body, left+indent, y, message.Text, cream)
		y += lineHeight
	}
}

// heading gives the baseline of the first line beneath it.
func (c *canvas) heading(top int, text string) int {
	c.write(c.strong, left, top+26, text, gold)
	c.fill(image.Rect(left, top+34, right, top+35), wallDark)
	return top + 58
}
