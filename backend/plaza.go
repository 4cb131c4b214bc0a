package backend

import "context"

func (n *Node) startPlaza(context.Context, *worlds) error {
	return nil
}
