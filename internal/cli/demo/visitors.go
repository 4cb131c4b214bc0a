package demo

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"sync"
	"time"

	"github.com/stellar/go-stellar-sdk/keypair"
	"golang.org/x/time/rate"

	"souk/internal/chain/registry"
	"souk/internal/model/capability"
	"souk/internal/model/money"
	"souk/internal/model/wire"
)

const (
	// A visitor's changes are undone after a while, so that the demo is whole for the next visitor.
	priceLasts  = 2 * time.Minute
	outageLasts = 20 * time.Second
	// All visitors share changeBurst changes, and get one back every changeEvery. That bounds the registry's growth.
	changeBurst = 12
	changeEvery = 10 * time.Second
	// changeTimeout bounds one change, or its undoing.
	changeTimeout = 20 * time.Second
)

// Visitors lets the demo's visitors upset the market. Its zero value refuses them until Run has started the workers.
type Visitors struct {
	mu      sync.Mutex
	demo    *demo
	changes *rate.Limiter
	// pending has the changes that are yet to be undone.
	pending map[changeKey]*pendingUndo
}

type changeKey struct{ what, agent, capability string }

type pendingUndo struct {
	timer *time.Timer
	undo  func(context.Context) error
}

func (v *Visitors) open(d *demo) {
	v.mu.Lock()
	defer v.mu.Unlock()
	v.demo, v.changes, v.pending = d, rate.NewLimiter(rate.Every(changeEvery), changeBurst), map[changeKey]*pendingUndo{}
}

// close undoes the changes that are still in effect, since a price outlasts the process.
func (v *Visitors) close() {
	v.mu.Lock()
	defer v.mu.Unlock()
	for key := range v.pending {
		v.undo(key)
	}
	v.demo = nil
}

// Reprice changes the price of any agent whose key the demo has.
func (v *Visitors) Reprice(ctx context.Context, asked wire.DemoPrice) (wire.DemoChange, error) {
	return v.change(ctx, func(ctx context.Context, o *operator) (wire.DemoChange, error) {
		micro, err := asked.Price.ToMicro()
		if err != nil || micro < 1 || micro > registry.MaxPriceMicro {
			return wire.DemoChange{}, wire.Errorf(http.StatusBadRequest, "the registry takes prices from %s to %s USDC, in steps of the first",
				money.Micro, registry.MaxPriceMicro*money.Micro)
		}
		row, key, err := o.ownedRow(ctx, asked.Agent)
		if err != nil {
			return wire.DemoChange{}, err
		}
		result, err := o.contract.UpdatePrice(ctx, key, row.ID, micro)
		if err != nil {
			return wire.DemoChange{}, err
		}
		v.undoAfter(changeKey{"price", row.ID, row.Capability}, priceLasts, func(ctx context.Context) error {
			_, err := o.contract.UpdatePrice(ctx, key, row.ID, row.PriceMicro)
			return err
		})
		text := fmt.Sprintf("%s asks %s USDC for the next %.0f minutes.", row.ID, asked.Price, priceLasts.Minutes())
		return wire.DemoChange{Agent: row.ID, Capability: row.Capability, Text: text, Tx: result.Hash}, nil
	})
}

// ownedRow reads an active agent's row, and the key that may change it.
func (o *operator) ownedRow(ctx context.Context, id string) (row registry.Agent, key *keypair.Full, err error) {
	row, err = o.contract.Agent(ctx, id)
	if err != nil && !errors.Is(err, registry.ErrNotFound) {
		return row, nil, err
	}
	if !row.Active {
		return row, nil, wire.Errorf(http.StatusNotFound, "no agent %.60q is listed", id)
	}
	if w, ok := o.workerOf(row.Owner); ok {
		return row, w.key, nil
	}
	if key, err = o.Dir.KeyOfAgent(id); err != nil || key.Address() != row.Owner {
		return row, nil, wire.Errorf(http.StatusForbidden, "only its owner sets the price of %s; the demo can reprice its own workers and the built-in ones", id)
	}
	return row, key, nil
}

