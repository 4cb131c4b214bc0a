//go:build unix

package store_test

import (
	"bytes"
	"context"
	"errors"
	"io"
	"net"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"gorm.io/gorm"

	"souk/internal/platform/store"
	"souk/internal/platform/store/storetest"
)

func TestPostgres(t *testing.T) {
	server := storetest.StartServer(t)
	t.Run("a restart loses no write and no lock", func(t *testing.T) { testRestart(t, server) })
	for name, test := range map[string]func(*testing.T, string){
		"nodes start together, and take turns at a lock":      testWritesTakeTurns,
		"a commit with no answer counts once":                 testCommitInDoubt,
		"a frozen node loses its locks and its writes":        testFrozenNode,
		"a write gets past connections that have gone silent": testSilentConnections,
		"a node starts clear of those in a restored dump":     testRestoredDump,
		"writes do not wait for each other":                   testSideBySide,
		"the loser of a deadlock runs again":                  testDeadlock,
		"statements share round trips":                        testRoundTrips,
		"an error undoes the write, even if it is ignored":    testLateError,
		"other nodes are notified":                            testNotify,
		"a view sees one moment":                              testView,
		"any text can be stored, and sorts by its bytes":      testText,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			test(t, server.NewSchema(t))
		})
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

const readCount = "SELECT COALESCE(MAX(used), 0) FROM allowances"

func count(t *testing.T, db *gorm.DB) (n int) {
	t.Helper()
	must(t, db.Raw(readCount).Scan(&n).Error)
	return n
}

// increment reads and then writes, which loses counts unless the lock works.
func increment(tx *store.Tx) error {
	if err := tx.Lock("count"); err != nil {
		return err
	}
	var n int
	if err := tx.Raw(readCount).Scan(&n).Error; err != nil {
		return err
	}
	return tx.Exec("INSERT INTO allowances VALUES ('a', ?) ON CONFLICT (scope) DO UPDATE SET used = excluded.used", n+1).Error
}

func testWritesTakeTurns(t *testing.T, address string) {
	const nodes, each = 3, 30
	var group sync.WaitGroup
	for range nodes {
		group.Go(func() {
			db, err := store.OpenPostgres(t.Context(), address, true)
			if err != nil {
				t.Error(err)
				return
			}
			defer db.Close()
			for range each {
				if err := db.Write(t.Context(), increment); err != nil {
					t.Error(err)
				}
			}
		})
	}
	group.Wait()
	if got := count(t, storetest.Join(t, address).Read(t.Context())); got != nodes*each {
		t.Errorf("counted %d, want %d", got, nodes*each)
	}
}

func testRestart(t *testing.T, server *storetest.Server) {
	address := server.NewSchema(t)
	first, second := storetest.Join(t, address), storetest.Join(t, address)
	unlock, err := first.Lock(t.Context(), "kept")
	must(t, err)
	must(t, first.Write(t.Context(), increment))
	server.Crash()
	done := make(chan error, 2)
	go func() { done <- second.Write(t.Context(), increment) }()
	go func() { done <- first.Read(t.Context()).Raw(readCount).Scan(new(int)).Error }()
	server.Start()
	must(t, errors.Join(<-done, <-done))
	if got := count(t, first.Read(t.Context())); got != 2 {
		t.Errorf("counted %d, want 2", got)
	}
	if _, err := second.TryLock(t.Context(), "kept"); !errors.Is(err, store.ErrLocked) {
		t.Errorf("a lock from before the restart: %v", err)
	}
	unlock()
	_, err = first.Lock(t.Context(), "kept") // Before the unlock has reached the database, which must not end this turn too.
	must(t, err)
	unlock, err = first.Lock(t.Context(), "passed on")
	must(t, err)
	unlock()
	_, err = second.Lock(t.Context(), "passed on")
	must(t, err)
	if _, err := second.TryLock(t.Context(), "kept"); !errors.Is(err, store.ErrLocked) {
		t.Errorf("a lock that was taken again at once: %v", err)
	}
}

func testCommitInDoubt(t *testing.T, address string) {
	line, address := tap(t, address+"&default_query_exec_mode=cache_describe") // So that each commit shows on the wire.
	db := storetest.Join(t, address)
	inOneTrip := func(tx *store.Tx) error { return tx.Later().Exec("UPDATE allowances SET used = used + 1").Error }
	must(t, db.Write(t.Context(), increment))
	for i, loss := range []struct {
		cut   *atomic.Bool
		write func(*store.Tx) error
		runs  int
	}{{&line.loseCommit, increment, 2}, {&line.loseAnswer, increment, 1}, {&line.loseCommit, inOneTrip, 2}, {&line.loseAnswer, inOneTrip, 1}} {
		loss.cut.Store(true)
		runs, announced := 0, 0
		must(t, db.Write(t.Context(), func(tx *store.Tx) error {
			runs++
			tx.AfterCommit(func() { announced++ })
			return loss.write(tx)
		}))
		if got := count(t, db.Read(t.Context())); got != i+2 || runs != loss.runs || announced != 1 || loss.cut.Load() {
			t.Errorf("case %d: counted %d after %d runs and %d announcements", i, got, runs, announced)
		}
	}
}

