package buyer

import (
	"context"
	"errors"
	"slices"

	"souk/internal/model/capability"
	"souk/internal/payment/acceptance"
	"souk/internal/platform/store"
	"souk/internal/platform/store/files"
)

// accept sets the verdict from a seller's reply, and stores its files for the session. An error is a failure on our side.
func (p *activePurchase) accept(ctx context.Context, reply capability.Reply) error {
	result := acceptance.Result{Output: reply.Body}
	if p.Agent != "" {
		var err error
		if result, err = acceptance.Open(p.Capability, p.Body, reply); err != nil {
			p.judge(Failed, "its output is not valid: "+err.Error())
			return nil
		}
	}
	if p.SessionID != "" {
		for _, content := range result.Contents {
			if _, err := (files.Store{DB: p.cfg.DB}).Put(ctx, p.SessionID, content); err != nil {
				return err
			}
		}
	}
	p.judge(Delivered, "")
	p.Output, p.Files = result.Output, result.Files
	return nil
}

// ErrOpen reports a purchase that has not closed.
var ErrOpen = errors.New("a payment is still open")

// DropOutputs deletes what was bought for a session, also by the workers that it hired, and keeps the hashes. It gives
// the claim keys of those payments.
func DropOutputs(tx *store.Tx, sessionID string) (claimKeys []string, err error) {
	const columns = briefColumns + ", output"
	purchases, err := find(tx.Where("session_id = ? AND session_id <> ''", sessionID), columns)
	for err == nil && len(purchases) > 0 { // Each round is one level of sub-hires deeper.
		var keys []string
		for _, p := range purchases {
			if err := p.dropOutput(tx); err != nil {
				return nil, err
			} else if p.ClaimKey != "" {
				keys = append(keys, p.ClaimKey)
			}
		}
		purchases, claimKeys = nil, append(claimKeys, keys...)
		for some := range slices.Chunk(keys, keysPerQuery) {
			subHires, findErr := find(tx.Where("parent_claim IN ? AND parent_claim <> ''", some), columns)
			purchases, err = append(purchases, subHires...), errors.Join(err, findErr)
		}
	}
	return claimKeys, err
}

func (p Purchase) dropOutput(tx *store.Tx) error {
	switch {
	case p.Closed == 0:
		return ErrOpen
	case len(p.Output) == 0: // A seller's reason may quote the input.
		return tx.Later().Exec("UPDATE purchases SET reason = 'deleted' WHERE job = ? AND attempt = ? AND reason <> ''", p.Job, p.Attempt).Error
	}
	return tx.Later().Exec("UPDATE purchases SET output = NULL, dropped_sha256 = ?, dropped_bytes = ? WHERE job = ? AND attempt = ?",
		files.Hash(p.Output), len(p.Output), p.Job, p.Attempt).Error
}
