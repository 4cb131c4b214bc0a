package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"time"

	"souk/internal/pace"
	"souk/internal/wire"
	"souk/internal/world"
)

// maxThrottled bounds the seconds that one read of a log waits for the node's rate limit.
const maxThrottled = 60

// Log gives one of the node's worlds to world.Verify.
func (c *Client) Log(name string) world.Source {
	return remoteLog{c, "/world/" + url.PathEscape(name)}
}

type remoteLog struct {
	node *Client
	path string
}

func (l remoteLog) Checkpoint(ctx context.Context) (world.Checkpoint, error) {
	told, err := doPatiently[world.Checkpoint](ctx, l.node, Request{
		Method: http.MethodGet, Path: l.path + "/checkpoint", Header: http.Header{"Accept": {"application/json"}},
	})
	if err != nil {
		return told, err
	}
	return world.ParseCheckpoint(told.Note) // Only the note is signed.
}

func (l remoteLog) Page(ctx context.Context, from int64) (world.Page, error) {
	page, err := doPatiently[world.Page](ctx, l.node, Request{Method: http.MethodGet, Path: fmt.Sprintf("%s/log?from=%d", l.path, from)})
	if refusal, ok := errors.AsType[*wire.Error](err); ok && refusal.Message == world.ErrSealed.Error() {
		err = world.ErrSealed
	}
	return page, err
}

// doPatiently waits when it is told 429, so that a long replay is slowed and not lost.
func doPatiently[T any](ctx context.Context, node *Client, request Request) (T, error) {
	for waited := 0; ; waited++ {
		result, err := Do[T](ctx, node, request)
		if refusal, ok := errors.AsType[*wire.Error](err); !ok || refusal.Status != http.StatusTooManyRequests || waited == maxThrottled {
			return result, err
		}
		if err := pace.Sleep(ctx, time.Second); err != nil {
			return result, err
		}
	}
}
