package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"souk/internal/wire"
	"souk/internal/world"
)

// Log gives one of the node's worlds to world.Verify.
func (c *Client) Log(name string) world.Source {
	return remoteLog{c, "/world/" + url.PathEscape(name)}
}

type remoteLog struct {
	node *Client
	path string
}

func (l remoteLog) Checkpoint(ctx context.Context) (world.Checkpoint, error) {
	told, err := Do[world.Checkpoint](ctx, l.node, Request{
		Method: http.MethodGet, Path: l.path + "/checkpoint", Header: http.Header{"Accept": {"application/json"}},
	})
	if err != nil {
		return told, err
	}
	return world.ParseCheckpoint(told.Note) // Only the note is signed.
}

func (l remoteLog) Page(ctx context.Context, from int64) (world.Page, error) {
	page, err := Get[world.Page](ctx, l.node, fmt.Sprintf("%s/log?from=%d", l.path, from))
	if refusal, ok := errors.AsType[*wire.Error](err); ok && refusal.Message == world.ErrSealed.Error() {
		err = world.ErrSealed
	}
	return page, err
}
