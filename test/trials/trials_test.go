package trials_test

import (
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/testkit/souktest"
	"souk/internal/testkit/sourcestest"
)

func TestANewcomerEarnsItsPlaceLosesItAndComesBack(t *testing.T) {
	t.Parallel()
	m := serve(t, souktest.New(t))
	for range 16 {
		m.hired()
	}
	if report := m.report(); !report.Automatic || len(report.Recent) > 0 || report.SpentToday > 0 {
		t.Fatalf("with only its own workers, the node ran trials: %+v", report)
	}

	var lying atomic.Bool
	turncoat := &stranger{}
	turncoat.closed.Store(true)
	m.list(turncoat, "turncoat", "math", func(input []byte) string {
		if lying.Load() {
			return nonsense(input)
		}
		return m.calculate(input)
	})
	m.awaitStanding("mth_exact", "good") // Its spot check was waiting for a stranger to join.
	if reason := reasonOf(m.ask("what is 2 + 2").Steps[0].Candidates, "turncoat"); !strings.Contains(reason, "unproven here") {
		t.Errorf("the newcomer lost because: %q", reason)
	}
	turncoat.closed.Store(false)
	m.awaitStanding("turncoat", "good")
	// Three as a newcomer and one as a cheaper challenger. Being listed before it was up cost it nothing.
	m.wantOnChain("turncoat", 4, 0)

	// It trails in reputation, and gets its jobs by a pin.
	const pinned = `{"query":"what is 17 * 23","pin":["turncoat"]}`
	lying.Store(true)
	for jobs := 0; m.stats("turncoat").Standing == "good"; jobs++ {
		if jobs == 60 {
			t.Fatal("no spot check caught the turncoat")
		}
		m.await(post[wire.Accepted](m, "/api/query", pinned).SessionID)
	}
	lying.Store(false)
	competition := souktest.Get[wire.Competition](t, m.server, "/api/registry/competition?capability=math")
	quote := post[session.Session](m, "/api/plan", `{"query":"what is 17 * 23"}`)
	for _, candidates := range [][]session.Candidate{competition.Candidates, quote.Steps[0].Candidates} {
		if reason := reasonOf(candidates, "turncoat"); !strings.Contains(reason, "benched for a wrong answer") {
			t.Errorf("the turncoat lost because: %q", reason)
		}
	}
	for m.stats("turncoat").Standing == "benched" {
		if m.hired() == "turncoat" {
			t.Fatal("a benched worker was hired")
		}
	}
	m.awaitStanding("turncoat", "good")
	comebacks := slices.DeleteFunc(m.report().Recent, func(trial wire.Trial) bool { return trial.Cause != "comeback" })
	if stats := m.stats("turncoat"); len(comebacks) != 2 || stats.Failed != 1 {
		t.Errorf("%d comeback trials, and %+v", len(comebacks), stats)
	}
}

func TestRoundsOnRequest(t *testing.T) {
	t.Parallel()
	m := serve(t, souktest.New(t, souktest.Sources(sourcestest.Start(t))), "--trials=false")
	m.list(&stranger{}, "bad_sums", "math", nonsense)
	m.list(&stranger{}, "bad_price", "price", wildPrice)
	m.list(&stranger{}, "bad_digest", "summarize", func([]byte) string { return `{"summary":"Nothing of note happened."}` })
	m.list(&stranger{}, "broken", "sentiment", func([]byte) string { return `{"label":"cheerful"}` })

	before := m.usdc()
	result := souktest.JSON[wire.Trials](m.User, "trials")
	want := map[string]string{"bad_sums": "wrong", "bad_price": "wrong", "bad_digest": "wrong", "broken": "failed"}
	for id := range strings.FieldsSeq("mth_exact mth_sci prc_spot prc_pro snt_clause snt_social sum_lead sum_graph res_brief res_dossier") {
		want[id] = "passed"
	}
	want["new_rss"], want["new_api"] = "unconfirmed", "unconfirmed" // Offline, no link can be followed.
	if got := verdicts(result.Trials); !maps.Equal(got, want) || len(result.Trials) != len(want) {
		t.Errorf("verdicts: %+v", result.Trials)
	}
	if fell := before - m.usdc(); fell != result.Spent || fell != m.report().SpentToday {
		t.Errorf("the wallet fell by %s, and the trials cost %s", fell, result.Spent)
	}
	for id, verdict := range want {
		switch {
		case id == "sum_lead", id == "snt_clause": // The researchers hired them too.
		case verdict == "passed":
			m.wantOnChain(id, 1, 0)
		case verdict != "unconfirmed":
			m.wantOnChain(id, 0, 1)
		}
	}
	if strikes := m.stats("broken").Strikes; strikes != 0 {
		t.Errorf("a failure gave %d strikes", strikes)
	}

	research := post[wire.Accepted](m, "/api/query", `{"query":"Research this document","text":"The launch went well. Sales doubled in a week."}`)
	report := string(m.await(research.SessionID).Steps[0].Output)
	if !strings.Contains(report, "sum_lead") || strings.Contains(report, "bad_digest") {
		t.Errorf("the bench did not hold for sub-hires: %s", report)
	}

	first := post[wire.Trials](m, "/api/trials", `{"capability":"math","rounds":2}`, "Idempotency-Key", "k")
	spent := m.report().SpentToday
	again := post[wire.Trials](m, "/api/trials", `{"capability":"math","rounds":2}`, "Idempotency-Key", "k")
	if len(first.Trials) != 6 || len(again.Trials) != 6 || again.Trials[0].Tx != first.Trials[0].Tx || m.report().SpentToday != spent {
		t.Errorf("a repeat gave %+v after %+v", again, first)
	}
	if capped := post[wire.Trials](m, "/api/trials", `{"capability":"price","rounds":21}`); len(capped.Trials) != 57 || len(capped.Notes) != 1 {
		t.Errorf("%d more price trials, with the notes %q", len(capped.Trials), capped.Notes)
	}
}

