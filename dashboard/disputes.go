package dashboard

import (
	"context"
	"net/http"
	"slices"
	"time"

	"souk/internal/model/wire"
)

// evidenceWait keeps a silent seller from holding the page up. Its dispute is then shown without evidence.
const evidenceWait = 8 * time.Second

type disputesView struct {
	Allowed, Demo bool
	Disputes      []disputeView
}

type disputeView struct {
	wire.EscrowDispute
}

func (d disputeView) MayConcede() bool { return slices.Contains(d.Roles, wire.AsSeller) }

func (d disputeView) MayDecide() bool { return slices.Contains(d.Roles, wire.AsArbiter) }

func (s *site) disputes(r *http.Request) (page, error) {
	view := disputesView{Allowed: s.API.Caller(r.Context()).MayEndDisputes, Demo: s.Demo}
	if view.Allowed {
		ctx, cancel := context.WithTimeout(r.Context(), evidenceWait)
		defer cancel()
		open, err := s.Disputes.List(ctx)
		if err != nil {
			return page{}, err
		}
		for _, dispute := range open.Disputes {
			view.Disputes = append(view.Disputes, disputeView{dispute})
		}
	}
	return page{"disputes", "Disputes", view}, nil
}
