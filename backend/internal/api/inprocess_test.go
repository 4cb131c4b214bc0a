package api

import (
	"context"
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"

	"souk/backend/internal/access"
	"souk/internal/platform/store/storetest"
	"souk/internal/testkit/expect"
	"souk/manager"
)

func TestCallsInTheProcessHaveTheRateLimitOfTheirRoutes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db := storetest.Open(t)
		market := inProcessAPI{s: testRouter(t, db).MountMarket(Market{Manager: manager.New(manager.Config{DB: db})})}
		ctx := context.WithValue(t.Context(), callerKey{}, access.Caller{KeyID: "k", MaySpend: true})
		for range 2 * market.s.Auth.PerSecond {
			expect.NoError(t, market.authorize(ctx))
		}
		_, accepted := market.Accept(ctx, "s", "")
		_, disputed := market.Dispute(ctx, "s", "")
		for _, err := range []error{accepted, disputed} {
			expect.Equal(t, "the status", market.s.explain(ctx, err).Status, http.StatusTooManyRequests)
		}
	})
}

func TestMCPsVisitorsDoNotUseUpTheFirstOnesRateLimit(t *testing.T) {
	first := expect.Must(testRouter(t, nil).Auth.Identify(httptest.NewRequest(http.MethodPost, "http://localhost/mcp", nil)))
	if _, shared := sharedCaller(first); shared.Name() == first.Name() || shared.MaySpend {
		t.Errorf("all visitors call as %+v", shared)
	}
}
