package world

import (
	"context"
	"errors"
	"fmt"

	"github.com/stellar/go-stellar-sdk/keypair"
	"golang.org/x/mod/sumdb/tlog"

	"souk/internal/platform/plaintext"
	"souk/internal/platform/store"
)

const (
	maxQueue = 1024
	// maxGroup bounds the turns that share one commit, and so how long readers wait.
	maxGroup = 128
	// snapshotEvery bounds the events that a start after a crash has to replay.
	snapshotEvery = 5000
	rowsPerInsert = 200
)

type request[S State] struct {
	ctx  context.Context
	play func(*Turn[S]) error
	err  error
	done chan struct{}
}

// Do runs play with the world to itself, so that it can look and then act with nothing in between. It returns once
// the events are durable. Those logged before play returns an error stand. Play must not wait, or call the world.
func (w *World[S]) Do(ctx context.Context, play func(*Turn[S]) error) error {
	r := &request[S]{ctx: ctx, play: play, done: make(chan struct{})}
	select {
	case <-w.closing:
		return ErrClosed
	case w.queue <- r:
	default:
		return ErrBusy
	}
	select { // Not ctx: the caller could not tell whether its events had been logged.
	case <-r.done:
	case <-w.closed:
	}
	select {
	case <-r.done:
		return r.err
	default:
		return ErrClosed
	}
}

// Turn is a caller's time alone with a world.
type Turn[S State] struct {
	// State shows the turn's events at once. Only events may change it.
	State S

	world  *World[S]
	rows   []eventRow
	broken error
}

// Act signs and logs an action with a key that the server holds.
func (t *Turn[S]) Act(held *keypair.Full, kind string, params any) (Receipt, error) {
	return t.signAndLog(held, Action{Type: kind, Held: true}, params)
}

// Record logs an event of the keeper's: a tick, or an input from outside the world.
func (t *Turn[S]) Record(kind string, params any) (Receipt, error) {
	return t.signAndLog(t.world.logStore.keeper, Action{Type: kind}, params)
}

func (t *Turn[S]) signAndLog(key *keypair.Full, action Action, params any) (Receipt, error) {
	action.Seq = t.world.fold.Seqs[key.Address()] + 1
	action, err := sign(key, t.world.origin, action, params)
	if err != nil {
		return Receipt{}, err
	}
	return t.log(action)
}

func (t *Turn[S]) log(action Action) (Receipt, error) {
	if t.broken != nil {
		return Receipt{}, t.broken
	}
	receipt, err := t.world.fold.apply(action)
	if errors.Is(err, errPanic) {
		t.broken = err
	}
	if err != nil {
		return Receipt{}, err
	}
	var row eventRow
	row, t.broken = t.world.extend(receipt.Event)
	t.rows = append(t.rows, row)
	return receipt, t.broken
}

// extend adds an event to the tree, and gives the row to store.
func (w *World[S]) extend(event Event) (eventRow, error) {
	encoded, err := plaintext.JSON(event)
	hash := tlog.RecordHash(encoded)
	w.fold.Tree.add(hash)
	return eventRow{World: w.name, Position: event.Position, Event: string(encoded), Hash: hash.String()}, err
}

// write is the only goroutine that changes the fold. Turns that are waiting together share one commit.
func (w *World[S]) write() {
	defer close(w.closed)
	for {
		var group []*request[S]
		select {
		case <-w.closing:
			return
		case first := <-w.queue:
			group = append(group, first)
		}
		for len(group) < maxGroup && len(w.queue) > 0 {
			group = append(group, <-w.queue)
		}
		err := w.commit(group)
		for _, r := range group {
			if err != nil {
				r.err = fmt.Errorf("write the log of %s: %w", w.name, err)
			}
			close(r.done)
		}
		if len(w.tail) >= snapshotEvery {
			if err := w.saveSnapshot(context.Background()); err != nil {
				w.logStore.log.Warn("a world's snapshot was not stored", "world", w.name, "error", err)
			}
		}
	}
}

func (w *World[S]) commit(group []*request[S]) (err error) {
	ctx := context.Background()
	w.mu.Lock()
	defer w.mu.Unlock()
	defer func(size int64) {
		if w.fold.Tree.Size != size {
			close(w.changed)
			w.changed = make(chan struct{})
		}
	}(w.fold.Tree.Size)
	if w.behind {
		if err := w.catchUp(ctx); err != nil {
			return err
		}
		w.behind = false
	}
	rows, err := w.play(group)
	if err == nil && len(rows) > 0 {
		err = w.logStore.db.Write(ctx, func(tx *store.Tx) error { return tx.CreateInBatches(rows, rowsPerInsert).Error })
	}
	if err != nil {
		w.behind = true // The commit may have landed after all, or another node may have written.
		return errors.Join(err, w.rollBack(nil))
	}
	w.tail = append(w.tail, rows...)
	return nil
}

// play runs the turns. One that breaks the state is undone whole, and the others go on.
func (w *World[S]) play(group []*request[S]) ([]eventRow, error) {
	var rows []eventRow
	for _, r := range group {
		if r.err = r.ctx.Err(); r.err != nil {
			continue
		}
		turn := &Turn[S]{State: w.fold.State.(S), world: w}
		r.err = turn.run(r.play)
		if turn.broken == nil {
			rows = append(rows, turn.rows...)
			continue
		}
		w.logStore.log.Error("a turn was undone", "world", w.name, "error", turn.broken)
		r.err = turn.broken
		if err := w.rollBack(rows); err != nil {
			return nil, err
		}
	}
	return rows, nil
}

func (t *Turn[S]) run(play func(*Turn[S]) error) error {
	defer func() {
		if cause := recover(); cause != nil {
			t.broken = fmt.Errorf("a turn failed: %v", cause)
		}
	}()
	return play(t)
}

// rollBack makes the fold again from what is durable, and the given events after that.
func (w *World[S]) rollBack(kept []eventRow) error {
	restored, err := decodeSnapshot(w.base, w.rules)
	if err != nil {
		return err
	}
	for _, rows := range [][]eventRow{w.tail, kept} {
		for _, row := range rows {
			if err := restored.refold(row); err != nil {
				return err
			}
		}
	}
	w.fold = restored
	return nil
}
