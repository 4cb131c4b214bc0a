package city

import (
	"crypto/sha256"
	"fmt"
	"testing"
	"unicode"
)

// Checkpoints sign the state's JSON, sentences included. So once logs of version 1 exist, a change that moves this
// digest needs a new version of the rules, with the old behaviour kept for old worlds.
func TestVersionOneStaysAsItIs(t *testing.T) {
	c := crowdIn(oldGame(t, 1), 1, 10)
	c.chain()
	for range 2000 {
		c.move()
	}
	c.pinned("8dc6c13aeb55c8fcb46d3746")
}

// pinned also ends the tests of what random play never reaches.
func (g *game) pinned(want string) {
	g.Helper()
	if !g.v1() {
		return
	}
	digest := sha256.Sum256([]byte(encode(g, g.State)))
	g.equal("the digest of a state under version 1", fmt.Sprintf("%x", digest[:12]), want)
}

// Go's tables decide which text is hidden, and which names are the same. If a newer Go has others, compare the two for
// the categories in isHidden, white space and case, and keep the old judgement of every character that differs.
func TestVersionOneKeepsItsUnicode(t *testing.T) {
	if unicode.Version != "15.0.0" {
		t.Errorf("with Unicode %s, an old log may replay differently", unicode.Version)
	}
}
