package operators

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/freeport"
	"souk/internal/testkit/souktest"
)

// pausing is a weather service that can be made to hold its answers, so that a test can act in the middle of a table.
type pausing struct {
	gate    sync.RWMutex
	arrived atomic.Int64
}

func (p *pausing) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	p.arrived.Add(1)
	p.gate.RLock()
	defer p.gate.RUnlock()
	if city := r.URL.Query().Get("city"); city == "Atlantis" {
		http.Error(w, "no such city", http.StatusNotFound)
	} else {
		fmt.Fprintf(w, "=Sunny in <%s>", city)
	}
}

func TestATableIsPaidForOnceThroughCtrlCAndACrash(t *testing.T) {
	t.Parallel()
	const rows = 24
	user, operator, service := souktest.Prepared(t), souktest.New(t), &pausing{}
	node := user.Serve("--trials=false", "--listen", expect.Must(freeport.Address()))
	operator.Env = append(operator.Env, "SOUK_SERVER="+node.URL)
	endpoint := expect.Must(freeport.Address())
	register(operator, "wx", "weather", "http://"+endpoint, "0.002")
	operator.Listen("paywall", "--agent", "wx", "--listen", endpoint, "--upstream", serveHTTP(t, service.ServeHTTP)+"/?city={city}")

	text := "Trips\n\nwho;city\nAnn;Atlantis\nBo;\n"
	for i := range rows - 1 {
		text += fmt.Sprintf("P%d;Town %c\n", i, 'A'+i)
	}
	file := filepath.Join(t.TempDir(), "trips.csv")
	expect.NoError(t, os.WriteFile(file, []byte(text), 0o600))
	query := []string{"the weather in each city", "--file", file}
	wantExit(t, user.Run(append([]string{"ask"}, query...)...), 3, "The document would go to wx")
	query = append(query, "--share", "--budget", "0.048")
	expect.Contains(t, user.Must(append([]string{"plan"}, query...)...), "24 rows × 0.002 USDC", "0.048 USDC in all")
	wantExit(t, user.Run(append([]string{"ask"}, append(query, "--budget", "0.047")...)...), 3, "costs 0.048 USDC (24 rows")
	wantExit(t, user.Run("ask", "2 + 2", "--csv"), 2, "nothing was spent")
	command := append([]string{"ask", "--id", "trips", "--csv"}, query...)
	startUntil := func(arrived int64) *souktest.Process {
		service.gate.Lock()
		ask := user.Start(command...)
		souktest.Eventually(t, "rows to be in flight", func() bool { return service.arrived.Load() >= arrived })
		return ask
	}

	ask := startUntil(8)
	ask.Interrupt()
	ask.Await("Cancelled")
	service.gate.Unlock()
	stopped := ask.Wait()
	wantExit(t, stopped, 1, " rows to go: the query was cancelled")
	expect.Contains(t, stopped.Stdout, "P0,Town A,'=Sunny in <Town A>,done", "P22,Town W,,not run")
	id := souktest.JSON[wire.Sessions](user, "sessions", "--limit", "1").Sessions[0].ID
	verify := func(transfers int) {
		t.Helper()
		wantExit(t, verifyReceipt(user, user.Must("receipt", id)), 0, fmt.Sprintf("Transfers confirmed: %d.", transfers))
	}
	verify(7)

	ask = startUntil(16)
	ask.Kill()
	node.Kill()
	service.gate.Unlock()
	node = user.Serve("--trials=false", "--listen", strings.TrimPrefix(node.URL, "http://"))
	ended := user.Run(command...)
	wantExit(t, ended, 1, "weather: 23 of 24 rows done.")
	table, err := csv.NewReader(strings.NewReader(ended.Stdout)).ReadAll()
	if err != nil || len(table) != rows+2 || strings.Count(ended.Stdout, ",done\n") != rows-1 {
		t.Fatalf("the table is %s, %v\n%s", ended.Stdout, err, ended.Stderr)
	}
	expect.Equal(t, "the header", fmt.Sprint(table[0]), "[who city weather status]")
	expect.Contains(t, table[1][3], "failed: ", "no such city")
	expect.Equal(t, "the empty row", table[2][3], `skipped: "city" is empty`)
	s := souktest.JSON[session.Session](user, "sessions", "show", id)
	expect.Equal(t, "status", s.Status, session.Partial)
	expect.Equal(t, "spent", s.Spent, 23*money.Unit/500)
	expect.Equal(t, "the wallet's loss", 100*money.Unit-souktest.JSON[wire.Wallet](user, "wallet").USDC, s.Spent)
	verify(23)
	expect.Contains(t, node.Call(t, http.MethodGet, "/query/"+id+"?skip=20", "").Body, "=Sunny in &lt;Town W&gt;", "21–25 of 25", "23 of 24 rows done")
	expect.Contains(t, user.Must("dispute", id, "--step", "s1/3"), "s1/3")
	other := node.As(souktest.JSON[wire.Key](user, "keys", "create").Secret)
	for _, path := range []string{"/api/table/" + id, "/api/table/" + id + "/csv"} {
		expect.Equal(t, "another caller at "+path, other.Call(t, http.MethodGet, path, "").Status, http.StatusNotFound)
	}

	user.Must("sessions", "delete", id)
	expect.Equal(t, "a deleted table", node.As(user.OwnerToken()).Call(t, http.MethodGet, "/api/table/"+id+"/csv", "").Status, http.StatusNotFound)
	verify(23)
	user.Must("audit")
}
