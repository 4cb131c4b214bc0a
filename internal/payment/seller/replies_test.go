package seller

import (
	"bytes"
	"errors"
	"net/http"
	"testing"

	"souk/internal/platform/store"
	"souk/internal/platform/store/files"
	"souk/internal/platform/store/storetest"
	"souk/internal/testkit/expect"
	"souk/x402"
)

func TestALargeReplyIsAFileUntilItIsDropped(t *testing.T) {
	db, body := storetest.Open(t), bytes.Repeat([]byte{7}, largestInlineReply+1)
	claims := largeReplies{NewClaims(db), db}
	claim := x402.Claim{Key: "k", State: x402.Open, Payment: x402.Payment{Accepted: x402.Offer{Amount: "1"}}}
	expect.NoError(t, claims.Create(t.Context(), claim))
	claim.Reply = &x402.Reply{Status: http.StatusOK, Header: http.Header{"Content-Type": {"image/png"}}, Body: body}
	drop := func() x402.Reply {
		expect.NoError(t, claims.Update(t.Context(), claim))
		expect.NoError(t, db.Write(t.Context(), func(tx *store.Tx) error { return DropReplies(tx, []string{"k"}) }))
		return *expect.Must(claims.Load(t.Context(), "k")).Reply
	}
	if open := drop(); !bytes.Equal(open.Body, body) || len(open.Header) != 1 {
		t.Errorf("an open claim's reply has %d bytes and %v", len(open.Body), open.Header)
	}
	claim.Closed = true
	expect.Equal(t, "a closed claim's reply", drop().Status, http.StatusGone)
	if _, err := (files.Store{DB: db}).Read(t.Context(), holderOf("k"), files.Hash(body)); !errors.Is(err, files.ErrNotFound) {
		t.Errorf("its body: %v", err)
	}
}
