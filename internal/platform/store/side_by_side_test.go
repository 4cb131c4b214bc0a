//go:build unix

package store_test

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"

	"gorm.io/gorm"

	"souk/internal/platform/store"
	"souk/internal/platform/store/storetest"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/pgproxy"
)

func add(db *gorm.DB, scope string) error {
	return db.Exec("INSERT INTO allowances VALUES (?, 1) ON CONFLICT (scope) DO UPDATE SET used = allowances.used + 1", scope).Error
}

func used(db *gorm.DB, scope string) (n int, err error) {
	err = db.Raw("SELECT COALESCE(SUM(used), 0) FROM allowances WHERE scope = ?", scope).Scan(&n).Error
	return n, err
}

func testSideBySide(t *testing.T, address string) {
	first, second := storetest.Join(t, address), storetest.Join(t, address)
	runs := 0
	must(t, first.Write(t.Context(), func(tx *store.Tx) error {
		runs++
		return errors.Join(add(tx.DB, "a"),
			first.Write(t.Context(), func(tx *store.Tx) error { return add(tx.DB, "b") }),
			second.Write(t.Context(), func(tx *store.Tx) error { return add(tx.DB, "c") }))
	}))
	expect.Equal(t, "runs of the write that stayed open meanwhile", runs, 1)
}

func testDeadlock(t *testing.T, address string) {
	db := storetest.Join(t, address)
	var runs atomic.Int64
	var begun, writes sync.WaitGroup
	begun.Add(2)
	for _, order := range [][2]string{{"a", "b"}, {"b", "a"}} {
		meet := sync.OnceFunc(func() { begun.Done(); begun.Wait() })
		writes.Go(func() {
			err := db.Write(t.Context(), func(tx *store.Tx) error {
				runs.Add(1)
				err := add(tx.DB, order[0])
				meet()
				return errors.Join(err, add(tx.DB, order[1]))
			})
			if err != nil {
				t.Error(err)
			}
		})
	}
	writes.Wait()
	if a, b := expect.Must(used(db.Read(t.Context()), "a")), expect.Must(used(db.Read(t.Context()), "b")); a != 2 || b != 2 || runs.Load() < 3 {
		t.Errorf("counted %d and %d in %d runs", a, b, runs.Load())
	}
}

func testRoundTrips(t *testing.T, address string) {
	proxy := expect.Must(pgproxy.Start(address))
	defer proxy.Close()
	db := storetest.Join(t, proxy.URL)
	defer db.Close()
	var a, b, again int
	var number int64
	twice := func(db *gorm.DB) error { return errors.Join(add(db, "b"), add(db, "b")) }
	for _, c := range []struct {
		name  string
		trips int64
		do    func() error
	}{
		{"a write that needs no answer", 1, func() error {
			return db.Write(t.Context(), func(tx *store.Tx) error {
				return errors.Join(tx.Lock("a"), add(tx.Later(), "a"), tx.NumberLater(&number, "SELECT used FROM allowances WHERE scope = 'a'"))
			})
		}},
		{"a write with parts of one and two statements", 3, func() error {
			return db.Write(t.Context(), func(tx *store.Tx) error { return store.Together(tx.DB, twice, store.Into(&again, used, "a")) })
		}},
		{"reads within reads", 1, func() error {
			return db.Snapshot(t.Context(), store.Into(&a, used, "a"), func(db *gorm.DB) error {
				return store.Together(db, store.Into(&b, used, "b"), store.Into(&again, used, "a"))
			})
		}},
	} {
		// The least of several tries leaves out the preparing of statements, and the heartbeats.
		least := int64(100)
		for range 10 {
			before := proxy.RoundTrips()
			must(t, c.do())
			least = min(least, proxy.RoundTrips()-before)
		}
		expect.Equal(t, c.name, least, c.trips)
	}
	expect.Equal(t, "what was read", [4]int{int(number), a, again, b}, [4]int{10, 10, 10, 20})

	must(t, db.Snapshot(t.Context(), func(view *gorm.DB) (err error) {
		a, err = used(view, "a")
		must(t, db.Write(t.Context(), func(tx *store.Tx) error { return add(tx.DB, "a") }))
		return errors.Join(err, store.Into(&again, used, "a")(view))
	}))
	expect.Equal(t, "a snapshot's second read", again, a)
}

func testLateError(t *testing.T, address string) {
	db := storetest.Join(t, address)
	const duplicate = "INSERT INTO allowances VALUES ('a', 1)"
	for name, write := range map[string]func(*store.Tx) error{
		"later":   func(tx *store.Tx) error { return errors.Join(add(tx.Later(), "a"), tx.Later().Exec(duplicate).Error) },
		"ignored": func(tx *store.Tx) error { _ = add(tx.DB, "a"); tx.Exec(duplicate); return nil },
	} {
		if err := db.Write(t.Context(), write); !errors.Is(err, gorm.ErrDuplicatedKey) {
			t.Errorf("%s: %v", name, err)
		}
	}
	if db.Write(t.Context(), func(tx *store.Tx) error {
		return tx.Later().Exec("INSERT INTO allowances VALUES ('a', ?)", struct{}{}).Error
	}) == nil {
		t.Error("an argument that cannot be encoded was taken")
	}
	expect.Equal(t, "what is stored", expect.Must(used(db.Read(t.Context()), "a")), 0)
}

func testNotify(t *testing.T, address string) {
	first, second := storetest.Join(t, address), storetest.Join(t, address)
	ctx, stop := context.WithCancel(t.Context())
	heard := make(chan string, 1000)
	var listening sync.WaitGroup
	defer listening.Wait()
	defer stop()
	listening.Go(func() { first.Listen(ctx, func(topic string) { heard <- topic }) })
	for topic := <-heard; topic != "news"; topic = <-heard {
		second.Notify("news")
	}
}
