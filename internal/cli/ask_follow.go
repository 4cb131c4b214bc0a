package cli

import (
	"context"
	"fmt"
	"time"

	"souk/internal/cli/client"
	"souk/internal/model/session"
	"souk/internal/model/wire"
)

const (
	// acceptTimeout is how long a node has to take a query.
	acceptTimeout = time.Minute
	// quietNotice is how long a query may go without news before the user is told what it waits for.
	quietNotice = 20 * time.Second
	// followTimeout covers the time in which a query signs, the life of its last payment, and collecting the output.
	followTimeout = 20 * time.Minute
)

// asking is one query, from being put to its end.
type asking struct {
	*spending
	query    wire.Query
	progress progress

	sessionID string
	lastEvent int64
	network   wire.Network
	ended     session.Session
}

// ask is work: it goes on from where an earlier call lost its node.
func (r *asking) ask(ctx context.Context, node *client.Client) error {
	if err := r.put(ctx, node); err != nil {
		return err
	}
	ctx, stop := context.WithTimeout(ctx, followTimeout)
	defer stop()
	id := r.sessionID
	r.whenInterrupted(ctx, func() { r.cancel(ctx, node, id) })
	quiet := time.AfterFunc(quietNotice, func() {
		r.progress.say("Still waiting for a worker or for the chain. A signed payment stays held until the chain decides it.")
	})
	defer quiet.Stop()
	defer r.progress.clear()
	var err error
	r.ended, err = node.Follow(ctx, id, r.lastEvent, func(event session.Event) {
		quiet.Reset(quietNotice)
		r.lastEvent = event.ID
		r.progress.show(event)
	})
	if ctx.Err() == context.DeadlineExceeded {
		return fmt.Errorf("the session %s has not ended after %s", id, followTimeout)
	} else if err != nil {
		return fmt.Errorf("follow the session %s: %w", id, err)
	}
	return nil
}

func (r *asking) put(ctx context.Context, node *client.Client) (err error) {
	if r.sessionID != "" {
		return nil
	}
	ctx, stop := context.WithTimeout(ctx, acceptTimeout)
	defer stop()
	if r.network, err = node.Network(ctx); err != nil {
		return err
	}
	r.aboutToSend()
	r.sessionID, err = node.Submit(ctx, r.key, r.query)
	return err
}

func (r *asking) cancel(ctx context.Context, node *client.Client, id string) {
	if err := node.Cancel(ctx, id); err == nil {
		r.progress.say("Cancelled. Following the payments in flight to their end; press Ctrl-C again to leave them for next time.")
	} else if ctx.Err() == nil {
		r.progress.say("The query is not cancelled yet: " + err.Error())
	}
}

// cancelledKey lets a node that takes the folder over cancel the query before it resumes it.
func (r *asking) cancelledKey() string {
	if r.wasInterrupted() {
		return r.key
	}
	return ""
}
