package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"souk/backend"
	"souk/internal/cli/client"
	"souk/internal/model/wire"
	"souk/internal/ops/config"
	"souk/internal/ops/datadir"
	"souk/internal/platform/ctxsync"
	"souk/internal/platform/safehttp"
)

const (
	// lockWait is how long a command waits for a folder whose owner is starting, stopping or soon done.
	lockWait = 2 * time.Minute
	// drainWait is how long a command that has its answer keeps its node up for other open queries.
	drainWait = 3 * time.Minute
	// maxReconnects bounds how often a command starts over because the process that it was talking to has gone.
	maxReconnects = 20
	// serverWait is how long a --server that has gone is waited for.
	serverWait = 30 * time.Second
)

// work is a command's use of a node. It is run again if that node goes away, so it must be safe to repeat.
type work func(ctx context.Context, node *client.Client) error

// useMarket works with the market at --server, or else with the data folder's.
func (a *app) useMarket(ctx context.Context, role config.Role, do work) error {
	if a.server == "" {
		return a.useFolder(ctx, role, func(ctx context.Context, node *client.Client) error {
			node.Key = cmp.Or(a.apiKey, node.Key) // A key's caps hold, even for one who could do without it.
			return do(ctx, node)
		})
	}
	server := a.serverClient()
	for pacer, outages := ctxsync.StartPacer(), 0; ; {
		answers := server.Answers()
		err := do(ctx, server)
		if server.Answers() > answers {
			pacer = ctxsync.StartPacer()
			outages++
		}
		// A server that has never answered is most likely a wrong address. One that has may be restarting.
		patience := serverWait
		if outages == 0 {
			patience = time.Second
		}
		if !errors.Is(err, client.ErrGone) || pacer.Elapsed() > patience || outages > maxReconnects {
			return err
		}
		if err := ctxsync.Sleep(ctx, 200*time.Millisecond); err != nil {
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
	for pacer, reconnects, told := ctxsync.StartPacer(), 0, false; ; {
		node, err := backend.Start(ctx, options)
		if err == nil {
			return a.useOwnNode(ctx, node, do)
		}
		if !errors.Is(err, datadir.ErrLocked) {
			return err
		}
		if owner, published, readErr := options.Dir.Owner(); readErr != nil {
			return readErr
		} else if published {
			if err := a.checkOwnerLimits(role, owner.Limits); err != nil {
				return err
			}
			err = do(ctx, ownerClient(owner))
			reconnects++
			if !ownerWentAway(err) || reconnects > maxReconnects {
				return err
			}
			pacer = ctxsync.StartPacer()
		}
		if pacer.Elapsed() > lockWait {
			return fmt.Errorf("%s: %w", options.Dir.Path, err)
		}
		if !told && pacer.Elapsed() > 5*time.Second {
			told = true
			a.notify("Waiting for another souk process that has the data folder %s.", options.Dir.Path)
		}
		if err := pacer.Pause(ctx); err != nil {
			return err
		}
	}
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
	case s.TrialBudget != 0 && s.TrialBudget < owner.TrialBudget:
		flag = "--trial-budget"
	default:
		return nil
	}
	return usageError("another souk process has this data folder and would not keep your %s; start that one with it", flag)
}

// ownerWentAway also covers a token that is out of date because a new owner has the same port.
func ownerWentAway(err error) bool {
	refusal, refused := errors.AsType[*wire.Error](err)
	return errors.Is(err, client.ErrGone) || refused && refusal.Status == http.StatusUnauthorized
}

func ownerClient(owner datadir.Owner) *client.Client {
	// The owner is on this machine, at whichever of its addresses it listens on. No proxy may see the token.
	return &client.Client{URL: owner.URL, Key: owner.Token, HTTP: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}}}
}

func (a *app) useOwnNode(ctx context.Context, node *backend.Node, do work) error {
	err := do(ctx, ownerClient(node.Owner()))
	a.stopNode(ctx, node, drainWait)
	return err
}

// stopNode only logs its trouble: what is unfinished is stored, and the command's result stands.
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
