package receipt

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/mod/sumdb/tlog"
	"gorm.io/gorm"

	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
	"souk/internal/market/hire"
)

// maxChangePages bounds what a server can make a verifier read.
const maxChangePages = 100_000

// RecordProof shows that a job's record is in one of the registry's summaries, whose events name no job.
type RecordProof struct {
	Number  int64            `json:"number" doc:"The record's place in its recorder's sequence"`
	Outcome registry.Outcome `json:"outcome" enum:"success,failure,dispute"`
	PaidIn  string           `json:"paidIn,omitempty" doc:"The transaction or channel that a success names"`
	Path    []string         `json:"path" doc:"The RFC 6962 audit path to the summary's root, from the leaf up"`
}

func (r Receipt) hasProofs() bool {
	return slices.ContainsFunc(r.hires(), func(h placedHire) bool { return len(h.RecordProofs) > 0 })
}

// proveRecords gives each hire the proofs of its records that are on the chain in summaries.
func (r Receipt) proveRecords(db *gorm.DB) error {
	hires := map[string]*Hire{}
	for _, h := range r.hires() {
		hires[h.Record] = h.Hire
	}
	records, err := hire.SummarizedRecords(db, slices.Collect(maps.Keys(hires)))
	if err != nil {
		return err
	}
	var tree registry.Tree
	for _, record := range records {
		if !record.Recorded {
			continue
		}
		if record.Number > tree.Last() { // The records are in order, so each summary is made once.
			if tree, err = hire.SummaryOf(db, record); err != nil {
				return err
			}
		}
		path, err := tree.Prove(record.Number)
		if err != nil {
			return err
		}
		proof := RecordProof{Number: record.Number, Outcome: record.Outcome, PaidIn: record.Tx, Path: []string{}}
		for _, hash := range path {
			proof.Path = append(proof.Path, hex.EncodeToString(hash[:]))
		}
		hires[record.JobHash].RecordProofs = append(hires[record.JobHash].RecordProofs, proof)
	}
	return nil
}

// checkProofs wants a success to name the hire's own payment.
func (f *faults) checkProofs(r Receipt) {
	for _, h := range r.hires() {
		var paidIn string
		if h.Payment != nil && h.Payment.Channel != nil {
			paidIn = h.Payment.Channel.ID
		} else if h.Payment != nil {
			paidIn = h.Payment.Tx
		}
		for _, proof := range h.RecordProofs {
			if proof.Outcome == registry.Success && proof.PaidIn != paidIn {
				f.add("%s: record %d names another payment", h.where, proof.Number)
			}
		}
	}
}

// claimedRecord is a proof that has yet to meet its summary.
type claimedRecord struct {
	RecordProof
	hire placedHire
}

func (c claimedRecord) isIn(summary registry.Summary) bool {
	if c.Number < summary.First || c.Number > summary.Last() {
		return false
	}
	path := make(tlog.RecordProof, len(c.Path))
	for i, text := range c.Path {
		if !stellarrpc.IsHash(text) {
			return false
		}
		_, _ = hex.Decode(path[i][:], []byte(text))
	}
	records, err := hire.ForRegistry([]hire.Record{{Number: c.Number, Agent: c.hire.Agent, JobHash: c.hire.Record, Outcome: c.Outcome, Tx: c.PaidIn}})
	return err == nil && summary.Includes(records[0], path)
}

var errAllFound = errors.New("every proof has met its summary")

// compareRecords reads the registry's events from the first decision on, until each proof has met its summary.
func (v *verifier) compareRecords(ctx context.Context, r Receipt) error {
	var open []claimedRecord
	for _, h := range r.hires() {
		for _, proof := range h.RecordProofs {
			open = append(open, claimedRecord{proof, h})
		}
	}
	if len(open) == 0 {
		return nil
	}
	earliest := slices.MinFunc(open, func(a, b claimedRecord) int { return cmp.Compare(a.hire.earliest, b.hire.earliest) }).hire.earliest
	from, claimed := registry.Cursor{Ledger: v.history.Start(earliest)}, len(open)
	err := v.registry.CatchUp(ctx, &from, maxChangePages, func(page registry.ChangePage) error {
		for _, change := range page.Changes {
			if change.Summary != nil {
				open = slices.DeleteFunc(open, func(claim claimedRecord) bool { return claim.isIn(*change.Summary) })
			}
		}
		if len(open) == 0 {
			return errAllFound
		}
		return nil
	})
	if err != nil && !errors.Is(err, errAllFound) {
		return fmt.Errorf("read the registry's events: %w", err)
	}
	v.Records = claimed - len(open)
	for _, claim := range open {
		if v.history.Covers(claim.hire.earliest) {
			v.fault(claim.hire.place, "no summary in the registry holds record %d as the receipt has it", claim.Number)
		} else {
			v.unchecked(claim.hire.place, "the summary of record %d is not in the RPC server's history, which was read from ledger %d",
				claim.Number, v.history.First)
		}
	}
	return nil
}
