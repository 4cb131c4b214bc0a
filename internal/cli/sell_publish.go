package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/chain/registry"
	"souk/internal/market/operator"
	"souk/internal/model/money"
	"souk/internal/ops/datadir"
)

// publish brings the registry in line with a menu that is served at base, and gives the ids that it retired. It sets each
// item's id and endpoint. One key owns all of them, so there is one account to fund, to trust and to draw from.
func (a *app) publish(ctx context.Context, chain registryAccess, menu operator.Menu, base string) (retired []string, err error) {
	if err := a.vetChange(chain.network.Network, registry.Listing{}, registry.Listing{Endpoint: base}); err != nil {
		return nil, fmt.Errorf("%w; --public-url says where buyers reach this paywall", err)
	}
	rows, err := chain.registry.List(ctx)
	if err != nil {
		return nil, err
	}
	key, err := chain.dir.EnsureKey(datadir.AgentKey(menu.Name))
	if err != nil {
		return nil, err
	}
	if err := place(menu, base, key.Address(), rows); err != nil {
		return nil, err
	}
	if err := chain.openAccount(ctx, menu.Name, key, agentXLM+money.Amount(len(menu.Listings))*money.Unit); err != nil {
		return nil, err
	}
	for _, item := range menu.Listings {
		listing := item.Listing(cmp.Or(menu.Payee, key.Address()))
		if err := chain.list(ctx, key, listing, rows); err != nil {
			return nil, fmt.Errorf("list %s: %w", item.ID, err)
		}
	}
	stale := chain.staleListings(menu, base, key.Address(), rows)
	retired = slices.Sorted(maps.Keys(stale))
	for _, id := range retired {
		if _, err := chain.registry.Retire(ctx, stale[id], id); err != nil {
			return nil, fmt.Errorf("retire %s: %w", id, err)
		}
	}
	return retired, nil
}

// previewPublish is publish with no write. A folder that has no registry yet has listed nothing, and stays unbound.
func (a *app) previewPublish(ctx context.Context, menu operator.Menu, base string) (retired []string, err error) {
	if _, meta, err := a.dataDirWithMetadata(); err != nil || meta.ContractID == "" {
		return nil, err
	}
	err = a.useRegistry(ctx, func(ctx context.Context, chain registryAccess) error {
		rows, err := chain.registry.List(ctx)
		if err != nil {
			return err
		}
		var owner string
		key, err := chain.dir.Key(datadir.AgentKey(menu.Name))
		if err == nil {
			owner = key.Address()
			err = place(menu, base, owner, rows)
		}
		if err != nil && !errors.Is(err, datadir.ErrNoKey) {
			return err
		}
		retired = slices.Sorted(maps.Keys(chain.staleListings(menu, base, owner, rows)))
		return nil
	})
	return retired, err
}

func place(menu operator.Menu, base, owner string, rows []registry.Agent) error {
	builtin, err := builtinIDs()
	if err != nil {
		return err
	}
	if err := menu.Place(base, owner, builtin, rows); err != nil {
		return usageError("%w", err)
	}
	return nil
}

// staleListings gives the service's active listings that the menu no longer has, by id, each with its owner's key.
func (r registryAccess) staleListings(menu operator.Menu, base, owner string, rows []registry.Agent) map[string]*keypair.Full {
	stale := map[string]*keypair.Full{}
	for _, row := range rows {
		// One that has this address and another name is from before the service was renamed.
		isOurs := row.Owner == owner && strings.HasPrefix(row.ID, menu.Name+"_") || row.Endpoint == base+"/"+row.Capability
		isSold := slices.ContainsFunc(menu.Listings, func(item *operator.Item) bool { return item.ID == row.ID })
		if !row.Active || !isOurs || isSold {
			continue
		}
		if key, err := r.ownerKey(row); err == nil {
			stale[row.ID] = key
		}
	}
	return stale
}

// list writes a listing, unless the rows have it already.
func (r registryAccess) list(ctx context.Context, key *keypair.Full, listing registry.Listing, rows []registry.Agent) error {
	// The `souk agent` commands look for a key under the listing's id.
	if own, err := r.dir.AdoptKey(datadir.AgentKey(listing.ID), key); err != nil {
		return err
	} else if own.Address() != key.Address() {
		return errors.New("the data folder has another key for this id; choose another --name")
	}
	var err error
	if at := slices.IndexFunc(rows, func(row registry.Agent) bool { return row.ID == listing.ID }); at < 0 {
		_, err = r.registry.Register(ctx, key, listing)
	} else if rows[at].Listing != listing || !rows[at].Active {
		_, err = r.registry.Update(ctx, key, listing)
	}
	return err
}

func (a *app) hasAgentKey(id string) bool {
	dir, err := a.namedDataDir()
	if err == nil {
		_, err = dir.KeyOfAgent(id)
	}
	return err == nil
}
