package audit

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"souk/internal/chain/registry"
	"souk/internal/platform/store"
)

// maxChangePages bounds what a server can make us read in one go.
const maxChangePages = 100_000

// standing is the part of an agent's row that only records may change.
type standing struct {
	reputation, done, failed int64
}

func standingOf(agent registry.Agent) standing {
	return standing{agent.Reputation, agent.JobsDone, agent.JobsFailed}
}

func (s standing) after(change registry.Change) standing {
	if change.Summary != nil {
		done, failed := change.Summary.Counts()
		return standing{change.Summary.Reputation(s.reputation), s.done + done, s.failed + failed}
	}
	if change.Record == nil {
		return s
	}
	if s.reputation = registry.NextReputation(s.reputation, change.Record.Outcome); change.Record.Outcome == registry.Success {
		s.done++
	} else {
		s.failed++
	}
	return s
}

func (s standing) String() string {
	return fmt.Sprintf("%d with %d done and %d failed", s.reputation, s.done, s.failed)
}

func (a *auditor) readChanges(ctx context.Context, early bool) error {
	err := a.Contract.CatchUp(ctx, &a.changes, maxChangePages, func(page registry.ChangePage) error {
		a.tellProgress("registry changes", page.Next.Ledger-a.report.FromLedger)
		for _, change := range page.Changes {
			a.replay(change)
			if (change.Record != nil || change.Summary != nil) && change.Recorder == a.Recorder {
				if err := a.copyResult(change, early); err != nil {
					return err
				}
			}
		}
		return nil
	})
	if err != nil {
		return fmt.Errorf("read the registry's events: %w", err)
	}
	return nil
}

// replay checks that an event's row follows from the one before, whoever recorded it.
func (a *auditor) replay(change registry.Change) {
	id, got := change.Agent.ID, standingOf(change.Agent)
	before, known := a.standings[id]
	if change.Kind == registry.Registered {
		before, known = standing{reputation: registry.InitialReputation}, true
	}
	if want := before.after(change); known && got != want {
		a.report.differs(InReputation, "transaction %s left %s at %s, and its records give %s", change.Tx, id, got, want)
	}
	a.standings[id] = got
	// An agent's first event in a history that starts late can come after its row was read, and cannot explain that row.
	if row, waiting := a.unexplained[id]; waiting && (row == got || !known && !a.report.WholeHistory && row.after(change) == got) {
		delete(a.unexplained, id)
	}
}

func (a *auditor) readRegistry(ctx context.Context) error {
	agents, err := a.Contract.List(ctx)
	a.registered, a.unexplained = map[string]standing{}, map[string]standing{}
	for _, agent := range agents {
		a.registered[agent.ID] = standingOf(agent)
		if a.standings[agent.ID] != standingOf(agent) {
			a.unexplained[agent.ID] = standingOf(agent)
		}
	}
	return err
}

func (a *auditor) checkReputations(context.Context) error {
	a.report.Reputations.Checked = len(a.registered)
	for _, id := range slices.Sorted(maps.Keys(a.unexplained)) {
		row := a.unexplained[id]
		switch replayed, seen := a.standings[id]; {
		case seen:
			a.report.differs(InReputation, "the registry has %s at %s, and its events give %s", id, row, replayed)
		case a.report.WholeHistory:
			a.report.differs(InReputation, "the registry has %s at %s, and no event of it", id, row)
		case row != standing{reputation: registry.InitialReputation}:
			a.report.Reputations.Checked--
			a.report.Reputations.Unchecked++
		}
	}
	// This much can be checked with no history at all.
	type countRow struct {
		Agent        string
		Done, Failed int64
	}
	query := a.scratch.Raw(`SELECT agent, SUM(outcome = ?) AS done, SUM(outcome <> ?) AS failed FROM records WHERE recorded GROUP BY agent`,
		registry.Success, registry.Success)
	return store.Each(query, func(ours countRow) error {
		if row := a.registered[ours.Agent]; ours.Done > row.done || ours.Failed > row.failed {
			a.report.differs(InReputation, "the registry has %s at %s, and this node alone has recorded %d done and %d failed",
				ours.Agent, row, ours.Done, ours.Failed)
		}
		return nil
	})
}
