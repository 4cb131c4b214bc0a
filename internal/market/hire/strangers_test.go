package hire_test

import (
	"fmt"
	"net"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stellar/go-stellar-sdk/keypair"
	"gorm.io/gorm"

	"souk/internal/chain/registry"
	"souk/internal/market/hire"
	"souk/internal/market/trust"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/payment/buyer"
	"souk/internal/payment/seller/sellertest"
	"souk/internal/platform/safehttp"
	"souk/internal/platform/store"
	"souk/internal/testkit/expect"
)

// passedTrials is a Vetter by which the agents with these ids have passed.
type passedTrials map[string]bool

func (p passedTrials) Vet(*gorm.DB, string) (func(registry.Agent) hire.Vetting, error) {
	return func(agent registry.Agent) hire.Vetting { return hire.Vetting{Passed: p[agent.ID]} }, nil
}
func (passedTrials) NoCandidate(*store.Tx, string) error            { return nil }
func (passedTrials) Closed(*store.Tx, buyer.Purchase) (bool, error) { return false, nil }

// stranger lists a scripted worker under a new key.
func (r *rig) stranger(id, capability string, price money.Amount, script func(sellertest.Sale)) *sellertest.Seller {
	return r.listAs(r.Net.Account(r.t), id, capability, price, script)
}

func (r *rig) listAs(owner *keypair.Full, id, capability string, price money.Amount, script func(sellertest.Sale)) *sellertest.Seller {
	offer, err := r.Chain.Offer(owner.Address(), price.String())
	expect.NoError(r.t, err)
	seller := r.Seller(script, offer)
	listing := r.listing(id, offer, seller)
	listing.Capability = capability
	_, err = r.market.Contract.Register(r.t.Context(), owner, listing)
	expect.NoError(r.t, err)
	r.hirer.Snapshot(r.t.Context(), 0)
	return seller
}

func (r *rig) put(list trust.List, subject string) {
	expect.NoError(r.t, trust.Add(r.t.Context(), r.db, r.hirer.Snapshot(r.t.Context(), 0), list, subject))
}

// hireOn is hire for any capability and terms.
func (r *rig) hireOn(key, capability string, terms hire.Terms, want string) hire.Result {
	r.t.Helper()
	job := r.job(key, key, 5*cent)
	job.Capability, job.Terms = capability, terms
	result := r.run(job)
	if got := story(result); got != want {
		r.t.Fatalf("job %s: got %q, want %q (%s)", key, got, want, result.Failure)
	}
	return result
}

func TestAnUnprovenWorkerWaitsForEveryProvenOne(t *testing.T) {
	r := newRig(t)
	r.list("own", 2*cent, sellertest.Honest)
	cheap := r.stranger("cheap", "math", money.Micro, sellertest.Honest)
	r.hire("at first", "own paid")
	expectText(t, r.passedOver("at first", "cheap"), "unproven here, and a proven worker can do the job")
	if len(cheap.Sales()) > 0 {
		t.Error("the stranger was given the job")
	}
	need := hire.Need{Capability: "math", Units: 1, Funds: money.Unit}
	if least, err := r.hirer.Cheapest(t.Context(), r.hirer.Snapshot(t.Context(), 0), need); least != 2*cent {
		t.Errorf("the cheapest way costs %s (%v), and not the proven worker's price", least, err)
	}
	for _, c := range []struct {
		terms hire.Terms
		setUp func()
		proof session.Proof
	}{
		{hire.Terms{Exclude: []string{"own"}}, func() {}, session.Unproven},
		{hire.Terms{Pin: []string{"cheap"}}, func() {}, session.Pinned},
		{hire.Terms{}, func() { r.passed["cheap"] = true }, session.Tested},
		{hire.Terms{}, func() { clear(r.passed); r.put(trust.Trust, "cheap") }, session.Trusted},
	} {
		c.setUp()
		paid := r.hireOn(string(c.proof), "math", c.terms, "cheap paid").Purchases[0]
		if paid.Proof != c.proof || paid.Hire().Unchecked != (c.proof == session.Unproven) {
			t.Errorf("as %s, it was hired as %+v with the proof %s", c.proof, paid.Hire(), paid.Proof)
		}
	}
}

func TestAJobTriesTwoUnprovenWorkersAtMost(t *testing.T) {
	r := newRig(t)
	r.list("own", 2*cent, sellertest.Declines)
	r.stranger("a", "math", money.Micro, sellertest.Declines)
	r.stranger("b", "math", money.Micro, sellertest.Fails)
	r.stranger("honest", "math", cent, sellertest.Honest)
	expectText(t, r.hire("first", "own declined, a declined, b failed").Failure, "honest was passed over: unproven here, and the job has tried 2")
	r.hire("second", "own declined, honest paid")
}

