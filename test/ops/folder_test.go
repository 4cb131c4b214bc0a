package ops

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"souk/internal/model/wire"
	"souk/internal/ops/datadir"
	"souk/internal/platform/store/storetest"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
)

func refusesLostBooks(t *testing.T, user *souktest.User, args ...string) {
	t.Helper()
	result := user.Run(args...)
	expect.Equal(t, "exit status", result.Status, 1)
	expect.Contains(t, result.Stderr, "--new-books")
}

func TestLostBooksAreRefusedUntilTheLossIsAccepted(t *testing.T) {
	t.Parallel()
	user := souktest.Prepared(t)
	for _, isRepeat := range []bool{false, true} {
		if run := user.Run("ask", "2+2", "--id", "once"); run.Status != 0 || strings.Contains(run.Stderr, "paid for again") != isRepeat {
			t.Fatalf("repeated: %t, got %+v", isRepeat, run)
		}
	}
	books := filepath.Join(user.Dir, datadir.BooksFile)
	for _, lose := range []func() error{func() error { return os.Truncate(books, 0) }, func() error { return os.Remove(books) }} {
		expect.NoError(t, lose())
		refusesLostBooks(t, user, "keys", "list") // Which must not make new books for the next command.
		refusesLostBooks(t, user, "ask", "2+2", "--id", "once")
	}
	user.Must("ask", "3+3", "--new-books")
	expect.Equal(t, "jobs on record, from before and after", mathWorker(t, user).JobsDone, 2)
	expect.Equal(t, "spent", faucetUSDC-souktest.JSON[wire.Wallet](user, "wallet").USDC, 2*mathPrice)
}

func TestAnEmptiedSharedDatabaseIsRefused(t *testing.T) {
	if testing.Short() {
		t.Skip("it starts a database server")
	}
	t.Parallel()
	postgres := storetest.StartServer(t)
	user := souktest.New(t, newChain(t).env)
	user.Must("deploy", "--database-url", postgres.NewSchema(t))
	refusesLostBooks(t, user, "ask", "2+2", "--database-url", postgres.NewSchema(t))
}

func TestTwoPaymentsAtOnceUnderOneIDPayOnce(t *testing.T) {
	t.Parallel()
	user := souktest.Prepared(t)
	server := user.Serve("--trials=false").As(user.OwnerToken())
	statuses := make(chan int)
	for _, expression := range []string{"1+1", "2+2", "3+3"} {
		request := expect.Must(json.Marshal(wire.PayRequest{URL: server.URL + mathPath, Max: mathPrice, Body: `{"expression":"` + expression + `"}`}))
		go func() {
			statuses <- server.Call(t, http.MethodPost, "/api/owner/pay", string(request), "Idempotency-Key", "one").Status
		}()
	}
	count := map[int]int{}
	for range 3 {
		count[<-statuses]++
	}
	expect.Equal(t, "refused", count[http.StatusConflict], 2)
	expect.Equal(t, "spent", faucetUSDC-souktest.JSON[wire.Wallet](user, "wallet").USDC, mathPrice)
}
