package store

import (
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"

	"souk/internal/platform/ctxsync"
)

const (
	// batchTime lets the notifications and unlocks of a busy node share a round trip and a commit.
	batchTime = 20 * time.Millisecond

	// Anything is the topic that stands for all, when notifications may have been missed.
	Anything = ""
)

// outbox holds the notifications and unlocks that a node must send to PostgreSQL soon, though nobody waits for them.
type outbox struct {
	wake chan struct{}

	mu     sync.Mutex
	topics map[string]bool
	// unlocked maps each lock that this node has let go of to the turn in which it held it.
	unlocked map[string]int64
}

func newOutbox() *outbox {
	return &outbox{wake: make(chan struct{}, 1), topics: map[string]bool{}, unlocked: map[string]int64{}}
}

func (o *outbox) add(change func()) {
	o.mu.Lock()
	defer o.mu.Unlock()
	change()
	select {
	case o.wake <- struct{}{}:
	default:
	}
}

func (o *outbox) notify(topic string) {
	o.add(func() { o.topics[topic] = true })
}

func (o *outbox) unlock(name string, turn int64) {
	o.add(func() { o.unlocked[name] = turn })
}

func (o *outbox) take() (topics, locks []string, turns []int64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	for name, turn := range o.unlocked {
		locks, turns = append(locks, name), append(turns, turn)
	}
	topics = slices.Collect(maps.Keys(o.topics))
	clear(o.topics)
	clear(o.unlocked)
	return topics, locks, turns
}

func (db *DB) sendOutbox() {
	for l := db.lease; ; {
		select {
		case <-l.outbox.wake:
		case <-l.life.Done():
		}
		if ctxsync.Sleep(l.life, batchTime) != nil {
			return
		}
		topics, locks, turns := l.outbox.take()
		if len(topics)+len(locks) == 0 {
			continue
		}
		err := l.retry(l.life, func() error {
			_, err := db.postgres.Exec(l.life, `WITH unlocked AS (
					DELETE FROM locks WHERE node = $1 AND (name, turn) IN (SELECT * FROM unnest($2::text[], $3::bigint[])))
				SELECT pg_notify('souk', $1 || ' ' || topic) FROM unnest($4::text[]) AS topic`, l.id, locks, turns, topics)
			return err
		})
		if err != nil { // The locks would stay held for ever. Giving up the lease releases them.
			l.end(err)
		}
	}
}

// Notify tells the other nodes that something has been committed. The topic is a short name. It is sent apart from the
// write, since PostgreSQL commits the transactions that notify one at a time.
func (db *DB) Notify(topic string) {
	if db.lease != nil && !db.lease.alone.Load() {
		db.lease.outbox.notify(topic)
	}
}

// Listen passes on the other nodes' topics until ctx ends. It needs a shared database.
func (db *DB) Listen(ctx context.Context, heard func(topic string)) {
	var departures sync.WaitGroup
	defer departures.Wait()
	departures.Go(func() {
		for departure := db.Departure(); ; {
			select {
			case <-departure: // That node may not have sent its last notifications.
				departure = db.Departure()
				heard(Anything)
			case <-ctx.Done():
				return
			}
		}
	})
	for ctx.Err() == nil {
		db.listen(ctx, heard)
		_ = ctxsync.Sleep(ctx, heartbeatEvery)
	}
}

// listen returns when its connection fails.
func (db *DB) listen(ctx context.Context, heard func(topic string)) {
	connection, err := pgx.ConnectConfig(ctx, db.postgres.Config().ConnConfig)
	if err != nil {
		return
	}
	defer connection.Close(ctx)
	if _, err := connection.Exec(ctx, "LISTEN souk"); err != nil {
		return
	}
	heard(Anything)
	for {
		notification, err := connection.WaitForNotification(ctx)
		if err != nil {
			return
		}
		if node, topic, _ := strings.Cut(notification.Payload, " "); node != db.lease.id {
			heard(topic)
		}
	}
}
