package picture

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"strings"
	"testing"
	"time"

	"souk/internal/games/plaza"
)

var now = time.UnixMilli(1_000_000)

func render(t *testing.T, state *plaza.State) *image.RGBA {
	t.Helper()
	encoded, err := Compose(state, now).PNG()
	if err != nil {
		t.Fatal(err)
	}
	decoded, err := png.Decode(bytes.NewReader(encoded))
	if err != nil {
		t.Fatal(err)
	}
	return decoded.(*image.RGBA)
}

func count(picture *image.RGBA, area image.Rectangle, paint rgb) (pixels int) {
	for y := area.Min.Y; y < area.Max.Y; y++ {
		for x := area.Min.X; x < area.Max.X; x++ {
			if at := picture.RGBAAt(x, y); rgb(at.R)<<16|rgb(at.G)<<8|rgb(at.B) == paint {
				pixels++
			}
		}
	}
	return pixels
}

func tileAt(x, y int) image.Rectangle {
	return image.Rect((x+1)*32, (y+3)*32+44, (x+2)*32, (y+4)*32+44)
}

func TestPicture(t *testing.T) {
	ada := &plaza.Character{Actor: "a", Name: "Ada", Tile: plaza.Tile{X: 25, Y: 26}, Active: 1, Said: "Hello!", SaidAt: now.UnixMilli()}
	bob := &plaza.Character{Actor: "b", Name: "Bob", Tile: plaza.Tile{X: 5, Y: 7}, Active: 1, Said: "Hello!", SaidAt: now.Add(-bubbleLife).UnixMilli()}
	state := &plaza.State{Characters: map[string]*plaza.Character{"a": ada, "b": bob}, Chat: []plaza.Message{{Actor: "a", Name: "Ada", Text: "Hello!"}}}
	picture := render(t, state)

	// The grid takes the first row and column of a tile's pixels, so only the exact place has water in both corners.
	pond, water := tileAt(28, 25), floor(plaza.Water)[1]
	if count(picture, box(pond.Min, 0, 0, 2, 2), water) != 1 || count(picture, box(pond.Max, -1, -1, 2, 2), water) != 1 {
		t.Error("the pond is not where the formula puts it")
	}
	if count(picture, tileAt(25, 26), robe("a")) < 100 || count(picture, tileAt(25, 27), robe("a")) == 0 {
		t.Error("Ada is not on her tile, with her name below")
	}
	if count(picture, tileAt(25, 25), white) == 0 || count(picture, tileAt(5, 6), white) != 0 {
		t.Error("only the new message should have a bubble")
	}
	if count(picture, image.Rect(mapWidth, chatTop, mapWidth+panelWidth, height), robe("a")) == 0 {
		t.Error("the chat is missing")
	}
	for _, wall := range []image.Rectangle{tileAt(7, -1), tileAt(7, plaza.Height), tileAt(-1, 7), tileAt(plaza.Width, 7)} {
		if count(picture, wall, cream) == 0 {
			t.Errorf("no ruler at %v", wall)
		}
	}

	state.Zones, bob.Visited = []plaza.Zone{{Name: "Den", Corner: bob.Tile}, {Name: "Attic"}}, []string{"Den"}
	if !bytes.Equal(render(t, state).Pix, picture.Pix) {
		t.Error("the zones show")
	}
}

func TestLongNamesAtEveryEdge(t *testing.T) {
	state := &plaza.State{Characters: map[string]*plaza.Character{}}
	for i := range 2 * maxFigures {
		who := &plaza.Character{
			Actor: fmt.Sprint(i), Name: strings.Repeat("W", 24), Active: int64(i + 1), Said: "Who will buy my lanterns?", SaidAt: now.UnixMilli(),
			Tile: plaza.Tile{X: i % 2 * (plaza.Width - 1), Y: i / 2 % 2 * (plaza.Height - 1)},
		}
		state.Characters[who.Actor] = who
	}
	if shown := Compose(state, now).figures; len(shown) != maxFigures || shown[0].actor != fmt.Sprint(2*maxFigures-1) {
		t.Errorf("%d are shown, from %s", len(shown), shown[0].actor)
	}
	if spilt := count(render(t, state), image.Rect(mapWidth, 0, mapWidth+panelWidth, height), white); spilt > 0 {
		t.Errorf("%d pixels of bubbles are on the panel", spilt)
	}
}
