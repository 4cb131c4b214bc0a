package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"gorm.io/gorm"

	"souk/internal/chain/registry"
	"souk/internal/chain/registry/registrytest"
	"souk/internal/market/catalog"
	"souk/internal/market/hire"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/payment/buyer"
	"souk/internal/platform/store"
	"souk/internal/platform/store/storetest"
	"souk/internal/testkit/expect"
	"souk/manager"
	"souk/x402"
)

type rig struct {
	*testing.T
	*registrytest.Market
	Reader
	follower *Follower
	benched  benches
}

func newRig(t *testing.T) *rig {
	r := &rig{T: t, Market: registrytest.Start(t), Reader: Reader{DB: storetest.Open(t)}, benched: benches{}}
	r.Register(t, "adder", "math", 1000)
	r.restart()
	return r
}

func (r *rig) restart() {
	log := slog.New(slog.DiscardHandler)
	r.follower = &Follower{DB: r.DB, Chain: r.Chain, Contract: r.Contract, Catalog: catalog.New(r.Contract, log), Ranker: r.benched, Log: log}
	r.follower.Recorder = r.Admin.Address()
	r.check(r.follower.Catalog.Sync(r.Context()))
}

func (r *rig) check(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *rig) insert(rows any) {
	r.Helper()
	r.check(r.DB.Write(r.Context(), func(tx *store.Tx) error { return tx.Create(rows).Error }))
}

func (r *rig) exec(statement string, values ...any) {
	r.Helper()
	r.check(r.DB.Write(r.Context(), func(tx *store.Tx) error { return tx.Exec(statement, values...).Error }))
}

func (r *rig) sell(key, path string, state x402.State) {
	r.exec(`INSERT INTO claims (claim_key, payer, identifier, fingerprint, path, payee, amount, payment, state, tx, created, closed)
		VALUES (?, 'GBUYER', '', '', ?, ?, 10000, '{}', ?, ?, 1020, 1090)`, key, path, r.Owner.Address(), state, "tx-"+key)
}

// log catches up, and gives the payments from the oldest.
func (r *rig) log() []Payment {
	r.Helper()
	f, ctx := r.follower, r.Context()
	r.check(errors.Join(f.copyBooks(ctx), f.copyChanges(ctx), f.noticeLeads(ctx)))
	payments, err := r.Reader.Payments(r.Context(), Filter{}, 1000)
	r.check(err)
	slices.Reverse(payments)
	return payments
}

func paid(job string) *buyer.Purchase {
	return &buyer.Purchase{
		Order: buyer.Order{Job: job, Attempt: 1, Agent: "adder", Capability: "math", Price: 10000}, ClaimKey: job,
		State: x402.Settled, Verdict: buyer.Delivered, Tx: "tx-" + job, Created: 1000, Closed: 1100,
	}
}

func TestARefundAmendsItsPayment(t *testing.T) {
	r := newRig(t)
	whole, part := paid("whole"), paid("part")
	whole.Verdict, whole.Escrow, part.Escrow = buyer.Failed, &session.Escrow{}, &session.Escrow{}
	r.insert([]*buyer.Purchase{whole, part})
	r.exec("INSERT INTO postings SELECT job, attempt, 'spend', price, 0 FROM purchases")
	r.log()
	r.exec("INSERT INTO postings VALUES ('whole', 1, 'refund', 10000, 0), ('part', 1, 'refund', 4000, 0)")
	r.exec("UPDATE purchases SET reported = FALSE")
	shown := map[money.Amount]session.HireStatus{}
	for _, payment := range r.log() {
		shown[payment.Refunded] = payment.Status
	}
	expect.Equal(t, "by refund", fmt.Sprint(shown), fmt.Sprint(map[money.Amount]session.HireStatus{10000: session.HireFailed, 4000: session.HirePaid}))
	total := expect.Must(r.Tally(r.Context(), OfMarket, ""))
	expect.Equal(t, "hires, paid and amount", [3]int64{total.Hires, total.Paid, int64(total.Amount)}, [3]int64{2, 1, 6000})
}

func TestEachPaymentCountsOnce(t *testing.T) {
	r := newRig(t)
	var backlog []*buyer.Purchase
	for i := range batchSize + 1 {
		backlog = append(backlog, paid(fmt.Sprint("job", i)))
	}
	open, voided, lost := paid("open"), paid("voided"), paid("lost")
	open.Closed = 0
	voided.State, voided.Verdict = x402.Voided, buyer.Declined
	lost.Verdict, lost.Closed = buyer.Failed, 9000
	r.insert(append(backlog, open, voided, lost))
	r.log()
	r.restart()
	// It closes with an earlier time than some that are already reported.
	r.exec("UPDATE purchases SET closed = 1100 WHERE job = 'open'")

	if got := len(r.log()); got != batchSize+4 {
		t.Errorf("%d payments, want %d", got, batchSize+4)
	}
	for kind, name := range map[Kind]string{OfMarket: "", OfCapability: "math", OfSeller: "adder", OfPayer: string(Manager)} {
		got, err := r.Tally(t.Context(), kind, name)
		want := Tally{
			Kind: kind, Name: name, Hires: batchSize + 4, Paid: batchSize + 3, Amount: (batchSize + 3) * 10000,
			Delivered: batchSize + 2, Millis: (batchSize + 2) * 100,
		}
		if err != nil || got != want || got.Latency() != 100*time.Millisecond {
			t.Errorf("got %+v, %v; want %+v", got, err, want)
		}
	}
}

