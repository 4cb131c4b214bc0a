package seller

import (
	"context"
	"errors"
	"fmt"

	"gorm.io/gorm"

	"souk/internal/model/money"
	"souk/internal/platform/store"
	"souk/x402"
	"souk/x402/channel"
	"souk/x402/escrow"
)

const (
	unclosedPerPage = 1000
	cursorForm      = "%d %q"
)

// Claims is an x402.ClaimStore.
type Claims struct {
	db *store.DB
	// elsewhere is Config.Elsewhere.
	elsewhere func(path string) bool
}

// NewClaims makes a store that all the nodes on the database share.
func NewClaims(db *store.DB) *Claims {
	return &Claims{db: db}
}

type claimRow struct {
	ClaimKey    string `gorm:"primaryKey"`
	Payer       string
	Identifier  string
	Fingerprint string
	Path        string
	Payee       string
	Amount      money.Amount
	Payment     x402.Payment `gorm:"serializer:json"`
	Reply       *x402.Reply  `gorm:"serializer:json"`
	State       x402.State
	Data        []byte
	Tx          string
	// Channel and ChannelTotal are those of the voucher that paid an order.
	Channel      string
	ChannelTotal money.Amount
	Created      store.Millis
	Closed       store.Millis
}

func (claimRow) TableName() string { return "claims" }

// Lock implements x402.ClaimStore.
func (c *Claims) Lock(ctx context.Context, key string) (unlock func(), err error) {
	return c.db.Lock(ctx, lockName(key))
}

// TryLock implements x402.ClaimStore.
func (c *Claims) TryLock(ctx context.Context, key string) (unlock func(), err error) {
	unlock, err = c.db.TryLock(ctx, lockName(key))
	if errors.Is(err, store.ErrLocked) {
		return nil, x402.ErrClaimLocked
	}
	return unlock, err
}

func lockName(key string) string {
	return "claim/" + key
}

// Load implements x402.ClaimStore.
func (c *Claims) Load(ctx context.Context, key string) (x402.Claim, error) {
	var row claimRow
	err := c.db.Read(ctx).Take(&row, "claim_key = ?", key).Error
	if errors.Is(err, gorm.ErrRecordNotFound) {
		return x402.Claim{}, x402.ErrNoClaim
	}
	return x402.Claim{
		Key: row.ClaimKey, Payer: row.Payer, Identifier: row.Identifier, Fingerprint: row.Fingerprint, Path: row.Path,
		Payment: row.Payment, Reply: row.Reply, State: row.State, Transaction: row.Tx, Data: row.Data, Closed: row.Closed != 0,
	}, err
}

// Create implements x402.ClaimStore.
func (c *Claims) Create(ctx context.Context, claim x402.Claim) error {
	amount, err := claim.Payment.Accepted.Units()
	if err != nil {
		return err
	}
	err = c.db.Write(ctx, func(tx *store.Tx) error {
		return tx.Later().Create(&claimRow{
			ClaimKey: claim.Key, Payer: claim.Payer, Identifier: claim.Identifier, Fingerprint: claim.Fingerprint,
			Path: claim.Path, Payee: claim.Payment.Accepted.PayTo, Amount: money.Amount(amount), Payment: claim.Payment,
			Reply: claim.Reply, State: claim.State, Data: claim.Data, Created: store.Now(),
		}).Error
	})
	if errors.Is(err, gorm.ErrDuplicatedKey) { // The claim key is locked and was just seen to be free, so the duplicate is the identifier.
		return x402.ErrIdentifierTaken
	}
	return err
}

// Update implements x402.ClaimStore. It writes only the fields that a paywall changes.
func (c *Claims) Update(ctx context.Context, claim x402.Claim) error {
	row := claimRow{ClaimKey: claim.Key, Reply: claim.Reply, State: claim.State, Tx: claim.Transaction, Data: claim.Data}
	columns := []string{"reply", "state", "tx", "data", "closed"}
	if claim.Closed {
		row.Closed = store.Now()
	}
	if claim.State == x402.Settled && claim.Payment.Accepted.Scheme == escrow.Scheme { // A sale's amount is what the payee got.
		price, priceErr := claim.Payment.Accepted.Units()
		refund, refundErr := escrow.RefundOf(claim)
		if err := errors.Join(priceErr, refundErr); err != nil {
			return err
		}
		row.Amount, columns = money.Amount(price-refund), append(columns, "amount")
	}
	if claim.State == x402.Settled && claim.Payment.Accepted.Scheme == channel.Scheme {
		voucher, err := channel.VoucherOf(claim)
		if err != nil {
			return err
		}
		row.Channel, row.ChannelTotal, columns = voucher.Channel.String(), money.Amount(voucher.Total), append(columns, "channel", "channel_total")
	}
	return c.db.Write(ctx, func(tx *store.Tx) error {
		return tx.Later().Select(columns).Updates(&row).Error
	})
}

// Delete implements x402.ClaimStore.
func (c *Claims) Delete(ctx context.Context, key string) error {
	return c.db.Write(ctx, func(tx *store.Tx) error { return tx.Later().Delete(&claimRow{ClaimKey: key}).Error })
}

// Unclosed implements x402.ClaimStore, oldest first. A cursor is the time and the key of the last claim read.
func (c *Claims) Unclosed(ctx context.Context, cursor string) (keys []string, next string, err error) {
	query := c.db.Read(ctx).Select("claim_key", "path", "created").Where("closed = 0")
	if cursor != "" {
		var last claimRow
		if _, err := fmt.Sscanf(cursor, cursorForm, &last.Created, &last.ClaimKey); err != nil {
			return nil, "", fmt.Errorf("read the cursor %q: %w", cursor, err)
		}
		query = query.Where("(created, claim_key) > (?, ?)", last.Created, last.ClaimKey)
	}
	var rows []claimRow
	if err := query.Order("created, claim_key").Limit(unclosedPerPage).Find(&rows).Error; err != nil {
		return nil, "", err
	}
	for _, row := range rows {
		if c.elsewhere == nil || !c.elsewhere(row.Path) {
			keys = append(keys, row.ClaimKey)
		}
	}
	if len(rows) == unclosedPerPage {
		last := rows[len(rows)-1]
		next = fmt.Sprintf(cursorForm, last.Created, last.ClaimKey)
	}
	return keys, next, nil
}
