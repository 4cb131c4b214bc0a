package seller_test

import (
	"bufio"
	"context"
	"fmt"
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

func TestAPaywallOnItsOwnPortBoundsUploads(t *testing.T) {
	paywall := expect.Must(seller.NewPaywall(seller.Config{
		Chain: &stellar.Chain{}, Facilitator: struct{ x402.Facilitator }{}, Log: slog.New(slog.DiscardHandler),
	}))
	listener := expect.Must(net.Listen("tcp", "127.0.0.1:0"))
	go func() { _ = paywall.Serve(t.Context(), listener, http.NotFoundHandler(), 0) }()
	for _, want := range []int{http.StatusContinue, http.StatusContinue, http.StatusTooManyRequests} {
		conn := expect.Must(net.Dial("tcp", listener.Addr().String()))
		defer conn.Close()
		fmt.Fprintf(conn, "POST / HTTP/1.1\r\nHost: x\r\nContent-Length: %d\r\nExpect: 100-continue\r\n\r\n", 10<<20)
		reply := expect.Must(http.ReadResponse(bufio.NewReader(conn), nil))
		defer reply.Body.Close()
		expect.Equal(t, "the answer to an upload that stalls", reply.StatusCode, want)
	}
}
