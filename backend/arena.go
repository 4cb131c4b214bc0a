package backend

import "context"

func (n *Node) startArenas(context.Context, *worlds) error {
	return nil
}
