package backend

import (
	"context"

	"souk/internal/payment/buyer"
)

// Wanted is closed once a server is waiting for the data folder, and this command's node is only waiting for jobs under
// escrow. The command should then stop the node, and go on through that server.
func (n *Node) Wanted() <-chan struct{} {
	return n.wanted.Done()
}

// yield lets a command with other work finish it, which takes minutes at most.
func (t *trader) yield(ctx context.Context) error {
	waiting, err := buyer.Waiting(t.db.Read(ctx))
	if err != nil || len(waiting) == 0 {
		return err
	}
	open, err := t.manager.OpenSessions(ctx)
	if err == nil && len(open) == 0 {
		t.want()
	}
	return err
}
