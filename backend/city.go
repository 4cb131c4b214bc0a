package backend

import "context"

func (n *Node) startCity(context.Context, *worlds) error {
	return nil
}
