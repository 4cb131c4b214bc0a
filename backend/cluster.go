package backend

import (
	"context"
	"errors"
	"fmt"
	"net/netip"

	"souk/internal/ops/config"
	"souk/internal/ops/datadir"
	"souk/internal/platform/store"
)

// maxChannelSets bounds the nodes that pay at one time, and so the accounts that they open.
const maxChannelSets = 64

// setUpInCluster builds a node's parts. The nodes of a cluster, which share a database, do so one at a time, so that the
// later ones find the registry deployed and the workers listed. A lone node just calls build.
func setUpInCluster[T any](ctx context.Context, n *Node, build func() (T, error)) (parts T, err error) {
	if !n.db.Shared() {
		return build()
	}
	if err := n.recordSharedDatabase(); err != nil {
		return parts, err
	}
	unlock, err := n.db.TryLock(ctx, "set-up")
	if errors.Is(err, store.ErrLocked) {
		n.Notify("Waiting for another node to finish starting.")
		unlock, err = n.db.Lock(ctx, "set-up")
	}
	if err != nil {
		return parts, err
	}
	defer unlock()
	if err := n.loadClusterConfig(ctx); err != nil {
		return parts, err
	}
	if err := n.agreeOnListings(ctx); err != nil {
		return parts, err
	}
	if parts, err = build(); err != nil {
		return parts, err
	}
	if err := n.saveClusterConfig(ctx); err != nil || n.Role != config.Serve {
		return parts, err
	}
	return parts, n.announceURL(ctx)
}

// recordSharedDatabase keeps a folder that has joined a cluster from later starting a database of its own.
func (n *Node) recordSharedDatabase() error {
	return n.saveMetadata(func(meta *datadir.Metadata) { meta.Shared = meta.Shared || n.db.Shared() })
}

// announceURL tells the other nodes where this server is. If it listens on all addresses, it names the one from which it
// reaches the database.
func (n *Node) announceURL(ctx context.Context) error {
	url := n.Settings.NodeURL
	if url == "" {
		own, err := n.db.OwnAddress(ctx)
		if err != nil {
			return err
		}
		url = n.listener.url
		if address, err := netip.ParseAddr(own); err == nil && n.listener.address.Addr().IsUnspecified() {
			url = "http://" + netip.AddrPortFrom(address, n.listener.address.Port()).String()
		}
	}
	return n.db.Publish(ctx, url)
}

// leaseChannelSet gives the number of a set of channel accounts that no other node uses while this one lives.
func (n *Node) leaseChannelSet(ctx context.Context) (int, error) {
	for set := range maxChannelSets {
		if _, err := n.db.TryLock(ctx, fmt.Sprint("channels/", set)); !errors.Is(err, store.ErrLocked) {
			return set, err
		}
	}
	return 0, fmt.Errorf("%d nodes are running on this database, which is the most", maxChannelSets)
}

// afterDepartures runs work whenever another node may have left the cluster with work unfinished.
func (n *Node) afterDepartures(work func(context.Context)) {
	departure := n.db.Departure()
	n.inBackground(func(ctx context.Context) {
		for {
			select {
			case <-ctx.Done():
				return
			case <-departure:
				departure = n.db.Departure()
				n.inBackground(work)
			}
		}
	})
}

// hasSuccessor says whether another server would take over this node's work.
func (n *Node) hasSuccessor(ctx context.Context) bool {
	if !n.db.Shared() {
		return false
	}
	others, err := n.db.Others(ctx)
	return err == nil && len(others) > 0
}

// Membership ends if the node is evicted from its cluster. It can then only be closed.
func (n *Node) Membership() context.Context {
	return n.db.Membership()
}

func (n *Node) evicted() bool {
	return n.Membership().Err() != nil
}
