package registry

import (
	"context"
	"encoding/hex"
	"fmt"

	"github.com/stellar/go-stellar-sdk/keypair"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/stellarrpc"
)

// MaxBatch is the most records in one transaction: with the longest rows, their events just fit
// the network's limit.
const MaxBatch = 10

// Outcome is how a job ended.
type Outcome string

// A dispute counts as a failure does.
const (
	Success Outcome = "success"
	Failure Outcome = "failure"
	Dispute Outcome = "dispute"
)

// Record is a recorder's report of one job.
type Record struct {
	Number  int64 // The place in its recorder's own sequence, from 1.
	Agent   string
	Job     [32]byte
	Outcome Outcome
	Tx      string // The settling transaction's hash, or the payment channel's id, in hex. Only a success has one.
}

// Validate checks all that can be known of a record without the chain.
func (r Record) Validate() error {
	_, known := variantOf[r.Outcome]
	tx, err := hex.DecodeString(r.Tx)
	switch {
	case r.Number < 1:
		return fmt.Errorf("%w: its number is %d, and numbers start at 1", ErrInvalidRecord, r.Number)
	case !known:
		return fmt.Errorf("%w: unknown outcome %.20q", ErrInvalidRecord, r.Outcome)
	case r.Outcome == Success && (err != nil || len(tx) != len(xdr.Hash{})):
		return fmt.Errorf("%w: a success needs its transaction's hash, as 64 hex digits", ErrInvalidRecord)
	case r.Outcome != Success && r.Tx != "":
		return fmt.Errorf("%w: only a success names a transaction", ErrInvalidRecord)
	}
	return checkName(ErrInvalidID, r.Agent)
}

// Record counts 1 to MaxBatch jobs in one transaction, all or none. The contract passes over the
// numbers that it has seen, so after any error the same batch may be sent again.
func (c *Contract) Record(ctx context.Context, recorder *keypair.Full, records []Record) (stellarrpc.Result, error) {
	if len(records) == 0 || len(records) > MaxBatch {
		return stellarrpc.Result{}, fmt.Errorf("%w, not %d", ErrInvalidBatch, len(records))
	}
	values := make([]xdr.ScVal, len(records))
	for i, record := range records {
		var err error
		if values[i], err = recordValue(record); err != nil {
			return stellarrpc.Result{}, fmt.Errorf("record %d: %w", record.Number, err)
		}
	}
	if len(values) == 1 {
		return c.write(ctx, recorder, "record_job_result", values[0])
	}
	return c.write(ctx, recorder, "record_job_results", stellarrpc.VecValue(values...))
}

// LastRecord is the number of a recorder's last record, or 0.
func (c *Contract) LastRecord(ctx context.Context, recorder string) (int64, error) {
	address, err := addressValue("recorder", recorder)
	if err != nil {
		return 0, err
	}
	last, _, err := read(ctx, c, (*decoder).Integer, "get_last_record", address)
	return last, err
}

// IsRecorder reports whether an address may record jobs.
func (c *Contract) IsRecorder(ctx context.Context, recorder string) (bool, error) {
	address, err := addressValue("recorder", recorder)
	if err != nil {
		return false, err
	}
	allowed, _, err := read(ctx, c, (*decoder).Boolean, "is_recorder", address)
	return allowed, err
}
