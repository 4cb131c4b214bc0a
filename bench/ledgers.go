package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"souk/internal/model/session"
	"souk/internal/platform/ctxsync"
)

// shape is a plan, and the query that gives it.
type shape struct {
	name, query   string
	steps, levels int
}

var shapes = []shape{
	{"a plan of 8 parallel steps", "2+3, 4*5, 6+7, 8*9, 10+11, 12*13, 14+15, 16*17", 8, 1},
	{"a plan 3 steps deep", "what is 2+3 and 4*5, then add them, then round it", 4, 3},
}

// ledgersPerPlan counts the ledgers that close between a query and its answer.
func ledgersPerPlan(ctx context.Context, r *rig) ([]row, error) {
	node, err := r.serveAtPace(ctx, time.Second)
	if err != nil {
		return nil, err
	}
	var rows []row
	for _, plan := range shapes {
		var counts []uint32
		for range r.rounds(5) + 1 {
			count, err := node.ledgersFor(ctx, plan)
			if err != nil {
				return nil, fmt.Errorf("%s: %w", plan.name, err)
			}
			counts = append(counts, count)
		}
		most := slices.Max(counts[1:])
		rows = append(rows, row{
			measure: "ledgers for " + plan.name, figure: fmt.Sprint(most), beside: fmt.Sprintf("one per level: %d", plan.levels),
			result: fmt.Sprintf("the worst of %d", len(counts)-1), goal: fmt.Sprint(plan.levels), met: int(most) <= plan.levels,
		})
	}
	return rows, nil
}

// ledgersFor asks just after a ledger has closed.
func (s *server) ledgersFor(ctx context.Context, plan shape) (uint32, error) {
	asked, err := s.nextLedger(ctx)
	if err != nil {
		return 0, err
	}
	answered, err := s.ask(ctx, plan.query)
	if err != nil {
		return 0, err
	}
	health, err := s.chain.Health(ctx)
	if err != nil {
		return 0, err
	}
	if len(answered.Steps) != plan.steps || levels(answered.Steps) != plan.levels {
		return 0, fmt.Errorf("it was planned as %d steps on %d levels", len(answered.Steps), levels(answered.Steps))
	}
	for _, step := range slices.DeleteFunc(answered.Steps, byChannel) {
		payment, err := s.chain.Transaction(ctx, step.Hires[len(step.Hires)-1].Tx)
		if err != nil {
			return 0, err
		}
		if !payment.Success || payment.Ledger <= asked {
			return 0, fmt.Errorf("the chain shows no new payment for step %s", step.ID)
		}
	}
	return health.LatestLedger - asked, nil
}

func (s *server) nextLedger(ctx context.Context) (uint32, error) {
	first, err := s.chain.Health(ctx)
	latest := first
	for err == nil && latest.LatestLedger == first.LatestLedger {
		if err = ctxsync.Sleep(ctx, 10*time.Millisecond); err == nil {
			latest, err = s.chain.Health(ctx)
		}
	}
	return latest.LatestLedger, err
}

// levels is the length of a plan's longest chain of needs.
func levels(steps []session.Step) (most int) {
	level := map[string]int{}
	for _, step := range steps {
		level[step.ID] = 1
		for _, need := range step.Needs {
			level[step.ID] = max(level[step.ID], level[need]+1)
		}
		most = max(most, level[step.ID])
	}
	return most
}
