package backend

import (
	"context"
	"errors"
	"fmt"
	"net/netip"
	"os"

	"souk/internal/ops/config"
	"souk/internal/ops/datadir"
	"souk/internal/platform/store"
)

// maxChannelSets bounds the nodes that pay at one time, and so the accounts that they open.
const maxChannelSets = 64

// openDatabase opens the folder's own file, or joins the nodes on --database-url. A folder never goes from one to the
// other, since two sets of books for the same keys would each miss what the other had spent.
func (n *Node) openDatabase(ctx context.Context) (*store.DB, error) {
	standsAlone := n.Role == config.Localnet || n.Role == config.Facilitator
	_, noFile := os.Stat(n.Dir.File(datadir.BooksFile))
	switch {
	case n.Settings.DatabaseURL == "" && n.tie.Shared:
		return nil, errors.New("this data folder keeps its books in PostgreSQL, so it needs --database-url")
	case n.Settings.DatabaseURL == "" && n.Settings.KeySeed != "" && !standsAlone:
		return nil, errors.New("--key-seed is for nodes that share a database, so it needs --database-url")
	case n.Settings.DatabaseURL == "" || standsAlone:
		return store.Open(ctx, n.Dir.File(datadir.BooksFile))
	case noFile == nil:
		return nil, errors.New("this data folder has a database of its own, so it cannot use --database-url; use another --data folder")
	case n.Settings.Embedded() && n.Role != config.Keys && n.Role != config.Play:
		return nil, errors.New("nodes that share a database must share a chain too: run souk localnet and give its --rpc-url, or give --network")
	}
	return store.OpenPostgres(ctx, n.Settings.DatabaseURL, n.Settings.Offline)
}

// startInTurn is startParts for a node among others. They set up one at a time, so the later ones find it all done.
func (n *Node) startInTurn(ctx context.Context) error {
	if err := n.saveTie(func(tie *datadir.Tie) { tie.Shared = true }); err != nil || n.Role == config.Keys {
		return err
	}
	unlock, err := n.parts.DB.TryLock(ctx, "set-up")
	if errors.Is(err, store.ErrLocked) {
		n.Notify("Waiting for another node to finish starting.")
		unlock, err = n.parts.DB.Lock(ctx, "set-up")
	}
	if err != nil {
		return err
	}
	defer unlock()
	for _, step := range []func(context.Context) error{n.checkAgreements, n.agreeOnListings, n.startParts, n.saveAgreements, n.publish} {
		if err := step(ctx); err != nil {
			return err
		}
	}
	return nil
}

// publish tells the other nodes where this server is. On all addresses, it names the one by which it reaches the database.
func (n *Node) publish(ctx context.Context) error {
	if n.Role != config.Serve {
		return nil
	}
	url := n.Settings.NodeURL
	if url == "" {
		own, err := n.parts.DB.OwnAddress(ctx)
		if err != nil {
			return err
		}
		url = n.front.url
		if address, err := netip.ParseAddr(own); err == nil && n.front.address.Addr().IsUnspecified() {
			url = "http://" + netip.AddrPortFrom(address, n.front.address.Port()).String()
		}
	}
	return n.parts.DB.Publish(ctx, url)
}

// takeChannelSet gives the number of a set of channel accounts that no other node uses while this one lives.
func (n *Node) takeChannelSet(ctx context.Context) (int, error) {
	for set := range maxChannelSets {
		if _, err := n.parts.DB.TryLock(ctx, fmt.Sprint("channels/", set)); !errors.Is(err, store.ErrLocked) {
			return set, err
		}
	}
	return 0, fmt.Errorf("%d nodes are running on this database, which is the most", maxChannelSets)
}

// afterDepartures runs work whenever another node may have gone and left some.
func (n *Node) afterDepartures(work func(context.Context)) {
	departure := n.parts.DB.Departure()
	n.inBackground(func(ctx context.Context) {
		for {
			select {
			case <-ctx.Done():
				return
			case <-departure:
				departure = n.parts.DB.Departure()
				n.inBackground(work)
			}
		}
	})
}

// hasSuccessor says whether another server would take over this node's work.
func (n *Node) hasSuccessor(ctx context.Context) bool {
	if !n.parts.DB.Shared() {
		return false
	}
	others, err := n.parts.DB.Others(ctx)
	return err == nil && len(others) > 0
}

// Membership ends if the node loses its place among those on its database. It can then only be closed.
func (n *Node) Membership() context.Context {
	return n.parts.DB.Membership()
}

// Address is the one that the node listens on.
func (n *Node) Address() string {
	return n.front.address.String()
}
