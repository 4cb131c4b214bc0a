package custody

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/stellarrpc"
)

const (
	// MinDelay is the least time that a payee has between the start of a buyer's close and its end.
	MinDelay = 24 * time.Hour
	// MaxVouchers is the most that one transaction cashes.
	MaxVouchers = 16
)

// ChannelState is where a payment channel stands.
type ChannelState string

// A channel goes through its states in this order, and never opens again.
const (
	Open    ChannelState = "open"
	Closing ChannelState = "closing"
	Closed  ChannelState = "closed"
)

// ChannelTerms are what never changes in a payment channel.
type ChannelTerms struct {
	Buyer, Payee string
	// Key is the ed25519 public key that signs the totals.
	Key   Hash
	Delay time.Duration
	// Number tells a buyer's channels to one payee apart.
	Number uint32
}

// Channel is the channel contract's entry.
type Channel struct {
	ID    Hash
	Terms ChannelTerms
	State ChannelState
	// ClosesAt is when a close may end, or did. It means nothing while the channel is open.
	ClosesAt time.Time
	// Deposited is the sum of all deposits, and Cashed the part of it that has become the payee's.
	Deposited, Cashed int64
	// OwedBuyer and OwedPayee are what the token has so far refused to pay to each side.
	OwedBuyer, OwedPayee int64
}

// Due says whether the delay of a close has passed, by the chain's clock.
func (c Channel) Due(now time.Time) bool { return c.State == Closing && !now.Before(c.ClosesAt) }

// ID is the id of the channel with these terms. It fails for terms that the contract would refuse.
func (t ChannelTerms) ID() (Hash, error) {
	value, err := t.value()
	if err != nil {
		return Hash{}, err
	}
	return idOf(value)
}

func (t ChannelTerms) value() (xdr.ScVal, error) {
	var e encoder
	value := stellarrpc.MapValue(
		stellarrpc.Field("buyer", e.address("buyer", t.Buyer)),
		stellarrpc.Field("delay", e.seconds("delay of a close", t.Delay, MinDelay, MaxPeriod)),
		stellarrpc.Field("key", t.Key.value()),
		stellarrpc.Field("number", stellarrpc.U32Value(t.Number)),
		stellarrpc.Field("payee", e.address("payee", t.Payee)),
	)
	return value, e.err
}

func decodeChannel(d *stellarrpc.Decoder, id Hash, v xdr.ScVal) Channel {
	get := d.Fields(v)
	return channelOf(d, id, get, d.Fields(get("terms")))
}

// decodeStoredChannel mirrors the contract's storage.rs.
func decodeStoredChannel(d *stellarrpc.Decoder, id Hash, v xdr.ScVal) Channel {
	get := tuple(d, v, "terms", "state", "closes_at", "deposited", "cashed", "owed_buyer", "owed_payee")
	return channelOf(d, id, get, tuple(d, get("terms"), "buyer", "key", "payee", "delay", "number"))
}

func channelOf(d *stellarrpc.Decoder, id Hash, get, term func(name string) xdr.ScVal) Channel {
	return Channel{
		ID: id,
		Terms: ChannelTerms{
			Buyer: d.Address(term("buyer")), Payee: d.Address(term("payee")), Key: d.Hash(term("key")),
			Delay: seconds(d, term("delay")), Number: uint32(d.Integer(term("number"))),
		},
		State: variant(d, get("state"), []ChannelState{Open, Closing, Closed}), ClosesAt: time.Unix(d.Integer(get("closes_at")), 0),
		Deposited: d.Amount(get("deposited")), Cashed: d.Amount(get("cashed")),
		OwedBuyer: d.Amount(get("owed_buyer")), OwedPayee: d.Amount(get("owed_payee")),
	}
}

// Channels is one deployed channel contract, which holds any number of channels. It is safe for concurrent use.
type Channels struct{ contract[Channel] }

// ChannelsAt names a channel contract without connecting. Writes are submitted through via, which a reader may leave nil.
func ChannelsAt(chain *stellarrpc.Client, address string, via *stellarrpc.ChannelPool) (*Channels, error) {
	c := &Channels{contract[Channel]{entry: "channel", decode: decodeChannel, decodeStored: decodeStoredChannel}}
	return c, c.locate(chain, address, via)
}

// Deposit opens a channel or tops it up, so that all its deposits come to total. A repeat takes nothing more, and gives
// a Change with no Tx.
func (c *Channels) Deposit(ctx context.Context, buyer stellarrpc.Signer, terms ChannelTerms, total int64) (none Change[Channel], _ error) {
	value, err := terms.value()
	if err != nil {
		return none, err
	}
	id, err := idOf(value)
	if err != nil {
		return none, err
	}
	before, err := c.Get(ctx, id)
	switch {
	case total <= 0:
		return none, fmt.Errorf("%w: the deposit is not above zero", ErrInvalidTerms)
	case err != nil && !errors.Is(err, ErrNotFound):
		return none, err
	case err == nil && before.State != Open:
		return none, fmt.Errorf("the channel is %s: %w", before.State, ErrWrongState)
	case before.Deposited >= total:
		return Change[Channel]{After: before}, nil
	}
	transfer, err := c.collection(terms.Buyer, total-before.Deposited)
	if err != nil {
		return none, err
	}
	return c.writeOne(ctx, buyer, c.call("deposit", value, stellarrpc.AmountValue(total)), transfer)
}

// Cash pays out up to MaxVouchers in one transaction. One that adds nothing is passed over, and makes no Change.
func (c *Channels) Cash(ctx context.Context, vouchers ...Voucher) ([]Change[Channel], error) {
	values := make([]xdr.ScVal, len(vouchers))
	for i, voucher := range vouchers {
		values[i] = stellarrpc.MapValue(
			stellarrpc.Field("channel", voucher.Channel.value()),
			stellarrpc.Field("signature", stellarrpc.BytesValue(voucher.Signature)),
			stellarrpc.Field("total", stellarrpc.AmountValue(voucher.Total)),
		)
	}
	return c.write(ctx, nil, c.call("cash", stellarrpc.VecValue(values...)))
}

// StartClose starts the delay after which Settle returns what was not cashed.
func (c *Channels) StartClose(ctx context.Context, buyer stellarrpc.Signer, id Hash) (Change[Channel], error) {
	return c.writeOne(ctx, buyer, c.call("start_close", id.value()))
}

// Release closes a channel at once. The payee loses whatever it has not cashed.
func (c *Channels) Release(ctx context.Context, payee stellarrpc.Signer, id Hash) (Change[Channel], error) {
	return c.writeOne(ctx, payee, c.call("release", id.value()))
}
