package apply

import (
	"context"
	"fmt"
	"math"

	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/localnet/host"
	"souk/internal/chain/localnet/ledger"
	"souk/internal/chain/localnet/settings"
)

// Genesis writes the first ledger's state: the root account with the XLM, USDC's issuer, the all-zero account, and both
// assets' contracts.
func (e Engine) Genesis(ctx context.Context, target *ledger.Overlay, info ledger.Info, root xdr.AccountId) error {
	s := newState(target, info)
	// The issuer's own key is not ours, so the root signs for it.
	const issuerBalance = 100 * settings.Unit
	usdcIssuer := newAccount(xdr.MustAddress(settings.USDCIssuer), issuerBalance, 0)
	usdcIssuer.Signers = []xdr.Signer{{Key: xdr.SignerKey{Type: xdr.SignerKeyTypeSignerKeyTypeEd25519, Ed25519: root.Ed25519}, Weight: 1}}
	usdcIssuer.NumSubEntries = 1
	s.putAccount(usdcIssuer)
	// Python's SDK loads the all-zero account as the source of every read-only call. No key signs for it.
	const nobodyBalance = 2 * settings.BaseReserve
	nobody := newAccount(xdr.AccountId{Type: xdr.PublicKeyTypePublicKeyTypeEd25519, Ed25519: &xdr.Uint256{}}, nobodyBalance, 0)
	nobody.Thresholds = xdr.Thresholds{}
	s.putAccount(nobody)
	s.putAccount(newAccount(root, settings.TotalXLM-issuerBalance-nobodyBalance, 0))

	for _, asset := range []xdr.Asset{xdr.MustNewNativeAsset(), settings.USDC()} {
		if err := e.createAssetContract(ctx, s, root, asset); err != nil {
			return fmt.Errorf("create the contract of %s: %w", asset.StringCanonical(), err)
		}
	}
	target.Absorb(s.Overlay)
	return *s.err
}

func (e Engine) createAssetContract(ctx context.Context, s *state, source xdr.AccountId, asset xdr.Asset) error {
	create := xdr.CreateContractArgs{
		ContractIdPreimage: xdr.ContractIdPreimage{Type: xdr.ContractIdPreimageTypeContractIdPreimageFromAsset, FromAsset: &asset},
		Executable:         xdr.ContractExecutable{Type: xdr.ContractExecutableTypeContractExecutableStellarAsset},
	}
	op := xdr.InvokeHostFunctionOp{HostFunction: xdr.HostFunction{Type: xdr.HostFunctionTypeHostFunctionTypeCreateContract, CreateContract: &create}}
	forecast, err := e.Host.Simulate(ctx, s, host.Simulation{
		Ledger:    s.ledger,
		Source:    source,
		Operation: xdr.OperationBody{Type: xdr.OperationTypeInvokeHostFunction, InvokeHostFunctionOp: &op},
	})
	if err != nil {
		return err
	}
	if forecast.Failure != "" {
		return fmt.Errorf("the host failed with %s", forecast.Failure)
	}
	for _, diff := range forecast.Diffs {
		entry := s.decode(ledger.Entry{XDR: diff.After})
		entry.LastModifiedLedgerSeq = xdr.Uint32(s.ledger.Sequence)
		key, err := entry.LedgerKey()
		if err != nil {
			return err
		}
		// On the public networks other people's traffic keeps these alive. Here the first payment after a long pause
		// would bear the rent, and pass every facilitator's fee cap.
		s.Set(ledger.KeyOf(key), ledger.Entry{XDR: ledger.Encode(entry), LiveUntil: math.MaxInt32})
	}
	return nil
}
