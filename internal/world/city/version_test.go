package city

import (
	"crypto/sha256"
	"fmt"
	"testing"
)

// Checkpoints sign the state's JSON, sentences included. So once logs of version 1 exist, a change that moves this
// digest needs a new version of the rules, with the old behaviour kept for old worlds.
func TestVersionOneStaysAsItIs(t *testing.T) {
	c := newCrowd(t, 1, 10)
	c.chain()
	for range 2000 {
		c.move()
	}
	digest := sha256.Sum256([]byte(encode(t, c.State)))
	c.equal("the state's digest", fmt.Sprintf("%x", digest[:12]), "8778ff31ca6d52c9a324d403")
}
