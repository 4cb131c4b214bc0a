package seller

import (
	"slices"

	"gorm.io/gorm"

	"souk/internal/model/money"
	"souk/internal/payment/cashing"
	"souk/internal/platform/store"
	"souk/x402"
)

// keysPerQuery keeps a list of keys far below each database's limit on parameters.
const keysPerQuery = 1000

const saleColumns = "claim_key, payer, payee, path, tx, amount, state, channel, channel_total, created, closed"

// Sale is a claim without its reply.
type Sale struct {
	ClaimKey, Payer, Payee, Path, Tx string
	Amount                           money.Amount
	State                            x402.State
	Created, Closed                  store.Millis
	// Channel and ChannelTotal are those of the voucher that paid it, and CashedIn the transaction that paid that out.
	Channel, CashedIn string
	ChannelTotal      money.Amount
	// Payment is JSON. Only EachSale reads it, and as text, so that a damaged row does not end an audit.
	Payment string
}

func findSales(query *gorm.DB) (sales []Sale, err error) {
	err = query.Table("claims").Select(saleColumns + ", " + cashing.TxSQL("claims") + " AS cashed_in").Find(&sales).Error
	return sales, err
}

// Sales reads the sales of some payments, by claim key. The claim of a job that failed is deleted, so it has none.
func Sales(db *gorm.DB, claimKeys []string) (map[string]Sale, error) {
	byKey := map[string]Sale{}
	for some := range slices.Chunk(claimKeys, keysPerQuery) {
		sales, err := findSales(db.Where("claim_key IN ?", some))
		if err != nil {
			return nil, err
		}
		for _, sale := range sales {
			byKey[sale.ClaimKey] = sale
		}
	}
	return byKey, nil
}

// Settled reads every sale that was paid.
func Settled(db *gorm.DB) ([]Sale, error) {
	return findSales(db.Where("state = ?", x402.Settled))
}

// Unpaid reads a payer's sales since a time that are open or have lapsed.
func Unpaid(db *gorm.DB, payer string, since store.Millis) ([]Sale, error) {
	return findSales(db.Where("payer = ? AND state <> 'settled' AND created > ?", payer, since))
}

// Unreported reads the oldest closed sales that MarkReported has not marked.
func Unreported(db *gorm.DB, limit int) ([]Sale, error) {
	return findSales(db.Where("closed > 0 AND NOT reported").Order("closed").Limit(limit))
}

// MarkReported says whether it marked all of the sales. If another node was first with any, roll back.
func MarkReported(tx *store.Tx, claimKeys []string) (all bool, err error) {
	marked := tx.Exec("UPDATE claims SET reported = TRUE WHERE claim_key IN ? AND NOT reported", claimKeys)
	return marked.RowsAffected == int64(len(claimKeys)), marked.Error
}

// EachSale visits every sale. Payments are read only if wanted.
func EachSale(db *gorm.DB, withPayments bool, visit func(Sale) error) error {
	return store.Each(db.Raw("SELECT "+saleColumns+", CASE WHEN ? THEN payment ELSE '' END AS payment FROM claims", withPayments), visit)
}
