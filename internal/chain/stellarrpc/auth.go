package stellarrpc

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"fmt"

	"github.com/stellar/go-stellar-sdk/network"
	"github.com/stellar/go-stellar-sdk/strkey"
	"github.com/stellar/go-stellar-sdk/xdr"
)

// Signer holds an account's ed25519 key. The SDK's *keypair.Full is one.
type Signer interface {
	Address() string
	Sign(message []byte) ([]byte, error)
}

// AddressCredentials gives the credentials of an entry that one address signs, in either form.
func AddressCredentials(entry xdr.SorobanAuthorizationEntry) (*xdr.SorobanAddressCredentials, bool) {
	switch entry.Credentials.Type {
	case xdr.SorobanCredentialsTypeSorobanCredentialsAddress:
		return entry.Credentials.Address, true
	case xdr.SorobanCredentialsTypeSorobanCredentialsAddressV2:
		return entry.Credentials.AddressV2, true
	}
	return nil, false
}

// Authorize lets anyone make one call in the signer's name, once, up to and including the expiry ledger.
// It may make the nested calls in that name too. It uses the first form of address credentials, which every peer can read.
func (n Network) Authorize(signer Signer, call xdr.InvokeContractArgs, nonce int64, expiry uint32, nested ...xdr.InvokeContractArgs) (xdr.SorobanAuthorizationEntry, error) {
	address, err := ParseAddress(signer.Address())
	if err != nil {
		return xdr.SorobanAuthorizationEntry{}, err
	}
	entry := xdr.SorobanAuthorizationEntry{
		Credentials: xdr.SorobanCredentials{
			Type: xdr.SorobanCredentialsTypeSorobanCredentialsAddress,
			Address: &xdr.SorobanAddressCredentials{
				Address: address, Nonce: xdr.Int64(nonce), SignatureExpirationLedger: xdr.Uint32(expiry),
			},
		},
		RootInvocation: Invocation(call, nested...),
	}
	return entry, n.SignAuthorization(signer, entry)
}

// Invocation is what an authorization covers: one call, and the calls that it makes in the same name.
func Invocation(call xdr.InvokeContractArgs, nested ...xdr.InvokeContractArgs) xdr.SorobanAuthorizedInvocation {
	invocation := xdr.SorobanAuthorizedInvocation{Function: xdr.SorobanAuthorizedFunction{
		Type: xdr.SorobanAuthorizedFunctionTypeSorobanAuthorizedFunctionTypeContractFn, ContractFn: &call,
	}}
	for _, inner := range nested {
		invocation.SubInvocations = append(invocation.SubInvocations, Invocation(inner))
	}
	return invocation
}

// NewNonce draws the nonce of an authorization.
func NewNonce() int64 {
	var random [8]byte
	_, _ = rand.Read(random[:]) // It never fails.
	return int64(binary.BigEndian.Uint64(random[:]) >> 1)
}

// SignAuthorization puts the signer's signature into an entry's address credentials.
func (n Network) SignAuthorization(signer Signer, entry xdr.SorobanAuthorizationEntry) error {
	credentials, ok := AddressCredentials(entry)
	if !ok {
		return errors.New("the authorization has no address credentials")
	}
	preimage, err := n.preimage(entry, credentials).MarshalBinary()
	if err != nil {
		return fmt.Errorf("encode the authorization: %w", err)
	}
	publicKey, err := strkey.Decode(strkey.VersionByteAccountID, signer.Address())
	if err != nil {
		return fmt.Errorf("the signer is not an account: %w", err)
	}
	digest := sha256.Sum256(preimage)
	signature, err := signer.Sign(digest[:])
	if err != nil {
		return fmt.Errorf("sign the authorization: %w", err)
	}
	credentials.Signature = VecValue(MapValue(
		Field("public_key", BytesValue(publicKey)),
		Field("signature", BytesValue(signature)),
	))
	return nil
}

func (n Network) preimage(entry xdr.SorobanAuthorizationEntry, credentials *xdr.SorobanAddressCredentials) xdr.HashIdPreimage {
	if entry.Credentials.Type == xdr.SorobanCredentialsTypeSorobanCredentialsAddressV2 {
		return xdr.HashIdPreimage{
			Type: xdr.EnvelopeTypeEnvelopeTypeSorobanAuthorizationWithAddress,
			SorobanAuthorizationWithAddress: &xdr.HashIdPreimageSorobanAuthorizationWithAddress{
				NetworkId:                 network.ID(n.Passphrase),
				Nonce:                     credentials.Nonce,
				SignatureExpirationLedger: credentials.SignatureExpirationLedger,
				Address:                   credentials.Address,
				Invocation:                entry.RootInvocation,
			},
		}
	}
	return xdr.HashIdPreimage{
		Type: xdr.EnvelopeTypeEnvelopeTypeSorobanAuthorization,
		SorobanAuthorization: &xdr.HashIdPreimageSorobanAuthorization{
			NetworkId:                 network.ID(n.Passphrase),
			Nonce:                     credentials.Nonce,
			SignatureExpirationLedger: credentials.SignatureExpirationLedger,
			Invocation:                entry.RootInvocation,
		},
	}
}

// NonceKey names the entry that the chain writes when an address's nonce is spent.
func NonceKey(address xdr.ScAddress, nonce int64) xdr.LedgerKey {
	return xdr.LedgerKey{Type: xdr.LedgerEntryTypeContractData, ContractData: &xdr.LedgerKeyContractData{
		Contract:   address,
		Key:        xdr.ScVal{Type: xdr.ScValTypeScvLedgerKeyNonce, NonceKey: &xdr.ScNonceKey{Nonce: xdr.Int64(nonce)}},
		Durability: xdr.ContractDataDurabilityTemporary,
	}}
}
