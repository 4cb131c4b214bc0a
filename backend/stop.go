package backend

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"souk/internal/ops/config"
	"souk/internal/platform/ctxsync"
	"souk/internal/platform/safehttp"
)

const (
	// flushTimeout is how long a node that is stopping waits for its results to be recorded. The rest go next time.
	flushTimeout = 30 * time.Second
	// handOverWait is all that a stopping server gives its queries, and then its requests, when another would finish them.
	handOverWait = 500 * time.Millisecond
	// leaveWait ends a stopping node's wait for a shared database that is away.
	leaveWait = flushTimeout + 2*closeWait
)

// Drain takes no new queries or sales, and waits until those that are under way have ended, or ctx has.
func (n *Node) Drain(ctx context.Context) error {
	n.stopAccepting()
	if err := n.lock.Withdraw(); err != nil || n.resumed == nil || n.Membership().Err() != nil {
		return err
	}
	if n.handingOver = n.Role == config.Serve && n.hasSuccessor(ctx); n.handingOver {
		brief, cancel := context.WithTimeout(ctx, handOverWait)
		defer cancel()
		_ = n.awaitQueries(brief) // The successor finishes the rest.
		return nil
	}
	return n.awaitQueries(ctx)
}

func (n *Node) awaitQueries(ctx context.Context) error {
	for pacer, told := ctxsync.StartPacer(), false; ; {
		open, err := n.parts.Manager.OpenSessions(ctx)
		select {
		case <-n.resumed:
			if err != nil || len(open) == 0 && n.parts.Door.Sales() == 0 {
				return err
			}
		default:
		}
		if !told && !n.handingOver && pacer.Elapsed() > time.Second {
			told = true
			n.Notify("Waiting for open queries and payments to end. If you stop now, they go on at the next ask or serve.")
		}
		if err := pacer.Pause(ctx); err != nil {
			return err
		}
	}
}

// Close stops the node. Whatever is still open is resumed by the next node that spends from this folder, or by
// another on its database.
func (n *Node) Close() error {
	failures := []error{n.lock.Withdraw()}
	n.stopAccepting()
	if n.parts.DB != nil {
		defer time.AfterFunc(leaveWait, n.parts.DB.Leave).Stop()
	}
	if n.parts.Manager != nil {
		failures = append(failures, n.parts.Manager.Close())
	}
	n.endLife()
	if n.handingOver {
		safehttp.Shutdown(n.front.server, handOverWait)
	} else if n.front != nil {
		safehttp.Shutdown(n.front.server, closeWait)
	}
	n.background.Wait()
	if n.worlds != nil {
		// A node that has lost its place cannot store the worlds' snapshots, which are only a cache.
		if err := n.worlds.close(); n.Membership().Err() == nil {
			failures = append(failures, err)
		}
	}
	if n.resumed != nil && !n.handingOver && n.Membership().Err() == nil {
		ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
		defer cancel()
		if err := n.outbox.Flush(ctx); err != nil {
			n.Log.Warn("some results will be recorded on the chain next time", "error", err)
		}
	}
	for _, closer := range slices.Backward(n.closers) {
		failures = append(failures, closer())
	}
	if err := errors.Join(failures...); err != nil {
		return fmt.Errorf("stop the node: %w", err)
	}
	return nil
}
