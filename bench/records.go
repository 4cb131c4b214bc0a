package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"sync"
	"time"

	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
	"souk/internal/platform/ctxsync"
	"souk/internal/platform/store"
)

// waitingRecords hires as fast as a node can, at the public networks' pace of ledgers, and watches its outbox.
func waitingRecords(ctx context.Context, r *rig) ([]row, error) {
	const goal = 3
	length, plan := time.Minute, shapes[0]
	if r.quick {
		length /= 3
	}
	node, err := r.serveAtPace(ctx, stellarrpc.LedgerTime, "--deposit-budget", depositBudget.String())
	if err != nil {
		return nil, err
	}
	opening, err := node.openChannel(ctx, sum.query)
	if err != nil {
		return nil, err
	}
	db, err := store.Open(ctx, node.folder().File(databaseFile))
	if err != nil {
		return nil, err
	}
	defer func() { _ = db.Close() }()

	var last, most int64
	var watchErr error
	var watcher sync.WaitGroup
	watching, stop := context.WithCancel(ctx)
	watcher.Go(func() {
		for watchErr == nil && ctxsync.Sleep(watching, 100*time.Millisecond) == nil {
			watchErr = db.Read(ctx).Raw("SELECT count(*) FROM records WHERE NOT recorded").Scan(&last).Error
			most = max(most, last)
		}
	})
	got, err := repeat(func(ctx context.Context) error {
		_, err := node.ask(ctx, plan.query)
		return err
	})(ctx, load{Callers: callers / plan.steps, Calls: math.MaxInt32, Length: length})
	stop()
	watcher.Wait()
	jobs := len(got.Times) * plan.steps
	if err = cmp.Or(err, watchErr); err == nil {
		err = node.awaitJobsDone(ctx, int64(opening+jobs))
	}
	if err != nil {
		return nil, err
	}
	perLedger := float64(jobs) * float64(stellarrpc.LedgerTime) / float64(got.Elapsed)
	return []row{{
		measure: fmt.Sprintf("records waiting in %.0f s at full speed, with 5 s ledgers", length.Seconds()),
		figure:  fmt.Sprintf("at most %d", most), beside: fmt.Sprintf("jobs in a ledger: %.0f", perLedger),
		result: fmt.Sprintf("%.2f ledgers' worth", float64(most)/perLedger), goal: fmt.Sprintf("under %d", goal), met: float64(most) < goal*perLedger,
		note: fmt.Sprintf("When the load ended, %d records of %d jobs were waiting. The registry then counted each job once.", last, jobs),
	}}, nil
}

// awaitJobsDone fails unless the registry's rows come to count exactly so many jobs.
func (s *server) awaitJobsDone(ctx context.Context, want int64) error {
	contract, err := registry.At(s.chain, s.ContractID)
	if err != nil {
		return err
	}
	for deadline := time.Now().Add(time.Minute); ; {
		agents, err := contract.List(ctx)
		var done int64
		for _, agent := range agents {
			done += agent.JobsDone
		}
		if err != nil || done == want {
			return err
		}
		if done > want || time.Now().After(deadline) {
			return fmt.Errorf("%d jobs were done, and the registry counts %d", want, done)
		}
		if err := ctxsync.Sleep(ctx, time.Second); err != nil {
			return err
		}
	}
}
