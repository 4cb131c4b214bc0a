// Package custody calls the two contracts that hold other people's money: [Escrow] and [Channels]. Amounts count the
// token's smallest unit. docs/reference/escrow.md and channels.md describe the contracts.
package custody

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/stellarrpc"
)

// maxWriteTries bounds the fees that one write can lose to races.
const maxWriteTries = 3

// The contracts' refusals.
var (
	ErrInvalidTerms = errors.New("the contract refuses these terms")
	ErrExists       = errors.New("the job is already locked")
	ErrNotFound     = errors.New("the contract has nothing under that id")
	ErrWrongState   = errors.New("its state does not allow that")
	ErrTooLate      = errors.New("the time for that has passed")
	ErrNothingDue   = errors.New("nothing is due")
)

// byNumber mirrors the Error of each contract's model.rs.
var byNumber = map[int]error{
	501: ErrInvalidTerms, 502: ErrInvalidTerms, 503: ErrInvalidTerms, 504: ErrExists,
	505: ErrNotFound, 506: ErrWrongState, 507: ErrTooLate, 508: ErrNothingDue,
	601: ErrInvalidTerms, 602: ErrInvalidTerms, 603: ErrInvalidTerms, 604: ErrInvalidTerms,
	605: ErrNotFound, 606: ErrWrongState, 607: ErrNothingDue,
}

// contract is what both contracts do alike, with entries of type T.
type contract[T any] struct {
	chain   *stellarrpc.Client
	via     *stellarrpc.ChannelPool
	id      string
	address xdr.ScAddress
	// entry is the name of an event's field that holds the T.
	entry string
	// decode reads that field, and decodeStored a ledger entry.
	decode, decodeStored func(*stellarrpc.Decoder, Hash, xdr.ScVal) T
}

func (c *contract[T]) locate(chain *stellarrpc.Client, id string, via *stellarrpc.ChannelPool) (err error) {
	c.chain, c.via, c.id = chain, via, id
	if c.address, err = stellarrpc.ParseAddress(id); err != nil || c.address.ContractId == nil {
		return fmt.Errorf("%.70q is not a contract's address", id)
	}
	return nil
}

// Address is the contract's (C…).
func (c *contract[T]) Address() string { return c.id }

// Now is the close time of the latest ledger. Deadlines go by it, and not by any machine's clock.
func (c *contract[T]) Now(ctx context.Context) (time.Time, error) { return c.chain.Now(ctx) }

// Key names the ledger entry of an id.
func (c *contract[T]) Key(id Hash) xdr.LedgerKey {
	return xdr.LedgerKey{Type: xdr.LedgerEntryTypeContractData, ContractData: &xdr.LedgerKeyContractData{
		Contract: c.address, Key: id.value(), Durability: xdr.ContractDataDurabilityPersistent,
	}}
}

// Decode reads the ledger entry of an id.
func (c *contract[T]) Decode(id Hash, entry *stellarrpc.Entry) (T, error) {
	var d stellarrpc.Decoder
	data, _ := entry.Data.GetContractData()
	decoded := c.decodeStored(&d, id, data.Val)
	if d.Err != nil {
		return decoded, fmt.Errorf("decode the entry %s: %w", id, d.Err)
	}
	return decoded, nil
}

// Get reads one entry, or gives ErrNotFound.
func (c *contract[T]) Get(ctx context.Context, id Hash) (T, error) {
	all, err := c.GetAll(ctx, id)
	entry, found := all[id]
	if err == nil && !found {
		err = fmt.Errorf("%s: %w", id, ErrNotFound)
	}
	return entry, err
}

// GetAll reads the entries that exist, in one call for each 200 ids.
func (c *contract[T]) GetAll(ctx context.Context, ids ...Hash) (map[Hash]T, error) {
	all := make(map[Hash]T, len(ids))
	for batch := range slices.Chunk(ids, stellarrpc.MaxKeys) {
		keys := make([]xdr.LedgerKey, len(batch))
		for i, id := range batch {
			keys[i] = c.Key(id)
		}
		entries, _, err := c.chain.Entries(ctx, keys...)
		if err != nil {
			return nil, err
		}
		for i, entry := range entries {
			if entry == nil {
				continue
			}
			if all[batch[i]], err = c.Decode(batch[i], entry); err != nil {
				return nil, err
			}
		}
	}
	return all, nil
}

// Settle does what is due: it closes an entry whose deadline has passed, or pays a share that the token refused
// before. Anyone may. It gives ErrNothingDue if there is neither.
func (c *contract[T]) Settle(ctx context.Context, id Hash) (Change[T], error) {
	return c.writeOne(ctx, nil, c.call("settle", id.value()))
}

func (c *contract[T]) call(function string, args ...xdr.ScVal) xdr.HostFunction {
	return stellarrpc.Call(c.address, function, args...)
}

// collection is the transfer by which the contract takes a buyer's money.
func (c *contract[T]) collection(buyer string, amount int64) (xdr.InvokeContractArgs, error) {
	token, tokenErr := stellarrpc.ParseAddress(c.chain.Network().USDC)
	from, err := stellarrpc.ParseAddress(buyer)
	transfer := stellarrpc.Call(token, "transfer", stellarrpc.AddressValue(from), stellarrpc.AddressValue(c.address), stellarrpc.AmountValue(amount))
	return *transfer.InvokeContract, errors.Join(tokenErr, err)
}

// write submits a call. One that passed its simulation and then failed met a change in between. It had no effect, so it
// is simulated again, which gives the footprint that it now needs or the contract's reason to refuse it.
func (c *contract[T]) write(ctx context.Context, signer stellarrpc.Signer, call xdr.HostFunction, nested ...xdr.InvokeContractArgs) ([]Change[T], error) {
	if c.via == nil {
		return nil, errors.New("no account was given to submit from")
	}
	result, err := c.via.Invoke(ctx, signer, call, nested...)
	for try := 1; errors.Is(err, stellarrpc.ErrFailed) && try < maxWriteTries; try++ {
		result, err = c.via.Invoke(ctx, signer, call, nested...)
	}
	if number, _ := stellarrpc.ContractCode(err); byNumber[number] != nil {
		err = byNumber[number]
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", call.InvokeContract.FunctionName, err)
	}
	return c.ChangesOf(result)
}

func (c *contract[T]) writeOne(ctx context.Context, signer stellarrpc.Signer, call xdr.HostFunction, nested ...xdr.InvokeContractArgs) (Change[T], error) {
	changes, err := c.write(ctx, signer, call, nested...)
	if err != nil {
		return Change[T]{}, err
	}
	if len(changes) != 1 {
		return Change[T]{}, fmt.Errorf("%s succeeded, and the RPC server shows %d events of it", call.InvokeContract.FunctionName, len(changes))
	}
	return changes[0], nil
}
