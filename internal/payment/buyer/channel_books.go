package buyer

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"gorm.io/gorm"

	"souk/internal/chain/custody"
	"souk/internal/chain/stellarrpc"
	"souk/internal/model/money"
	"souk/internal/model/wire"
	"souk/internal/payment/cashing"
	"souk/internal/platform/store"
	"souk/x402/channel"
)

// Deposit is one of this node's payment channels, as its books have it. The migration describes the columns.
type Deposit struct {
	ID                             string
	Contract, Wallet, Payee, Agent string
	Number, Ledger                 uint32
	State                          wire.ChannelState

	Wanted, Deposited, Step, Price          money.Amount
	Held, Total, Adopted, Remitted, PaidOut money.Amount
	FundedAt, UsedAt, AdoptedAt, ClosesAt   store.Millis
}

// TableName implements gorm's Tabler.
func (Deposit) TableName() string { return "channels" }

// Locked is what counts against the deposit budget: all that is in the contract, or on its way there.
func (d Deposit) Locked() money.Amount {
	if d.State == wire.ChannelClosed {
		return 0
	}
	return d.Wanted - d.PaidOut
}

// Hash is the channel's id.
func (d Deposit) Hash() (id channel.Hash) {
	_ = id.UnmarshalText([]byte(d.ID)) // A damaged one names no channel on the chain.
	return id
}

// isLow says that it is time for a top-up.
func (d Deposit) isLow() bool {
	return d.Deposited-d.Total < max(d.Step/2, d.Price)
}

// Deposits reads all the channels that the node has ever opened.
func Deposits(db *gorm.DB) (rows []Deposit, err error) {
	err = db.Order("funded_at, id").Find(&rows).Error
	return rows, err
}

// DepositOf reads one channel.
func DepositOf(db *gorm.DB, id string) (row Deposit, err error) {
	err = db.Take(&row, "id = ?", id).Error
	return row, err
}

func liveDeposits(db *gorm.DB) (rows []Deposit, err error) {
	err = db.Where("state <> 'closed'").Order("agent, number").Find(&rows).Error
	return rows, err
}

// ListChannels gives the channels that have not closed.
func ListChannels(db *gorm.DB) (wire.Channels, error) {
	rows, err := liveDeposits(db)
	list := wire.Channels{Channels: []wire.Channel{}}
	for _, row := range rows {
		shown := wire.Channel{
			ID: row.ID, Agent: row.Agent, Payee: row.Payee, State: row.State,
			Deposited: row.Deposited, Signed: row.Total, Cashed: row.PaidOut, Locked: row.Deposited - row.PaidOut,
		}
		if row.ClosesAt != 0 {
			shown.ClosesAt = row.ClosesAt.Time().UTC()
		}
		list.Locked, list.Channels = list.Locked+shown.Locked, append(list.Channels, shown)
	}
	return list, err
}

// FollowChannels brings the books of the channels up to date with the chain. It submits nothing, and needs no lock.
func FollowChannels(ctx context.Context, db *store.DB, rpc *stellarrpc.Client) error {
	_, err := followChannels(ctx, db, rpc)
	return err
}

// followChannels gives what the chain has of them, by id. One that fails does not hold up the others.
func followChannels(ctx context.Context, db *store.DB, rpc *stellarrpc.Client) (onChain map[string]channel.Channel, failure error) {
	rows, err := liveDeposits(db.Read(ctx))
	if err != nil {
		return nil, err
	}
	byContract := map[string]map[channel.Hash]Deposit{}
	for _, row := range rows {
		if byContract[row.Contract] == nil {
			byContract[row.Contract] = map[channel.Hash]Deposit{}
		}
		byContract[row.Contract][row.Hash()] = row
	}
	onChain = map[string]channel.Channel{}
	for address, rows := range byContract {
		contract, err := custody.ChannelsAt(rpc, address, nil)
		if err != nil {
			return nil, err
		}
		found, err := contract.GetAll(ctx, slices.Collect(maps.Keys(rows))...)
		if err != nil {
			return nil, err
		}
		for id, seen := range found {
			onChain[id.String()] = seen
			failure = errors.Join(failure, followChannel(ctx, db, contract, rows[id], seen))
		}
	}
	return onChain, failure
}

// followChannel only ever moves a row forward, since another reading may be newer.
func followChannel(ctx context.Context, db *store.DB, contract *custody.Channels, row Deposit, seen channel.Channel) error {
	state, deposited, paidOut := row.State, money.Amount(seen.Deposited), cashing.PaidOut(seen)
	if seen.State == channel.Closed && seen.OwedBuyer+seen.OwedPayee == 0 {
		state = wire.ChannelClosed
	} else if seen.State != channel.Open {
		state = wire.ChannelClosing
	}
	if state == row.State && deposited <= row.Deposited && paidOut <= row.PaidOut && money.Amount(seen.Cashed) <= row.Total {
		return nil
	}
	cashings, ledger, err := readCashings(ctx, contract, row, paidOut)
	if err != nil {
		return fmt.Errorf("channel %s: %w", row.ID, err)
	}
	return db.Write(ctx, func(tx *store.Tx) error {
		raise := func(column string, to money.Amount) error {
			return tx.Later().Exec("UPDATE channels SET "+column+" = ? WHERE id = ? AND "+column+" < ?", to, row.ID, to).Error
		}
		err := errors.Join(raise("wanted", deposited), raise("deposited", deposited), raise("paid_out", paidOut), raise("ledger", money.Amount(ledger)),
			adoptTotal(tx, row.ID, money.Amount(seen.Cashed)))
		for _, c := range cashings {
			err = errors.Join(err, c.Note(tx))
		}
		if err != nil || state == row.State {
			return err
		}
		return tx.Later().Exec("UPDATE channels SET state = ?, closes_at = ? WHERE id = ? AND state <> 'closed'", state, seen.ClosesAt.UnixMilli(), row.ID).Error
	})
}

// readCashings finds the transactions that have paid out more of a channel, as far as the RPC server remembers them.
func readCashings(ctx context.Context, contract *custody.Channels, row Deposit, paidOut money.Amount) (cashings []cashing.Cashing, last uint32, _ error) {
	if paidOut <= row.PaidOut {
		return nil, 0, nil
	}
	reached := row.PaidOut
	first, last, err := contract.Changes(ctx, row.Ledger, new(row.Hash()), func(change channel.Change) error {
		cashings, reached = append(cashings, cashing.Of(row.Contract, change)), max(reached, cashing.PaidOut(change.After))
		return nil
	})
	if err == nil && reached < paidOut && first <= row.Ledger {
		err = errors.New("the RPC server shows it cashed, and not yet by which transaction")
	}
	return cashings, last, err
}
