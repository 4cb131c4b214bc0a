package store

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"souk/internal/platform/ctxsync"
)

const (
	beatEvery   = 250 * time.Millisecond
	beatTimeout = 5 * time.Second
	// longestSilence is how long a node watches another not beat before it evicts it. Only the time in which it beats
	// itself counts, so no clocks need agree, and an outage of the database evicts no one.
	longestSilence = 4 * time.Second
	// longestGap is the most of that time that one beat accounts for.
	longestGap = time.Second

	// LoneNode is the id of a node that has its database to itself.
	LoneNode = "local"
)

var (
	// ErrEvicted ends a node that the others found silent. They have taken over its work, and it can write no more.
	ErrEvicted = errors.New("this node was silent for too long, and the others have taken over its work")

	errAwayTooLong = fmt.Errorf("the database has been away for over %s", longestOutage)
	errLeft        = errors.New("this node has left the database")
)

// member is this process's place among those that share a PostgreSQL database.
type member struct {
	id string
	// pulse is a connection of its own, so that a busy pool does not silence the node.
	pulse   *pgxpool.Pool
	sockets *sockets
	life    context.Context
	end     context.CancelCauseFunc
	// turn is held by the one write in progress.
	turn    chan struct{}
	beating sync.WaitGroup

	mu       sync.Mutex
	departed chan struct{}
}

// connectionName is what the server calls a node's connections.
func connectionName(id string) string {
	return "souk " + id
}

func join(ctx context.Context, id string, config *pgxpool.Config, connections *sockets) (*member, error) {
	config = config.Copy()
	config.MaxConns, config.MinConns = 1, 0
	pulse, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	m := &member{id: id, pulse: pulse, sockets: connections, turn: make(chan struct{}, 1), departed: make(chan struct{})}
	if _, err := pulse.Exec(ctx, "INSERT INTO nodes (id, url, beats, writes) VALUES ($1, '', 0, 0)", m.id); err != nil {
		pulse.Close()
		return nil, err
	}
	m.life, m.end = context.WithCancelCause(context.WithoutCancel(ctx))
	m.beating.Go(m.beatOn)
	return m, nil
}

// outwaitAbsent returns once the nodes that have no connection are back or evicted. They are those of a crash or of a
// restored dump, and a node that began beside them would take their work for being in hand.
func (db *DB) outwaitAbsent(ctx context.Context) error {
	// The bound is for a pooler, behind which a living node may show no connection.
	for pacer := ctxsync.StartPacer(); pacer.Elapsed() < 2*longestSilence; {
		var absent bool
		err := db.Read(ctx).Raw(`SELECT EXISTS (SELECT 1 FROM nodes WHERE ? || id NOT IN (
			SELECT application_name FROM pg_stat_activity WHERE datname = current_database()))`, connectionName("")).Scan(&absent).Error
		if err != nil || !absent {
			return err
		}
		if err := pause(ctx, pacer); err != nil {
			return err
		}
	}
	return nil
}

// sighting is what a node has seen of another.
type sighting struct {
	beats  int64
	silent time.Duration
}

func (m *member) beatOn() {
	var seen map[string]sighting
	for lastBeat := time.Now(); ctxsync.Sleep(m.life, beatEvery) == nil; {
		began := time.Now()
		now, err := m.beat(seen, min(began.Sub(lastBeat), longestGap))
		if err != nil && time.Since(began) >= beatTimeout {
			m.sockets.cut() // Otherwise the node would beat again, and so keep its work, while its writes still hung.
		}
		switch {
		case err == nil:
			lastBeat, seen = began, now
		case errors.Is(err, ErrEvicted):
			m.end(err)
		case seen == nil && time.Since(lastBeat) > longestOutage:
			m.end(errAwayTooLong)
		default:
			seen = nil
		}
	}
}

// beat says that this node lives, and evicts those that have long been silent. With no earlier sightings, it must
// assume that someone has left meanwhile.
func (m *member) beat(before map[string]sighting, gap time.Duration) (map[string]sighting, error) {
	ctx, cancel := context.WithTimeout(m.life, beatTimeout)
	defer cancel()
	rows, _ := m.pulse.Query(ctx, `WITH beat AS (UPDATE nodes SET beats = beats + 1 WHERE id = $1)
		SELECT id, beats FROM nodes`, m.id) // The rows carry the error.
	var (
		id    string
		beats int64
		now   = map[string]sighting{}
	)
	_, err := pgx.ForEachRow(rows, []any{&id, &beats}, func() error {
		now[id] = sighting{beats: beats}
		if last, known := before[id]; known && last.beats == beats {
			now[id] = sighting{beats: beats, silent: last.silent + gap}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if _, present := now[m.id]; !present {
		return nil, ErrEvicted
	}
	someoneLeft := before == nil
	for id := range before {
		_, present := now[id]
		someoneLeft = someoneLeft || !present
	}
	if someoneLeft {
		m.announceDeparture()
	}
	return now, m.evictSilent(ctx, now)
}

func (m *member) evictSilent(ctx context.Context, seen map[string]sighting) error {
	for id, other := range seen {
		if other.silent < longestSilence {
			continue
		}
		// idleLimit does not cover a transaction that froze in the middle of a statement. Without the right to end it, wait.
		_, _ = m.pulse.Exec(ctx, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = $1", connectionName(id))
		// A write in progress holds its node's row. So it ends before the eviction, and no later one begins.
		_, err := m.pulse.Exec(ctx, "DELETE FROM nodes WHERE id IN (SELECT id FROM nodes WHERE id = $1 AND beats = $2 FOR UPDATE SKIP LOCKED)",
			id, other.beats)
		if err != nil {
			return err
		}
	}
	return nil
}

func (m *member) announceDeparture() {
	m.mu.Lock()
	defer m.mu.Unlock()
	close(m.departed)
	m.departed = make(chan struct{})
}

func (m *member) leave() {
	m.end(errLeft)
	m.beating.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), beatTimeout)
	defer cancel()
	_, _ = m.pulse.Exec(ctx, "DELETE FROM nodes WHERE id = $1", m.id) // If this fails, the others evict it.
	m.pulse.Close()
}

// Shared says whether other nodes may be using the database.
func (db *DB) Shared() bool {
	return db.member != nil
}

// Node is this node's id. On a shared database it is new at each start.
func (db *DB) Node() string {
	if db.member == nil {
		return LoneNode
	}
	return db.member.id
}

// Membership ends once this node can write no more, and its cause says why. A lone node's never ends.
func (db *DB) Membership() context.Context {
	if db.member == nil {
		return context.Background()
	}
	return db.member.life
}

// Departure is closed when a node may next have left or been evicted, and so left work behind.
func (db *DB) Departure() <-chan struct{} {
	if db.member == nil {
		return nil
	}
	db.member.mu.Lock()
	defer db.member.mu.Unlock()
	return db.member.departed
}

// Leave gives up this node's locks and its right to write, so that the others take over at once. It also ends every
// wait for a database that is away. Close does the same.
func (db *DB) Leave() {
	if db.member != nil {
		db.member.leave()
	}
}
