package custody

import (
	"crypto/ed25519"
	"encoding/binary"
	"fmt"
	"slices"

	"filippo.io/edwards25519"
	"github.com/stellar/go-stellar-sdk/network"

	"souk/internal/chain/stellarrpc"
)

// Voucher is a buyer's word that a channel's payee has earned Total since the channel opened. It cannot be taken back.
type Voucher struct {
	Channel   Hash   `json:"channelId"`
	Total     int64  `json:"total,string"`
	Signature []byte `json:"signature"`
}

// Message is what a party signs for one purpose about one entry. It names the network and the contract, so that the
// signature is worth nothing elsewhere, and is longer than the hash that a transaction's signature covers.
func (c *contract[T]) Message(purpose string, id Hash, rest []byte) []byte {
	networkID := network.ID(c.chain.Network().Passphrase)
	address, _ := stellarrpc.AddressValue(c.address).MarshalBinary() // A parsed address always encodes.
	return slices.Concat([]byte(purpose), networkID[:], address, id[:], rest)
}

func (c *Channels) voucherMessage(id Hash, total int64) []byte {
	return c.Message("souk-channel total v1", id, binary.BigEndian.AppendUint64(make([]byte, 8), uint64(total)))
}

// Sign makes a voucher. The signer must hold the channel's key.
func (c *Channels) Sign(signer stellarrpc.Signer, id Hash, total int64) (Voucher, error) {
	if total <= 0 {
		return Voucher{}, fmt.Errorf("%w: the total is not above zero", ErrInvalidTerms)
	}
	signature, err := signer.Sign(c.voucherMessage(id, total))
	return Voucher{Channel: id, Total: total, Signature: signature}, err
}

// Verify says whether the contract would take a voucher of a channel with this key.
func (c *Channels) Verify(key Hash, voucher Voucher) bool {
	return voucher.Total > 0 && ed25519.Verify(key[:], c.voucherMessage(voucher.Channel, voucher.Total), voucher.Signature) &&
		!hasSmallOrder(key[:]) && !hasSmallOrder(voucher.Signature[:32])
}

// hasSmallOrder finds the points that Go's ed25519 takes and the Soroban host refuses. With one, a buyer could pay in
// vouchers that no one can cash.
func hasSmallOrder(encoded []byte) bool {
	point, err := new(edwards25519.Point).SetBytes(encoded)
	return err != nil || point.MultByCofactor(point).Equal(edwards25519.NewIdentityPoint()) == 1
}
