package backend

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/stellar/go-stellar-sdk/keypair"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/backend/internal/hosting"
	"souk/internal/chain/funding"
	"souk/internal/chain/stellarrpc"
	"souk/internal/model/money"
	"souk/internal/ops/config"
	"souk/internal/ops/datadir"
	"souk/internal/platform/ctxsync"
)

const (
	// What an account needs to start with: its reserves, and fees. The manager's pays for all the others.
	managerXLM = 200 * money.Unit
	workerXLM  = 5 * money.Unit
	// What they get of the faucet's 10,000, on a network that has one.
	freeSponsorXLM, freeAdminXLM, freeWorkerXLM = 4000 * money.Unit, 1000 * money.Unit, 100 * money.Unit

	// floatJobs is how many jobs at once a worker that hires others can pay for before it has been paid itself.
	floatJobs = 10

	usdcWait = 30 * time.Minute
)

func workerAccount(key *keypair.Full) funding.Want {
	return funding.Want{Address: key.Address(), XLM: workerXLM, FreeXLM: freeWorkerXLM, TrustUSDC: key}
}

// openFirstAccounts opens in one transaction the accounts that a first run is known to need, where the later steps
// would take a ledger each. It then asks for USDC, so that the rest is set up while a person sends that.
func (c *chain) openFirstAccounts(ctx context.Context, mayDeploy bool, listings listingPolicy) error {
	deploys := c.Settings.ContractID == ""
	if c.meta.Funded || deploys && !mayDeploy {
		return nil
	}
	wants, err := c.firstAccounts(deploys, listings)
	if err != nil {
		return err
	}
	if !c.Settings.Embedded() {
		c.Notify("Opening this node's accounts on the %s network.", c.Settings.Network)
	}
	wallet, err := c.funder.Open(ctx, c.wallet(), managerXLM)
	if err == nil {
		err = c.funder.OpenAll(ctx, wants...)
	}
	switch {
	case err != nil:
		return fmt.Errorf("set up the manager's wallet: %w", err)
	case wallet.USDC > 0 || c.Settings.Network == config.Local:
	case c.Settings.Network == config.Testnet:
		c.Notify("The wallet needs test USDC. Open %s, pick Stellar Testnet, and send some to\n\n    %s\n\nsouk goes on when it arrives.",
			config.TestUSDCPage, c.wallet())
	default:
		c.Notify("The wallet needs USDC. Send some to\n\n    %s\n\nsouk goes on when it arrives.", c.wallet())
	}
	return nil
}

func (c *chain) firstAccounts(deploys bool, listings listingPolicy) ([]funding.Want, error) {
	sponsor, err := c.Dir.EnsureKey(datadir.FacilitatorKey)
	if err != nil {
		return nil, err
	}
	wants := append([]funding.Want{
		{Address: c.wallet(), TrustUSDC: c.funder.Treasury},
		{Address: sponsor.Address(), XLM: sponsorXLM, FreeXLM: freeSponsorXLM},
	}, funding.Channels(stellarrpc.ChannelSet(sponsor, 0, c.Settings.Channels))...)
	workers, _, err := c.builtinWorkers() // A fault in their settings must show before anything is spent.
	if err != nil || !deploys {
		return wants, err
	}
	admin, err := c.adminKey()
	if err != nil {
		return nil, err
	}
	wants = append(wants, funding.Want{Address: admin.Address(), XLM: adminXLM, FreeXLM: freeAdminXLM})
	if !listings.register {
		return wants, nil
	}
	for _, w := range workers { // A new registry lists none of them.
		key, err := c.Dir.EnsureKey(datadir.AgentKey(w.ID))
		if err != nil {
			return nil, err
		}
		wants = append(wants, workerAccount(key))
	}
	return wants, nil
}

// fundManager returns once the manager's wallet has had its first USDC.
func (c *chain) fundManager(ctx context.Context) error {
	if c.meta.Funded {
		return nil
	}
	account, err := c.rpc.Account(ctx, c.wallet())
	switch {
	case err != nil || account.USDC > 0:
	case c.Settings.Network == config.Local:
		_, err = c.funder.GiveUSDC(ctx, c.wallet(), 0)
	default:
		c.Notify("Waiting for USDC to reach %s.", c.wallet())
		err = c.awaitUSDC(ctx)
	}
	if err != nil {
		return fmt.Errorf("fund the manager's wallet: %w", err)
	}
	return c.saveMetadata(func(meta *datadir.Metadata) { meta.Funded = true })
}

func (c *chain) awaitUSDC(ctx context.Context) error {
	for began := time.Now(); time.Since(began) < usdcWait; {
		if err := ctxsync.Sleep(ctx, c.rpc.LedgerInterval()); err != nil {
			return err
		}
		if account, err := c.rpc.Account(ctx, c.wallet()); err == nil && account.USDC > 0 {
			return nil
		}
	}
	return fmt.Errorf("no USDC reached %s within %s", c.wallet(), usdcWait)
}

// fundHirers gives the workers that hire others a float, since they pay before they are paid.
func (c *chain) fundHirers(ctx context.Context, workers []hosting.Hosted) error {
	workers = slices.DeleteFunc(slices.Clone(workers), func(w hosting.Hosted) bool { return !w.HiresOthers })
	addresses := make([]string, len(workers))
	for i, w := range workers {
		addresses[i] = w.Key.Address()
	}
	accounts, err := c.rpc.Accounts(ctx, addresses...)
	if err != nil {
		return err
	}
	var floats stellarrpc.Draft
	var moved money.Amount
	for i, w := range workers {
		var err error
		switch fee, account := money.Amount(w.PriceMicro)*money.Micro, accounts[i]; {
		case account.USDC >= fee:
		case c.Settings.Network == config.Local:
			_, err = c.funder.GiveUSDC(ctx, w.Key.Address(), account.USDC)
		case c.Settings.Network == config.Testnet:
			c.Notify("Moving %s test USDC from the manager's wallet to %s, which pays others before it is paid.", floatJobs*fee, w.ID)
			floats.Operations = append(floats.Operations, stellarrpc.Pay(xdr.MustMuxedAddress(w.Key.Address()), c.Settings.Stellar().USDCAsset(), floatJobs*fee))
			moved += floatJobs * fee
		default:
			c.Notify("%s pays others before it is paid, and has too little USDC. To fund it: %s",
				w.ID, c.Dir.Command("wallet send", w.Key.Address(), (floatJobs*fee).String()))
		}
		if err != nil {
			c.Log.Warn("a worker has no money with which to hire others", "agent", w.ID, "error", err)
		}
	}
	if moved > 0 {
		if err := c.sendFloats(ctx, floats, moved); err != nil {
			c.Log.Warn("workers have no money with which to hire others", "error", err)
		}
	}
	return nil
}

// sendFloats pays them all in one transaction, and so in one ledger.
func (c *chain) sendFloats(ctx context.Context, floats stellarrpc.Draft, sum money.Amount) error {
	wallet, err := c.rpc.Account(ctx, c.wallet())
	if err != nil {
		return err
	} else if wallet.USDC < sum {
		return fmt.Errorf("%s has %s USDC, which is less than %s", c.wallet(), wallet.USDC, sum)
	}
	_, err = c.rpc.Submit(ctx, c.funder.Treasury, floats)
	return err
}
