package backend

import (
	"context"
	"errors"
	"fmt"
	"time"

	"souk/internal/chain/registry"
	"souk/internal/market/catalog"
	"souk/internal/model/capability"
	"souk/internal/model/money"
	"souk/internal/ops/config"
	"souk/internal/ops/datadir"
	"souk/internal/platform/llm"
)

const (
	// syncEvery is how often a server reads the registry's new events, unless ledgers are slower.
	syncEvery = time.Second
	// adminXLM covers the rent of the three contracts' code on a network with no faucet.
	adminXLM = 80 * money.Unit
)

// market is the registry, and this node's copy of its listings.
type market struct {
	*chain
	contract *registry.Contract
	catalog  *catalog.Catalog
	listings listingPolicy
	builtin  []capability.Worker
	// model is nil unless the environment names one.
	model *llm.Model
}

// openMarket finds the registry and reads it. If none is named, it deploys one or fails, as mayDeploy says.
func openMarket(ctx context.Context, c *chain, mayDeploy bool, listings listingPolicy) (*market, error) {
	builtin, model, err := c.builtinWorkers()
	if err != nil {
		return nil, err
	}
	contract, err := c.findRegistry(ctx, mayDeploy)
	if err != nil {
		return nil, err
	}
	m := &market{chain: c, contract: contract, catalog: catalog.New(contract, c.Log), listings: listings, builtin: builtin, model: model}
	if err := m.catalog.Sync(ctx); err != nil {
		return nil, fmt.Errorf("read the registry %s: %w", m.Settings.ContractID, err)
	}
	if c.Settings.Embedded() && c.Settings.LedgerClose == 0 {
		m.completeRegistry(ctx)
	}
	if err := m.saveClusterConfig(ctx); err != nil {
		return nil, err
	}
	return m, m.saveMetadata(func(meta *datadir.Metadata) { meta.ContractID = m.Settings.ContractID })
}

func (c *chain) findRegistry(ctx context.Context, mayDeploy bool) (*registry.Contract, error) {
	if c.Settings.ContractID != "" {
		contract, err := registry.At(c.rpc, c.Settings.ContractID)
		if err != nil {
			return nil, fmt.Errorf("CONTRACT_ID: %w", err)
		}
		return contract, nil
	}
	if !mayDeploy {
		return nil, errors.New("this data folder has no registry: give a market's --server or CONTRACT_ID, or make one with: " + c.Dir.Command("deploy"))
	}
	if !c.Settings.Embedded() {
		c.Notify("Deploying a registry on the %s network.", c.Settings.Network)
	}
	contract, err := c.deployRegistry(ctx)
	if err != nil {
		return nil, err
	}
	c.Settings.ContractID = contract.ID()
	return contract, nil
}

// completeRegistry gives this folder's own registry its payment contracts, and on the node's own chain also upgrades
// one of an earlier release. That takes three ledgers or four, so where ledgers are waited for, only a server does it.
// The market works without them, so a failure is only logged.
func (m *market) completeRegistry(ctx context.Context) {
	_, err := m.contract.PaymentContracts(ctx)
	outdated := errors.Is(err, registry.ErrOutdated)
	if !errors.Is(err, registry.ErrNoPaymentContracts) || m.Settings.Network == config.Pubnet || outdated && !m.Settings.Embedded() {
		return
	}
	admin, err := m.Dir.Key(datadir.AdminKey)
	if err != nil { // The registry is another party's, or its key is kept elsewhere.
		return
	}
	if _, err := m.contract.BringUpToDate(ctx, admin); err != nil && !errors.Is(err, registry.ErrNotAdmin) {
		m.Log.Warn("the escrow and channel contracts could not be deployed", "error", err)
	}
}

// syncPause is how long a server rests between two reads of the registry's events.
func (c *chain) syncPause() time.Duration {
	if !c.rpc.Queues() {
		return syncEvery
	}
	return max(c.rpc.LedgerInterval(), syncEvery)
}

func (c *chain) deployRegistry(ctx context.Context) (*registry.Contract, error) {
	admin, err := c.adminKey()
	if err != nil {
		return nil, err
	}
	if _, err := c.funder.Open(ctx, admin.Address(), adminXLM); err != nil {
		return nil, err
	}
	contract, err := registry.Deploy(ctx, c.rpc, admin)
	if err != nil {
		return nil, err
	}
	_, err = contract.SetRecorder(ctx, admin, c.wallet(), true)
	return contract, err
}
