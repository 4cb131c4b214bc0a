// Package cashing keeps which transaction paid out which part of a payment channel, for its buyer and its seller alike.
// A job is paid out by the one whose range holds the total that was signed for it.
package cashing

import (
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"souk/internal/model/money"
	"souk/internal/platform/store"
	"souk/x402/channel"
)

// Cashing is one transaction's payment to a channel's payee.
type Cashing struct {
	Channel string `gorm:"primaryKey"`
	// It paid the totals above Above, up to and with UpTo.
	UpTo         money.Amount `gorm:"primaryKey;autoIncrement:false"`
	Above        money.Amount
	Contract, Tx string
}

// PaidOut is what a channel's payee has received in all.
func PaidOut(c channel.Channel) money.Amount {
	return money.Amount(c.Cashed - c.OwedPayee)
}

// Of gives what a change paid the payee, which may be nothing.
func Of(contract string, change channel.Change) Cashing {
	upTo := PaidOut(change.After)
	return Cashing{Channel: change.After.ID.String(), UpTo: upTo, Above: upTo - money.Amount(change.ToPayee), Contract: contract, Tx: change.Tx}
}

// Covers says whether it paid the job with this total.
func (c Cashing) Covers(total money.Amount) bool {
	return c.Above < total && total <= c.UpTo
}

// Note stores a cashing, unless it is empty or known.
func (c Cashing) Note(tx *store.Tx) error {
	if c.Above == c.UpTo {
		return nil
	}
	return tx.Later().Clauses(clause.OnConflict{DoNothing: true}).Create(&c).Error
}

// TxSQL is an expression for the transaction that paid out a row's channel and channel_total, or ”.
func TxSQL(table string) string {
	return "CASE WHEN channel_total = 0 THEN '' ELSE COALESCE((SELECT CASE WHEN c.above < channel_total THEN c.tx END FROM cashings c WHERE c.channel = " +
		table + ".channel AND c.up_to >= channel_total ORDER BY c.up_to LIMIT 1), '') END"
}

// Each visits them all.
func Each(db *gorm.DB, visit func(Cashing) error) error {
	return store.Each(db.Raw("SELECT * FROM cashings"), visit)
}
