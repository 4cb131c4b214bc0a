package receipt

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/stellar/go-stellar-sdk/strkey"
	"gorm.io/gorm"

	"souk/internal/chain/custody"
	"souk/internal/chain/stellarrpc"
	"souk/internal/model/money"
	"souk/internal/payment/buyer"
	"souk/internal/payment/cashing"
	"souk/x402"
)

// Channel is the payment channel through which a job was ordered, and the voucher that paid it. Anyone may cash that
// voucher, and only for its payee.
type Channel struct {
	Contract  string       `json:"contract"`
	ID        string       `json:"id"`
	Total     money.Amount `json:"total,omitempty" doc:"The channel's running total with this job. Absent if the job was not paid"`
	Signature []byte       `json:"signature,omitempty" doc:"The payer's, of that total"`
}

func channelPayment(db *gorm.DB, purchase buyer.Purchase) (*Payment, error) {
	deposit, err := buyer.DepositOf(db, purchase.Channel)
	return &Payment{
		Payer: purchase.Wallet, Payee: purchase.Payee, Amount: purchase.Price, Nonce: purchase.OrderNonce().String(),
		Status: purchase.State, Tx: purchase.CashedIn,
		Channel: &Channel{Contract: deposit.Contract, ID: purchase.Channel, Total: purchase.ChannelTotal, Signature: purchase.ChannelSignature},
	}, err
}

// checkVoucher wants a signed total for a job that was paid, and none for any other. It sends nothing to chain.
func (f *faults) checkVoucher(chain *stellarrpc.Client, p placedPayment) {
	voucher := custody.Voucher{Total: int64(p.Channel.Total), Signature: p.Channel.Signature}
	contract, contractErr := custody.ChannelsAt(chain, p.Channel.Contract, nil)
	key, keyErr := strkey.Decode(strkey.VersionByteAccountID, p.Payer)
	switch err := errors.Join(contractErr, keyErr, voucher.Channel.UnmarshalText([]byte(p.Channel.ID))); {
	case err != nil || p.Escrow != nil || p.Status == x402.Unclear:
		f.add("%s: its channel is not well formed", p.where)
	case p.Status != x402.Settled:
		if voucher.Total != 0 || len(voucher.Signature) > 0 {
			f.add("%s: a total was signed for a job that was not paid", p.where)
		}
	case p.Channel.Total < p.Amount || !contract.Verify(custody.Hash(key), voucher):
		f.add("%s: the payer has not signed a total that includes it", p.where)
	}
}

// compareChannels follows each signed total to the transaction that cashed it, which may be later than the receipt.
func (v *verifier) compareChannels(ctx context.Context, r Receipt) error {
	byChannel := map[string][]placedPayment{}
	for _, p := range r.payments() {
		if p.Channel != nil && p.Status == x402.Settled {
			byChannel[p.Channel.Contract+p.Channel.ID] = append(byChannel[p.Channel.Contract+p.Channel.ID], p)
		}
	}
	if len(byChannel) == 0 {
		return nil
	}
	recorded, err := v.contracts()
	if err != nil {
		return err
	}
	for _, key := range slices.Sorted(maps.Keys(byChannel)) {
		if first := byChannel[key][0]; first.Channel.Contract != recorded.Channel || recorded.Channel == "" {
			v.unchecked(first.place, "its channel contract is not the one that the registry records now")
		} else if err := v.compareChannel(ctx, byChannel[key]); err != nil {
			return err
		}
	}
	return nil
}

// compareChannel takes the payments of one channel.
func (v *verifier) compareChannel(ctx context.Context, payments []placedPayment) error {
	named := payments[0].Channel
	contract, err := custody.ChannelsAt(v.chain, named.Contract, nil)
	if err != nil {
		return err
	}
	id, from := buyer.Deposit{ID: named.ID}.Hash(), payments[0].earliest
	for _, p := range payments {
		from = min(from, p.earliest)
	}
	channel, err := contract.Get(ctx, id)
	if err != nil && !errors.Is(err, custody.ErrNotFound) {
		return err
	}
	var cashings []cashing.Cashing
	first, _, err := contract.Changes(ctx, from, &id, func(change custody.Change[custody.Channel]) error {
		cashings = append(cashings, cashing.Of(named.Contract, change))
		return nil
	})
	if err != nil {
		return err
	}
	for _, p := range payments {
		var tx, mismatch string
		if at := slices.IndexFunc(cashings, func(c cashing.Cashing) bool { return c.Covers(p.Channel.Total) }); at >= 0 {
			tx = cashings[at].Tx
		}
		switch cashed := tx != "" || cashing.PaidOut(channel) >= p.Channel.Total; {
		case channel.Terms.Buyer != p.Payer || channel.Terms.Payee != p.Payee || strkey.MustEncode(strkey.VersionByteAccountID, channel.Terms.Key[:]) != p.Payer:
			mismatch = "the contract has no such channel between its payer and its payee"
		case p.Channel.Total > money.Amount(channel.Deposited):
			mismatch = fmt.Sprintf("its deposits come to only %s USDC", money.Amount(channel.Deposited))
		case cashed && tx == "" && (p.Tx == "" || !v.history.Whole && first > p.earliest):
			v.unchecked(p.place, "its total is cashed, by a transaction that is not in the history read, from ledger %d", first)
		case p.Tx != "" && p.Tx != tx:
			mismatch = "transaction " + p.Tx + " did not cash its total"
		case cashed:
			if v.Vouchers++; !slices.Contains(v.CashedIn, tx) {
				v.CashedIn = append(v.CashedIn, tx)
			}
		case channel.State == custody.Closed && p.Channel.Total > money.Amount(channel.Cashed):
			v.unchecked(p.place, "its channel has closed, and the payee never cashed its total")
		default:
			v.Vouchers, v.Uncashed = v.Vouchers+1, v.Uncashed+1
		}
		if mismatch != "" {
			v.fault(p.place, "channel %s is not as the receipt says: %s", id, mismatch)
		}
	}
	return nil
}