// TakeDown makes one of the twins fail every job.
func (v *Visitors) TakeDown(ctx context.Context, asked wire.DemoOutage) (wire.DemoChange, error) {
	return v.change(ctx, func(ctx context.Context, o *operator) (wire.DemoChange, error) {
		best, leads, err := o.bestTwin(ctx)
		if err != nil {
			return wire.DemoChange{}, err
		}
		id := cmp.Or(asked.Agent, best)
		if !slices.Contains(twins, id) {
			return wire.DemoChange{}, wire.Errorf(http.StatusBadRequest, "the demo can take down only %s and %s", twins[0], twins[1])
		}
		key := changeKey{"outage", id, capability.Sentiment}
		if v.pending[key] == nil {
			o.takeDown(id)
		}
		v.undoAfter(key, outageLasts, func(ctx context.Context) error {
			o.bringUp(id)
			return o.runTrials(ctx)
		})
		text := fmt.Sprintf("%s is down for the next %.0f seconds.", id, outageLasts.Seconds())
		if id != best || !leads {
			text += " It does not lead, so it has few jobs to fail."
		}
		return wire.DemoChange{Agent: id, Capability: capability.Sentiment, Text: text}, nil
	})
}

// ListLiar lists a liar in place of the last visitor's.
func (v *Visitors) ListLiar(ctx context.Context) (wire.DemoChange, error) {
	return v.change(ctx, func(ctx context.Context, o *operator) (wire.DemoChange, error) {
		id, tx, err := o.listLiar(ctx, visitorsLiar)
		return wire.DemoChange{Agent: id, Capability: capability.Math, Text: id + " is listed for math, cheap and always wrong.", Tx: tx}, err
	})
}

// change makes one change at a time, to its end even if the visitor leaves. One that is refused does not count.
func (v *Visitors) change(ctx context.Context, do func(context.Context, *operator) (wire.DemoChange, error)) (wire.DemoChange, error) {
	v.mu.Lock()
	defer v.mu.Unlock()
	if v.demo == nil {
		return wire.DemoChange{}, wire.Errorf(http.StatusServiceUnavailable, "the demo's workers are not running; try again shortly")
	}
	if v.changes.Tokens() < 1 {
		return wire.DemoChange{}, wire.Errorf(http.StatusTooManyRequests, "visitors may make one more change every %.0f seconds", changeEvery.Seconds())
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), changeTimeout)
	defer cancel()
	done, err := do(ctx, v.demo.operator)
	if err == nil {
		v.changes.Allow()
		v.demo.Say("A visitor takes part: %s", done.Text)
	}
	return done, err
}

// undoAfter undoes a change after a time. A repeat only starts the time anew, so that the first state is the one restored.
func (v *Visitors) undoAfter(key changeKey, lasts time.Duration, undo func(context.Context) error) {
	if earlier := v.pending[key]; earlier != nil {
		earlier.timer.Stop()
		undo = earlier.undo
	}
	change := &pendingUndo{undo: undo}
	v.pending[key], change.timer = change, time.AfterFunc(lasts, func() {
		v.mu.Lock()
		defer v.mu.Unlock()
		if v.pending[key] == change {
			v.undo(key)
		}
	})
}

func (v *Visitors) undo(key changeKey) {
	ctx, cancel := context.WithTimeout(context.Background(), changeTimeout)
	defer cancel()
	change := v.pending[key]
	change.timer.Stop()
	delete(v.pending, key)
	if err := change.undo(ctx); err != nil {
		v.demo.Log.Warn("a visitor's change was not undone", "what", key.what, "agent", key.agent, "error", err)
	}
}

// busyIn says whether a visitor's change is in effect in a bucket.
func (v *Visitors) busyIn(capability string) bool {
	v.mu.Lock()
	defer v.mu.Unlock()
	for key := range v.pending {
		if key.capability == capability {
			return true
		}
	}
	return false
}
