package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"github.com/cenkalti/backoff/v5"

	"souk/backend"
	"souk/internal/cli/client"
	"souk/internal/ops/config"
	"souk/internal/ops/datadir"
	"souk/internal/platform/ctxsync"
	"souk/internal/platform/safehttp"
)

const (
	// lockWait is how long a command waits for a folder whose owner is starting, stopping or soon done.
	lockWait = 2 * time.Minute
	// lockNotice is when it tells the user so.
	lockNotice = 5 * time.Second
	// drainWait is how long a command that has its answer keeps its node up for other open queries.
	drainWait = 3 * time.Minute
	// maxReconnects bounds how often a command starts over because the process that it was talking to has gone.
	maxReconnects = 20
	// serverWait is how long a --server that has gone is waited for.
	serverWait  = 30 * time.Second
	serverRetry = 200 * time.Millisecond
	// yieldPause lets a server take the folder that a command has given up for it.
	yieldPause = 2 * time.Second
)

var errFolderWanted = errors.New("a server wants the data folder")

// work is a command's use of a node. It is run again if that node goes away, so it must be safe to repeat.
type work func(ctx context.Context, node *client.Client) error

// useMarket works with the market at --server, or else with the data folder's.
func (a *app) useMarket(ctx context.Context, role config.Role, do work) error {
	if a.server == "" {
		return a.useFolder(ctx, role, func(ctx context.Context, node *client.Client) error {
			node.Key = cmp.Or(a.apiKey, node.Key) // With --api-key, the key's caps apply to the folder's owner too.
			return do(ctx, node)
		})
	}
	return useServer(ctx, a.serverClient(), do)
}

// useServer retries briefly at a server that has never answered, since its address is most likely wrong. One that has
// answered may be restarting, and gets serverWait for each outage.
func useServer(ctx context.Context, server *client.Client, do work) error {
	for outages, wait := 0, time.Second; ; outages, wait = outages+1, serverWait {
		answers := server.Answers()
		err := ctxsync.Retry(ctx, backoff.NewConstantBackOff(serverRetry), func() (again bool, err error) {
			err = do(ctx, server)
			return errors.Is(err, client.ErrGone) && server.Answers() == answers, err
		}, backoff.WithMaxElapsedTime(wait))
		if !errors.Is(err, client.ErrGone) || server.Answers() == answers || outages == maxReconnects {
			return err
		}
		if err := ctxsync.Sleep(ctx, serverRetry); err != nil {
			return err
		}
	}
}

func (a *app) serverClient() *client.Client {
	return &client.Client{URL: a.server, Key: a.apiKey, HTTP: safehttp.Trusted(a.settings.Offline)}
}

// useFolder works with the process that owns the data folder. With no owner, it starts a node inside this one.
func (a *app) useFolder(ctx context.Context, role config.Role, do work) error {
	options, err := a.nodeOptions(ctx, role, "")
	if err != nil {
		return err
	}
	return ctxsync.Retry(ctx, ctxsync.Polling(), func() (again bool, err error) {
		node, owner, err := a.awaitFolder(ctx, options)
		if err != nil {
			return false, err
		}
		if node != nil {
			if err = a.useOwnNode(ctx, node, do); errors.Is(err, errFolderWanted) {
				return true, cmp.Or(ctxsync.Sleep(ctx, yieldPause), err)
			}
			return false, err
		}
		if err := a.checkOwnerLimits(role, owner.Limits); err != nil {
			return false, err
		}
		err = do(ctx, ownerClient(owner))
		return ownerWentAway(err), err
	}, backoff.WithMaxTries(maxReconnects+1))
}

// awaitFolder starts a node on the data folder. If another process has the folder, it gives no node, and waits until
// that owner takes calls.
func (a *app) awaitFolder(ctx context.Context, options backend.Options) (node *backend.Node, owner datadir.Owner, err error) {
	began := time.Now()
	tell := sync.OnceFunc(func() { a.notify("Waiting for another souk process that has the data folder %s.", options.Dir.Path) })
	err = ctxsync.Retry(ctx, ctxsync.Polling(), func() (again bool, err error) {
		if node, err = backend.Start(ctx, options); !errors.Is(err, datadir.ErrLocked) {
			return false, err
		}
		var published bool
		if owner, published, err = options.Dir.Owner(); err != nil || published {
			return false, err
		}
		if time.Since(began) > lockNotice {
			tell()
		}
		return true, fmt.Errorf("%s: %w", options.Dir.Path, datadir.ErrLocked)
	}, backoff.WithMaxElapsedTime(lockWait))
	return node, owner, err
}

// checkOwnerLimits refuses to spend through a node that would not keep a limit which this command sets.
func (a *app) checkOwnerLimits(role config.Role, owner datadir.Limits) error {
	var flag string
	switch s := a.settings; {
	case !role.Spends():
		return nil
	case s.Offline && !owner.Offline:
		flag = "--offline"
	case s.DailyCap != 0 && s.DailyCap < owner.DailyCap:
		flag = "--daily-cap"
	case s.DailyFeeCap != 0 && s.DailyFeeCap < owner.DailyFeeCap:
		flag = "--daily-fee-cap"
	case s.LossCap != 0 && s.LossCap < owner.LossCap:
		flag = "--loss-cap"
	case s.TrialBudget != 0 && s.TrialBudget < owner.TrialBudget:
		flag = "--trial-budget"
	default:
		return nil
	}
	return usageError("another souk process has this data folder and would not keep your %s; start that one with it", flag)
}

// ownerWentAway also covers a token that is out of date because a new owner has the same port.
func ownerWentAway(err error) bool {
	return errors.Is(err, client.ErrGone) || client.Status(err) == http.StatusUnauthorized
}

func ownerClient(owner datadir.Owner) *client.Client {
	// The owner is on this machine, at whichever of its addresses it listens on. No proxy may see the token.
	return &client.Client{URL: owner.URL, Key: owner.Token, HTTP: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}}
}

func (a *app) useOwnNode(ctx context.Context, node *backend.Node, do work) error {
	working, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go func() {
		select {
		case <-node.Wanted():
			stop(errFolderWanted)
		case <-working.Done():
		}
	}()
	err := do(working, ownerClient(node.Owner()))
	if err != nil && errors.Is(context.Cause(working), errFolderWanted) {
		err = errFolderWanted
	}
	a.stopNode(ctx, node, drainWait)
	return err
}

// stopNode logs errors and returns none: what is unfinished is stored, and the command's result stands.
func (a *app) stopNode(ctx context.Context, node *backend.Node, wait time.Duration) {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	if err := node.Drain(ctx); err != nil && ctx.Err() == nil {
		a.log.Warn("open queries were not waited for", "error", err)
	}
	if err := node.Close(); err != nil {
		a.log.Warn("the node did not stop cleanly", "error", err)
	}
}
