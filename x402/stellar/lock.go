package stellar

import (
	"fmt"
	"math"

	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/stellarrpc"
	"souk/x402"
	"souk/x402/internal/lock"
)

func (f *Facilitator) lockKind() x402.Kind {
	extra := fmt.Appendf(nil, `{"areFeesSponsored":true,"contract":%q}`, f.escrow.Address())
	return x402.Kind{Version: x402.Version, Scheme: lock.Scheme, Network: f.chain.network.ID, Extra: extra}
}

// checkLock is check for a payment into escrow.
func (f *Facilitator) checkLock(payment x402.Payment, offer x402.Offer) (checked, error) {
	signed, err := lock.Read(payment)
	if err != nil {
		return checked{}, &refusal{x402.ReasonInvalidPayload, err.Error()}
	}
	call, ok := signed.Call(f.escrow, offer)
	switch {
	case !ok || offer.Asset != f.chain.network.USDC:
		return checked{}, refuse(lock.ReasonTerms)
	case f.isOwn(signed.Terms.Buyer):
		return checked{}, refuse(reasonFacilitatorIsPayer)
	}
	moved := transfer{from: signed.Buyer, to: call.InvokeContract.ContractAddress, amount: signed.Terms.Amount}
	return checked{
		signedTransfer: signedTransfer{moved, signed.Nonce, signed.Expiry}, life: lifeOf(offer), job: signed.Job,
		invoke: &xdr.InvokeHostFunctionOp{HostFunction: call, Auth: []xdr.SorobanAuthorizationEntry{signed.Entry}},
	}, nil
}

// maxLockFee lifts the limit for a lock that restores the contract's archived code. No buyer can bring that about, and
// a refusal would stop every later lock too.
func (f *Facilitator) maxLockFee(draft stellarrpc.Draft) int64 {
	restored, _ := draft.Soroban.Ext.GetResourceExt()
	written := draft.Soroban.Resources.Footprint.ReadWrite
	for _, index := range restored.ArchivedSorobanEntries {
		if int(index) < len(written) && written[index].ContractCode != nil {
			return math.MaxInt64
		}
	}
	return f.cfg.MaxLockFee
}
