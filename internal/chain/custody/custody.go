// Package custody calls the two contracts that hold other people's money: [Escrow] and [Channels]. Amounts count the
// token's smallest unit. docs/reference/escrow.md and channels.md describe the contracts.
package custody

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"time"

	rpc "github.com/stellar/go-stellar-sdk/protocols/rpc"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/stellarrpc"
)

const (
	// maxWriteTries bounds the fees that one write can lose to races.
	maxWriteTries = 3
	keysPerRead   = 200
	eventsPerPage = 400
	maxEventPages = 100_000
)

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

// Hash is an id or a SHA-256. It is hex in text and JSON.
type Hash [32]byte

func (h Hash) String() string { return hex.EncodeToString(h[:]) }

// MarshalText implements encoding.TextMarshaler.
func (h Hash) MarshalText() ([]byte, error) { return []byte(h.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (h *Hash) UnmarshalText(text []byte) error {
	raw, err := hex.DecodeString(string(text))
	if err != nil || len(raw) != len(h) {
		return fmt.Errorf("%.70q is not 64 hex digits", text)
	}
	*h = Hash(raw)
	return nil
}

func (h Hash) value() xdr.ScVal { return stellarrpc.BytesValue(h[:]) }

// idOf is the id under which a contract keeps these terms.
func idOf(terms xdr.ScVal) (Hash, error) {
	encoded, err := terms.MarshalBinary()
	return sha256.Sum256(encoded), err
}

// Change is one write to a job or a channel.
type Change[T any] struct {
	// After is the whole job or channel, after the write.
	After T
	// ToBuyer and ToPayee are what the write paid out.
	ToBuyer, ToPayee int64
	Tx               string
	Ledger           uint32
}

// contract is what both contracts do alike, with entries of type T.
type contract[T any] struct {
	chain   *stellarrpc.Client
	via     *stellarrpc.Channels
	id      string
	address xdr.ScAddress
	// entry is the name of an event's field that holds the T.
	entry  string
	decode func(*stellarrpc.Decoder, Hash, xdr.ScVal) T
}

func (c *contract[T]) locate(chain *stellarrpc.Client, id string, via *stellarrpc.Channels) (err error) {
	c.chain, c.via, c.id = chain, via, id
	if c.address, err = stellarrpc.ParseAddress(id); err != nil || c.address.ContractId == nil {
		return fmt.Errorf("%.70q is not a contract's address", id)
	}
	return nil
}

// Address is the contract's (C…).
func (c *contract[T]) Address() string { return c.id }

// Now is the close time of the latest ledger. Deadlines go by it, and not by any machine's clock.
func (c *contract[T]) Now(ctx context.Context) (time.Time, error) {
	health, err := c.chain.Health(ctx)
	if err != nil || health.LatestLedgerCloseTime == 0 { // Older servers do not tell it.
		return time.Now(), err
	}
	return time.Unix(health.LatestLedgerCloseTime, 0), nil
}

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
	decoded := c.decode(&d, id, data.Val)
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
	for batch := range slices.Chunk(ids, keysPerRead) {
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

// Changes visits every write from a ledger on, oldest first, or with an id only the writes to that entry. It starts no
// earlier than the RPC server's history does, and gives the range that it covered. The last ledger may gain more.
func (c *contract[T]) Changes(ctx context.Context, from uint32, only *Hash, visit func(Change[T]) error) (first, last uint32, err error) {
	health, err := c.chain.Health(ctx)
	if err != nil {
		return 0, 0, err
	}
	topics := rpc.TopicFilter{{ScVal: new(stellarrpc.SymbolValue("changed"))}, {Wildcard: new(rpc.WildCardExactOne)}}
	if only != nil {
		topics[1] = rpc.SegmentFilter{ScVal: new(only.value())}
	}
	first = min(max(from, health.OldestLedger), health.LatestLedger)
	request := rpc.GetEventsRequest{
		StartLedger: first,
		Filters:     []rpc.EventFilter{{ContractIDs: []string{c.id}, Topics: []rpc.TopicFilter{topics}}},
		Pagination:  &rpc.PaginationOptions{Limit: eventsPerPage},
	}
	return first, health.LatestLedger, c.chain.EachEvent(ctx, &request, maxEventPages, func(event rpc.EventInfo) error {
		var id, data xdr.ScVal
		if len(event.TopicXDR) != len(topics) {
			return errors.New("it has other topics than were asked for")
		}
		if err := errors.Join(stellarrpc.DecodeXDR(event.TopicXDR[1], &id), stellarrpc.DecodeXDR(event.ValueXDR, &data)); err != nil {
			return err
		}
		change, err := c.change(id, data, event.TransactionHash, uint32(event.Ledger))
		if err != nil {
			return err
		}
		return visit(change)
	}, nil)
}

// ChangesOf gives the writes that a transaction made.
func (c *contract[T]) ChangesOf(result stellarrpc.Result) (changes []Change[T], err error) {
	for _, encoded := range slices.Concat(result.Details.Events.ContractEventsXDR...) {
		var event xdr.ContractEvent
		if err := stellarrpc.DecodeXDR(encoded, &event); err != nil {
			return nil, fmt.Errorf("decode an event of %s: %w", result.Hash, err)
		}
		if body := event.Body.V0; event.ContractId != nil && *event.ContractId == *c.address.ContractId && body != nil && len(body.Topics) == 2 {
			change, err := c.change(body.Topics[1], body.Data, result.Hash, result.Ledger)
			if err != nil {
				return nil, err
			}
			changes = append(changes, change)
		}
	}
	return changes, nil
}

func (c *contract[T]) change(id, data xdr.ScVal, tx string, ledger uint32) (Change[T], error) {
	var d stellarrpc.Decoder
	get := d.Fields(data)
	change := Change[T]{
		After: c.decode(&d, d.Hash(id), get(c.entry)), ToBuyer: d.Amount(get("to_buyer")), ToPayee: d.Amount(get("to_payee")),
		Tx: tx, Ledger: ledger,
	}
	return change, d.Err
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
