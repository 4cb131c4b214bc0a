package hire

import (
	"context"
	"encoding/json"
	"fmt"

	"gorm.io/gorm"

	"souk/internal/model/capability"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/payment/budget"
	"souk/internal/payment/buyer"
	"souk/x402"
)

// MaxDepth is the most workers that may stand between a user and the one who does a job.
const MaxDepth = 2

// SubHirer lets a worker hire others for one paid job, from its own wallet and for less than its fee.
// It implements capability.Hirer.
type SubHirer struct {
	Hirer *Hirer
	// Background runs a hire with the process's context, since a payment in flight must be finished even if the job
	// times out.
	Background func(func(ctx context.Context))
	Wallet     string
	// Claim is the payment that the worker was given.
	Claim x402.Claim
	// Hirers ends with the worker itself.
	Hirers []string
}

// Hire implements capability.Hirer. Once ctx has ended, nothing more is signed.
func (s *SubHirer) Hire(ctx context.Context, name, wanted string, input any) (session.Step, error) {
	job, err := s.job(ctx, name, wanted, input)
	if err != nil {
		return session.Step{}, err
	}
	var result Result
	done := make(chan error, 1)
	s.Background(func(life context.Context) {
		var err error
		if job.Terms, err = inheritedTerms(s.Hirer.cfg.DB.Read(life), s.Claim.Key); err == nil {
			result, err = s.Hirer.Hire(life, job)
		}
		done <- err
	})
	select {
	case <-ctx.Done():
		return session.Step{}, ctx.Err()
	case err := <-done:
		if err != nil {
			return session.Step{}, err
		}
	}
	step := session.Step{ID: name, Capability: wanted, Status: session.StepDone, Output: result.Output, Error: result.Failure}
	if result.Output == nil {
		step.Status = session.StepFailed
	}
	for _, purchase := range result.Purchases {
		step.Hires = append(step.Hires, purchase.Hire())
	}
	return step, nil
}

func (s *SubHirer) job(ctx context.Context, name, wanted string, input any) (Job, error) {
	body, err := json.Marshal(input)
	if err == nil {
		err = capability.CheckInput(wanted, body)
	}
	if err != nil {
		return Job{}, fmt.Errorf("the input for %s: %w", wanted, err)
	}
	fee, err := s.Claim.Payment.Accepted.Units()
	if err != nil {
		return Job{}, err
	}
	// The limit is keyed by the payment, so reusing a payment with another request cannot spend its fee twice. The job
	// is keyed by payment and request, so only the same request gets the stored result.
	limit := budget.Limit{Scope: "fee/" + s.Claim.Key, Max: money.Amount(fee).Minus(1), Name: "the hirer's fee"}
	return Job{
		Key: s.Claim.Fingerprint + "/" + name, ParentClaim: s.Claim.Key, Hirers: s.Hirers,
		Wallet: s.Wallet, Capability: wanted, Input: body,
		Limits: func(*gorm.DB) ([]budget.Limit, error) {
			if ctx.Err() != nil {
				return nil, &Stop{Reason: "the hirer's time ran out"}
			}
			return []budget.Limit{limit}, nil
		},
	}, nil
}

// inheritedTerms gives the terms under which this node hired the worker that was given a payment. If someone else did, or an
// older release, which stored no proof, they are not known, and the input is taken as private.
func inheritedTerms(db *gorm.DB, claimKey string) (Terms, error) {
	purchases, err := buyer.BriefsOfClaims(db, claimKey)
	purchase := purchases[claimKey]
	if err != nil || purchase.Proof == "" {
		return Terms{Private: true}, err
	}
	var hired Decision
	found := db.Select("private", "excluded").Limit(1).Find(&hired, "job = ? AND attempt = ?", purchase.Job, purchase.Attempt)
	return Terms{Private: hired.Private || found.RowsAffected == 0, Exclude: hired.Excluded}, found.Error
}
