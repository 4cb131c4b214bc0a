package x402

import (
	"errors"
	"fmt"
	"testing"
)

func TestMemoryStoreIsBounded(t *testing.T) {
	ctx, store := t.Context(), newMemoryStore()
	reply := &Reply{Body: make([]byte, 8<<20)}
	var claims []Claim
	for len(claims) < 100 {
		claim := Claim{Key: fmt.Sprint(len(claims)), Identifier: fmt.Sprint(len(claims)), Reply: reply}
		if store.Create(ctx, claim) != nil {
			break
		}
		claims = append(claims, claim)
	}
	if len(claims) != maxOpenBytesInMemory/len(reply.Body) {
		t.Fatalf("it took %d open claims of 8 MiB", len(claims))
	}
	for _, claim := range claims {
		// A reply can come after its claim is closed, when someone else has cashed the payment.
		claim.Closed = true
		for _, claim.Reply = range []*Reply{nil, reply} {
			if err := store.Update(ctx, claim); err != nil {
				t.Fatal(err)
			}
		}
	}
	_, oldest := store.Load(ctx, claims[0].Key)
	_, newest := store.Load(ctx, claims[len(claims)-1].Key)
	if !errors.Is(oldest, ErrNoClaim) || newest != nil || len(store.claims) != 7 || len(store.identifiers) != 7 || store.openBytes != 0 {
		t.Errorf("it keeps %d claims and %d open bytes; oldest: %v; newest: %v", len(store.claims), store.openBytes, oldest, newest)
	}
}
