package cli

import (
	"context"
	"errors"
	"fmt"
	"time"

	"souk/internal/cli/client"
	"souk/internal/market/follow"
	"souk/internal/model/session"
	"souk/internal/model/wire"
)

const (
	// acceptTimeout is how long a node has to take a query.
	acceptTimeout = time.Minute
	// quietNotice is how long a query may go without news before the user is told what it waits for.
	quietNotice = 20 * time.Second
)

// askRun is one run of souk ask.
type askRun struct {
	*spending
	follower follow.Follower
	progress progress

	// began is set if the node shares this command's clock, so that an older session is known to be a repeat.
	began time.Time

	network wire.Network
	ended   session.Session
}

func (a *app) newAskRun(key string, query wire.Query) *askRun {
	spending := a.newSpending(key)
	run := &askRun{spending: spending, follower: follow.Follower{Key: spending.key, Query: query}, progress: newProgress(a.stderr)}
	if a.server == "" {
		run.began = time.Now().Truncate(time.Millisecond)
	}
	return run
}

// ask submits the query and follows it. If the node goes away, calling it again resumes.
func (r *askRun) ask(ctx context.Context, node *client.Client) error {
	if err := r.submit(ctx, node); err != nil {
		return err
	}
	ctx, heard, stop := follow.WithIdleTimeout(ctx)
	defer stop()
	id := r.follower.SessionID()
	r.whenInterrupted(ctx, func() { r.cancel(ctx, node, id) })
	quiet := time.AfterFunc(quietNotice, func() {
		r.progress.say("Still waiting for a worker or for the chain. A signed payment stays held until the chain decides it.")
	})
	defer quiet.Stop()
	defer r.progress.clear()
	var err error
	r.ended, err = r.follower.Follow(ctx, node, func(event session.Event) {
		heard()
		if quiet.Reset(quietNotice); event.Type == session.EventProgress { // A job under escrow is expected to take long.
			quiet.Stop()
		}
		r.progress.show(event)
	})
	if errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
		return fmt.Errorf("the session %s has not ended, and there has been no news of it for %s", id, follow.Timeout)
	} else if err != nil {
		return fmt.Errorf("follow the session %s: %w", id, err)
	}
	if r.ended.CreatedAt.Before(r.began) {
		r.progress.say("This is the session that was first asked under this id. No job was paid for again.")
	}
	return nil
}

func (r *askRun) submit(ctx context.Context, node *client.Client) (err error) {
	if r.follower.SessionID() != "" {
		return nil
	}
	ctx, stop := context.WithTimeout(ctx, acceptTimeout)
	defer stop()
	if r.network, err = node.Network(ctx); err != nil {
		return err
	}
	r.aboutToSend()
	return r.follower.Submit(ctx, node)
}

func (r *askRun) cancel(ctx context.Context, node *client.Client, id string) {
	if err := node.Cancel(ctx, id); err == nil {
		r.progress.say("Cancelled. Following the payments in flight to their end; press Ctrl-C again to leave them for next time.")
	} else if ctx.Err() == nil {
		r.progress.say("The query is not cancelled yet: " + err.Error())
	}
}

// cancelledKey lets a node that takes the folder over cancel the query before it resumes it.
func (r *askRun) cancelledKey() string {
	if r.wasInterrupted() {
		return r.key
	}
	return ""
}
