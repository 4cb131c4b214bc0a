package registry

import (
	"context"
	"fmt"

	"github.com/stellar/go-stellar-sdk/keypair"
	"github.com/stellar/go-stellar-sdk/xdr"
	"golang.org/x/mod/sumdb/tlog"

	"souk/internal/chain/stellarrpc"
)

// MaxRuns is the most runs in all the summaries of one transaction.
const MaxRuns = 200

// Summary stands for any number of one agent's records, and changes its row exactly as they would.
type Summary struct {
	First int64 // The number of its first record. The others follow with no gap.
	Agent string
	// Runs counts successes, then failures and disputes, then successes, and so on. Only the first may be 0.
	Runs []uint32
	// Root is that of an RFC 6962 Merkle tree, whose leaves are the records' XDR, as the contract takes a record.
	Root [32]byte
}

// Tree is a summary with the hashes that prove its records.
type Tree struct {
	Summary
	hashes storedHashes
}

// storedHashes are a tree's nodes, in tlog's order.
type storedHashes []tlog.Hash

func (s storedHashes) ReadHashes(indexes []int64) ([]tlog.Hash, error) {
	hashes := make([]tlog.Hash, len(indexes))
	for i, index := range indexes {
		hashes[i] = s[index]
	}
	return hashes, nil
}

// Summarize takes one agent's records, in the order of their numbers.
func Summarize(records []Record) (Tree, error) {
	leaves, err := leavesOf(records)
	if err != nil {
		return Tree{}, err
	}
	tree := Tree{Summary: Summary{First: records[0].Number, Agent: records[0].Agent, Runs: []uint32{0}}}
	for i, record := range records {
		if inSuccesses := len(tree.Runs)%2 == 1; inSuccesses != (record.Outcome == Success) {
			tree.Runs = append(tree.Runs, 0)
		}
		tree.Runs[len(tree.Runs)-1]++
		hashes, err := tlog.StoredHashesForRecordHash(int64(i), leaves[i], tree.hashes)
		if err != nil {
			return Tree{}, err
		}
		tree.hashes = append(tree.hashes, hashes...)
	}
	tree.Root, err = tlog.TreeHash(int64(len(records)), tree.hashes)
	return tree, err
}

// Prove gives the proof that the record with a number is in the summary.
func (t Tree) Prove(number int64) (tlog.RecordProof, error) {
	return tlog.ProveRecord(t.Last()-t.First+1, number-t.First, t.hashes)
}

// Counts gives the successes, and the failures and disputes.
func (s Summary) Counts() (done, failed int64) {
	var sums [2]int64
	for i, jobs := range s.Runs {
		sums[i%2] += int64(jobs)
	}
	return sums[0], sums[1]
}

// Last is the number of the summary's last record.
func (s Summary) Last() int64 {
	done, failed := s.Counts()
	return s.First + done + failed - 1
}

// Reputation is what the summary makes of an agent's reputation.
func (s Summary) Reputation(r int64) int64 {
	for i, jobs := range s.Runs {
		for range jobs {
			before := r
			if r = NextReputation(r, [2]Outcome{Success, Failure}[i%2]); r == before {
				break
			}
		}
	}
	return r
}

// Includes checks a proof, and that the summary counted the record as its outcome says.
func (s Summary) Includes(record Record, proof tlog.RecordProof) bool {
	leaves, err := leavesOf([]Record{record})
	index := record.Number - s.First
	if err != nil || record.Agent != s.Agent || tlog.CheckRecord(proof, s.Last()-s.First+1, s.Root, index, leaves[0]) != nil {
		return false
	}
	run := 0
	for ; index >= int64(s.Runs[run]); run++ {
		index -= int64(s.Runs[run])
	}
	return (run%2 == 0) == (record.Outcome == Success)
}

// RecordSummaries counts the jobs of 1 to MaxBatch summaries in one transaction, all or none. The contract passes over
// a summary whose numbers it has all seen, so after any error the same ones may be sent again.
func (c *Contract) RecordSummaries(ctx context.Context, recorder *keypair.Full, summaries []Summary) (stellarrpc.Result, error) {
	values, runs := make([]xdr.ScVal, len(summaries)), 0
	for i, summary := range summaries {
		values[i], runs = summaryValue(summary), runs+len(summary.Runs)
	}
	if len(values) == 0 || len(values) > MaxBatch || runs > MaxRuns {
		return stellarrpc.Result{}, fmt.Errorf("%w with up to %d runs, not %d with %d", ErrInvalidBatch, MaxRuns, len(values), runs)
	}
	return c.write(ctx, recorder, "record_summaries", stellarrpc.VecValue(values...))
}

func leavesOf(records []Record) ([]tlog.Hash, error) {
	if len(records) == 0 {
		return nil, fmt.Errorf("%w: a summary needs a record", ErrInvalidRecord)
	}
	leaves := make([]tlog.Hash, len(records))
	for i, record := range records {
		if record.Agent != records[0].Agent || record.Number != records[0].Number+int64(i) {
			return nil, fmt.Errorf("%w: a summary's records are one agent's, and numbered with no gap", ErrInvalidRecord)
		}
		value, err := recordValue(record)
		if err != nil {
			return nil, err
		}
		encoded, err := value.MarshalBinary()
		if err != nil {
			return nil, err
		}
		leaves[i] = tlog.RecordHash(encoded)
	}
	return leaves, nil
}
