package backend

import (
	"context"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"

	"souk/backend/internal/hosting"
	"souk/internal/model/money"
	"souk/internal/ops/config"
	"souk/internal/ops/datadir"
)

const (
	// What an account needs to start with on a network with no faucet: its reserves, and fees for its listing or records.
	managerXLM = 150 * money.Unit
	workerXLM  = 5 * money.Unit

	// floatJobs is how many jobs at once a worker that hires others can pay for before it has been paid itself.
	floatJobs = 10

	usdcWait = 30 * time.Minute
)

func (c *chain) fundManager(ctx context.Context) error {
	if c.meta.Funded {
		return nil
	}
	address := c.funder.Treasury.Address()
	account, err := c.funder.OpenForUSDC(ctx, c.funder.Treasury, managerXLM)
	switch {
	case err != nil || account.USDC > 0:
	case c.Settings.Network == config.Local:
		_, err = c.funder.GiveUSDC(ctx, address, 0)
	case c.Settings.Network == config.Testnet:
		c.Notify("The wallet needs test USDC. Open %s, pick Stellar Testnet, and send some to\n\n    %s\n\nsouk goes on when it arrives.",
			config.TestUSDCPage, address)
		err = c.awaitUSDC(ctx, address)
	default:
		c.Notify("The wallet needs USDC. Send some to\n\n    %s\n\nsouk goes on when it arrives.", address)
		err = c.awaitUSDC(ctx, address)
	}
	if err != nil {
		return err
	}
	return c.saveMetadata(func(meta *datadir.Metadata) { meta.Funded = true })
}

func (c *chain) awaitUSDC(ctx context.Context, address string) error {
	_, err := backoff.Retry(ctx, func() (struct{}, error) {
		if account, err := c.rpc.Account(ctx, address); err != nil || account.USDC <= 0 {
			return struct{}{}, fmt.Errorf("no USDC reached %s within %s", address, usdcWait)
		}
		return struct{}{}, nil
	}, backoff.WithBackOff(backoff.NewConstantBackOff(500*time.Millisecond)), backoff.WithMaxElapsedTime(usdcWait))
	return err
}

// fundHirers gives the workers that hire others a float, since they pay before they are paid.
func (c *chain) fundHirers(ctx context.Context, workers []hosting.Hosted) error {
	for _, w := range workers {
		if !w.HiresOthers {
			continue
		}
		fee := money.Amount(w.PriceMicro) * money.Micro
		account, err := c.rpc.Account(ctx, w.Key.Address())
		switch {
		case err != nil:
			return err
		case account.USDC >= fee:
		case c.Settings.Network == config.Local:
			_, err = c.funder.GiveUSDC(ctx, w.Key.Address(), account.USDC)
		case c.Settings.Network == config.Testnet:
			c.Notify("Moving %s test USDC from the manager's wallet to %s, which pays others before it is paid.", floatJobs*fee, w.ID)
			_, err = c.funder.Send(ctx, c.funder.Treasury, w.Key.Address(), c.Settings.Stellar().USDCAsset(), floatJobs*fee)
		default:
			c.Notify("%s pays others before it is paid, and has too little USDC. To fund it: %s",
				w.ID, c.Dir.Command("wallet send", w.Key.Address(), (floatJobs*fee).String()))
		}
		if err != nil {
			c.Log.Warn("a worker has no money with which to hire others", "agent", w.ID, "error", err)
		}
	}
	return nil
}
