package disputes

import (
	"context"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"souk/internal/chain/custody"
	"souk/internal/model/money"
	"souk/internal/platform/ctxsync"
)

const (
	// sellersGrace is how long a seller may be unreachable, as while it restarts. Without it, a buyer who
	// has its output could get it free by disputing at the right moment.
	sellersGrace = 10 * time.Minute
	// unreachableRounds is how often in a row this node must itself have failed to reach it.
	unreachableRounds = 3
)

// arbitration is what Arbitrate remembers of one dispute.
type arbitration struct {
	// shown says that the seller has shown a valid output, so a person must decide.
	shown bool
	// reported says that the log has asked for a decision.
	reported bool
	// misses counts the rounds in a row in which the seller could not be reached, and missedSince is the first of them.
	misses      int
	missedSince time.Time
}

// miss says whether the seller is now gone for good. Its grace does not count from the dispute, since the arbiter may
// have been off, or have forgotten in a restart that it saw the output.
func (a *arbitration) miss(now time.Time, ruling time.Duration) (gone bool) {
	if a.misses++; a.misses == 1 {
		a.missedSince = now
	}
	return a.misses >= unreachableRounds && now.Sub(a.missedSince) >= min(sellersGrace, ruling/2)
}

// Arbitrate refunds the disputes of this folder's arbiter whose seller cannot show a valid output, until ctx ends.
// It rests for pause between rounds, and does none while mayPayFees says no.
func (s *Service) Arbitrate(ctx context.Context, pause func() time.Duration, mayPayFees func(context.Context) bool) {
	known := map[custody.Hash]*arbitration{}
	for failing := false; ctx.Err() == nil; _ = ctxsync.Sleep(ctx, pause()) {
		var err error
		if known, err = s.arbitrateOpen(ctx, known, mayPayFees); err != nil && !failing && ctx.Err() == nil {
			s.cfg.Log.Warn("disputes could not be looked into", "error", err)
		}
		failing = err != nil
	}
}

func (s *Service) arbitrateOpen(ctx context.Context, earlier map[custody.Hash]*arbitration, mayPayFees func(context.Context) bool) (map[custody.Hash]*arbitration, error) {
	open, err := s.open(ctx)
	if err != nil {
		return earlier, err
	}
	known := map[custody.Hash]*arbitration{}
	var group errgroup.Group
	group.SetLimit(sellersAtOnce)
	allowed := sync.OnceValue(func() bool { return mayPayFees(ctx) })
	for _, d := range open {
		memory := earlier[d.ID]
		if memory == nil {
			memory = &arbitration{}
		}
		if known[d.ID] = memory; d.arbiter != nil && !memory.shown && allowed() {
			group.Go(func() error { return s.arbitrate(ctx, d, memory) })
		}
	}
	return known, group.Wait()
}

func (s *Service) arbitrate(ctx context.Context, d dispute, memory *arbitration) error {
	contract, err := s.as(d.arbiter)
	if err != nil {
		return err
	}
	now, err := contract.Now(ctx)
	if err != nil || d.Due(now) {
		return err
	}
	found := s.examine(ctx, d)
	switch found.finding {
	case valid, notAsked:
		if !memory.reported {
			s.cfg.Log.Warn("a dispute awaits your decision; see: souk disputes", "id", d.ID, "until", d.Deadline.UTC())
		}
		*memory = arbitration{shown: found.finding == valid, reported: true}
		return nil
	case unreachable:
		if !memory.miss(now, d.Terms.Ruling) {
			return nil
		}
	}
	change, err := contract.Rule(ctx, d.arbiter, d.ID, d.Terms.Amount)
	if err == nil {
		s.cfg.Log.Info("a dispute was refunded, since its seller showed no valid output", "id", d.ID, "amount", money.Amount(d.Terms.Amount), "tx", change.Tx)
	}
	return err
}
