package sqlclaims_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"
	"time"

	_ "modernc.org/sqlite"

	"souk/internal/testkit/expect"
	"souk/x402"
	"souk/x402/internal/x402test"
	"souk/x402/sqlclaims"
)

// opener opens a store on one database, with a pool of its own, as another process would.
type opener func(sqlclaims.Config) (*sqlclaims.Store, error)

func on(t *testing.T, dialect func(context.Context, *sql.DB, sqlclaims.Config) (*sqlclaims.Store, error), driver, address string) opener {
	return func(cfg sqlclaims.Config) (*sqlclaims.Store, error) {
		db := expect.Must(sql.Open(driver, address))
		t.Cleanup(func() { db.Close() })
		store, err := dialect(t.Context(), db, cfg)
		if err == nil {
			t.Cleanup(func() { store.Close() })
		}
		return store, err
	}
}

func wantError(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestSQLite(t *testing.T) {
	t.Parallel()
	open := on(t, sqlclaims.SQLite, "sqlite", filepath.Join(t.TempDir(), "claims.db")+"?_pragma=journal_mode(WAL)")
	keepsClaims(t, open)
	givesAPaidReplyAfterARestart(t, open)

	expect.Must(open(sqlclaims.Config{}))
	_, second := open(sqlclaims.Config{})
	_, inMemory := on(t, sqlclaims.SQLite, "sqlite", ":memory:")(sqlclaims.Config{})
	expect.Contains(t, fmt.Sprint(second, inMemory), "another store has", "in memory")
}

func keepsClaims(t *testing.T, open opener) {
	ctx, store := t.Context(), expect.Must(open(sqlclaims.Config{Keep: time.Nanosecond}))
	defer store.Close()
	unlock := expect.Must(store.TryLock(ctx, "a"))
	_, err := store.TryLock(ctx, "a")
	wantError(t, err, x402.ErrClaimLocked)
	_, err = store.Load(ctx, "a")
	wantError(t, err, x402.ErrNoClaim)

	claim := x402.Claim{Key: "a", Payer: "ann", Identifier: "order", Path: "/\x00é", State: x402.Open, Payment: x402.Payment{Payload: []byte(`{}`)}}
	expect.NoError(t, store.Create(ctx, claim))
	wantError(t, store.Create(ctx, x402.Claim{Key: "b", Payer: "ann", Identifier: "order"}), x402.ErrIdentifierTaken)
	expect.NoError(t, store.Create(ctx, x402.Claim{Key: "b", Payer: "bob", Identifier: "order"}))
	expect.NoError(t, store.Delete(ctx, "b"))
	claim.Reply = &x402.Reply{Status: http.StatusOK, Header: http.Header{"A": {"b"}}, Body: []byte{0, 0xff}}
	claim.State, claim.Closed = x402.Settled, true
	expect.NoError(t, store.Update(ctx, claim))
	expect.Equal(t, "the claim", string(expect.Must(json.Marshal(expect.Must(store.Load(ctx, "a"))))), string(expect.Must(json.Marshal(claim))))
	unlock()

	const unclosed = 1001 // More than a page.
	for i := range unclosed {
		expect.NoError(t, store.Create(ctx, x402.Claim{Key: fmt.Sprint(i), Payer: "ann"}))
	}
	_, err = store.Load(ctx, "a")
	wantError(t, err, x402.ErrNoClaim) // It is past Keep, which open claims never are.
	first, cursor, err := store.Unclosed(ctx, "")
	expect.NoError(t, err)
	rest, end, err := store.Unclosed(ctx, cursor)
	expect.NoError(t, err)
	if len(first)+len(rest) != unclosed || end != "" {
		t.Errorf("pages of %d and %d, and then the cursor %q", len(first), len(rest), end)
	}
}

func givesAPaidReplyAfterARestart(t *testing.T, open opener) {
	market, runs := x402test.Start(t), 0
	payment := market.Sign(t)
	for range 2 {
		store := expect.Must(open(sqlclaims.Config{}))
		shop := market.Paywall(t, x402.PaywallConfig{Claims: store}).Protect(x402.Route{Offer: market.Offer}, http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			runs++
			fmt.Fprint(w, "run ", runs)
		}))
		request, reply := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "/goods", nil), httptest.NewRecorder()
		expect.NoError(t, payment.Attach(request.Header))
		shop.ServeHTTP(reply, request)
		expect.Equal(t, "the reply", reply.Body.String(), "run 1")
		expect.NoError(t, store.Close())
	}
	market.WantTransfers(t, 1)
}
