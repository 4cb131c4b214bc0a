package stellarrpc

import (
	"encoding/hex"
	"fmt"
	"math"

	"github.com/stellar/go-stellar-sdk/network"
	"github.com/stellar/go-stellar-sdk/xdr"
)

// Draft is a transaction that has no source, sequence number or inclusion fee yet.
type Draft struct {
	Operations []xdr.Operation
	Memo       xdr.Memo
	// Soroban is a simulation's data, kept whole: it also lists the archived entries to restore.
	Soroban *xdr.SorobanTransactionData
	// Cosigners are the accounts, other than the source, that operations act for.
	Cosigners []Signer
	// Sponsor, if set, pays the fee through a fee bump.
	Sponsor Signer
	// BeforeSend, if set, sees each signed envelope first. Its error stops the submission.
	BeforeSend func(Signed) error
}

// Signed is a transaction that can be sent, and sent again.
type Signed struct {
	Hash     string
	Envelope string
	Source   string
	Sequence int64
	// MaxFee is the most that it can be charged, in stroops.
	MaxFee int64
	// Built is the latest ledger when it was made, and MaxTime the Unix time after which no ledger takes it.
	Built   uint32
	MaxTime int64

	// innerHash is set for a fee bump.
	innerHash string
}

// ResourceFee is the part of the fee that a simulation set.
func (d Draft) ResourceFee() int64 {
	if d.Soroban == nil {
		return 0
	}
	return int64(d.Soroban.ResourceFee)
}

// Unsigned makes the envelope, bidding inclusionFee for each operation. A maxTime of 0 is no time bound.
func (d Draft) Unsigned(source string, sequence, inclusionFee, maxTime int64) (xdr.TransactionEnvelope, error) {
	account, err := xdr.AddressToMuxedAccount(source)
	if err != nil {
		return xdr.TransactionEnvelope{}, fmt.Errorf("%.70q is not a Stellar account", source)
	}
	fee := inclusionFee*int64(len(d.Operations)) + d.ResourceFee()
	if fee < 0 || fee > math.MaxUint32 {
		return xdr.TransactionEnvelope{}, fmt.Errorf("a fee of %d stroops does not fit in a transaction", fee)
	}
	tx := xdr.Transaction{
		SourceAccount: account,
		Fee:           xdr.Uint32(fee),
		SeqNum:        xdr.SequenceNumber(sequence),
		Cond:          xdr.NewPreconditionsWithTimeBounds(&xdr.TimeBounds{MaxTime: xdr.TimePoint(maxTime)}),
		Memo:          d.Memo,
		Operations:    d.Operations,
	}
	if d.Soroban != nil {
		tx.Ext = xdr.TransactionExt{V: 1, SorobanData: d.Soroban}
	}
	return xdr.TransactionEnvelope{Type: xdr.EnvelopeTypeEnvelopeTypeTx, V1: &xdr.TransactionV1Envelope{Tx: tx}}, nil
}

func (n Network) sign(d Draft, source Signer, sequence, inclusionFee, maxTime int64) (Signed, error) {
	envelope, err := d.Unsigned(source.Address(), sequence, inclusionFee, maxTime)
	if err != nil {
		return Signed{}, err
	}
	signed := Signed{Source: source.Address(), Sequence: sequence, MaxFee: int64(envelope.Fee()), MaxTime: maxTime}
	for _, signer := range append([]Signer{source}, d.Cosigners...) {
		if signed.Hash, err = n.addSignature(envelope, signer, &envelope.V1.Signatures); err != nil {
			return Signed{}, err
		}
	}
	if d.Sponsor != nil {
		sponsor, err := xdr.AddressToMuxedAccount(d.Sponsor.Address())
		if err != nil {
			return Signed{}, fmt.Errorf("the sponsor is not an account: %w", err)
		}
		signed.innerHash = signed.Hash
		signed.MaxFee += inclusionFee // A fee bump counts as one more operation.
		envelope = xdr.TransactionEnvelope{Type: xdr.EnvelopeTypeEnvelopeTypeTxFeeBump, FeeBump: &xdr.FeeBumpTransactionEnvelope{
			Tx: xdr.FeeBumpTransaction{
				FeeSource: sponsor,
				Fee:       xdr.Int64(signed.MaxFee),
				InnerTx:   xdr.FeeBumpTransactionInnerTx{Type: xdr.EnvelopeTypeEnvelopeTypeTx, V1: envelope.V1},
			},
		}}
		if signed.Hash, err = n.addSignature(envelope, d.Sponsor, &envelope.FeeBump.Signatures); err != nil {
			return Signed{}, err
		}
	}
	signed.Envelope, err = xdr.MarshalBase64(envelope)
	return signed, err
}

func (n Network) addSignature(envelope xdr.TransactionEnvelope, signer Signer, to *[]xdr.DecoratedSignature) (hash string, err error) {
	digest, err := network.HashTransactionInEnvelope(envelope, n.Passphrase)
	if err != nil {
		return "", fmt.Errorf("hash the transaction: %w", err)
	}
	account, err := xdr.AddressToAccountId(signer.Address())
	if err != nil {
		return "", fmt.Errorf("the signer is not an account: %w", err)
	}
	signature, err := signer.Sign(digest[:])
	if err != nil {
		return "", fmt.Errorf("sign the transaction: %w", err)
	}
	*to = append(*to, xdr.DecoratedSignature{Hint: xdr.SignatureHint(account.Ed25519[28:]), Signature: signature})
	return hex.EncodeToString(digest[:]), nil
}
