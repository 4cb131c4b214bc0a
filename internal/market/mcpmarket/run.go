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

	"github.com/cenkalti/backoff/v5"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"souk/internal/market/follow"
	"souk/internal/model/capability"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/platform/plaintext"
)

const cancelRetry = 200 * time.Millisecond

func (s *Server) capped(ctx context.Context, query wire.Query, given terms) (wire.Query, error) {
	budget, err := s.budget(ctx, given.MaxCost)
	query.Budget, query.DailyCap = plaintext.MustJSON(budget), s.cfg.PerDay
	return query, err
}

// run submits a query, and gives its outcome.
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
		r := &running{follower: follow.Follower{Key: key, Query: query}, call: ctx, progress: progress}
		if err := r.await(s.cfg.Trade); err != nil {
			return session.Session{}, r.explain(err, callersKey)
		}
		return r.ended, nil
	})
	return outcomeOf(ended), err
}

// untilClosing derives a context that also ends when the server closes.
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
	follower     follow.Follower
	call         context.Context
	progress     *progress
	resetTimeout func()

	// sent says that a node may have the query.
	sent  atomic.Bool
	ended session.Session
}

// await runs on after the MCP call is cancelled, so that the cancellation reaches the node.
func (r *running) await(trade func(context.Context, Work) error) error {
	following, resetTimeout, stopFollowing := follow.WithIdleTimeout(context.WithoutCancel(r.call))
	r.resetTimeout = resetTimeout
	defer stopFollowing()
	defer context.AfterFunc(r.call, func() {
		if !r.sent.Load() {
			stopFollowing()
		}
	})()
	return trade(following, r.work)
}

// work submits the query and follows it. If the node goes away, calling it again resumes.
func (r *running) work(ctx context.Context, market Market) (err error) {
	if sentBefore := r.sent.Swap(true); !sentBefore && r.call.Err() != nil {
		r.sent.Store(false)
		return r.call.Err()
	}
	if err := r.follower.Submit(ctx, market); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	id := r.follower.SessionID()
	defer context.AfterFunc(r.call, func() { cancelSession(ctx, market, id) })()
	r.ended, err = r.follower.Follow(ctx, market, func(event session.Event) {
		r.resetTimeout()
		r.progress.show(id, event)
	})
	return err
}

// cancelSession retries until the node has taken the cancellation, or ctx ends.
func cancelSession(ctx context.Context, market Market, id string) {
	_, _ = backoff.Retry(ctx, func() (struct{}, error) { return struct{}{}, market.Cancel(ctx, id) },
		backoff.WithBackOff(backoff.NewConstantBackOff(cancelRetry)), backoff.WithMaxElapsedTime(follow.Timeout))
}

// explain tells a caller who has lost sight of a query how to get its result without paying twice.
func (r *running) explain(err error, key string) error {
	if !r.sent.Load() && r.call.Err() != nil {
		return errors.New("the call was cancelled, or the client closed its end, before anything was spent")
	}
	refusal, refused := errors.AsType[*wire.Error](err)
	if !r.sent.Load() || r.follower.SessionID() == "" && refused && refusal.Status < http.StatusInternalServerError {
		return err
	}
	return fmt.Errorf("%w. The call may still go on and be paid for. To get its result without paying again, repeat it with %s %q", err, keyField, key)
}

// budget is the most that a call may spend: what it says, or else the cap.
func (s *Server) budget(ctx context.Context, maxCost capability.Decimal) (money.Amount, error) {
	if s.perQuery.Load() == 0 {
		if _, err := s.offers(ctx, wire.OfferSearch{Limit: 1}); err != nil {
			return 0, err
		}
	}
	most := money.Amount(s.perQuery.Load())
	if maxCost == "" {
		return most, nil
	}
	wanted, err := money.Parse(string(maxCost))
	if err != nil {
		return 0, fmt.Errorf("max_cost: %w", err)
	}
	return min(wanted, most), nil
}
