package funding

import (
	"context"
	"errors"
	"fmt"

	"github.com/stellar/go-stellar-sdk/keypair"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/stellarrpc"
	"souk/internal/model/money"
)

// ErrMemoRequired reports a recipient that could not tell whose money a payment is.
var ErrMemoRequired = errors.New("it takes only payments with a memo (SEP-29)")

// Payment is a plain transfer to an account (G… or M…).
type Payment struct {
	To     string
	Amount money.Amount
	// XLM says that it is not in USDC.
	XLM  bool
	Memo xdr.Memo
}

// Send makes a payment, unless [Funder.Prepare] finds fault with it.
func (f Funder) Send(ctx context.Context, from *keypair.Full, payment Payment) (stellarrpc.Result, error) {
	draft, _, err := f.Prepare(ctx, from.Address(), payment)
	if err != nil {
		return stellarrpc.Result{}, err
	}
	return f.Chain.Submit(ctx, from, draft)
}

// Prepare gives a payment's transaction and its fee in XLM. It refuses one that would lose the money, or fail at the
// cost of its fee.
func (f Funder) Prepare(ctx context.Context, from string, payment Payment) (draft stellarrpc.Draft, fee money.Amount, err error) {
	destination, err := xdr.AddressToMuxedAccount(payment.To)
	if err != nil {
		return draft, 0, errors.New("the recipient is not a Stellar account (G… or M…)")
	}
	asset := f.Chain.Network().USDCAsset()
	if payment.XLM {
		asset = xdr.MustNewNativeAsset()
	}
	draft = stellarrpc.Draft{Operations: []xdr.Operation{stellarrpc.Pay(destination, asset, payment.Amount)}, Memo: payment.Memo}
	accounts, err := f.Chain.Accounts(ctx, from, destination.ToAccountId().Address())
	if err != nil {
		return draft, 0, err
	}
	stroops, err := f.Chain.Fee(ctx, draft)
	if err != nil {
		return draft, 0, err
	}
	if err := payment.checkSender(accounts[0], money.Amount(stroops)); err != nil {
		return draft, 0, fmt.Errorf("%s %w", from, err)
	}
	if err := f.checkRecipient(ctx, payment, destination, accounts[1]); err != nil {
		return draft, 0, fmt.Errorf("%s: %w", payment.To, err)
	}
	return draft, money.Amount(stroops), nil
}

func (p Payment) checkSender(sender stellarrpc.Account, fee money.Amount) error {
	switch spare := sender.XLM - sender.Reserve - fee; {
	case !sender.Exists:
		return errors.New("has no account yet, and so nothing to send")
	case p.XLM && p.Amount > spare:
		return fmt.Errorf("can send at most %s XLM, which is less than %s: of its %s, it must keep a reserve of %s and pay a fee of %s",
			max(spare, 0), p.Amount, sender.XLM, sender.Reserve, fee)
	case !p.XLM && p.Amount > sender.USDC:
		return fmt.Errorf("has %s USDC, which is less than %s", sender.USDC, p.Amount)
	case spare < 0:
		return fmt.Errorf("cannot pay the fee of %s XLM: it has %s, and must keep a reserve of %s", fee, sender.XLM, sender.Reserve)
	}
	return nil
}

func (f Funder) checkRecipient(ctx context.Context, p Payment, destination xdr.MuxedAccount, recipient stellarrpc.Account) error {
	switch {
	case !recipient.Exists:
		return stellarrpc.ErrNoAccount
	case !p.XLM && !recipient.TrustsUSDC:
		return errors.New("it has no trustline for USDC")
	case p.Memo.Type != xdr.MemoTypeMemoNone || destination.Med25519 != nil: // A muxed address has its id in it.
		return nil
	}
	required, err := f.Chain.MemoRequired(ctx, destination.ToAccountId())
	if required {
		return ErrMemoRequired
	}
	return err
}
