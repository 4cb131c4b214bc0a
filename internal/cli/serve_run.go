package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/cenkalti/backoff/v5"

	"souk/backend"
	"souk/internal/cli/client"
	"souk/internal/model/wire"
	"souk/internal/ops/config"
	"souk/internal/ops/datadir"
	"souk/internal/platform/ctxsync"
	"souk/internal/platform/store"
	"souk/internal/platform/version"
)

// stopWait is how long a server that is told to stop waits for its running queries and sales.
const stopWait = 10 * time.Second

// listening is what a server prints once it is up.
type listening struct {
	URL string `json:"url"`
	// TLSURL and Certificate are set with --tls-listen.
	TLSURL      string `json:"tlsUrl,omitempty"`
	Certificate string `json:"certificate,omitempty"`
	// PlazaPassword is set if the node made it up.
	PlazaPassword string `json:"plazaPassword,omitempty"`
	wire.Network
}

// serve runs a node until the command is stopped, and starts it again if its cluster evicts it.
func (a *app) serve(ctx context.Context, s server, onlyLogs bool) error {
	options, err := a.nodeOptions(ctx, s.role, s.part)
	if err != nil {
		return err
	}
	options.Demo = s.demo
	if onlyLogs { // Whatever reads standard error expects each line to be a record.
		options.Notify = func(format string, args ...any) { a.log.Warn(fmt.Sprintf(format, args...)) }
	}
	for first := true; ; first = false {
		node, err := startWhenFree(ctx, options)
		if err != nil {
			return err
		}
		if first {
			err = a.announce(ctx, s, node)
		}
		if err == nil {
			a.log.Info("the node is serving", "url", node.Owner().URL, "network", node.Settings.Network, "version", version.Current.Version)
			err = s.await(ctx, node)
		}
		a.log.Info("the node is stopping")
		a.stopNode(context.WithoutCancel(ctx), node, stopWait)
		a.log.Info("the node has stopped")
		if !errors.Is(err, store.ErrEvicted) {
			return err
		}
		a.log.Warn("joining the other nodes again", "cause", err)
		options.Settings.Listen = node.Address()
	}
}

// await returns when the command is stopped, or the node is evicted from its cluster.
func (s server) await(ctx context.Context, node *backend.Node) error {
	if s.runBeside != nil {
		return s.runBeside(ctx, node)
	}
	select {
	case <-ctx.Done():
		return nil
	case <-node.Membership().Done():
		return context.Cause(node.Membership())
	}
}

func (a *app) announce(ctx context.Context, s server, node *backend.Node) (err error) {
	at := listening{URL: node.Owner().URL}
	at.TLSURL, at.Certificate = node.TLS()
	if a.settings.PlazaPassword == "" {
		at.PlazaPassword = node.Settings.PlazaPassword
	}
	if at.Network, err = ownerClient(node.Owner()).Network(ctx); err != nil {
		return err
	}
	if at.Network.Network != config.Local {
		at.RPCURL = "" // It may hold a provider's key, and this goes to logs.
	}
	return a.print(at, func(w io.Writer) {
		s.announce(w, at)
		if at.PlazaPassword != "" {
			fmt.Fprintf(w, "The plaza's password is %s\n", at.PlazaPassword)
		}
		if at.TLSURL != "" {
			fmt.Fprintf(w, "HTTPS is at %s, with the certificate %s\n", at.TLSURL, at.Certificate)
		}
	})
}

// startWhenFree waits for a command that has the folder to end, but not for another server.
func startWhenFree(ctx context.Context, options backend.Options) (node *backend.Node, err error) {
	err = ctxsync.Retry(ctx, ctxsync.Polling(), func() (again bool, err error) {
		if node, err = backend.Start(ctx, options); !errors.Is(err, datadir.ErrLocked) {
			return false, err
		}
		if owner, _, _ := options.Dir.Owner(); owner.Lasting {
			return false, fmt.Errorf("%s: %w, which is serving at %s", options.Dir.Path, err, owner.URL)
		} else if owner.URL != "" { // A command that waits for a long job gives the folder up. Any other is waited for.
			yieldCtx, stop := context.WithTimeout(ctx, time.Second)
			defer stop()
			_, _ = client.Post[struct{}](yieldCtx, ownerClient(owner), "/api/owner/yield", "", nil)
		}
		return true, fmt.Errorf("%s: %w", options.Dir.Path, err)
	}, backoff.WithMaxElapsedTime(lockWait))
	return node, err
}
