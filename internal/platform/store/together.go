package store

import (
	"cmp"
	"context"
	"errors"
	"iter"

	"gorm.io/gorm"
)

// Together runs parts that do not depend on each other, and gives the error of the first that fails. On PostgreSQL their
// first statements share one round trip, in the order of the parts, then their second ones, and so on; so a part may run
// although an earlier one fails. Each must use only the handle that it is given. db is from Read, View or Write.
func Together(db *gorm.DB, parts ...func(*gorm.DB) error) error {
	to, pipelined := db.Statement.ConnPool.(sender)
	if pipelined && len(parts) > 1 {
		return gather(db, to, parts)
	}
	for _, part := range parts {
		if err := part(db); err != nil {
			return err
		}
	}
	return nil
}

// Into makes a part for Together of a function that reads something by a key.
func Into[Key, Value any](value *Value, read func(*gorm.DB, Key) (Value, error), key Key) func(*gorm.DB) error {
	return func(db *gorm.DB) (err error) {
		*value, err = read(db, key)
		return err
	}
}

// gather runs each part as a coroutine, up to its next statements, and sends those of all parts at once.
func gather(db *gorm.DB, to sender, parts []func(*gorm.DB) error) error {
	var sent error
	failures := make([]error, len(parts))
	steps := make([]func() ([]*statement, bool), len(parts))
	for i, part := range parts {
		step, stop := iter.Pull(func(yield func([]*statement) bool) {
			failures[i] = part(through(db, pipe{coroutine{parent: to, yield: yield, sent: &sent}}))
		})
		defer stop()
		steps[i] = step
	}
	for {
		var round []*statement
		for _, step := range steps {
			statements, _ := step()
			round = append(round, statements...)
		}
		if len(round) == 0 {
			return cmp.Or(failures...)
		}
		sent = to.send(db.Statement.Context, round...)
	}
}

type coroutine struct {
	parent sender
	yield  func([]*statement) bool
	// sent is how the last round ended.
	sent *error
}

func (c coroutine) send(_ context.Context, statements ...*statement) error {
	if !c.yield(statements) {
		return errPanicked
	}
	return *c.sent
}

// Snapshot is Together for reads that must see one moment. It takes one round trip if each has one statement. If not,
// they run again, in a View.
func (db *DB) Snapshot(ctx context.Context, reads ...func(*gorm.DB) error) error {
	if reader := db.Read(ctx); db.Shared() {
		once := &oneRound{to: reader.Statement.ConnPool.(sender)}
		if err := gather(reader, once, reads); once.rounds <= 1 {
			return err
		}
	}
	return db.View(ctx, func(view *gorm.DB) error { return Together(view, reads...) })
}

type oneRound struct {
	to     sender
	rounds int
}

func (o *oneRound) send(ctx context.Context, statements ...*statement) error {
	if o.rounds++; o.rounds > 1 {
		return errors.ErrUnsupported
	}
	return o.to.send(ctx, statements...)
}
