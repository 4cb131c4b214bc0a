// Package follow submits a query and follows its session to the end. The command line, MCP and the chat all use it,
// whether their node is reached over HTTP or is in the same process.
package follow

import (
	"context"
	"time"

	"souk/internal/model/session"
	"souk/internal/model/wire"
)

// Timeout is the longest that a session should go without an event: the time in which a job may sign payments, the life of
// the last one, and collecting the output.
const Timeout = 20 * time.Minute

// WithIdleTimeout gives a context that ends, with context.DeadlineExceeded as its cause, once reset has not been called
// for Timeout. A long table takes longer than that in all.
func WithIdleTimeout(parent context.Context) (ctx context.Context, reset, stop func()) {
	ctx, cancel := context.WithCancelCause(parent)
	timer := time.AfterFunc(Timeout, func() { cancel(context.DeadlineExceeded) })
	return ctx, func() { timer.Reset(Timeout) }, func() {
		timer.Stop()
		cancel(nil)
	}
}

// Node runs queries.
type Node interface {
	// Submit starts a query, or finds the one that has the same idempotency key.
	Submit(ctx context.Context, key string, query wire.Query) (sessionID string, err error)
	// Follow passes on a session's events after the given id, and returns the session once it has ended.
	Follow(ctx context.Context, sessionID string, after int64, each func(session.Event)) (session.Session, error)
}

// Follower is one query. If its node goes away, call it again with that node or its successor: it resumes, so the query
// is submitted once and each event is reported once. It is not safe for concurrent use.
type Follower struct {
	// Key is the query's idempotency key.
	Key   string
	Query wire.Query

	sessionID string
	lastEvent int64
}

// SessionID is "" until a node has accepted the query.
func (f *Follower) SessionID() string {
	return f.sessionID
}

// Submit does nothing once a node has accepted the query.
func (f *Follower) Submit(ctx context.Context, node Node) (err error) {
	if f.sessionID == "" {
		f.sessionID, err = node.Submit(ctx, f.Key, f.Query)
	}
	return err
}

// Follow submits the query if need be, reports the events that it has not yet reported, and returns the ended session.
func (f *Follower) Follow(ctx context.Context, node Node, each func(session.Event)) (session.Session, error) {
	if err := f.Submit(ctx, node); err != nil {
		return session.Session{}, err
	}
	return node.Follow(ctx, f.sessionID, f.lastEvent, func(event session.Event) {
		f.lastEvent = event.ID
		each(event)
	})
}
