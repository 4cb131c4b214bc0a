package backend

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"souk/internal/platform/ctxsync"
	"souk/internal/platform/safehttp"
)

const (
	// closeWait is how long requests in progress get when the node stops.
	closeWait = 5 * time.Second
	// flushTimeout is how long a node that is stopping waits for its results to be recorded. The rest go next time.
	flushTimeout = 30 * time.Second
	// handOverWait is how long a stopping server waits for its queries, and then its requests, if another would finish them.
	handOverWait = 500 * time.Millisecond
	// leaveWait bounds a shutdown while the shared database is unreachable.
	leaveWait = flushTimeout + 2*closeWait
)

// Drain takes no new queries or sales, and waits until those that are under way have ended, or ctx has.
func (n *Node) Drain(ctx context.Context) error {
	n.stopAccepting()
	if err := n.lock.Withdraw(); err != nil || n.evicted() {
		return err
	}
	for _, drain := range n.drainers {
		if err := drain(ctx); err != nil {
			return err
		}
	}
	return nil
}

// Close stops the node. Whatever is still open is resumed by the next node that spends from this folder, or by
// another in its cluster.
func (n *Node) Close() error {
	failures := []error{n.lock.Withdraw()}
	n.stopAccepting()
	defer time.AfterFunc(leaveWait, n.db.Leave).Stop()
	for _, stop := range n.stoppers {
		failures = append(failures, stop())
	}
	n.closePort()
	n.background.Wait()
	for _, closer := range slices.Backward(n.closers) {
		failures = append(failures, closer())
	}
	if err := errors.Join(failures...); err != nil {
		return fmt.Errorf("stop the node: %w", err)
	}
	return nil
}

// closePort ends the node's life first, since streams stay open until then.
func (n *Node) closePort() {
	n.endLife()
	safehttp.Shutdown(n.listener.server, n.requestGrace)
}

// handOverOrDrain leaves open work to another server of the cluster, if there is one.
func (t *trader) handOverOrDrain(ctx context.Context) error {
	if t.handingOver = t.hasSuccessor(ctx); !t.handingOver {
		return t.awaitOpenWork(ctx)
	}
	t.requestGrace = handOverWait
	brief, cancel := context.WithTimeout(ctx, handOverWait)
	defer cancel()
	_ = t.awaitOpenWork(brief) // The successor finishes the rest.
	return nil
}

// awaitOpenWork returns once no query, sale or resumed payment is in progress, or ctx has ended.
func (t *trader) awaitOpenWork(ctx context.Context) error {
	began := time.Now()
	tell := sync.OnceFunc(func() {
		t.Notify("Waiting for open queries and payments to end. If you stop now, they go on at the next ask or serve.")
	})
	return ctxsync.Retry(ctx, ctxsync.Polling(), func() (again bool, err error) {
		select {
		case <-t.paymentsResumed:
			if open, err := t.manager.OpenSessions(ctx); err != nil || len(open) == 0 && t.admission.Sales() == 0 {
				return false, err
			}
		default:
		}
		if !t.handingOver && time.Since(began) > time.Second {
			tell()
		}
		return true, nil
	})
}

// flushResults records the last jobs' results in the registry. A failure is only logged, since the outbox keeps them.
func (t *trader) flushResults() error {
	if !t.running || t.handingOver || t.evicted() {
		return nil
	}
	ctx, cancel := context.WithTimeout(context.Background(), flushTimeout)
	defer cancel()
	if err := t.outbox.Flush(ctx); err != nil {
		t.Log.Warn("some results will be recorded on the chain next time", "error", err)
	}
	return nil
}
