package browser

import (
	"testing"
)

func TestInChromium(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts several nodes and a browser")
	}
	t.Parallel()
	b := startChromium(t)
	b.runApart("market", testMarket)
	b.runApart("ask", testAsk)
	b.runApart("files", testFiles)
	b.runApart("demo", testDemo)
	b.runApart("escrow", testEscrow)
	b.runApart("city", testCity)
	b.runApart("plaza", testPlaza)
	b.runApart("arena", testArena)
}
