package cli

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"time"

	"github.com/spf13/cobra"

	"souk/internal/cli/mcpstdio"
	"souk/internal/games/toolzero"
	"souk/internal/games/toolzero/overmcp"
	"souk/internal/games/world"
	"souk/internal/ops/datadir"
	"souk/internal/platform/store"
)

var toolZeroRun = regexp.MustCompile(`^tool-zero-[0-9a-f-]+$`)

func (a *app) toolZeroCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "tool-zero",
		Short: "Offer an escape room to an MCP client on standard input and output",
		Example: `  In the client's configuration:
  {"mcpServers": {"tool-zero": {"command": "souk", "args": ["tool-zero"]}}}`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.printed = true // Standard output is the protocol's, even after an error under --json.
			return a.serveToolZero(cmd.Context())
		},
	}
}

func (a *app) serveToolZero(ctx context.Context) error {
	finish := func() error { return nil }
	server := overmcp.New(func(context.Context) (*overmcp.Run, error) {
		run, db, err := a.startToolZero(ctx) // Not the call's context: a cancelled call must not leave half a database.
		if err == nil {
			finish = func() error { return errors.Join(run.Close(), db.Close()) }
			a.notify("This run's log is the world %s.", run.Name())
		}
		return run, err
	})
	err := mcpstdio.Serve(ctx, server, a.stdin, a.stdout, func() {})
	return errors.Join(err, finish())
}

// startToolZero gives the run a database of its own, so that it needs neither the folder's lock nor its owner.
func (a *app) startToolZero(ctx context.Context) (*overmcp.Run, *store.DB, error) {
	dir, err := a.dataDir()
	if err != nil {
		return nil, nil, err
	}
	keeper, err := dir.EnsureKey(datadir.WorldKey)
	if err != nil {
		return nil, nil, err
	}
	name := fmt.Sprintf("%s-%s-%08x", toolzero.Rules.Name, time.Now().UTC().Format("20060102-150405"), rand.Uint32())
	path, _ := toolZeroLog(dir, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, nil, err
	}
	db, err := store.Open(ctx, path)
	if err != nil {
		return nil, nil, err
	}
	logStore := world.NewLogStore(db, keeper, a.log)
	room, err := world.Open[*toolzero.State](ctx, logStore, world.Founding{Name: name, Rules: toolzero.Rules})
	if err != nil {
		return nil, nil, errors.Join(err, db.Close())
	}
	return &overmcp.Run{World: room, Player: logStore.Players(toolzero.Rules.Name).Derive(name)}, db, nil
}

// toolZeroLog gives the database of the run with this name, and whether there is one.
func toolZeroLog(dir datadir.Dir, name string) (path string, exists bool) {
	if !toolZeroRun.MatchString(name) {
		return "", false
	}
	path = filepath.Join(dir.File(toolzero.Rules.Name), name+".db")
	_, err := os.Stat(path)
	return path, err == nil
}
