package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"souk/internal/audit/report"
	"souk/internal/model/wire"
)

type timelineInput struct {
	Capability string `query:"capability" maxLength:"64" doc:"Only this bucket; all but the city's unless given"`
	Before     string `query:"before" maxLength:"200" doc:"The 'next' of the page before"`
	Limit      int    `query:"limit" minimum:"1" maximum:"200" default:"50"`
}

func (s *MarketRoutes) timelineRoute() {
	route(s.Router, anyone, huma.Operation{
		OperationID: "timeline", Method: http.MethodGet, Path: "/api/timeline",
		Summary: "Read what has happened in the market: listings, prices, failed trials, failovers and new leaders",
	}, func(ctx context.Context, in *timelineInput) (wire.Timeline, error) {
		return report.Reader{DB: s.DB}.Timeline(ctx, in.Capability, in.Before, in.Limit)
	})
}
