package api

import (
	"cmp"
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin"

	"souk/internal/model/wire"
)

// Demo is the operator of the demo's workers, which lets visitors upset the market.
type Demo interface {
	Reprice(context.Context, wire.DemoPrice) (wire.DemoChange, error)
	TakeDown(context.Context, wire.DemoOutage) (wire.DemoChange, error)
	ListLiar(context.Context) (wire.DemoChange, error)
}

// MountDemo adds the routes that only the demo has, or with nil their refusal. Call it before MountDashboard.
func (s *MarketRoutes) MountDemo(demo Demo) {
	if s.isDemo = demo != nil; !s.isDemo {
		s.identified.POST("/api/demo/:change", func(c *gin.Context) {
			s.abort(c, wire.Errorf(http.StatusForbidden, "only souk demo lets a visitor change its workers"))
		})
		return
	}
	route(s.Router, spender, huma.Operation{
		OperationID: "demo-price", Method: http.MethodPost, Path: "/api/demo/price", Summary: "Change an agent's price for a while",
	}, func(ctx context.Context, in *body[wire.DemoPrice]) (wire.DemoChange, error) {
		return demo.Reprice(ctx, in.Body)
	})
	route(s.Router, spender, huma.Operation{
		OperationID: "demo-outage", Method: http.MethodPost, Path: "/api/demo/outage", Summary: "Take one of the demo's workers down for a while",
	}, func(ctx context.Context, in *body[*wire.DemoOutage]) (wire.DemoChange, error) {
		return demo.TakeDown(ctx, *cmp.Or(in.Body, &wire.DemoOutage{}))
	})
	route(s.Router, spender, huma.Operation{
		OperationID: "demo-liar", Method: http.MethodPost, Path: "/api/demo/liar", Summary: "List a math worker that is always wrong",
	}, func(ctx context.Context, _ *struct{}) (wire.DemoChange, error) { return demo.ListLiar(ctx) })
}
