package backend

import (
	"context"
	"errors"
	"time"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/market/disputes"
	"souk/internal/ops/datadir"
	"souk/internal/platform/safehttp"
	"souk/x402/stellar"
)

// arbitrationSyncs is how many of the catalog's pauses a server rests between two looks at disputes.
const arbitrationSyncs = 3

func (m *market) newDisputes(via *stellar.Channels) *disputes.Service {
	return disputes.New(disputes.Config{
		Chain: stellar.ChainOf(m.rpc), Via: via, Registry: m.contract, Catalog: m.catalog, Keys: m.folderKeys,
		HTTP: safehttp.Guarded(m.Settings.Guard()), Log: m.Log,
	})
}

// folderKeys reads them anew each time, since a command may add one while the node runs.
func (n *Node) folderKeys() (map[string]*keypair.Full, error) {
	names, err := n.Dir.KeyNames()
	if err != nil {
		return nil, err
	}
	keys := map[string]*keypair.Full{}
	for _, name := range append(names, datadir.ManagerKey, datadir.AdminKey) { // These two may be in the environment.
		if key, err := n.Dir.Key(name); err == nil {
			keys[key.Address()] = key
		} else if !errors.Is(err, datadir.ErrNoKey) {
			n.Log.Debug("a key could not be read, so its disputes are not seen", "key", name, "error", err)
		}
	}
	return keys, nil
}

// arbitrate leaves the last of the day's network fees to the node's own queries, since anyone can name its arbiter.
func (t *trader) arbitrate(ctx context.Context) {
	t.disputes.Arbitrate(ctx, func() time.Duration { return arbitrationSyncs * t.syncPause() },
		func(ctx context.Context) bool { return t.fees.CheckOutsiders(ctx, 1) == nil })
}