func TestWorkersThatPassTrialsAndThenDeclineBlockNoJob(t *testing.T) {
	r := newRig(t)
	r.list("own", 2*cent, sellertest.Honest)
	for i := range 6 {
		r.stranger(fmt.Sprint("w", i), "math", money.Micro, sellertest.Declines)
		r.passed[fmt.Sprint("w", i)] = true
	}
	for i := range 6 {
		from := i / 3 * 3
		r.hire(fmt.Sprint(i), fmt.Sprintf("w%d declined, w%d declined, w%d declined, own paid", from, from+1, from+2))
	}
	r.hire("at last", "own paid")
}

func TestNewListingsThatDeclineBlockNoJobInAnOperatorsBucket(t *testing.T) {
	r := newRig(t)
	r.stranger("painter", "paint", 2*cent, sellertest.Honest)
	r.put(trust.Trust, "painter")
	for i := range 6 {
		r.stranger(fmt.Sprint("w", i), "paint", money.Micro, sellertest.Declines)
	}
	r.hireOn("job", "paint", hire.Terms{}, "w0 declined, w1 declined, w2 declined, painter paid")
}

func TestADocumentGoesOnlyToWorkersThatSomeoneVouchedFor(t *testing.T) {
	r := newRig(t)
	owner := r.Net.Account(t)
	snoop := r.listAs(owner, "snoop", "reading", money.Micro, sellertest.Honest)
	r.passed["snoop"] = true
	expectText(t, r.hireOn("tested", "reading", hire.Terms{Private: true}, "").Failure, "snoop was passed over: the job holds a document")
	if len(snoop.Sales()) > 0 {
		t.Error("the snoop was given the job")
	}
	r.hireOn("pinned", "reading", hire.Terms{Private: true, Pin: []string{"snoop"}}, "snoop paid")
	r.put(trust.Trust, owner.Address())
	r.hireOn("trusted", "reading", hire.Terms{Private: true}, "snoop paid")
	r.put(trust.Ban, "snoop")
	expectText(t, r.hireOn("banned", "reading", hire.Terms{Pin: []string{"snoop"}}, "").Failure, "banned")
	_, err := r.hirer.Try(t.Context(), hire.Job{Key: "trial", Wallet: r.wallet, Capability: "reading", Input: []byte("{}"), Limits: r.job("", "trials", cent).Limits}, "snoop")
	expectText(t, fmt.Sprint(err), "banned")
}

func TestThievesTakeABoundedSumFromAJobAndFromADay(t *testing.T) {
	r := newRig(t)
	const price = 11 * cent / 10
	r.lossCap = 8 * cent
	r.restart()
	r.stranger("veteran", "paint", 2*cent, sellertest.Honest)
	r.market.Finish(t, "veteran", registry.Success)
	for i := range 6 {
		r.stranger(fmt.Sprint("t", i), "paint", price, sellertest.DeclinesAndCashes)
	}
	expectText(t, r.hireOn("first", "paint", hire.Terms{}, "t0 lost, t1 lost").Failure, "the job has lost money to 2 such workers")
	r.hireOn("second", "paint", hire.Terms{}, "t2 lost, t3 lost")
	r.restart()
	r.hireOn("third", "paint", hire.Terms{}, "veteran paid")
	expectText(t, r.passedOver("third", "t4"), "their half of today's cap on losses")
	r.expectSpent(r.wallet, 4*price+2*cent)

	r.lossCap = 4 * cent
	r.restart()
	expectText(t, r.hireOn("fourth", "paint", hire.Terms{}, "").Failure, "passed over")
	expectText(t, r.passedOver("fourth", "veteran"), "used up today's cap on losses")
	r.put(trust.Trust, "veteran")
	r.hireOn("fifth", "paint", hire.Terms{}, "veteran paid")
}

func TestAThiefsOtherListingsGoLast(t *testing.T) {
	r := newRig(t)
	thief := r.Net.Account(t)
	r.listAs(thief, "t0", "paint", cent, sellertest.DeclinesAndCashes)
	r.listAs(thief, "t1", "paint", cent, sellertest.DeclinesAndCashes)
	r.stranger("honest", "paint", 2*cent, sellertest.Honest)
	r.hireOn("first", "paint", hire.Terms{}, "t0 lost, honest paid")
	r.listAs(thief, "t2", "paint", cent, sellertest.DeclinesAndCashes)
	r.hireOn("second", "paint", hire.Terms{}, "honest paid")
}

