// Package funding gets accounts ready for use: made, holding XLM, trusting USDC, and on the local network holding some.
package funding

import (
	"context"
	"fmt"
	"net/http"

	"github.com/stellar/go-stellar-sdk/keypair"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/stellarrpc"
	"souk/internal/model/money"
)

// Funder opens accounts. Every method can be called again after a crash, and skips what is already done.
type Funder struct {
	Chain *stellarrpc.Client
	HTTP  *http.Client
	// FaucetURL is the network's friendbot. Without one, new accounts get their XLM from Treasury.
	FaucetURL string
	Treasury  *keypair.Full
}

// Open makes sure that an account exists. xlm is what it starts with if the treasury pays.
func (f Funder) Open(ctx context.Context, address string, xlm money.Amount) (stellarrpc.Account, error) {
	account, err := f.Chain.Account(ctx, address)
	if err != nil || account.Exists {
		return account, err
	}
	if f.FaucetURL != "" {
		return f.askFaucet(ctx, address, func(now stellarrpc.Account) bool { return now.Exists })
	}
	if f.Treasury == nil || f.Treasury.Address() == address {
		return account, fmt.Errorf("the account %s does not exist, and this network has no faucet: send it at least %s XLM", address, xlm)
	}
	if err := f.OpenAll(ctx, Want{Address: address, XLM: xlm}); err != nil {
		return account, err
	}
	return f.Chain.Account(ctx, address)
}

// OpenForUSDC makes sure that an account exists and can hold USDC.
func (f Funder) OpenForUSDC(ctx context.Context, key *keypair.Full, xlm money.Amount) (stellarrpc.Account, error) {
	account, err := f.Open(ctx, key.Address(), xlm)
	if err != nil || account.TrustsUSDC {
		return account, err
	}
	trust := stellarrpc.Draft{Operations: []xdr.Operation{stellarrpc.Trust(f.Chain.Network().USDCAsset())}}
	if _, err := f.Chain.Submit(ctx, key, trust); err != nil {
		return account, fmt.Errorf("add a USDC trustline to %s: %w", key.Address(), err)
	}
	return f.Chain.Account(ctx, key.Address())
}
