package api

import (
	"cmp"
	"context"
	"crypto/rand"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"souk/internal/market/trials"
	"souk/internal/model/wire"
	"souk/internal/payment/budget"
)

type trialsInput struct {
	Key  string `header:"Idempotency-Key" maxLength:"200" doc:"A repeat with the same key gives the first trials and pays nothing more"`
	Body *wire.TrialRequest
}

type trialReportInput struct {
	Capability string `query:"capability"`
}

func (s *MarketRoutes) trialRoutes() {
	route(s.Router, anyone, huma.Operation{
		OperationID: "trial-report", Method: http.MethodGet, Path: "/api/trials", Summary: "See what trials have shown of each agent",
	}, func(ctx context.Context, in *trialReportInput) (wire.TrialReport, error) {
		s.snapshot(ctx) // The report reads the catalog, which this brings up to date.
		return s.Trials.Report(ctx, in.Capability)
	})
	route(s.Router, spender, huma.Operation{
		OperationID: "trials", Method: http.MethodPost, Path: "/api/trials", Summary: "Pay each agent for a job whose answer can be checked",
	}, s.runTrials)
}

func (s *MarketRoutes) runTrials(ctx context.Context, in *trialsInput) (wire.Trials, error) {
	asked, caller := cmp.Or(in.Body, &wire.TrialRequest{}), callerOf(ctx)
	if err := trials.CheckCapability(asked.Capability); err != nil {
		return wire.Trials{}, wire.Errorf(http.StatusBadRequest, "%v", err)
	}
	if s.Accepting.Err() != nil {
		return wire.Trials{}, errStopping
	}
	wanted, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(s.Accepting, cancel)()
	result, err := s.Trials.Rounds(s.Life, wanted, trials.Request{
		Key: caller.KeyID + "/" + cmp.Or(in.Key, rand.Text()), Capability: asked.Capability, Rounds: cmp.Or(asked.Rounds, 1),
		Limits: budget.OfCaller(caller.KeyID, caller.PerDay),
	})
	if err != nil && wanted.Err() != nil {
		return result, errStopping
	}
	return result, err
}