func TestANewcomersPriceIsComparedWithWitnesses(t *testing.T) {
	t.Parallel()
	m := serve(t, souktest.New(t, souktest.Sources(sourcestest.Start(t))))
	m.list(&stranger{}, "bad_price", "price", wildPrice)
	m.awaitStanding("bad_price", "benched")
	want := map[string]string{"bad_price": "wrong", "prc_spot": "passed", "prc_pro": "passed"}
	if recent := m.report().Recent; !maps.Equal(verdicts(recent), want) || len(recent) != len(want) {
		t.Errorf("%+v", recent)
	}
}

func TestTrialsKeepToTheirBudget(t *testing.T) {
	t.Parallel()
	m := serve(t, souktest.New(t), "--trial-budget", "0.01")
	for body, want := range map[string]string{
		`{"capability":"haiku"}`: "cannot be checked", `{"rounds":0}`: "rounds", `{"rounds":51}`: "rounds", `{"rounds":"many"}`: "rounds",
	} {
		if reply := m.server.Call(t, http.MethodPost, "/api/trials", body); reply.Status != http.StatusBadRequest || !strings.Contains(reply.Body, want) {
			t.Errorf("%s: %d %s", body, reply.Status, reply.Body)
		}
	}
	if reply := m.server.Call(t, http.MethodPost, "/api/trials", "{}", "X-Forwarded-For", "visitor"); reply.Status != http.StatusUnauthorized {
		t.Errorf("a visitor got %d", reply.Status)
	}
	offline := post[wire.Trials](m, "/api/trials", `{"capability":"price"}`)
	if got := verdicts(offline.Trials); got["prc_spot"] != "declined" || offline.Spent != 0 || m.stats("prc_spot").Failed != 0 {
		t.Errorf("with no sources: %+v", offline)
	}

	key := souktest.JSON[wire.Key](m.User, "keys", "create", "judge", "--per-day", "0.003")
	if result := post[wire.Trials](m, "/api/trials", `{"capability":"math","rounds":3}`, "X-Api-Key", key.Secret); result.Spent.String() != "0.003" {
		t.Errorf("a key with a cap of 0.003 spent %s", result.Spent)
	}
	result := post[wire.Trials](m, "/api/trials", `{"capability":"math","rounds":6}`)
	if spent := m.report().SpentToday; spent.String() != "0.01" || !strings.Contains(strings.Join(result.Notes, " "), "--trial-budget") {
		t.Errorf("spent %s, with the notes %q", spent, result.Notes)
	}
	if spentOut := m.Run("trials"); spentOut.Status != 1 || !strings.Contains(spentOut.Stdout, "No trial was run") {
		t.Errorf("with no budget left: %+v", spentOut)
	}
	if answer := m.ask("what is 17 * 23"); answer.Status != session.Done {
		t.Errorf("the trials' budget stopped a query: %+v", answer)
	}
}

func TestAWrongAnswerIsRecordedOnceAcrossACrash(t *testing.T) {
	t.Parallel()
	m := serve(t, souktest.New(t))
	before, liar, cashed := m.usdc(), &stranger{}, make(chan struct{})
	liar.paid.Store(new(func(r *http.Request) {
		liar.paid.Store(nil)
		close(cashed)
		<-r.Context().Done()
	}))
	m.list(liar, "liar", "math", nonsense)
	<-cashed
	if pending := m.report().Recent; len(pending) > 0 {
		t.Errorf("a trial was shown before it was judged: %+v", pending)
	}
	for range 2 {
		m.server.Kill()
		m.server = m.Serve("--listen", strings.TrimPrefix(m.server.URL, "http://"))
		m.awaitStanding("liar", "benched")
	}
	m.wantOnChain("liar", 0, 1)
	if stats, fell := m.stats("liar"), before-m.usdc(); stats.Strikes != 1 || fell.String() != "0.0005" {
		t.Errorf("%+v, and the wallet fell by %s", stats, fell)
	}
}
