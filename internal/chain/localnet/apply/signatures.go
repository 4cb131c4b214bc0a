package apply

import (
	"crypto/ed25519"
	"crypto/sha256"
	"slices"

	"github.com/stellar/go-stellar-sdk/xdr"
)

// signatures matches an envelope's signatures to signers, and remembers which were needed.
type signatures struct {
	hash   xdr.Hash
	given  []xdr.DecoratedSignature
	used   []bool
	signed map[xdr.Uint256]bool // Spares a second verification for each operation of the same account.
}

func newSignatures(hash xdr.Hash, given []xdr.DecoratedSignature) *signatures {
	return &signatures{hash: hash, given: given, used: make([]bool, len(given)), signed: map[xdr.Uint256]bool{}}
}

// authorize reports whether the account's signers reach the threshold. At least one must have signed.
func (s *signatures) authorize(account *xdr.AccountEntry, threshold byte) bool {
	master := xdr.Signer{
		Key:    xdr.SignerKey{Type: xdr.SignerKeyTypeSignerKeyTypeEd25519, Ed25519: account.AccountId.Ed25519},
		Weight: xdr.Uint32(account.MasterKeyWeight()),
	}
	var weight xdr.Uint32
	for _, signer := range append([]xdr.Signer{master}, account.Signers...) {
		if signer.Weight > 0 && s.signedBy(signer.Key) {
			if weight += signer.Weight; weight >= xdr.Uint32(threshold) {
				return true
			}
		}
	}
	return false
}

func (s *signatures) signedBy(key xdr.SignerKey) bool {
	switch key.Type {
	case xdr.SignerKeyTypeSignerKeyTypeEd25519:
		public := *key.Ed25519
		if _, known := s.signed[public]; !known {
			s.signed[public] = s.use(hint(public[:]), func(sig []byte) bool { return ed25519.Verify(public[:], s.hash[:], sig) })
		}
		return s.signed[public]
	case xdr.SignerKeyTypeSignerKeyTypeHashX:
		return s.use(hint(key.HashX[:]), func(preimage []byte) bool { return sha256.Sum256(preimage) == *key.HashX })
	case xdr.SignerKeyTypeSignerKeyTypeEd25519SignedPayload:
		public, payload := key.Ed25519SignedPayload.Ed25519, key.Ed25519SignedPayload.Payload
		mixed := hint(public[:])
		for i, b := range hint(payload) {
			mixed[i] ^= b
		}
		return s.use(mixed, func(sig []byte) bool { return ed25519.Verify(public[:], payload, sig) })
	case xdr.SignerKeyTypeSignerKeyTypePreAuthTx:
		return xdr.Hash(*key.PreAuthTx) == s.hash
	}
	return false
}

func (s *signatures) use(want xdr.SignatureHint, valid func([]byte) bool) bool {
	for i, signature := range s.given {
		if signature.Hint == want && valid(signature.Signature) {
			s.used[i] = true
			return true
		}
	}
	return false
}

func (s *signatures) allUsed() bool { return !slices.Contains(s.used, false) }

// hint is the last four bytes, padded with zeros.
func hint(value []byte) (h xdr.SignatureHint) {
	copy(h[:], value[max(0, len(value)-len(h)):])
	return h
}
