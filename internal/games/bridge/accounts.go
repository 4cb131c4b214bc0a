package bridge

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/stellar/go-stellar-sdk/keypair"
	"github.com/stellar/go-stellar-sdk/strkey"

	"souk/internal/chain/funding"
	"souk/internal/games/world"
	"souk/internal/model/money"
)

// accountXLM is what a new account starts with: its reserves, and fees.
const accountXLM = 5 * money.Unit

// noTrustline is why a player who keeps their own key cannot be paid.
type noTrustline struct {
	address, asset string
}

func (e *noTrustline) Error() string {
	return fmt.Sprintf("its owner's account %s cannot receive USDC: open it on this market's network and add a trustline to %s, "+
		"as `souk wallet fund player-NAME --server URL` does; the firm is listed a few seconds later", e.address, e.asset)
}

// prepare opens the accounts whose keys the node holds, and checks the others.
func (b *Bridge) prepare(ctx context.Context, payees []string) map[string]error {
	ctx, cancel := context.WithTimeout(ctx, 2*writeTimeout) // The faucet's gift, and then the accounts.
	defer cancel()
	unpayable, funder := map[string]error{}, b.cfg.Funder
	if funder.FaucetURL != "" { // It is rate limited, so it funds the bridge alone, which opens the rest.
		funder.Treasury = b.cfg.Key
	}
	payees = slices.DeleteFunc(slices.Clone(payees), func(payee string) bool {
		if !strkey.IsValidEd25519PublicKey(payee) {
			unpayable[payee] = fmt.Errorf("%.70q is not a Stellar account", payee)
		}
		return unpayable[payee] != nil
	})
	accounts, err := funder.Chain.Accounts(ctx, payees...)
	var missing []funding.Want
	for i, payee := range payees {
		if unpayable[payee] = err; err != nil || accounts[i].TrustsUSDC {
			continue
		}
		switch key, err := b.keyOf(ctx, payee); {
		case err != nil:
			unpayable[payee] = err
		case accounts[i].Exists: // It may lack the reserve for a trustline, which must not fail the others' transaction.
			_, unpayable[payee] = funder.OpenForUSDC(ctx, key, accountXLM)
		default:
			missing = append(missing, funding.Want{Address: payee, XLM: accountXLM, TrustUSDC: key})
		}
	}
	if len(missing) > 0 {
		err := funder.OpenAll(ctx, missing...)
		for _, want := range missing {
			unpayable[want.Address] = err
		}
	}
	return unpayable
}

func (b *Bridge) keyOf(ctx context.Context, address string) (*keypair.Full, error) {
	if address == b.cfg.Key.Address() {
		return b.cfg.Key, nil
	}
	key, err := b.cfg.HeldKey(ctx, address)
	if errors.Is(err, world.ErrUnknownPlayer) {
		return nil, &noTrustline{address: address, asset: b.cfg.Funder.Chain.Network().USDCAsset().StringCanonical()}
	}
	return key, err
}
