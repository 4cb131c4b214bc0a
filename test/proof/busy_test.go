package proof

import (
	"fmt"
	"net/http"
	"sync"
	"testing"

	"souk/internal/audit"
	"souk/internal/ops/datadir"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
	"souk/internal/testkit/sourcestest"
)

func TestBusyNode(t *testing.T) {
	t.Parallel()
	sources, reached, free := sourcestest.New(t), make(chan struct{}, 10), make(chan struct{})
	letGo := sync.OnceFunc(func() { close(free) })
	defer letGo()
	sources.Replace("coinbase", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		reached <- struct{}{}
		<-free
		sourcestest.Reply(http.StatusOK, `{"data":{"amount":"90000","base":"BTC","currency":"USD"}}`).ServeHTTP(w, r)
	}))
	user := souktest.New(t, souktest.Sources(sources.URLs))
	server := user.Serve("--ledger-close", "20ms", "--trials")
	owner, _, err := datadir.Dir{Path: user.Dir}.Owner()
	if err != nil {
		t.Fatal(err)
	}
	check := func() audit.Report {
		report := souktest.Get[audit.Report](t, server, "/api/owner/audit", "Authorization", "Bearer "+owner.Token)
		if !report.OK {
			t.Fatalf("a false alarm: %v", report.Differences)
		}
		return report
	}

	slow := server.Submit(t, `{"query": "what is the price of BTC"}`)
	<-reached
	expect.Equal(t, "a running query's receipt", server.Call(t, http.MethodGet, "/api/receipt/"+slow, "").Status, http.StatusConflict)
	expect.Equal(t, "a purchase is under way", check().Purchases.Open > 0, true)
	letGo()

	const rounds, atOnce = 8, 3
	for round := range rounds {
		for i := range atOnce {
			server.Submit(t, fmt.Sprintf(`{"query": "what is %d + %d"}`, round, i))
		}
		check()
	}
	souktest.Eventually(t, "all is settled and recorded", func() bool {
		report := check()
		return report.Sessions == audit.Tally{Checked: rounds*atOnce + 1} && report.Records.Open == 0
	})
}
