package hire_test

import (
	"fmt"
	"strings"
	"testing"

	"gorm.io/gorm"

	"souk/internal/market/hire"
	"souk/internal/payment/budget"
	"souk/internal/payment/seller/sellertest"
)

// race runs jobs at once against a worker that answers no one until all but the winners have been turned away. So the
// losers lose to holds, and not to money already spent.
func (r *rig) race(winners int, jobs ...hire.Job) (failures []string) {
	gate := make(chan struct{})
	seller := r.list("worker", 2*cent, func(sale sellertest.Sale) {
		select {
		case <-gate:
			sellertest.Honest(sale)
		case <-r.t.Context().Done():
		}
	})
	results := make(chan hire.Result, len(jobs))
	for _, job := range jobs {
		go func() { results <- r.run(job) }()
	}
	for range len(jobs) - winners {
		failures = append(failures, (<-results).Failure)
	}
	close(gate)
	for range winners {
		expectText(r.t, story(<-results), "worker paid")
	}
	if len(seller.Sales()) != winners {
		r.t.Errorf("%d payments were sent, want %d", len(seller.Sales()), winners)
	}
	return failures
}

func TestFiveJobsAtTwoCentsUnderFive(t *testing.T) {
	r := newRig(t)
	var jobs []hire.Job
	for i := range 5 {
		jobs = append(jobs, r.job(fmt.Sprint(i), "budget", 5*cent))
	}
	for _, failure := range r.race(2, jobs...) {
		expectText(t, failure, "it costs 0.02, and the budget leaves 0.01")
	}
	r.expectSpent(r.wallet, 4*cent)
	r.expectRecord("worker", 2, 0)
}

func TestTwoBudgetsUnderOneWalletCap(t *testing.T) {
	r := newRig(t)
	r.caps = []budget.Limit{{Scope: "wallet", Max: 7 * cent, Name: "the wallet's cap"}}
	var jobs []hire.Job
	for i := range 4 {
		jobs = append(jobs, r.job(fmt.Sprint(i), fmt.Sprint("query", i%2), 5*cent))
	}
	expectText(t, strings.Join(r.race(3, jobs...), ""), "the wallet's cap leaves 0.01")
	r.restart()
	expectText(t, r.hire("after a restart", "").Failure, "the wallet's cap leaves 0.01")
	r.expectSpent(r.wallet, 6*cent)
}

func TestAStopBetweenRankingAndSigningSendsNothing(t *testing.T) {
	r := newRig(t)
	seller := r.list("worker", cent, sellertest.Honest)
	job := r.job("job", "budget", 5*cent)
	limits, asked := job.Limits, 0
	job.Limits = func(db *gorm.DB) ([]budget.Limit, error) {
		if asked++; asked > 1 {
			return nil, &hire.Stop{Reason: "cancelled"}
		}
		return limits(db)
	}
	if result := r.run(job); result.Failure != "cancelled" || len(seller.Sales()) > 0 {
		t.Errorf("got %+v after %d payments", result, len(seller.Sales()))
	}
}
