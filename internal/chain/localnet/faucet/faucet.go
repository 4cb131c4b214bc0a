// Package faucet gives away the local network's test money, through ordinary transactions.
package faucet

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/stellar/go-stellar-sdk/keypair"
	"github.com/stellar/go-stellar-sdk/network"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/localnet/apply"
	"souk/internal/chain/localnet/chain"
	"souk/internal/chain/localnet/ledger"
	"souk/internal/chain/localnet/ledgerdb"
	"souk/internal/chain/localnet/settings"
)

const (
	xlmGift  = 10_000 * settings.Unit
	usdcGift = 100 * settings.Unit

	maxGifts    = 100 // The operations that one transaction may hold.
	maxAttempts = 3
	bid         = 1000 * settings.BaseFee // To get into a crowded ledger; an empty one charges the minimum anyway.
)

var (
	errAlreadyFunded = errors.New("account already funded to starting balance")
	errLineFull      = errors.New("the account's USDC trustline has no room for 100 USDC")
	errNotApplied    = errors.New("the faucet's transaction was not applied; try again")
)

// Faucet pays from the root account. That account can have only one transaction pending, so all the wishes that
// arrive meanwhile share the next.
type Faucet struct {
	chain   *chain.Chain
	root    *keypair.Full
	wishes  chan *wish
	stop    context.CancelFunc
	stopped chan struct{}
}

type wish struct {
	account  xdr.AccountId
	attempts int
	answer   chan answer // Buffered, since the caller may have left.
}

type answer struct {
	gift *ledgerdb.Transaction
	err  error
}

// Start returns a running faucet.
func Start(ctx context.Context, c *chain.Chain, root *keypair.Full) *Faucet {
	f := &Faucet{chain: c, root: root, wishes: make(chan *wish), stopped: make(chan struct{})}
	ctx, f.stop = context.WithCancel(context.WithoutCancel(ctx))
	go f.run(ctx)
	return f
}

// Close stops the faucet.
func (f *Faucet) Close() {
	f.stop()
	<-f.stopped
}

// fund returns the transaction that gave the account its XLM or USDC.
func (f *Faucet) fund(ctx context.Context, account xdr.AccountId) (*ledgerdb.Transaction, error) {
	w := &wish{account: account, answer: make(chan answer, 1)}
	for send := f.wishes; ; {
		select {
		case send <- w:
			send = nil
		case a := <-w.answer:
			return a.gift, a.err
		case <-f.stopped:
			return nil, chain.ErrClosed
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (f *Faucet) run(ctx context.Context) {
	defer close(f.stopped)
	var open []*wish
	for ctx.Err() == nil {
		if len(open) == 0 {
			select {
			case w := <-f.wishes:
				open = append(open, w)
			case <-ctx.Done():
				return
			}
		}
		open = f.grant(ctx, f.gather(open))
	}
}

func (f *Faucet) gather(open []*wish) []*wish {
	for len(open) < maxGifts {
		select {
		case w := <-f.wishes:
			open = append(open, w)
		default:
			return open
		}
	}
	return open
}

// grant serves wishes with one transaction, and returns those that need another.
func (f *Faucet) grant(ctx context.Context, wishes []*wish) (again []*wish) {
	snapshot, err := f.chain.Latest(ctx)
	if err != nil {
		for _, w := range wishes {
			w.answer <- answer{err: err}
		}
		return nil
	}
	var served []*wish
	var operations []xdr.Operation
	for _, w := range wishes {
		if slices.ContainsFunc(served, func(other *wish) bool { return other.account.Equals(w.account) }) {
			again = append(again, w) // What it is due depends on the first gift.
		} else if op, err := giftFor(snapshot, w.account); err != nil {
			w.answer <- answer{err: err}
		} else {
			served, operations = append(served, w), append(operations, op)
		}
	}
	if len(served) == 0 {
		return again
	}
	gift, err := f.send(ctx, snapshot, operations)
	for _, w := range served {
		// One account that changed meanwhile fails the transaction for all.
		if w.attempts++; errors.Is(err, errNotApplied) && w.attempts < maxAttempts {
			again = append(again, w)
		} else {
			w.answer <- answer{gift: gift, err: err}
		}
	}
	return again
}

func giftFor(state ledger.Reader, id xdr.AccountId) (xdr.Operation, error) {
	account, err := state.Entry(ledger.AccountKey(id))
	if err != nil {
		return xdr.Operation{}, err
	}
	if !account.Exists() {
		create := xdr.CreateAccountOp{Destination: id, StartingBalance: xlmGift}
		return xdr.Operation{Body: xdr.OperationBody{Type: xdr.OperationTypeCreateAccount, CreateAccountOp: &create}}, nil
	}
	stored, err := state.Entry(ledger.TrustlineKey(id, settings.USDC()))
	if err != nil {
		return xdr.Operation{}, err
	}
	if !stored.Exists() {
		return xdr.Operation{}, errAlreadyFunded
	}
	entry, err := stored.Decode()
	if err != nil {
		return xdr.Operation{}, err
	}
	if line := entry.Data.TrustLine; line.Limit-line.Balance < usdcGift {
		return xdr.Operation{}, errLineFull
	}
	mint := xdr.PaymentOp{Destination: id.ToMuxedAccount(), Asset: settings.USDC(), Amount: usdcGift}
	return xdr.Operation{
		SourceAccount: xdr.MustMuxedAddressPtr(settings.USDCIssuer),
		Body:          xdr.OperationBody{Type: xdr.OperationTypePayment, PaymentOp: &mint},
	}, nil
}

func (f *Faucet) send(ctx context.Context, state ledger.Reader, operations []xdr.Operation) (*ledgerdb.Transaction, error) {
	tx, err := f.sign(state, operations)
	if err != nil {
		return nil, fmt.Errorf("build the faucet's transaction: %w", err)
	}
	receipt, err := f.chain.Submit(ctx, tx)
	if err != nil {
		return nil, err
	}
	if receipt.Status != chain.Pending {
		return nil, errNotApplied
	}
	gift, err := f.chain.Await(ctx, tx.Hash, receipt)
	if err != nil {
		return nil, err
	}
	var result xdr.TransactionResult
	if gift == nil || result.UnmarshalBinary(gift.Result) != nil || !result.Successful() {
		return nil, errNotApplied
	}
	return gift, nil
}

func (f *Faucet) sign(state ledger.Reader, operations []xdr.Operation) (*apply.Tx, error) {
	id := xdr.MustAddress(f.root.Address())
	stored, err := state.Entry(ledger.AccountKey(id))
	if err != nil {
		return nil, err
	}
	root, err := stored.Decode()
	if err != nil {
		return nil, err
	}
	body := xdr.Transaction{
		SourceAccount: id.ToMuxedAccount(),
		Fee:           xdr.Uint32(bid * len(operations)),
		SeqNum:        root.Data.Account.SeqNum + 1,
		Operations:    operations,
	}
	hash, err := network.HashTransaction(body, settings.Passphrase)
	if err != nil {
		return nil, err
	}
	signature, err := f.root.SignDecorated(hash[:])
	if err != nil {
		return nil, err
	}
	signed := xdr.TransactionV1Envelope{Tx: body, Signatures: []xdr.DecoratedSignature{signature}}
	return apply.NewTx(xdr.TransactionEnvelope{Type: xdr.EnvelopeTypeEnvelopeTypeTx, V1: &signed})
}
