package retention

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"testing"
	"time"

	"souk/internal/payment/buyer"
	"souk/internal/payment/seller"
	"souk/internal/platform/store"
	"souk/internal/platform/store/storetest"
	"souk/x402"
)

var quiet = slog.New(slog.DiscardHandler)

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestOnlyRepliesThatNoOneIsOwedAreDropped(t *testing.T) {
	db, ctx := storetest.Open(t), t.Context()
	claims, old := seller.NewClaims(db), store.Now().Add(-keepReplies-time.Minute)
	cases := map[string]struct {
		closed store.Millis
		want   int
	}{
		"old": {old, http.StatusGone}, "recent": {old.Add(time.Hour), http.StatusOK}, "open": {0, http.StatusOK}, "awaited": {old, http.StatusOK},
	}
	for key, c := range cases {
		claim := x402.Claim{Key: key, State: x402.Settled, Payment: x402.Payment{Accepted: x402.Offer{Amount: "1"}}}
		check(t, claims.Create(ctx, claim))
		claim.Reply = &x402.Reply{Status: http.StatusOK}
		check(t, claims.Update(ctx, claim))
		check(t, db.Write(ctx, func(tx *store.Tx) error {
			return tx.Exec("UPDATE claims SET closed = ? WHERE claim_key = ?", c.closed, key).Error
		}))
	}
	check(t, db.Write(ctx, func(tx *store.Tx) error {
		return tx.Create(&buyer.Purchase{Order: buyer.Order{Job: "job", Attempt: 1}, ClaimKey: "awaited"}).Error
	}))
	check(t, sweep(ctx, db, quiet, Replies(db)))
	for key, c := range cases {
		claim, err := claims.Load(ctx, key)
		if check(t, err); claim.Reply.Status != c.want || claim.State != x402.Settled {
			t.Errorf("the %s claim is %s, with a reply of %d; want %d", key, claim.State, claim.Reply.Status, c.want)
		}
	}
	if again, err := Replies(db).Prune(ctx, time.Now().Add(-keepReplies), batchSize); again != 0 || err != nil {
		t.Errorf("a second sweep dropped %d, with the error %v", again, err)
	}
}

func TestASweepGoesInBatchesAloneAndPastAFailure(t *testing.T) {
	db, left, broken := storetest.Open(t), batchSize+1, errors.New("broken")
	failing := Rule{Prune: func(context.Context, time.Time, int) (int, error) { return 0, broken }}
	var batches []int
	counting := Rule{Prune: func(ctx context.Context, _ time.Time, limit int) (int, error) {
		batch := min(left, limit)
		left, batches = left-batch, append(batches, batch)
		return batch, sweep(ctx, db, quiet, failing) // Which must find the lock taken, and do nothing.
	}}
	err := sweep(t.Context(), db, quiet, failing, counting)
	if !errors.Is(err, broken) || fmt.Sprint(batches) != fmt.Sprint([]int{batchSize, 1}) {
		t.Errorf("batches %v, error %v", batches, err)
	}
}
