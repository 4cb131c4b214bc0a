package backend

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/games/cityhost"
	"souk/internal/games/world"
	"souk/internal/ops/datadir"
)

// ownOrNewKey gives the folder's key, or else makes one without storing it: from the seed, if there is one.
func (n *Node) ownOrNewKey(name string) (*keypair.Full, error) {
	key, err := n.Dir.Key(name)
	switch {
	case !errors.Is(err, datadir.ErrNoKey):
		return key, err
	case n.Settings.KeySeed == "" || !n.db.Shared():
		return keypair.Random()
	}
	mac := hmac.New(sha256.New, []byte(n.Settings.KeySeed))
	fmt.Fprintf(mac, "souk node key v1 %s %s", n.Settings.Network, name) // No key serves on two networks.
	return keypair.FromRawSeed([32]byte(mac.Sum(nil)))
}

func (n *Node) adminKey() (*keypair.Full, error) {
	admin, err := n.ownOrNewKey(datadir.AdminKey)
	if err != nil {
		return nil, err
	}
	return n.Dir.AdoptKey(datadir.AdminKey, admin)
}

// managerAddress reads the key, since a node with no chain has no wallet.
func (n *Node) managerAddress() (string, error) {
	key, err := n.Dir.Key(datadir.ManagerKey)
	if err != nil {
		return "", err
	}
	return key.Address(), nil
}

// bridgeOwner is the address that owns the city's listings, or "" if there has never been a bridge.
func (n *Node) bridgeOwner() string {
	key, err := n.Dir.Key(datadir.BridgeKey)
	if err != nil { // setUpBridge has reported any other cause.
		return ""
	}
	return key.Address()
}

// folderKeys gives the folder's keys by address. It reads them each time, since a command may add one while the node runs.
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

// heldKeys finds the keys of the city's own players, and of the characters that were made in this data folder.
func (n *Node) heldKeys(city *cityhost.Host) func(context.Context, string) (*keypair.Full, error) {
	return func(ctx context.Context, address string) (*keypair.Full, error) {
		if key, err := city.HeldKey(ctx, address); !errors.Is(err, world.ErrUnknownPlayer) {
			return key, err
		}
		names, err := n.Dir.KeyNames()
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			if !strings.HasPrefix(name, cityhost.KeyPrefix) {
				continue
			}
			if key, err := n.Dir.Key(name); err == nil && key.Address() == address {
				return key, nil
			}
		}
		return nil, world.ErrUnknownPlayer
	}
}
