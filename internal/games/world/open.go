package world

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"

	"golang.org/x/mod/sumdb/tlog"

	"souk/internal/platform/plaintext"
	"souk/internal/platform/store"
)

// Founding describes a world. All but its name and rules matter only the first time that it is opened.
type Founding struct {
	Name  string
	Rules Rules
	// Settings go into the genesis event.
	Settings any
	// Seed is random if it is zero.
	Seed Dice
	// Sealed keeps the log from readers until Publish.
	Sealed bool
}

// Open founds a world, or resumes it from its snapshot and the events since. S is the type of the rules' state.
func Open[S State](ctx context.Context, logStore *LogStore, founding Founding) (*World[S], error) {
	w := &World[S]{
		logStore: logStore, name: founding.Name, rules: founding.Rules, origin: origin(logStore.keeper.Address(), founding.Name),
		queue: make(chan *request[S], maxQueue), closing: make(chan struct{}), closed: make(chan struct{}), changed: make(chan struct{}),
	}
	row, err := logStore.find(ctx, w.name, "snapshot")
	if errors.Is(err, ErrNotFound) {
		err = w.found(ctx, founding)
	} else if err == nil {
		err = w.resume(ctx, []byte(row.Snapshot))
	}
	if err != nil {
		return nil, fmt.Errorf("open the world %s: %w", w.name, err)
	}
	logStore.mu.Lock()
	defer logStore.mu.Unlock()
	if logStore.open[w.name] != nil {
		return nil, fmt.Errorf("the world %s is already open", w.name)
	}
	logStore.open[w.name] = w.Checkpoint
	go w.write()
	return w, nil
}

func (w *World[S]) found(ctx context.Context, founding Founding) (err error) {
	if !worldName.MatchString(w.name) {
		return errors.New("a world's name has up to 64 lowercase letters, digits and hyphens")
	}
	genesis := Genesis{Format: Format, World: w.name, Rules: w.rules.Name, Version: w.rules.Version, Seed: founding.Seed}
	if genesis.Seed == 0 {
		genesis.Seed = Dice(rand.Uint64())
	}
	if founding.Settings != nil {
		if genesis.Settings, err = plaintext.JSON(founding.Settings); err != nil {
			return err
		}
	}
	action, err := sign(w.logStore.keeper, w.origin, Action{Seq: 1, Type: genesisType}, genesis)
	if err != nil {
		return err
	}
	if w.fold, _, err = begin(Event{Action: action}, []Rules{w.rules}); err != nil {
		return err
	}
	first, err := w.extend(Event{Action: action})
	if err != nil {
		return err
	}
	row, err := w.takeSnapshot()
	if err != nil {
		return err
	}
	row.Rules, row.Sealed, row.Created = w.rules.Name, founding.Sealed, store.Now()
	return w.logStore.db.Write(ctx, func(tx *store.Tx) error {
		if err := tx.Create(&row).Error; err != nil {
			return err
		}
		return tx.Create(&first).Error
	})
}

func (w *World[S]) resume(ctx context.Context, snapshot []byte) error {
	first, err := w.logStore.events(ctx, w.name, 0, 1)
	if err != nil {
		return err
	} else if len(first) == 0 {
		return errors.New("its log is missing")
	}
	event, hash, err := first[0].decode(0)
	if err == nil {
		w.fold, _, err = begin(event, []Rules{w.rules})
	}
	if err != nil {
		return fmt.Errorf("event 0: %w", err)
	}
	if w.fold.Origin != w.origin {
		return fmt.Errorf("it was founded with the key %s, which is not this node's", w.fold.Keeper)
	}
	w.fold.Tree.add(hash)
	if cached, err := w.loadSnapshot(ctx, snapshot); err == nil {
		w.fold, w.base = cached, snapshot
	} else {
		w.logStore.log.Info("replaying a world from its first event", "world", w.name, "cause", err)
	}
	return w.catchUp(ctx)
}

// loadSnapshot decodes a snapshot, if the log reaches as far as it does.
func (w *World[S]) loadSnapshot(ctx context.Context, snapshot []byte) (*fold, error) {
	cached, err := decodeSnapshot(snapshot, w.rules)
	if err != nil {
		return nil, err
	}
	last, err := w.logStore.events(ctx, w.name, cached.Tree.Size-1, 1)
	if err == nil && (len(last) == 0 || cached.Origin != w.origin) {
		err = errors.New("the snapshot is not of this log")
	}
	return cached, err
}

// catchUp folds the stored events that the fold lacks.
func (w *World[S]) catchUp(ctx context.Context) error {
	for {
		rows, err := w.logStore.events(ctx, w.name, w.fold.Tree.Size, PageEvents)
		if err != nil {
			return err
		}
		for _, row := range rows {
			if err := w.fold.refold(row); err != nil {
				return err
			}
			if w.base != nil && len(w.tail) < snapshotEvery {
				w.tail = append(w.tail, row)
			} else {
				w.base, w.tail = nil, nil
			}
		}
		if len(rows) < PageEvents {
			break
		}
	}
	if w.base == nil {
		return w.saveSnapshot(ctx)
	}
	return nil
}

// refold folds one of the node's own stored events, whose signature was checked when it was logged.
func (f *fold) refold(row eventRow) error {
	event, hash, err := row.decode(f.Tree.Size)
	if err == nil {
		_, err = f.replay(event)
	}
	if err != nil {
		return fmt.Errorf("event %d: %w", f.Tree.Size, err)
	}
	f.Tree.add(hash)
	return nil
}

func (row eventRow) decode(position int64) (event Event, hash tlog.Hash, err error) {
	if row.Position != position {
		return event, hash, errors.New("it is missing from the database")
	}
	if hash = tlog.RecordHash([]byte(row.Event)); hash.String() != row.Hash {
		return event, hash, errors.New("it has been changed in the database")
	}
	return event, hash, json.Unmarshal([]byte(row.Event), &event)
}

// takeSnapshot also makes the present fold the one to roll back to.
func (w *World[S]) takeSnapshot() (worldRow, error) {
	snapshot, err := plaintext.JSON(w.fold)
	if err != nil {
		return worldRow{}, err
	}
	w.base, w.tail = snapshot, nil
	checkpoint, err := w.fold.checkpoint(w.logStore.keeper)
	return worldRow{Name: w.name, Snapshot: string(snapshot), Checkpoint: checkpoint.Note}, err
}

func (w *World[S]) saveSnapshot(ctx context.Context) error {
	row, err := w.takeSnapshot()
	if err != nil {
		return err
	}
	return w.logStore.db.Write(ctx, func(tx *store.Tx) error {
		// A node that has lost the world to another must not put back an older checkpoint.
		return tx.Model(&row).Where("NOT EXISTS (SELECT 1 FROM world_events WHERE world = ? AND position = ?)", w.name, w.fold.Tree.Size).
			Select("snapshot", "checkpoint").Updates(row).Error
	})
}
