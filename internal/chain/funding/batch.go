package funding

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/stellar/go-stellar-sdk/keypair"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/stellarrpc"
	"souk/internal/model/money"
)

const (
	// channelXLM is the least that an account must hold. Channel accounts pay no fees of their own.
	channelXLM = money.Unit
	// The most that one transaction holds.
	maxOperations, maxSignatures = 100, 20
	// maxFailures bounds the fees lost to transactions that an interrupted run left pending.
	maxFailures = 3
)

// Want is an account that should exist.
type Want struct {
	Address string
	// XLM is what it starts with. On a network with a faucet it gets FreeXLM, if that is more and the treasury has plenty.
	XLM, FreeXLM money.Amount
	// TrustUSDC, if set, is its key, with which it is given a trustline.
	TrustUSDC *keypair.Full
}

// Channels are the wants of channel accounts.
func Channels(accounts []stellarrpc.Signer) []Want {
	wants := make([]Want, len(accounts))
	for i, account := range accounts {
		wants[i] = Want{Address: account.Address(), XLM: channelXLM}
	}
	return wants
}

// OpenAll makes what is missing with the treasury's XLM, in as few transactions as hold it. The faucet, which is rate
// limited, is asked for the treasury alone.
func (f Funder) OpenAll(ctx context.Context, wants ...Want) error {
	addresses := []string{f.Treasury.Address()}
	for _, want := range wants {
		addresses = append(addresses, want.Address)
	}
	for failures := 0; ; {
		accounts, err := f.Chain.Accounts(ctx, addresses...)
		if err != nil {
			return err
		}
		draft, cost, whole := f.nextBatch(wants, accounts[0], accounts[1:])
		if len(draft.Operations) == 0 {
			return nil
		}
		if !accounts[0].Exists {
			if _, err := f.Open(ctx, f.Treasury.Address(), cost); err != nil {
				return err
			}
			continue
		}
		if treasury := accounts[0]; cost > treasury.XLM-treasury.Reserve {
			return fmt.Errorf("open accounts with %s XLM from %s, which has %s and must keep a reserve of %s", cost, f.Treasury.Address(), treasury.XLM, treasury.Reserve)
		}
		switch _, err := f.Chain.Submit(ctx, f.Treasury, draft); {
		case errors.Is(err, stellarrpc.ErrFailed) && failures < maxFailures:
			failures++
		case err != nil:
			return fmt.Errorf("open accounts with %s XLM from %s, which has %s: %w", cost, f.Treasury.Address(), accounts[0].XLM, err)
		case whole:
			return nil
		}
	}
}

// nextBatch gives a transaction for the wants that the accounts do not meet, the XLM that it moves, and whether it
// meets them all.
func (f Funder) nextBatch(wants []Want, treasury stellarrpc.Account, accounts []stellarrpc.Account) (draft stellarrpc.Draft, cost money.Amount, whole bool) {
	met := map[string]bool{} // One key may serve under two names.
	for i, want := range wants {
		if len(draft.Operations)+2 > maxOperations || len(draft.Cosigners)+2 > maxSignatures {
			return draft, cost, false
		}
		if !accounts[i].Exists && !met[want.Address] {
			xlm := want.XLM
			if f.FaucetURL != "" && want.FreeXLM < (treasury.XLM-cost)/2 {
				xlm = max(xlm, want.FreeXLM)
			}
			cost, met[want.Address] = cost+xlm, true
			draft.Operations = append(draft.Operations, stellarrpc.CreateAccount(xdr.MustAddress(want.Address), xlm))
		}
		if want.TrustUSDC != nil && !accounts[i].TrustsUSDC {
			trust := stellarrpc.Trust(f.Chain.Network().USDCAsset())
			trust.SourceAccount = new(xdr.MustMuxedAddress(want.Address))
			draft.Operations = append(draft.Operations, trust)
			if want.Address != f.Treasury.Address() && !slices.ContainsFunc(draft.Cosigners, func(s stellarrpc.Signer) bool { return s.Address() == want.Address }) {
				draft.Cosigners = append(draft.Cosigners, want.TrustUSDC)
			}
		}
	}
	return draft, cost, true
}
