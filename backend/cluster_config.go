package backend

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"souk/internal/ops/config"
	"souk/internal/ops/datadir"
)

// The settings that all nodes of a cluster must have alike. A key's address is stored under keyPrefix and its name.
const (
	clusterNetwork  = "network"
	clusterRegistry = "registry"
	clusterURL      = "public-url"
	clusterCity     = "city"
	keyPrefix       = "key/"
)

// loadClusterConfig reads the cluster's settings and keys, and refuses to start a node whose own differ.
func (n *Node) loadClusterConfig(ctx context.Context) (err error) {
	if n.cluster, err = n.db.Agreements(ctx); err != nil {
		return err
	}
	if len(n.cluster) == 0 && n.meta.ContractID != "" { // The registry is stored in the database before it is in the folder.
		if err := n.checkNewBooks("the database at --database-url is empty"); err != nil {
			return err
		}
	}
	if network := cmp.Or(n.cluster[clusterNetwork], n.Settings.Network); network != n.Settings.Network {
		return fmt.Errorf("the database belongs to the %s network, not to %s; see --network", network, n.Settings.Network)
	}
	n.cluster[clusterNetwork] = n.Settings.Network
	n.Settings.ContractID = cmp.Or(n.Settings.ContractID, n.cluster[clusterRegistry])
	if registry := cmp.Or(n.cluster[clusterRegistry], n.Settings.ContractID); registry != n.Settings.ContractID {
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

// shareKey puts the cluster's key of that name into the data folder. A key that does not match is never stored.
func (n *Node) shareKey(name string) error {
	key, err := n.ownOrNewKey(name)
	if err != nil {
		return err
	}
	if address := cmp.Or(n.cluster[keyPrefix+name], key.Address()); address != key.Address() {
		return fmt.Errorf("the other nodes' %s key is %s, and this node lacks it; "+
			"give a new data folder their SOUK_KEY_SEED, or a copy of their keys folder", name, address)
	}
	n.cluster[keyPrefix+name] = key.Address()
	_, err = n.Dir.AdoptKey(name, key)
	return err
}

// agreeOnListings keeps the listings from changing with the node that started last. Only a server that starts alone
// decides their address, and whether the city is among them. A command follows the servers.
func (n *Node) agreeOnListings(ctx context.Context) error {
	if n.Role != config.Serve {
		if city := n.cluster[clusterCity]; city != "" {
			n.Settings.City = city == "true"
		}
		return nil
	}
	others, err := n.db.Others(ctx)
	if err != nil {
		return err
	}
	url, city := strings.TrimSuffix(n.Settings.PublicURL, "/"), strconv.FormatBool(n.Settings.City)
	switch {
	case len(others) == 0:
		n.cluster[clusterURL], n.cluster[clusterCity] = cmp.Or(url, n.listener.url), city
	case url != "" && url != n.cluster[clusterURL]:
		return fmt.Errorf("the running nodes list their workers at %s; give all the same --public-url, and stop them all to change it",
			n.cluster[clusterURL])
	case city != n.cluster[clusterCity]:
		return fmt.Errorf("the running nodes have --city=%s; give all the same, and stop them all to change it", n.cluster[clusterCity])
	}
	return nil
}

// saveClusterConfig stores the settings that later nodes must match. Call it only once the chain has been reached, so
// that a mistyped flag is never stored.
func (n *Node) saveClusterConfig(ctx context.Context) error {
	if !n.db.Shared() {
		return nil
	}
	n.cluster[clusterRegistry] = n.Settings.ContractID
	return n.db.SaveAgreements(ctx, n.cluster)
}
