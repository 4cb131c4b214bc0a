package mcpmarket

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"souk/internal/pace"
	"souk/internal/session"
	"souk/internal/wire"
)

const (
	// followTimeout covers the time in which a query signs, the life of its last payment, and collecting the output.
	followTimeout = 20 * time.Minute
	cancelRetry   = 200 * time.Millisecond
)

func (s *Server) capped(ctx context.Context, query wire.Query, given terms) (wire.Query, error) {
	budget, err := s.budget(ctx, given.MaxCost)
	query.Budget, query.DailyCap = encode(budget), s.cfg.PerDay
	return query, err
}

// run puts a query and follows it to its end. It outlives a call that is cancelled, to pass that on to the node.
func (s *Server) run(ctx context.Context, call *mcp.CallToolRequest, given terms, query wire.Query) (*mcp.CallToolResult, error) {
	if err := session.CheckKey(given.Key); err != nil {
		return nil, err
	}
	query, err := s.capped(ctx, query, given)
	if err != nil {
		return nil, err
	}
	r := &running{key: cmp.Or(given.Key, rand.Text()), query: query, call: ctx, progress: startProgress(ctx, call)}
	defer r.progress.stop()
	following, giveUp := context.WithTimeout(context.WithoutCancel(ctx), followTimeout)
	defer giveUp()
	defer context.AfterFunc(ctx, func() {
		if !r.sent.Load() {
			giveUp()
		}
	})()
	if err := s.cfg.Trade(following, r.work); err != nil {
		return nil, r.explain(err)
	}
	return outcomeOf(r.ended), nil
}

// running is one paid call.
type running struct {
	key      string
	query    wire.Query
	call     context.Context
	progress *progress

	// sent says that a node may have the query.
	sent      atomic.Bool
	sessionID string
	lastEvent int64
	ended     session.Session
}

// work goes on from where an earlier run lost its node.
func (r *running) work(ctx context.Context, market Market) (err error) {
	if sentBefore := r.sent.Swap(true); !sentBefore && r.call.Err() != nil {
		r.sent.Store(false)
		return r.call.Err()
	}
	if r.sessionID == "" {
		if r.sessionID, err = market.Submit(ctx, r.key, r.query); err != nil {
			return err
		}
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	id := r.sessionID
	defer context.AfterFunc(r.call, func() {
		for market.Cancel(ctx, id) != nil && pace.Sleep(ctx, cancelRetry) == nil {
			continue
		}
	})()
	r.ended, err = market.Follow(ctx, id, r.lastEvent, func(event session.Event) {
		r.lastEvent = event.ID
		r.progress.show(id, event)
	})
	return err
}

// explain tells a caller who has lost sight of a query how to get its result without paying twice.
func (r *running) explain(err error) error {
	refusal, refused := errors.AsType[*wire.Error](err)
	if !r.sent.Load() || r.sessionID == "" && refused && refusal.Status < http.StatusInternalServerError {
		return err
	}
	return fmt.Errorf("%w. The call may still go on and be paid for. To get its result without paying again, repeat it with %s %q", err, keyField, r.key)
}
