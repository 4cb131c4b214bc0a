// Package demo gives a market something to show: a steady stream of queries, and workers of its own that misbehave on
// cue. It stands outside the node and uses only what any operator and user would, so the market's reactions are real.
package demo

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"souk/internal/cli/client"
	"souk/internal/ops/datadir"
	"souk/internal/platform/ctxsync"
)

const (
	// scenePause is the pause before each scene, and repeatPause the pause before the scenes repeat.
	scenePause  = 2 * time.Second
	repeatPause = 25 * time.Second
	// sceneTimeout gives up on a scene that a visitor's own doings have upset.
	sceneTimeout = time.Minute
)

// Config is what the demo works with.
type Config struct {
	// Node is a node with its own local network, and a key that may spend there.
	Node *client.Client
	// Dir keeps the keys of the demo's workers.
	Dir datadir.Dir
	// Visitors is served by the node, and takes their changes while the demo runs.
	Visitors *Visitors
	// Say tells the audience what has happened.
	Say func(format string, args ...any)
	Log *slog.Logger
}

type demo struct {
	Config
	operator *operator
}

// Run plays until ctx ends.
func Run(ctx context.Context, cfg Config) error {
	operator, err := startOperator(ctx, cfg)
	if ctx.Err() != nil && err != nil {
		return nil
	} else if err != nil {
		return fmt.Errorf("start the demo's workers: %w", err)
	}
	defer operator.close()
	d := &demo{Config: cfg, operator: operator}
	cfg.Visitors.open(d)
	defer cfg.Visitors.close()
	var asking sync.WaitGroup
	defer asking.Wait()
	asking.Go(func() { d.keepAsking(ctx) })
	asking.Go(func() { d.keepOrdering(ctx) })
	d.Say("The demo asks a question every second, and pays for each answer.")
	for ctx.Err() == nil {
		d.play(ctx, operator.topUp)
		for _, scene := range []func(context.Context) error{d.liarIsCaught, d.leaderFails} {
			_ = ctxsync.Sleep(ctx, scenePause)
			d.play(ctx, scene)
		}
		_ = ctxsync.Sleep(ctx, repeatPause)
	}
	return nil
}

func (d *demo) play(ctx context.Context, scene func(context.Context) error) {
	sceneCtx, cancel := context.WithTimeout(ctx, sceneTimeout)
	defer cancel()
	if err := scene(sceneCtx); err != nil && ctx.Err() == nil {
		d.Log.Warn("a scene of the demo was cut short", "error", err)
	}
}
