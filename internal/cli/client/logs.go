package client

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/cenkalti/backoff/v5"

	"souk/internal/games/world"
	"souk/internal/model/wire"
	"souk/internal/platform/ctxsync"
)

// maxThrottled bounds the seconds that one read of a log waits for the node's rate limit.
const maxThrottled = 60

// Log gives one of the node's worlds to world.Verify.
func (c *Client) Log(name string) world.Source {
	return remoteLog{node: c, name: name, path: "/world/" + url.PathEscape(name)}
}

type remoteLog struct {
	node       *Client
	name, path string
}

func (l remoteLog) Checkpoint(ctx context.Context) (world.Checkpoint, error) {
	told, err := retryThrottled[world.Checkpoint](ctx, l.node, Request{
		Method: http.MethodGet, Path: l.path + "/checkpoint", Header: http.Header{"Accept": {"application/json"}},
	})
	if err != nil {
		return told, err
	}
	signed, err := world.ParseCheckpoint(told.Note) // Only the note is signed.
	if err == nil && !strings.HasSuffix(signed.Origin, "/"+l.name) {
		return world.Checkpoint{}, fmt.Errorf("the server gave the checkpoint of another world, %s", signed.Origin)
	}
	return signed, err
}

func (l remoteLog) Page(ctx context.Context, from int64) (world.Page, error) {
	page, err := retryThrottled[world.Page](ctx, l.node, Request{Method: http.MethodGet, Path: fmt.Sprintf("%s/log?from=%d", l.path, from)})
	if refusal, ok := errors.AsType[*wire.Error](err); ok && refusal.Message == world.ErrSealed.Error() {
		err = world.ErrSealed
	}
	return page, err
}

// retryThrottled retries after a 429, so that the rate limit slows a long replay and does not fail it.
func retryThrottled[T any](ctx context.Context, node *Client, request Request) (result T, err error) {
	err = ctxsync.Retry(ctx, backoff.NewConstantBackOff(time.Second), func() (again bool, err error) {
		result, err = Do[T](ctx, node, request)
		return Status(err) == http.StatusTooManyRequests, err
	}, backoff.WithMaxTries(maxThrottled+1))
	return result, err
}
