package seller_test

import (
	"context"
	"log/slog"
	"net"
	"net/http"
	"testing"
	"time"

	"souk/internal/payment/seller"
	"souk/internal/platform/store"
	"souk/internal/platform/store/storetest"
	"souk/internal/testkit/expect"
	"souk/x402"
	"souk/x402/stellar"
)

func TestAnOldReplyIsPruned(t *testing.T) {
	db := storetest.Open(t)
	claims := seller.NewClaims(db)
	claim := x402.Claim{Key: "old", State: x402.Settled, Payment: x402.Payment{Accepted: x402.Offer{Amount: "1"}}}
	expect.NoError(t, claims.Create(t.Context(), claim))
	claim.Reply = &x402.Reply{Status: http.StatusOK}
	expect.NoError(t, claims.Update(t.Context(), claim))
	expect.NoError(t, db.Write(t.Context(), func(tx *store.Tx) error {
		return tx.Exec("UPDATE claims SET closed = ?", store.Now().Add(-31*24*time.Hour)).Error
	}))
	// With no open claim, nothing asks the chain or the facilitator.
	paywall := expect.Must(seller.NewPaywall(seller.Config{
		Chain: &stellar.Chain{}, Facilitator: struct{ x402.Facilitator }{}, DB: db, Log: slog.New(slog.DiscardHandler),
	}))

	ctx, stop := context.WithTimeout(t.Context(), time.Minute)
	defer stop()
	go func() {
		defer stop()
		for ; ctx.Err() == nil; time.Sleep(time.Millisecond) {
			if now, err := claims.Load(ctx, "old"); err != nil || now.Reply.Status != http.StatusOK {
				return
			}
		}
	}()
	expect.NoError(t, paywall.Serve(ctx, expect.Must(net.Listen("tcp", "127.0.0.1:0")), http.NotFoundHandler(), time.Second))
	expect.Equal(t, "the reply's status", expect.Must(claims.Load(t.Context(), "old")).Reply.Status, http.StatusGone)
}
