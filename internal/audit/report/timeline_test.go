package report

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"souk/internal/chain/registry"
	"souk/internal/market/catalog"
	"souk/internal/market/hire"
	"souk/internal/model/money"
	"souk/internal/model/wire"
	"souk/internal/payment/buyer"
	"souk/internal/testkit/expect"
	"souk/x402"
)

// benches ranks by score, and gives the reason why an agent sits out.
type benches map[string]string

func (b benches) Rank(_ context.Context, snapshot *catalog.Snapshot, need hire.Need) (hire.Ranking, error) {
	return hire.Formula{PriceUnit: money.Micro}.Rank(snapshot.Bucket(need.Capability), func(a registry.Agent) string { return b[a.ID] }), nil
}

// told catches up, and gives the events of a kind from the oldest.
func (r *rig) told(kind EventKind) []wire.MarketEvent {
	r.Helper()
	r.log()
	events := expect.Must(r.Timeline(r.Context(), "", "", 100)).Events
	slices.Reverse(events)
	return slices.DeleteFunc(events, func(e wire.MarketEvent) bool { return e.Kind != string(kind) })
}

func TestANewLeaderIsToldOnceWithItsCause(t *testing.T) {
	r := newRig(t)
	ctx, leads := t.Context(), 0
	then := func(text, tx string) {
		t.Helper()
		told := r.told(NewLead)
		if leads++; len(told) != leads {
			t.Fatalf("want %q as number %d, got %+v", text, leads, told)
		}
		last := told[leads-1]
		if byRecord := last.Evidence[0].Path == "/tx/"+tx; last.Text != text || byRecord != (tx != "") {
			t.Errorf("got %+v, want %q by %q", last, text, tx)
		}
	}
	latest := func(agent string) string {
		r.log()
		return expect.Must(r.AgentHistory(ctx, agent, "", 1))[0].Tx
	}
	r.log()
	r.Register(t, "rival", "math", 900)
	then("rival took the lead in math from adder, by 3230 to 3200, when it was listed.", latest("rival"))

	// The cause is the first of the two failures, although both are found at once, and after a restart.
	r.Finish(t, "rival", registry.Failure)
	r.Finish(t, "rival", registry.Failure)
	r.restart()
	r.log()
	history := expect.Must(r.AgentHistory(ctx, "rival", "", 2))
	then(fmt.Sprintf("adder took the lead in math from rival, by 3200 to %s, when a failure was recorded for rival.",
		hire.Formula{PriceUnit: money.Micro}.Score(expect.Must(r.Contract.Agent(ctx, "rival")))), history[1].Tx)
	expect.Equal(t, "the mark", expect.Must(r.Leads(ctx, "math", 1))[0].ChangeID, history[1].EventID)

	r.benched["adder"] = "benched"
	r.insert(paid("any"))
	then("rival took the lead in math from adder, which now sits out (benched).", "")
	delete(r.benched, "adder")
	r.insert(paid("another"))
	if back := r.told(NewLead)[leads]; len(back.Evidence) != 1 {
		t.Errorf("an old record is given as the cause: %+v", back)
	}
	leads++

	retired := expect.Must(r.Contract.Retire(ctx, r.Owner, "adder"))
	then("rival took the lead in math from adder, which left the bucket.", retired.Hash)
}

func TestListingsAndPricesAreToldAndPaged(t *testing.T) {
	r := newRig(t)
	ctx := t.Context()
	moved := r.Listing("adder", "math", 700)
	moved.Endpoint += "/moved"
	expect.Must(r.Contract.UpdatePrice(ctx, r.Owner, "adder", 700))
	expect.Must(r.Contract.Update(ctx, r.Owner, moved))
	expect.Must(r.Contract.Retire(ctx, r.Owner, "adder"))
	expect.Must(r.Contract.Update(ctx, r.Owner, moved))
	r.Register(t, "mill", "supply_flour", 5)
	r.log()
	r.restart()
	r.log()

	var got []string
	for before := ""; len(got) == 0 || before != ""; {
		page := expect.Must(r.Timeline(ctx, "", before, 1))
		got, before = append(got, page.Events[0].Text), page.Next
	}
	want := []string{
		"adder was listed for math at 0.0007 USDC.", "adder retired from math.",
		"adder changed its price from 0.001 to 0.0007 USDC.", "adder was listed for math at 0.001 USDC.",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	expect.Equal(t, "the city's own", len(expect.Must(r.Timeline(ctx, "supply_flour", "", 9)).Events), 1)
}

func TestAFailoverIsToldWhicheverHireClosesLast(t *testing.T) {
	r := newRig(t)
	hireOf := func(job string, attempt int, agent string, verdict buyer.Verdict) *buyer.Purchase {
		p := paid(job)
		p.Attempt, p.Agent, p.Verdict, p.ClaimKey, p.Reason = attempt, agent, verdict, fmt.Sprint(job, attempt), "SECRET"
		if verdict != buyer.Delivered {
			p.State = x402.Voided
		}
		return p
	}
	failed, replacement := hireOf("late", 1, "flaky", buyer.Failed), hireOf("late", 2, "adder", buyer.Delivered)
	r.insert([]*buyer.Purchase{
		replacement, hireOf("hopeless", 1, "flaky", buyer.Failed), hireOf("hopeless", 2, "adder", buyer.Declined),
		hireOf("routine", 1, "flaky", buyer.Declined), hireOf("routine", 2, "adder", buyer.Delivered),
		hireOf("ours", 1, "flaky", buyer.Interrupted), hireOf("ours", 2, "adder", buyer.Delivered),
	})
	expect.Equal(t, "events so far", len(r.told(Failover)), 0)
	r.insert(failed)
	told := r.told(Failover)
	want := []wire.Evidence{
		{Label: "the failed hire", Path: fmt.Sprintf("/payment/%x", failed.Hash())}, {Label: "its replacement", Path: fmt.Sprintf("/payment/%x", replacement.Hash())},
	}
	if len(told) != 1 || told[0].Text != "A math job failed over: flaky failed and was not paid, so adder did it." || !slices.Equal(told[0].Evidence, want) {
		t.Errorf("got %+v", told)
	}
}

func TestTheAPIsSchemaListsEveryKindOfEvent(t *testing.T) {
	field, _ := reflect.TypeFor[wire.MarketEvent]().FieldByName("Kind")
	listed := strings.Split(field.Tag.Get("enum"), ",")
	for _, kind := range []EventKind{Listed, Repriced, Retired, FailedTrial, Failover, Loss, Dispute, Refund, NewLead} {
		expect.Equal(t, string(kind), slices.Contains(listed, string(kind)), true)
	}
}
