package registry

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"

	"github.com/stellar/go-stellar-sdk/keypair"
	"github.com/stellar/go-stellar-sdk/network"
	"github.com/stellar/go-stellar-sdk/strkey"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/contracts"
	"souk/internal/chain/stellarrpc"
)

// deploySalt and the admin's address decide a registry's id. With another salt, an admin would no
// longer find its registry.
var deploySalt = sha256.Sum256([]byte("souk registry"))

// Deploy creates the admin's registry, with the admin as its first recorder. An admin has one
// registry on a network, so a repeat finds that one and spends nothing.
func Deploy(ctx context.Context, chain *stellarrpc.Client, admin *keypair.Full) (*Contract, error) {
	address, err := stellarrpc.ParseAddress(admin.Address())
	if err != nil {
		return nil, err
	}
	preimage := xdr.ContractIdPreimage{
		Type:        xdr.ContractIdPreimageTypeContractIdPreimageFromAddress,
		FromAddress: &xdr.ContractIdPreimageFromAddress{Address: address, Salt: deploySalt},
	}
	c, err := atPreimage(chain, preimage)
	if err != nil {
		return nil, err
	}

	deployed, err := c.Deployed(ctx)
	if err == nil && !deployed {
		err = c.create(ctx, admin, preimage)
	}
	if err != nil {
		return nil, fmt.Errorf("deploy the registry: %w", err)
	}
	return c, nil
}

// Deployed says whether the chain has a contract at this address, archived or not.
func (c *Contract) Deployed(ctx context.Context) (bool, error) {
	return c.stored(ctx, c.instanceKey())
}

// Admin is the address that names the recorders and can upgrade the code.
func (c *Contract) Admin(ctx context.Context) (string, error) {
	admin, _, err := read(ctx, c, (*decoder).Address, "get_admin")
	return admin, err
}

// SetRecorder adds or removes a recorder.
func (c *Contract) SetRecorder(ctx context.Context, admin *keypair.Full, recorder string, allowed bool) (stellarrpc.Result, error) {
	address, err := addressValue("recorder", recorder)
	if err != nil {
		return stellarrpc.Result{}, err
	}
	return c.write(ctx, admin, "set_recorder", address, boolValue(allowed))
}

// Upgrade uploads wasm and makes it the contract's code.
func (c *Contract) Upgrade(ctx context.Context, admin *keypair.Full, wasm []byte) (stellarrpc.Result, error) {
	if err := c.checkAdmin(ctx, admin); err != nil {
		return stellarrpc.Result{}, err
	}
	hash, err := c.upload(ctx, admin, wasm)
	if err != nil {
		return stellarrpc.Result{}, err
	}
	return c.write(ctx, admin, "upgrade", stellarrpc.BytesValue(hash[:]))
}

// checkAdmin makes the contract's own check, before an upload has been paid for.
func (c *Contract) checkAdmin(ctx context.Context, admin *keypair.Full) error {
	current, err := c.Admin(ctx)
	if err == nil && current != admin.Address() {
		return ErrNotAdmin
	}
	return err
}

func atPreimage(chain *stellarrpc.Client, preimage xdr.ContractIdPreimage) (*Contract, error) {
	encoded, err := xdr.HashIdPreimage{
		Type: xdr.EnvelopeTypeEnvelopeTypeContractId,
		ContractId: &xdr.HashIdPreimageContractId{
			NetworkId:          network.ID(chain.Network().Passphrase),
			ContractIdPreimage: preimage,
		},
	}.MarshalBinary()
	if err != nil {
		return nil, fmt.Errorf("derive the contract's id: %w", err)
	}
	id := sha256.Sum256(encoded)
	return At(chain, strkey.MustEncode(strkey.VersionByteContract, id[:]))
}

func (c *Contract) create(ctx context.Context, admin *keypair.Full, preimage xdr.ContractIdPreimage) error {
	hash, err := c.upload(ctx, admin, contracts.RegistryWasm())
	if err != nil {
		return err
	}
	_, err = c.chain.Invoke(ctx, admin, xdr.HostFunction{
		Type: xdr.HostFunctionTypeHostFunctionTypeCreateContractV2,
		CreateContractV2: &xdr.CreateContractArgsV2{
			ContractIdPreimage: preimage,
			Executable:         xdr.ContractExecutable{Type: xdr.ContractExecutableTypeContractExecutableWasm, WasmHash: &hash},
			ConstructorArgs:    []xdr.ScVal{stellarrpc.AddressValue(preimage.FromAddress.Address)},
		},
	})
	if err != nil {
		// A transaction sent before a crash may have landed in the meantime.
		if deployed, _ := c.Deployed(ctx); deployed {
			return nil
		}
	}
	return err
}

// upload stores code on the chain, unless it is there already.
func (c *Contract) upload(ctx context.Context, payer *keypair.Full, wasm []byte) (xdr.Hash, error) {
	hash := xdr.Hash(sha256.Sum256(wasm))
	key := xdr.LedgerKey{Type: xdr.LedgerEntryTypeContractCode, ContractCode: &xdr.LedgerKeyContractCode{Hash: hash}}
	uploaded, err := c.stored(ctx, key)
	if err == nil && !uploaded {
		_, err = c.chain.Invoke(ctx, payer, xdr.HostFunction{Type: xdr.HostFunctionTypeHostFunctionTypeUploadContractWasm, Wasm: &wasm})
	}
	if errors.Is(err, stellarrpc.ErrFailed) { // An upload fails if another of the same code lands first.
		if uploaded, _ := c.stored(ctx, key); uploaded {
			return hash, nil
		}
	}
	if err != nil {
		return hash, fmt.Errorf("upload the code: %w", err)
	}
	return hash, nil
}

func (c *Contract) stored(ctx context.Context, key xdr.LedgerKey) (bool, error) {
	entries, _, err := c.chain.Entries(ctx, key)
	return err == nil && entries[0] != nil, err
}

func (c *Contract) instanceKey() xdr.LedgerKey {
	return xdr.LedgerKey{Type: xdr.LedgerEntryTypeContractData, ContractData: &xdr.LedgerKeyContractData{
		Contract:   c.address,
		Key:        xdr.ScVal{Type: xdr.ScValTypeScvLedgerKeyContractInstance},
		Durability: xdr.ContractDataDurabilityPersistent,
	}}
}