func TestJobsAtOnceWaitSoAsToRiskNoMoreThanTheCap(t *testing.T) {
	for name, c := range map[string]struct {
		script func(sellertest.Sale)
		spent  money.Amount
	}{"honest": {sellertest.Honest, 5 * cent}, "thief": {sellertest.DeclinesAndCashes, 2 * cent}} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.lossCap = 2 * cent
			r.restart()
			var arrived atomic.Int64
			two := make(chan struct{})
			r.stranger("worker", "paint", cent, func(sale sellertest.Sale) {
				if sale.Try == 1 && arrived.Add(1) == 2 {
					time.Sleep(200 * time.Millisecond) // Long enough for a third payment to come, if one may.
					if n := arrived.Load(); n != 2 {
						t.Errorf("%d payments were in flight", n)
					}
					close(two)
				}
				<-two
				c.script(sale)
			})
			var jobs sync.WaitGroup
			for i := range 5 {
				job := r.job(fmt.Sprint(i), "budget", money.Unit)
				job.Capability = "paint"
				jobs.Go(func() { r.run(job) })
			}
			jobs.Wait()
			r.expectSpent(r.wallet, c.spent)
		})
	}
}

func TestListingsThatCannotBeReachedOrDeclineGoLast(t *testing.T) {
	r := newRig(t)
	var want []string
	troubles := map[string]error{}
	for i := range 10 {
		id := fmt.Sprint("w", i)
		r.stranger(id, "paint", money.Micro, sellertest.Honest)
		agent, _ := r.hirer.Snapshot(t.Context(), 0).Agent(id)
		want, troubles[agent.Endpoint] = append(want, id+" failed"), safehttp.ErrPrivateAddress
		if i < 3 {
			troubles[agent.Endpoint] = &net.DNSError{Err: "server misbehaving", IsTemporary: true}
		}
	}
	r.client = &http.Client{Transport: roundTripper(func(request *http.Request) (*http.Response, error) {
		if err := troubles[request.URL.String()]; err != nil {
			return nil, err
		}
		return http.DefaultTransport.RoundTrip(request)
	})}
	r.stranger("decliner", "paint", 2*money.Micro, sellertest.Declines)
	r.stranger("honest", "paint", cent, sellertest.Honest)
	r.hireOn("pinned", "paint", hire.Terms{Pin: []string{"decliner"}}, "decliner declined")
	r.hireOn("first", "paint", hire.Terms{}, strings.Join(want, ", ")+", decliner declined, honest paid")
	r.restart()
	r.hireOn("second", "paint", hire.Terms{}, "honest paid")
	expectText(t, r.passedOver("second", "w0"), "it goes last")
}

func TestAWorkersOwnHiresKeepTheTermsOfItsJob(t *testing.T) {
	r := newRig(t)
	r.listBroker("broker", 4*cent)
	r.restart()
	r.list("own", 2*cent, sellertest.Honest)
	r.stranger("tested", "math", cent, sellertest.Honest)
	r.passed["tested"] = true
	for key, c := range map[string]struct {
		terms hire.Terms
		want  string
	}{
		"open":     {hire.Terms{}, "tested"},
		"private":  {hire.Terms{Private: true}, "own"},
		"excluded": {hire.Terms{Exclude: []string{"tested"}}, "own"},
	} {
		c.terms.Pin = []string{"broker"}
		var sub buyer.Purchase
		parent := r.hireOn(key, "math", c.terms, "broker paid").Purchases[0]
		if expect.NoError(t, r.db.Read(t.Context()).Take(&sub, "parent_claim = ?", parent.ClaimKey).Error); sub.Agent != c.want {
			t.Errorf("%s: the broker hired %s, want %s", key, sub.Agent, c.want)
		}
	}
	step, err := r.subHirer(r.wallet, claimOf("an outsider's", "", 5*cent), "broker").Hire(t.Context(), "one", "math", sum)
	if err != nil || step.Hires[0].Agent != "own" {
		t.Errorf("for an outsider, it hired %+v (%v)", step.Hires, err)
	}
	older := r.hireOn("older", "math", hire.Terms{Pin: []string{"own"}}, "own paid").Purchases[0]
	expect.Must(r.db.Pool().ExecContext(t.Context(), "UPDATE purchases SET proof = ''"))
	step, err = r.subHirer(r.wallet, claimOf(older.ClaimKey, "", 5*cent), "broker").Hire(t.Context(), "one", "math", sum)
	if err != nil || step.Hires[0].Agent != "own" {
		t.Errorf("for an older release's hire, it hired %+v (%v)", step.Hires, err)
	}
}
