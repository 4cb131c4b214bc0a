package seller

import (
	"context"
	"maps"
	"net/http"

	"souk/internal/platform/store"
	"souk/internal/platform/store/files"
	"souk/x402"
)

const (
	// largestInlineReply is the most that a claim's own row holds. A row is JSON, and is written whole at each change.
	largestInlineReply = 1 << 20
	// storedBody is the header of a stored reply that has the hash of its body.
	storedBody = "Souk-Stored-Body"
)

// largeReplies keeps the bodies of large replies in the file store, held by their claims.
type largeReplies struct {
	x402.ClaimStore
	db *store.DB
}

func holderOf(claimKey string) string {
	return "claim/" + claimKey
}

func (l largeReplies) Create(ctx context.Context, claim x402.Claim) error {
	return l.write(ctx, claim, l.ClaimStore.Create)
}

func (l largeReplies) Update(ctx context.Context, claim x402.Claim) error {
	return l.write(ctx, claim, l.ClaimStore.Update)
}

func (l largeReplies) write(ctx context.Context, claim x402.Claim, write func(context.Context, x402.Claim) error) error {
	if reply := claim.Reply; reply != nil && len(reply.Body) > largestInlineReply {
		hash, err := files.Store{DB: l.db}.Put(ctx, holderOf(claim.Key), reply.Body)
		if err != nil {
			return err
		}
		claim.Reply = &x402.Reply{Status: reply.Status, Header: http.Header{}}
		maps.Copy(claim.Reply.Header, reply.Header)
		claim.Reply.Header.Set(storedBody, hash)
	}
	return write(ctx, claim)
}

func (l largeReplies) Load(ctx context.Context, key string) (x402.Claim, error) {
	claim, err := l.ClaimStore.Load(ctx, key)
	if err == nil && claim.Reply != nil && claim.Reply.Header.Get(storedBody) != "" {
		claim.Reply.Body, err = files.Store{DB: l.db}.Read(ctx, holderOf(key), claim.Reply.Header.Get(storedBody))
		claim.Reply.Header.Del(storedBody)
	}
	return claim, err
}