func TestWhoPaidWhom(t *testing.T) {
	r := newRig(t)
	sub, byURL, ownByURL := paid("sub"), paid("pay/a"), paid("pay/b")
	sub.Hirers = []string{"outer", "inner"}
	byURL.Agent, byURL.Capability, ownByURL.Agent, ownByURL.Capability = "", "", "", ""
	listed := paid("pay/c")
	listed.Agent, listed.Capability, listed.Payee = "", "", r.Owner.Address()
	r.insert([]*buyer.Purchase{paid("query"), sub, byURL, ownByURL, listed})
	r.sell("query", "/agents/math/adder", x402.Settled)
	r.sell("pay/b", "/agents/math/adder", x402.Settled)
	r.sell("stranger", "/agents/math", x402.Settled)
	r.sell("unsettled", "/agents/math/adder", x402.Voided)

	got := map[string]string{}
	for _, payment := range r.log() {
		got[payment.Tx] += fmt.Sprint(payment.Payer, " to ", payment.Seller)
	}
	want := map[string]string{
		"tx-query": "@manager to adder", "tx-sub": "inner to adder", "tx-pay/a": "@manager to @unlisted",
		"tx-pay/b": "@manager to adder", "tx-pay/c": "@manager to adder", "tx-stranger": "@outside to adder",
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestATrialIsSecretUntilJudged(t *testing.T) {
	r := newRig(t)
	r.exec(`INSERT INTO trials (job, request, panel, agent, capability, cause, witness, input, expected, verdict, reason, spent, tx, created, closed)
		VALUES ('trial/1', '', '', 'adder', 'math', '', FALSE, '', '', '', '', 0, '', 1, 0)`)
	r.insert([]*buyer.Purchase{paid("trial/1"), paid("query")})
	if log := r.log(); len(log) != 1 || log[0].Payer != Manager {
		t.Fatalf("before it is judged: %+v", log)
	}
	r.exec("UPDATE trials SET closed = 2")
	if log := r.log(); len(log) != 2 || log[1].Payer != Trials {
		t.Fatalf("after: %+v", log)
	}
	if shares, total, err := r.Shares(t.Context(), "math", 10); err != nil || total != 1 || shares["adder"] != 1 {
		t.Errorf("a trial counts as a hire: %v of %d, %v", shares, total, err)
	}
}

func TestThePublicRecordHasNoOnesWords(t *testing.T) {
	r := newRig(t)
	purchase := paid("SECRET/s1")
	purchase.Tx, purchase.ClaimKey = "tx", "claim"
	purchase.SessionID, purchase.Endpoint, purchase.Reason, purchase.Output = "SECRET", "SECRET", "SECRET", []byte("SECRET")
	purchase.Trace = []buyer.TraceStep{
		{At: 1005, What: Asked, Detail: "HTTP 402"}, {At: 1010, What: Signed}, {At: 1030, What: Sent, Detail: `malformed response "SECRET"`},
	}
	r.insert(purchase)
	r.insert(&hire.Decision{Job: purchase.Job, Attempt: 1, Ledger: 7, Candidates: []session.Candidate{{Agent: "adder", Score: "1", Reason: "SECRET"}}})
	r.sell("claim", "/agents/math/adder", x402.Settled)
	log := r.log()
	payment, err := r.Payment(t.Context(), "tx")
	r.check(err)
	decision, err := r.Decision(t.Context(), payment.ID)
	r.check(err)

	if all, _ := json.Marshal([]any{log, payment, decision}); strings.Contains(string(all), "SECRET") {
		t.Errorf("it leaks: %s", all)
	}
	want := []Step{{1005, Asked, 402}, {1010, Signed, 0}, {1020, Verified, 0}, {1030, Sent, 0}}
	if !slices.Equal(payment.Trace, want) || decision.Ledger != 7 || len(decision.Candidates) != 1 {
		t.Errorf("got %+v and %+v", payment.Trace, decision)
	}
	if _, err := r.Payment(t.Context(), "other"); !errors.Is(err, ErrNotFound) {
		t.Errorf("an unknown payment gives %v", err)
	}
}

func TestAPaymentIsFoundInItsSummary(t *testing.T) {
	r := newRig(t)
	outbox := hire.NewOutbox(r.DB, r.Contract, r.Admin, slog.New(slog.DiscardHandler))
	for i := range 12 {
		purchase := paid(fmt.Sprint("query", i))
		purchase.Tx = fmt.Sprintf("%064x", i)
		r.insert(purchase)
		r.check(r.DB.Write(r.Context(), func(tx *store.Tx) error {
			if i == 0 {
				return errors.Join(outbox.Add(tx, *purchase, registry.Success), outbox.Add(tx, *purchase, registry.Dispute))
			}
			return outbox.Add(tx, *purchase, registry.Success)
		}))
	}
	r.check(outbox.Flush(r.Context()))
	for _, payment := range r.log() {
		records, err := r.Records(r.Context(), payment.ID)
		r.check(err)
		disputed, want := payment.Tx == fmt.Sprintf("%064x", 0), 1
		if disputed {
			want++
		}
		if payment.Faulted != disputed || len(records) != want || records[0].Tally() != "12 done, 1 failed" || records[0].JobHash != payment.ID {
			t.Errorf("got %+v for %+v", records, payment)
		}
	}
}

func TestHistoryFollowsTheRegistryAcrossRestarts(t *testing.T) {
	r := newRig(t)
	purchase := paid("query")
	r.insert(purchase)
	r.Finish(t, "adder", registry.Success)
	if r.log()[0].Faulted {
		t.Error("it is marked before any dispute")
	}
	r.restart()
	before, changed := r.follower.Version()
	dispute := registry.Record{Number: 2, Agent: "adder", Job: purchase.Hash(), Outcome: registry.Dispute}
	result, err := r.Contract.Record(t.Context(), r.Admin, []registry.Record{dispute})
	r.check(err)
	payment := r.log()[0]

	history, err := r.AgentHistory(t.Context(), "adder", "", 10)
	r.check(err)
	var reputations []int64
	for _, change := range history {
		reputations = append(reputations, change.Reputation)
	}
	if !slices.Equal(reputations, []int64{4949, 5050, 5000}) || history[0].Tx != result.Hash || history[0].JobHash != payment.ID || !payment.Faulted {
		t.Errorf("got %+v for %+v", history, payment)
	}
	select {
	case <-changed:
	default:
		t.Error("watchers were not woken")
	}
	after, _ := r.follower.Version()
	r.log()
	if idle, _ := r.follower.Version(); after == before || idle != after {
		t.Errorf("versions %d, then %d, then %d with nothing new", before, after, idle)
	}
}

// A read may walk a table only from the end of its key, up to a limit. The follower's two walks are over indexes that
// hold just the rows that it has yet to copy.
func TestNoReadScansATable(t *testing.T) {
	t.Setenv("SOUK_TEST_POSTGRES", "") // It reads SQLite's query plans.
	r := newRig(t)
	ctx := t.Context()
	r.insert(paid("query"))
	r.sell("stranger", "/agents/math", x402.Settled)
	statements := map[string][]any{}
	r.check(r.DB.Read(ctx).Callback().Query().After("gorm:query").Register("collect", func(db *gorm.DB) {
		statements[db.Statement.SQL.String()] = slices.Clone(db.Statement.Vars)
	}))
	id := r.log()[0].ID
	for _, filter := range []Filter{{Before: 9}, {Payer: Manager}, {Seller: "adder", Before: 9}, {Capability: "math"}} {
		_, _ = r.Reader.Payments(ctx, filter, 10)
	}
	_, _ = r.Payment(ctx, id)
	_, _ = r.Decision(ctx, id)
	_, _ = r.Records(ctx, id)
	_, _, _ = r.Shares(ctx, "math", 10)
	_, _ = r.Tallies(ctx, OfSeller, "a", "b")
	_, _ = r.Largest(ctx, OfFlow, 10)
	_, _ = r.AgentHistory(ctx, "adder", "9", 10)
	_, _ = r.BucketHistory(ctx, "math", 10)
	_, _ = r.Timeline(ctx, "", "9.e", 10)
	_, _ = r.Timeline(ctx, "math", "9.e", 10)
	_, _ = r.Leads(ctx, "math", 10)
	_, _ = r.Trial(ctx, Payment{ID: id, Payer: Trials})
	_, _ = failovers(r.DB.Read(ctx), []string{"a", "b"})
	_, _ = manager.Search(ctx, r.DB, "", wire.SessionSearch{Limit: 10})
	_, _ = manager.Search(ctx, r.DB, "", wire.SessionSearch{Words: "tea", Before: "9.s", Limit: 10})
	_, _ = buyer.BalancesOf(r.DB.Read(ctx), "a", "b")
	if len(statements) < 18 {
		t.Fatalf("only %d statements were seen", len(statements))
	}
	for statement, values := range statements {
		var plan []struct{ Detail string }
		r.check(r.DB.Read(ctx).Raw("EXPLAIN QUERY PLAN "+statement, values...).Scan(&plan).Error)
		for _, step := range plan {
			fromTheEnd := strings.Contains(step.Detail, "INDEX") && strings.Contains(statement, "LIMIT") && !strings.Contains(statement, "WHERE")
			scans := strings.HasPrefix(step.Detail, "SCAN") && !fromTheEnd && !strings.HasSuffix(step.Detail, "_unreported")
			if scans || strings.Contains(step.Detail, "TEMP B-TREE") {
				t.Errorf("%s\n\t%s", statement, step.Detail)
			}
		}
	}
}
