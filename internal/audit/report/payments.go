package report

import (
	"context"
	"slices"
	"strings"

	"souk/internal/market/hire"
	"souk/internal/market/trials"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/payment/buyer"
	"souk/internal/payment/cashing"
	"souk/internal/platform/store"
)

// Party is one end of a payment: an agent's id, or one of the names below, which no id can be.
type Party string

// The parties that are not agents.
const (
	Manager Party = "@manager"
	Trials  Party = "@trials"
	// Outsiders are x402 clients that pay this node's workers directly.
	Outsiders Party = "@outside"
	// Unlisted are the sellers that were paid by URL.
	Unlisted Party = "@unlisted"
)

// IsAgent says whether the party is an agent's id.
func (p Party) IsAgent() bool {
	return !strings.HasPrefix(string(p), "@")
}

// Payment is a hire that has ended, paid or not.
type Payment struct {
	Seq int64 `gorm:"primaryKey;autoIncrement:false"`
	ID  string
	// Job and Attempt are written and never read back, since a job's key holds its session's id.
	Job     string `gorm:"<-;->:false"`
	Attempt int    `gorm:"<-;->:false"`

	Payer, Seller Party
	Capability    string
	Wallet, Payee string
	Price         money.Amount
	Status        session.HireStatus
	Verdict       buyer.Verdict
	// Spent says that the money moved, and has not all been Refunded from escrow.
	Spent    bool
	Refunded money.Amount
	// Tx settled the payment, or else voided it.
	Tx  string
	Fee money.Amount
	// Channel is set if it was ordered through one, and ChannelTotal if it was paid so. Only Payment reads CashedIn.
	Channel         string
	ChannelTotal    money.Amount
	CashedIn        string `gorm:"-"`
	Trace           []Step `gorm:"serializer:json"`
	Created, Closed store.Millis

	// Escrow is the job's as it is being reported, and is not stored.
	Escrow *session.Escrow `gorm:"-"`
	// Faulted says that the registry has counted the job against its seller.
	Faulted bool `gorm:"-"`
}

// Filter picks payments. Only one of Payer, Seller and Capability counts, the first that is set.
type Filter struct {
	Payer, Seller Party
	Capability    string
	// Before, if set, is the Seq below which to start.
	Before int64
}

// Payments lists payments, newest first and without their traces.
func (r Reader) Payments(ctx context.Context, filter Filter, limit int) ([]Payment, error) {
	query := r.DB.Read(ctx).Omit("trace")
	switch {
	case filter.Payer != "":
		query = query.Where("payer = ?", filter.Payer)
	case filter.Seller != "":
		query = query.Where("seller = ?", filter.Seller)
	case filter.Capability != "":
		query = query.Where("capability = ?", filter.Capability)
	}
	if filter.Before > 0 {
		query = query.Where("seq < ?", filter.Before)
	}
	var payments []Payment
	if err := query.Order("seq DESC").Limit(limit).Find(&payments).Error; err != nil {
		return nil, err
	}
	return payments, r.markFaulted(ctx, payments)
}

// Payment finds a payment by its id or by its transaction's hash.
func (r Reader) Payment(ctx context.Context, hash string) (Payment, error) {
	var found []Payment
	if err := r.DB.Read(ctx).Where("id = ? OR tx = ?", hash, hash).Limit(1).Find(&found).Error; err != nil {
		return Payment{}, err
	}
	if len(found) == 0 || hash == "" {
		return Payment{}, ErrNotFound
	}
	err := r.markFaulted(ctx, found)
	if err == nil && found[0].ChannelTotal > 0 {
		err = r.DB.Read(ctx).Raw("SELECT "+cashing.TxSQL("payments")+" FROM payments WHERE seq = ?", found[0].Seq).Scan(&found[0].CashedIn).Error
	}
	return found[0], err
}

func (r Reader) markFaulted(ctx context.Context, payments []Payment) error {
	ids := make([]string, len(payments))
	for i, payment := range payments {
		ids[i] = payment.ID
	}
	faulted, err := faultedJobs(r.DB.Read(ctx), ids)
	for i := range payments {
		payments[i].Faulted = slices.Contains(faulted, payments[i].ID)
	}
	return err
}

// Decision is the ranking behind a payment. It has no candidates if the seller was not picked from the registry.
type Decision struct {
	Ledger uint32
	// Candidates have no reasons, which can tell of a user's budget and wishes.
	Candidates []session.Candidate
}

// Decision reads the ranking behind a payment.
func (r Reader) Decision(ctx context.Context, paymentID string) (Decision, error) {
	var stored hire.Decision
	err := r.DB.Read(ctx).Select("ledger", "candidates").
		Where("(job, attempt) = (SELECT job, attempt FROM payments WHERE id = ?)", paymentID).Find(&stored).Error
	for i := range stored.Candidates {
		stored.Candidates[i].Reason = ""
	}
	return Decision{Ledger: stored.Ledger, Candidates: stored.Candidates}, err
}

// Trial reads the trial that a payment was for, or gives nil if it was for none.
func (r Reader) Trial(ctx context.Context, payment Payment) (*wire.Trial, error) {
	if payment.Payer != Trials {
		return nil, nil
	}
	var job string
	if err := r.DB.Read(ctx).Table("payments").Select("job").Where("id = ?", payment.ID).Scan(&job).Error; err != nil {
		return nil, err
	}
	judged, err := trials.Judged(r.DB.Read(ctx), job)
	if trial, ok := judged[job]; ok {
		return &trial, err
	}
	return nil, err
}

// Shares counts, by seller, the paid jobs among a capability's latest hires. Trials do not count.
func (r Reader) Shares(ctx context.Context, capability string, latest int) (jobs map[string]int, total int, err error) {
	var payments []Payment
	err = r.DB.Read(ctx).Select("payer", "seller", "spent").Where("capability = ?", capability).
		Order("seq DESC").Limit(latest).Find(&payments).Error
	jobs = map[string]int{}
	for _, payment := range payments {
		if payment.Spent && payment.Payer != Trials {
			jobs[string(payment.Seller)]++
			total++
		}
	}
	return jobs, total, err
}
