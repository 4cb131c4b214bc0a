package ops

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"souk/internal/model/session"
	"souk/internal/ops/datadir"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
)

// BenchmarkGrowth measures the bytes that a one-step query adds to each file, and what pruning later takes back.
// Run it with -benchtime 200x.
func BenchmarkGrowth(b *testing.B) {
	user := souktest.New(b)
	run := func(work func(*souktest.Server)) (books, chain float64) {
		server := user.Serve("--trials=false")
		work(server)
		server.Signal(syscall.SIGTERM)
		server.Wait()
		editBooks(b, user, "VACUUM")
		return sizeOf(user, datadir.BooksFile), sizeOf(user, "localnet.db")
	}
	ask := func(times int) func(*souktest.Server) {
		return func(server *souktest.Server) {
			for range times {
				expect.Equal(b, "status", server.Ended(b, server.Submit(b, sum)).Status, session.Done)
			}
			awaitMetric(b, server, "souk_outbox_records", 0)
		}
	}
	booksBefore, chainBefore := run(ask(1))
	books, chain := run(ask(b.N))
	editBooks(b, user, makeOld)
	pruned, _ := run(func(server *souktest.Server) { server.Await("what=workflows") })
	b.ReportMetric(0, "ns/op")
	b.ReportMetric((books-booksBefore)/float64(b.N), "books-B/query")
	b.ReportMetric((pruned-booksBefore)/float64(b.N), "kept-B/query")
	b.ReportMetric((chain-chainBefore)/float64(b.N), "chain-B/query")
}

// makeOld puts all that can be pruned far in the past.
const makeOld = "UPDATE claims SET closed = closed / 2; UPDATE workflow_status SET created_at = created_at / 2"

func sizeOf(user *souktest.User, file string) float64 {
	return float64(expect.Must(os.Stat(filepath.Join(user.Dir, file))).Size())
}
