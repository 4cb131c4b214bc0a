package seller

import (
	"log/slog"
	"net/http"
	"testing"
	"time"

	"souk/internal/payment/buyer"
	"souk/internal/platform/store"
	"souk/internal/platform/store/storetest"
	"souk/internal/testkit/expect"
	"souk/x402"
)

func TestOnlyRepliesThatNoOneIsOwedAreDropped(t *testing.T) {
	db, ctx := storetest.Open(t), t.Context()
	claims, old := NewClaims(db), store.Now().Add(-keepReplies-time.Minute)
	cases := map[string]struct {
		closed store.Millis
		want   int
	}{
		"old": {old, http.StatusGone}, "recent": {old.Add(time.Hour), http.StatusOK}, "open": {0, http.StatusOK}, "awaited": {old, http.StatusOK},
	}
	for key, c := range cases {
		claim := x402.Claim{Key: key, State: x402.Settled, Payment: x402.Payment{Accepted: x402.Offer{Amount: "1"}}}
		expect.NoError(t, claims.Create(ctx, claim))
		claim.Reply = &x402.Reply{Status: http.StatusOK}
		expect.NoError(t, claims.Update(ctx, claim))
		expect.NoError(t, db.Write(ctx, func(tx *store.Tx) error {
			return tx.Exec("UPDATE claims SET closed = ? WHERE claim_key = ?", c.closed, key).Error
		}))
	}
	expect.NoError(t, db.Write(ctx, func(tx *store.Tx) error {
		return tx.Create(&buyer.Purchase{Order: buyer.Order{Job: "job", Attempt: 1}, ClaimKey: "awaited"}).Error
	}))
	expect.NoError(t, db.Sweep(ctx, slog.New(slog.DiscardHandler), OldReplies(db)))
	for key, c := range cases {
		claim, err := claims.Load(ctx, key)
		if expect.NoError(t, err); claim.Reply.Status != c.want || claim.State != x402.Settled {
			t.Errorf("the %s claim is %s, with a reply of %d; want %d", key, claim.State, claim.Reply.Status, c.want)
		}
	}
	if again, err := OldReplies(db).Prune(ctx, time.Now().Add(-keepReplies), len(cases)); again != 0 || err != nil {
		t.Errorf("a second sweep dropped %d, with the error %v", again, err)
	}
}
