package backend

import (
	"testing"

	"souk/internal/ops/config"
	"souk/internal/ops/datadir"
)

// With no key, the bridge can neither list a firm nor be taken for the owner of one.
func TestThereIsNoBridgeOnThePublicNetwork(t *testing.T) {
	for network, want := range map[string]bool{config.Testnet: true, config.Pubnet: false} {
		dir, err := datadir.Open(t.TempDir())
		if err != nil {
			t.Fatal(err)
		}
		n := &market{chain: &chain{Node: &Node{Options: Options{Dir: dir, Settings: config.Settings{City: true, Network: network}}}}}
		if err := n.setUpBridge(t.Context()); err != nil || n.hasBridge() != want || (n.bridgeOwner() != "") != want {
			t.Errorf("%s: bridge %t, owner %q, %v", network, n.hasBridge(), n.bridgeOwner(), err)
		}
	}
}
