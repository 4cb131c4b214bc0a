// Package funding gets accounts ready for use: made, holding XLM, trusting USDC, and on the local network holding some.
package funding

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/stellar/go-stellar-sdk/keypair"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/stellarrpc"
	"souk/internal/model/money"
	"souk/internal/platform/ctxsync"
)

const (
	faucetTries   = 5
	faucetTimeout = time.Minute
	// channelXLM is the least that an account must hold. Channel accounts pay no fees of their own.
	channelXLM = money.Unit
	// maxOperations is the most in one transaction.
	maxOperations = 100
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
		return f.AskFaucet(ctx, address, func(now stellarrpc.Account) bool { return now.Exists })
	}
	if f.Treasury == nil || f.Treasury.Address() == address {
		return account, fmt.Errorf("the account %s does not exist, and this network has no faucet: send it at least %s XLM", address, xlm)
	}
	if err := f.create(ctx, f.Treasury, xlm, address); err != nil {
		return account, fmt.Errorf("open the account %s with %s XLM from %s: %w", address, xlm, f.Treasury.Address(), err)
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

// OpenChannels makes the channel accounts that are missing, with the sponsor's XLM.
func (f Funder) OpenChannels(ctx context.Context, sponsor *keypair.Full, channels []stellarrpc.Signer) error {
	for batch := range slices.Chunk(channels, maxOperations) {
		keys := make([]xdr.LedgerKey, len(batch))
		for i, channel := range batch {
			if err := keys[i].SetAccount(xdr.MustAddress(channel.Address())); err != nil {
				return err
			}
		}
		entries, _, err := f.Chain.Entries(ctx, keys...)
		if err != nil {
			return err
		}
		var missing []string
		for i, entry := range entries {
			if entry == nil {
				missing = append(missing, batch[i].Address())
			}
		}
		if err := f.create(ctx, sponsor, channelXLM, missing...); err != nil {
			return fmt.Errorf("open channel accounts: %w", err)
		}
	}
	return nil
}

func (f Funder) create(ctx context.Context, from *keypair.Full, xlm money.Amount, addresses ...string) error {
	var draft stellarrpc.Draft
	for _, address := range addresses {
		draft.Operations = append(draft.Operations, stellarrpc.CreateAccount(xdr.MustAddress(address), xlm))
	}
	if len(draft.Operations) == 0 {
		return nil
	}
	_, err := f.Chain.Submit(ctx, from, draft)
	return err
}

// GiveUSDC asks the local network's faucet for test money.
func (f Funder) GiveUSDC(ctx context.Context, address string, has money.Amount) (stellarrpc.Account, error) {
	return f.AskFaucet(ctx, address, func(now stellarrpc.Account) bool { return now.USDC > has })
}

// AskFaucet calls the faucet until the chain shows that it has worked. The faucet's own answer is not relied on: a
// lost reply hides a success, and "already funded" is one.
func (f Funder) AskFaucet(ctx context.Context, address string, worked func(stellarrpc.Account) bool) (stellarrpc.Account, error) {
	var account stellarrpc.Account
	err := ctxsync.Retry(ctx, ctxsync.Doubling(200*time.Millisecond, 2*time.Second), func() (again bool, err error) {
		outcome := f.callFaucet(ctx, address)
		if account, err = f.Chain.Account(ctx, address); err != nil || worked(account) {
			return false, err
		}
		return true, fmt.Errorf("the faucet did not fund %s: %s", address, outcome)
	}, backoff.WithMaxTries(faucetTries))
	return account, err
}

func (f Funder) callFaucet(ctx context.Context, address string) (outcome string) {
	ctx, cancel := context.WithTimeout(ctx, faucetTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, f.FaucetURL+"?addr="+url.QueryEscape(address), nil)
	if err != nil {
		return err.Error()
	}
	response, err := f.HTTP.Do(request)
	if err != nil {
		return err.Error()
	}
	defer response.Body.Close()
	return fmt.Sprintf("it answered %d", response.StatusCode)
}

// Send moves USDC or XLM.
func (f Funder) Send(ctx context.Context, from *keypair.Full, to string, asset xdr.Asset, amount money.Amount) (stellarrpc.Result, error) {
	destination, err := xdr.AddressToMuxedAccount(to)
	if err != nil {
		return stellarrpc.Result{}, errors.New("the recipient is not a Stellar account (G… or M…)")
	}
	if err := f.checkSend(ctx, from.Address(), destination.ToAccountId().Address(), asset, amount); err != nil {
		return stellarrpc.Result{}, err
	}
	return f.Chain.Submit(ctx, from, stellarrpc.Draft{Operations: []xdr.Operation{stellarrpc.Pay(destination, asset, amount)}})
}

// checkSend finds the usual faults before a fee is spent on them.
func (f Funder) checkSend(ctx context.Context, from, to string, asset xdr.Asset, amount money.Amount) error {
	sender, err := f.Chain.Account(ctx, from)
	if err != nil {
		return err
	}
	recipient, err := f.Chain.Account(ctx, to)
	if err != nil {
		return err
	}
	has, code := sender.USDC, "USDC"
	if asset.IsNative() {
		has, code = sender.XLM, "XLM"
	}
	switch {
	case has < amount:
		return fmt.Errorf("%s has %s %s, which is less than %s", from, has, code, amount)
	case !recipient.Exists:
		return fmt.Errorf("%s: %w", to, stellarrpc.ErrNoAccount)
	case !asset.IsNative() && !recipient.TrustsUSDC:
		return fmt.Errorf("%s has no trustline for USDC", to)
	}
	return nil
}
