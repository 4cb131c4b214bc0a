package hire_test

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"souk/internal/market/hire"
	"souk/internal/model/capability"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/payment/buyer"
	"souk/internal/payment/seller/sellertest"
	"souk/internal/testkit/expect"
	"souk/x402"
)

var sum = capability.MathInput{Expression: "2+2"}

func (r *rig) subHirer(wallet string, claim x402.Claim, hirers ...string) *hire.SubHirer {
	return &hire.SubHirer{
		Hirer: r.hirer, Wallet: wallet, Claim: claim, Hirers: hirers,
		Background: func(run func(context.Context)) { go run(r.t.Context()) },
	}
}

func claimOf(key, request string, fee money.Amount) x402.Claim {
	return x402.Claim{Key: key, Fingerprint: key + request, Payment: x402.Payment{Accepted: x402.Offer{Amount: fee.Atomic()}}}
}

func TestSubHiresStayWithinTheFeeAndAreKeyedByThePayment(t *testing.T) {
	r := newRig(t)
	seller := r.list("worker", cent, sellertest.Honest)
	for _, c := range []struct {
		why, payment, request, name string
		status                      session.StepStatus
		spent                       money.Amount
	}{
		{"the first", "p1", "a", "one", session.StepDone, cent},
		{"a rerun", "p1", "a", "one", session.StepDone, cent},
		{"the second", "p1", "a", "two", session.StepDone, 2 * cent},
		{"all of the fee", "p1", "a", "three", session.StepFailed, 2 * cent},
		{"the same payment with another request", "p1", "b", "one", session.StepFailed, 2 * cent},
		{"another payment", "p2", "a", "one", session.StepDone, 3 * cent},
	} {
		r.restart()
		step, err := r.subHirer(r.wallet, claimOf(c.payment, c.request, 3*cent), "outer", "inner").Hire(t.Context(), c.name, "math", sum)
		if err != nil || step.Status != c.status || (len(step.Hires) == 1) != (c.status == session.StepDone) {
			t.Errorf("%s: got %+v, %v", c.why, step, err)
		}
		r.expectSpent(r.wallet, c.spent)
	}
	if header := seller.Sales()[0].Request.Header; header.Get(buyer.HeaderDepth) != "2" || header.Get(buyer.HeaderHirers) != "outer,inner" {
		t.Errorf("the headers are %v", header)
	}
	r.expectRecord("worker", 3, 0)
}

func TestASubHireInFlightOutlivesItsJobAndNoOtherStarts(t *testing.T) {
	r := newRig(t)
	ctx, giveUp := context.WithCancel(t.Context())
	gone := make(chan struct{})
	r.list("slow", cent, func(sale sellertest.Sale) {
		giveUp()
		<-gone
		sellertest.Fails(sale)
	})
	spare := r.list("spare", cent, sellertest.Honest)
	hirer, ended := r.subHirer(r.wallet, claimOf("p", "", 5*cent), "hirer"), make(chan struct{})
	hirer.Background = func(run func(context.Context)) {
		go func() {
			defer close(ended)
			run(t.Context())
		}()
	}
	if _, err := hirer.Hire(ctx, "one", "math", sum); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	close(gone)
	<-ended
	if r.expectRecord("slow", 0, 1); len(spare.Sales()) > 0 {
		t.Error("a payment was signed after the job had ended")
	}
}

// listBroker registers a worker that hires another for its job, and does the job itself only if it finds none.
func (r *rig) listBroker(id string, price money.Amount) (wallet string) {
	wallet = r.addWallet()
	paywall, err := x402.NewPaywall(x402.PaywallConfig{Facilitator: r.Facilitator, Chain: r.Chain})
	expect.NoError(r.t, err)
	offer := r.Offer(r.t, price.String())
	listing := r.listing(id, offer, paywall.Protect(x402.Route{Offer: offer}, http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		claim, _ := x402.ClaimOf(request.Context())
		hirers := slices.Collect(strings.FieldsFuncSeq(request.Header.Get(buyer.HeaderHirers), func(c rune) bool { return c == ',' }))
		step, err := r.subHirer(wallet, claim, append(hirers, id)...).Hire(request.Context(), "pass", "math", sum)
		if err != nil {
			r.t.Error(err)
		}
		if step.Output == nil {
			step.Output = fmt.Appendf(nil, `{"result":"4","by":%q,"because":%q}`, id, step.Error)
		}
		_, _ = w.Write(step.Output)
	})))
	listing.HiresOthers = true
	r.register(listing)
	return wallet
}

func TestHirersThatAreEachOthersBestChoiceComeToAnEnd(t *testing.T) {
	r := newRig(t)
	// With price only breaking ties, the dearest is the best, so that each can afford the next.
	r.unit = money.Unit
	a, b, c := r.listBroker("a", 4*cent), r.listBroker("b", 3*cent), r.listBroker("c", 2*cent)
	for _, id := range []string{"a", "a", "b"} {
		r.market.Finish(t, id, "success")
	}
	r.restart()
	r.openSession("session")
	job := r.job("job", "budget", 5*cent)
	job.SessionID = "session"
	output := string(r.run(job).Output)
	expectText(t, output, `"by":"b"`)
	expectText(t, output, "a was passed over: it is one of this job's hirers")
	expectText(t, output, "c was passed over: it hires others, and the chain of hirers is at its limit")
	for wallet, spent := range map[string]money.Amount{r.wallet: 4 * cent, a: 3 * cent, b: 0, c: 0} {
		r.expectSpent(wallet, spent)
	}
	events, err := r.journal.After(t.Context(), "session", 0)
	expect.NoError(t, err)
	if !slices.ContainsFunc(events, func(e session.Event) bool {
		return e.Type == session.EventSubHire && e.Hirer == "a" && e.Hire.Agent == "b" && e.Hire.Status == session.HirePaid
	}) {
		t.Errorf("the sub-hire is not among %+v", events)
	}
}
