package backend

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/ops/config"
	"souk/internal/ops/datadir"
	"souk/internal/platform/store"
)

// What the nodes on one database must agree on. A key's address is under keyPrefix and its name.
const (
	agreedNetwork  = "network"
	agreedRegistry = "registry"
	agreedURL      = "public-url"
	agreedCity     = "city"
	keyPrefix      = "key/"
)

type agreement struct {
	Name  string `gorm:"primaryKey"`
	Value string
}

// checkAgreements refuses settings and keys other than those of the nodes that came before.
func (n *Node) checkAgreements(ctx context.Context) error {
	var rows []agreement
	if err := n.parts.DB.Read(ctx).Find(&rows).Error; err != nil {
		return err
	}
	n.agreed = map[string]string{}
	for _, row := range rows {
		n.agreed[row.Name] = row.Value
	}
	if network := cmp.Or(n.agreed[agreedNetwork], n.Settings.Network); network != n.Settings.Network {
		return fmt.Errorf("the database belongs to the %s network, not to %s; see --network", network, n.Settings.Network)
	}
	n.agreed[agreedNetwork] = n.Settings.Network
	n.Settings.ContractID = cmp.Or(n.Settings.ContractID, n.agreed[agreedRegistry])
	if registry := cmp.Or(n.agreed[agreedRegistry], n.Settings.ContractID); registry != n.Settings.ContractID {
		return fmt.Errorf("the database belongs to the registry %s, not to %.70s", registry, n.Settings.ContractID)
	}
	workers, _, err := n.builtinWorkers()
	if err != nil {
		return err
	}
	names := []string{datadir.ManagerKey, datadir.FacilitatorKey, datadir.WorldKey, datadir.BridgeKey}
	for _, w := range workers {
		names = append(names, datadir.AgentKey(w.ID))
	}
	for _, name := range names {
		if err := n.shareKey(name); err != nil {
			return err
		}
	}
	return nil
}

// shareKey puts the nodes' common key into the folder. It stores no other, so a mistake leaves nothing to clean up.
func (n *Node) shareKey(name string) error {
	key, err := n.ownOrNewKey(name)
	if err != nil {
		return err
	}
	if address := cmp.Or(n.agreed[keyPrefix+name], key.Address()); address != key.Address() {
		return fmt.Errorf("the other nodes' %s key is %s, and this node lacks it; "+
			"give a new data folder their SOUK_KEY_SEED, or a copy of their keys folder", name, address)
	}
	n.agreed[keyPrefix+name] = key.Address()
	_, err = n.Dir.AdoptKey(name, key)
	return err
}

// ownOrNewKey gives the folder's key, or else makes one without storing it: from the seed, if there is one.
func (n *Node) ownOrNewKey(name string) (*keypair.Full, error) {
	key, err := n.Dir.Key(name)
	switch {
	case !errors.Is(err, datadir.ErrNoKey):
		return key, err
	case n.Settings.KeySeed == "" || !n.parts.DB.Shared():
		return keypair.Random()
	}
	mac := hmac.New(sha256.New, []byte(n.Settings.KeySeed))
	fmt.Fprintf(mac, "souk node key v1 %s %s", n.Settings.Network, name) // No key serves on two networks.
	return keypair.FromRawSeed([32]byte(mac.Sum(nil)))
}

// agreeOnListings keeps the listings from changing with the node that started last. Only a server that starts alone
// decides their address, and whether the city is among them.
func (n *Node) agreeOnListings(ctx context.Context) error {
	others, err := n.parts.DB.Others(ctx)
	if err != nil {
		return err
	}
	url, city := strings.TrimSuffix(n.Settings.PublicURL, "/"), strconv.FormatBool(n.Settings.City)
	switch {
	case n.Role != config.Serve:
		n.Settings.City = cmp.Or(n.agreed[agreedCity], city) == "true"
	case len(others) == 0:
		n.agreed[agreedURL], n.agreed[agreedCity] = cmp.Or(url, n.front.url), city
	case url != "" && url != n.agreed[agreedURL]:
		return fmt.Errorf("the running nodes list their workers at %s; give all the same --public-url, and stop them all to change it",
			n.agreed[agreedURL])
	case city != n.agreed[agreedCity]:
		return fmt.Errorf("the running nodes have --city=%s; give all the same, and stop them all to change it", n.agreed[agreedCity])
	}
	return nil
}

// saveAgreements binds the later nodes. It waits until the chain has been reached, so that a mistyped flag binds no one.
func (n *Node) saveAgreements(ctx context.Context) error {
	if n.agreed == nil {
		return nil
	}
	n.agreed[agreedRegistry] = n.Settings.ContractID
	var rows []agreement
	for name, value := range n.agreed {
		rows = append(rows, agreement{Name: name, Value: value})
	}
	return n.parts.DB.Write(ctx, func(tx *store.Tx) error { return tx.Save(&rows).Error })
}
