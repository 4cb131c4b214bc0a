package world

import (
	"context"
	"errors"
	"sync"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/platform/store"
)

var (
	// ErrBusy reports that too many actions are waiting. Nothing was logged.
	ErrBusy = errors.New("the world is busy; try again shortly")
	// ErrClosed reports a world that this node no longer writes. Nothing was logged.
	ErrClosed = errors.New("the world is closed")
)

// World is a log that this node writes, and its state. It is safe for concurrent use.
type World[S State] struct {
	logStore     *LogStore
	name, origin string
	rules        Rules

	queue           chan *request[S]
	closing, closed chan struct{}
	closeOnce       sync.Once

	// mu is held from the first event of a commit until it is durable, so readers never see what may be taken back.
	mu         sync.RWMutex
	fold       *fold
	changed    chan struct{}
	checkpoint memo

	// The writer's own. The fold is base with tail folded in, so a failed commit can be undone with no database.
	base []byte
	tail []eventRow
	// behind says that the database may have events that the fold lacks.
	behind bool
}

type memo struct {
	sync.Mutex
	Checkpoint
}

// Receipt is a logged event, with what the rules returned for it. Look at its Rejection: that is not an error.
type Receipt struct {
	Event
	Result any `json:"result,omitempty"`
}

// Name is the world's name on its log store.
func (w *World[S]) Name() string {
	return w.name
}

// Origin is what players sign their actions for.
func (w *World[S]) Origin() string {
	return w.origin
}

// View reads the state. The function must not change it, keep any part of it, or call the world.
func (w *World[S]) View(read func(S)) {
	w.mu.RLock()
	defer w.mu.RUnlock()
	read(w.fold.State.(S))
}

// Size is the number of events.
func (w *World[S]) Size() int64 {
	w.mu.RLock()
	defer w.mu.RUnlock()
	return w.fold.Tree.Size
}

// NextSeq is the number that an actor's next action must carry.
func (w *World[S]) NextSeq(actor string) int64 {
	w.mu.RLock()
	defer w.mu.RUnlock()
	return w.fold.Seqs[actor] + 1
}

// Changed is closed at the next commit. Take it before looking at the state, or a change can slip between the two.
func (w *World[S]) Changed() <-chan struct{} {
	w.mu.RLock()
	defer w.mu.RUnlock()
	return w.changed
}

// Checkpoint signs the log and the state as they are now.
func (w *World[S]) Checkpoint() (Checkpoint, error) {
	w.checkpoint.Lock()
	defer w.checkpoint.Unlock()
	w.mu.RLock()
	defer w.mu.RUnlock()
	if w.checkpoint.Size != w.fold.Tree.Size {
		signed, err := w.fold.checkpoint(w.logStore.keeper)
		if err != nil {
			return Checkpoint{}, err
		}
		w.checkpoint.Checkpoint = signed
	}
	return w.checkpoint.Checkpoint, nil
}

// Submit logs an action that a player has signed.
func (w *World[S]) Submit(ctx context.Context, action Action) (Receipt, error) {
	if action.Held {
		return Receipt{}, Malformed("only the server signs with held keys")
	}
	if err := action.checkForm(); err != nil {
		return Receipt{}, err
	}
	if err := action.checkSignature(w.origin); err != nil {
		return Receipt{}, err
	}
	return w.one(ctx, func(turn *Turn[S]) (Receipt, error) { return turn.log(action) })
}

// Act is Turn.Act, in a turn of its own.
func (w *World[S]) Act(ctx context.Context, held *keypair.Full, kind string, params any) (Receipt, error) {
	return w.one(ctx, func(turn *Turn[S]) (Receipt, error) { return turn.Act(held, kind, params) })
}

// Record is Turn.Record, in a turn of its own.
func (w *World[S]) Record(ctx context.Context, kind string, params any) (Receipt, error) {
	return w.one(ctx, func(turn *Turn[S]) (Receipt, error) { return turn.Record(kind, params) })
}

func (w *World[S]) one(ctx context.Context, log func(*Turn[S]) (Receipt, error)) (Receipt, error) {
	var receipt Receipt
	err := w.Do(ctx, func(turn *Turn[S]) (err error) {
		receipt, err = log(turn)
		return err
	})
	if err != nil {
		return Receipt{}, err
	}
	return receipt, nil
}

// Publish ends a round: the world is closed, and its log becomes public.
func (w *World[S]) Publish(ctx context.Context) error {
	if err := w.Close(); err != nil {
		return err
	}
	return w.logStore.db.Write(ctx, func(tx *store.Tx) error {
		return tx.Model(&worldRow{Name: w.name}).Update("sealed", false).Error
	})
}

// Close stops the writer and stores a snapshot. The state can still be viewed.
func (w *World[S]) Close() (err error) {
	w.closeOnce.Do(func() {
		close(w.closing)
		<-w.closed
		if len(w.tail) > 0 {
			err = w.saveSnapshot(context.Background())
		}
		w.logStore.mu.Lock()
		defer w.logStore.mu.Unlock()
		delete(w.logStore.open, w.name)
	})
	return err
}
