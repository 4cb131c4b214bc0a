package hire

import (
	"context"
	"time"

	"souk/internal/model/capability"
	"souk/internal/model/money"
	"souk/internal/platform/store"
	"souk/x402"
)

// A worker that hires others pays them before its own payment settles, and its buyer can void that meanwhile. It may lose
// creditFees times its price that way in creditWindow. The limit covers all buyers, since anyone can make a new account.
const (
	creditFees   = 3
	creditWindow = 24 * time.Hour
)

// CheckCredit declines a job whose payment could still be voided, once the hirer has lost too much on such jobs.
func (s *SubHirer) CheckCredit(ctx context.Context) error {
	fee, err := s.Claim.Payment.Accepted.Units()
	if err != nil || s.Claim.State == x402.Settled {
		return err
	}
	var lost money.Amount
	// The claim of a job that failed is deleted.
	err = s.Hirer.cfg.DB.Read(ctx).Raw(`SELECT COALESCE(SUM(p.price), 0) FROM purchases p LEFT JOIN claims c ON c.claim_key = p.parent_claim
		WHERE p.parent_claim <> '' AND p.wallet = ? AND p.created > ? AND p.state IN (?, ?) AND COALESCE(c.state, '') NOT IN (?, ?)`,
		s.Wallet, store.Now().Add(-creditWindow), x402.Settled, x402.Unclear, x402.Settled, x402.Open).Scan(&lost).Error
	if err == nil && lost >= creditFees*money.Amount(fee) {
		return capability.Decline("this worker has paid others for too many jobs that were not paid for; try again tomorrow")
	}
	return err
}
