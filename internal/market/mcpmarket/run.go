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

	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/platform/ctxsync"
	"souk/internal/platform/plaintext"
)

const (
	// followTimeout covers the time in which a query signs, the life of its last payment, and collecting the output.
	followTimeout = 20 * time.Minute
	cancelRetry   = 200 * time.Millisecond
)

func (s *Server) capped(ctx context.Context, query wire.Query, given terms) (wire.Query, error) {
	budget, err := s.budget(ctx, given.MaxCost)
	query.Budget, query.DailyCap = plaintext.MustJSON(budget), s.cfg.PerDay
	return query, err
}

// run puts a query, and gives its outcome.
func (s *Server) run(ctx context.Context, call *mcp.CallToolRequest, given terms, query wire.Query) (*mcp.CallToolResult, error) {
	if err := session.CheckKey(given.Key); err != nil {
		return nil, err
	}
	query, err := s.capped(ctx, query, given)
	if err != nil {
		return nil, err
	}
	ctx, cancel := s.untilClosing(ctx)
	defer cancel()
	progress := startProgress(ctx, call)
	defer progress.stop()
	callersKey := cmp.Or(given.Key, rand.Text())
	ended, err := session.RunAfresh(callersKey, func(key string) (session.Session, error) {
		r := &running{key: key, query: query, call: ctx, progress: progress}
		if err := r.follow(s.cfg.Trade); err != nil {
			return session.Session{}, r.explain(err, callersKey)
		}
		return r.ended, nil
	})
	return outcomeOf(ended), err
}

// untilClosing gives the context of a call that spends the node's money.
func (s *Server) untilClosing(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancel(ctx)
	stop := context.AfterFunc(s.closing, cancel)
	if s.closing.Err() != nil {
		cancel() // At once, before anything is sent.
	}
	return ctx, func() {
		stop()
		cancel()
	}
}

// running is one session of a paid call.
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

// follow outlives a call that is cancelled, to pass that on to the node.
func (r *running) follow(trade func(context.Context, Work) error) error {
	following, giveUp := context.WithTimeout(context.WithoutCancel(r.call), followTimeout)
	defer giveUp()
	defer context.AfterFunc(r.call, func() {
		if !r.sent.Load() {
			giveUp()
		}
	})()
	return trade(following, r.work)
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
		for market.Cancel(ctx, id) != nil && ctxsync.Sleep(ctx, cancelRetry) == nil {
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
func (r *running) explain(err error, key string) error {
	if !r.sent.Load() && r.call.Err() != nil {
		return errors.New("the call was cancelled, or the client closed its end, before anything was spent")
	}
	refusal, refused := errors.AsType[*wire.Error](err)
	if !r.sent.Load() || r.sessionID == "" && refused && refusal.Status < http.StatusInternalServerError {
		return err
	}
	return fmt.Errorf("%w. The call may still go on and be paid for. To get its result without paying again, repeat it with %s %q", err, keyField, key)
}