func testFrozenNode(t *testing.T, address string) {
	other := storetest.Join(t, address)
	line, address := tap(t, address)
	frozen := storetest.Join(t, address)
	_, err := frozen.Lock(t.Context(), "work")
	must(t, err)
	departure, stopped, woke := other.Departure(), make(chan struct{}), make(chan error)
	freeze := sync.OnceFunc(func() { line.flowing.Lock(); close(stopped) })
	go func() {
		woke <- frozen.Write(t.Context(), func(tx *store.Tx) error {
			defer freeze()
			return increment(tx)
		})
	}()
	<-stopped
	must(t, other.Write(t.Context(), increment))
	_, err = other.Lock(t.Context(), "work")
	must(t, err)
	<-departure
	line.flowing.Unlock()
	if err := <-woke; !errors.Is(err, store.ErrEvicted) {
		t.Errorf("the write that was frozen gave %v", err)
	}
	if err := frozen.Write(t.Context(), increment); !errors.Is(err, store.ErrEvicted) {
		t.Errorf("a later write gave %v", err)
	}
	if got := count(t, other.Read(t.Context())); got != 1 {
		t.Errorf("counted %d, want only the other node's write", got)
	}
}

func testSilentConnections(t *testing.T, address string) {
	line, address := tap(t, address)
	db := storetest.Join(t, address)
	silence := sync.OnceFunc(func() { line.era.Add(1) })
	must(t, db.Write(t.Context(), func(tx *store.Tx) error {
		silence()
		return increment(tx)
	}))
	if got := count(t, db.Read(t.Context())); got != 1 {
		t.Errorf("counted %d, want 1", got)
	}
}

// A dump of a database in use has its nodes and their locks. Start-up work that passed over what they hold would be wrong.
func testRestoredDump(t *testing.T, address string) {
	first := storetest.Join(t, address)
	must(t, first.Write(t.Context(), func(tx *store.Tx) error {
		return errors.Join(tx.Exec("INSERT INTO nodes (id, url, beats) VALUES ('dumped', '', 7)").Error,
			tx.Exec("INSERT INTO locks (name, node) VALUES ('work', 'dumped')").Error)
	}))
	_, err := storetest.Join(t, address).TryLock(t.Context(), "work")
	must(t, err)
}

func testView(t *testing.T, address string) {
	db := storetest.Join(t, address)
	must(t, db.View(t.Context(), func(view *gorm.DB) error {
		before := count(t, view)
		must(t, db.Write(t.Context(), increment))
		if after := count(t, view); after != before {
			t.Errorf("the count went from %d to %d", before, after)
		}
		return nil
	}))
}

func testText(t *testing.T, address string) {
	db := storetest.Join(t, address)
	const odd = "a\x00b\xff"
	must(t, db.Write(t.Context(), func(tx *store.Tx) error { return tx.Exec("INSERT INTO allowances VALUES (?, 1)", odd).Error }))
	var stored string
	must(t, db.Read(t.Context()).Raw("SELECT scope FROM allowances WHERE scope = ?", odd).Scan(&stored).Error)
	var byLocale []string
	must(t, db.Read(t.Context()).Raw(`SELECT column_name FROM information_schema.columns
		WHERE table_schema = current_schema() AND data_type = 'text' AND collation_name IS DISTINCT FROM 'C'`).Scan(&byLocale).Error)
	if stored != "a\uFFFDb\uFFFD" || len(byLocale) > 0 {
		t.Errorf("stored %q; columns that sort by the locale: %v", stored, byLocale)
	}
}

func TestPostgresErrorsKeepThePassword(t *testing.T) {
	for _, address := range []string{
		"postgres://u:hunter2@127.0.0.1/db?sslmode=odd", "postgres://u@127.0.0.1/db?password=hunter2&sslmode=odd",
		"postgres://u:hunter2%zz@127.0.0.1/db", "postgres://u:1/hunter2@127.0.0.1/db", "postgres://u:1?hunter2@127.0.0.1/db&sslmode=odd",
		"mysql://u:hunter2@127.0.0.1/db", "host=127.0.0.1 password=hunter2",
	} {
		if err := store.CheckURL(address); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", address, err)
		}
	}
}

// line is a connection to PostgreSQL that can be cut at a commit, or stopped.
type line struct {
	loseCommit, loseAnswer atomic.Bool
	flowing                sync.RWMutex
	// era, once it moves on, makes the connections so far carry nothing and stay open.
	era atomic.Int64
}

// tap gives the URL of the same database, through a line.
func tap(t *testing.T, address string) (*line, string) {
	target, err := url.Parse(address)
	must(t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	l, server := &line{}, target.Host
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			if upstream, err := net.Dial("tcp", server); err == nil {
				go l.carry(t.Context(), client, upstream, "COMMIT\x00", &l.loseCommit)
				go l.carry(t.Context(), upstream, client, "COMMIT\x00", &l.loseAnswer)
			}
		}
	}()
	target.Host = listener.Addr().String()
	return l, target.String()
}

func (l *line) carry(ctx context.Context, from io.Reader, to io.WriteCloser, cutAt string, armed *atomic.Bool) {
	defer to.Close()
	for buffer, era := make([]byte, 64<<10), l.era.Load(); ; {
		n, err := from.Read(buffer)
		if l.era.Load() != era {
			<-ctx.Done()
			return
		}
		if err != nil || bytes.Contains(buffer[:n], []byte(cutAt)) && armed.Swap(false) {
			return
		}
		l.flowing.RLock()
		_, err = to.Write(buffer[:n])
		if l.flowing.RUnlock(); err != nil {
			return
		}
	}
}
