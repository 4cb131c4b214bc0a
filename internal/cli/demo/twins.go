package demo

import (
	"context"
	"net/http"
	"slices"

	"souk/internal/cli/client"
	"souk/internal/model/capability"
	"souk/internal/model/wire"
)

// The twins take turns to lead in sentiment, so that the lead can change however long the demo has run.
var twins = []string{"demo_flaky_north", "demo_flaky_south"}

// takeDown makes a twin fail until each call has had its bringUp.
func (o *operator) takeDown(id string) { o.named(id).outages.Add(1) }

func (o *operator) bringUp(id string) { o.named(id).outages.Add(-1) }

// runTrials runs a round of trials in sentiment. A worker that has kept failing goes last until it delivers again.
func (o *operator) runTrials(ctx context.Context) error {
	_, err := client.Post[wire.Trials](ctx, o.Node, "/api/trials", "", wire.TrialRequest{Capability: capability.Sentiment})
	return err
}

func (o *operator) sentimentCompetition(ctx context.Context) (wire.Competition, error) {
	return client.Get[wire.Competition](ctx, o.Node, "/api/registry/competition?capability="+capability.Sentiment)
}

// bestTwin gives the twin that is nearest to the lead, and whether it leads.
func (o *operator) bestTwin(ctx context.Context) (id string, leads bool, err error) {
	competition, err := o.sentimentCompetition(ctx)
	if err != nil {
		return "", false, err
	}
	for _, candidate := range competition.Candidates {
		if slices.Contains(twins, candidate.Agent) {
			return candidate.Agent, candidate.Agent == competition.ManagerPick, nil
		}
	}
	return "", false, wire.Errorf(http.StatusConflict, "neither %s nor %s is listed", twins[0], twins[1])
}
