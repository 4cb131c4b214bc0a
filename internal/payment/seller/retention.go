package seller

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"time"

	"souk/internal/payment/buyer"
	"souk/internal/platform/store"
	"souk/internal/platform/store/files"
	"souk/x402"
)

// keepReplies is how long a buyer who never got its reply has to come back. A payment itself lives for minutes.
const keepReplies = 30 * 24 * time.Hour

// gone replaces a pruned reply. A claim with no reply would make the paywall run the job again.
var gone = x402.Reply{
	Status: http.StatusGone, Header: http.Header{"Content-Type": {"application/json"}},
	Body: []byte(`{"error":"this payment's reply is no longer kept"}`),
}

// OldReplies drops the stored replies of closed claims. The claims stay, so a payment still buys one request.
func OldReplies(db *store.DB) store.Retention {
	return store.Retention{What: "stored replies", Keep: keepReplies, Prune: func(ctx context.Context, before time.Time, limit int) (int, error) {
		// Keep the replies of this node's own open purchases: after a long downtime it may still have to collect them.
		awaited, err := buyer.OpenClaims(db.Read(ctx))
		if err != nil {
			return 0, err
		}
		var keys []string
		err = db.Read(ctx).Raw(`SELECT claim_key FROM claims WHERE closed > 0 AND NOT reply_dropped AND closed < ? AND claim_key NOT IN ?
			ORDER BY closed LIMIT ?`, before.UnixMilli(), append(awaited, ""), limit).Scan(&keys).Error // An empty list would be NULL.
		if err != nil || len(keys) == 0 {
			return 0, err
		}
		return len(keys), db.Write(ctx, func(tx *store.Tx) error { return DropReplies(tx, keys) })
	}}
}

// DropReplies drops the replies of those of some claims that are stored here and have closed.
func DropReplies(tx *store.Tx, claimKeys []string) error {
	refusal, err := json.Marshal(gone)
	if err != nil {
		return err
	}
	for keys := range slices.Chunk(claimKeys, keysPerQuery) {
		var dropped []string
		err := tx.Raw("UPDATE claims SET reply = ?, reply_dropped = TRUE WHERE claim_key IN ? AND closed > 0 RETURNING claim_key",
			string(refusal), keys).Scan(&dropped).Error
		if err != nil {
			return err
		}
		for i, key := range dropped {
			dropped[i] = holderOf(key)
		}
		if err := files.Release(tx, dropped...); err != nil {
			return err
		}
	}
	return nil
}
