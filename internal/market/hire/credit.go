package hire

import (
	"context"
	"maps"
	"slices"
	"time"

	"souk/internal/model/capability"
	"souk/internal/model/money"
	"souk/internal/payment/buyer"
	"souk/internal/payment/seller"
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
	db := s.Hirer.cfg.DB.Read(ctx)
	spent, err := buyer.SpentOnSubHires(db, s.Wallet, store.Now().Add(-creditWindow))
	if err != nil {
		return err
	}
	sales, err := seller.Sales(db, slices.Collect(maps.Keys(spent)))
	var lost money.Amount
	for claimKey, amount := range spent {
		if state := sales[claimKey].State; state != x402.Settled && state != x402.Open {
			lost += amount
		}
	}
	if err == nil && lost >= creditFees*money.Amount(fee) {
		return capability.Decline("this worker has paid others for too many jobs that were not paid for; try again tomorrow")
	}
	return err
}
