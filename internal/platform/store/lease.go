package store

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v5"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"souk/internal/platform/ctxsync"
)

const (
	heartbeatEvery   = 250 * time.Millisecond
	heartbeatTimeout = 5 * time.Second
	// leaseTimeout is how long a node may miss its heartbeats before another evicts it. The observer counts only the time
	// in which its own heartbeats succeed. So clocks need not agree, and a database outage evicts no one.
	leaseTimeout = 4 * time.Second
	// maxHeartbeatGap caps how much one round adds to that count, in case the observer itself was paused.
	maxHeartbeatGap = time.Second

	// LoneNode is the id of a node that has its database to itself.
	LoneNode = "local"
	// LiveNodesSQL selects the ids of the nodes that have a lease.
	LiveNodesSQL = "SELECT id FROM nodes"
)

var (
	// ErrEvicted means that this node lost its lease. Other nodes have taken over its work, and its writes are refused.
	ErrEvicted = errors.New("this node was silent for too long, and the others have taken over its work")

	errOutageTooLong = fmt.Errorf("the database has been away for over %s", longestOutage)
	errLeft          = errors.New("this node has left the database")
)

// lease is this node's row in the nodes table of a shared PostgreSQL database, renewed by heartbeats. The row is also
// the fencing token: every write first locks a row that depends on it, so a node that was evicted cannot write.
type lease struct {
	id string
	// heartbeatConn is apart from the main pool, so that heavy load cannot delay a heartbeat.
	heartbeatConn *pgxpool.Pool
	sockets       *sockets
	life          context.Context
	end           context.CancelCauseFunc
	// slots holds the slots that no write is using, and counter numbers the writes and the turns at locks.
	slots   chan int
	counter atomic.Int64
	// alone says that the last heartbeat saw no other node.
	alone      atomic.Bool
	outbox     *outbox
	background sync.WaitGroup

	mu       sync.Mutex
	departed chan struct{}
}

// connectionName is the application_name of a node's connections, by which other nodes can find and end them.
func connectionName(id string) string {
	return "souk " + id
}

func acquireLease(ctx context.Context, id string, config *pgxpool.Config, connections *sockets) (*lease, error) {
	slots := make(chan int, config.MaxConns*2/3) // Writes that wait for a row must leave connections for reads.
	for slot := range cap(slots) {
		slots <- slot
	}
	config = config.Copy()
	config.MaxConns, config.MinConns = 1, 0
	heartbeatConn, err := pgxpool.NewWithConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	l := &lease{id: id, heartbeatConn: heartbeatConn, sockets: connections, slots: slots, outbox: newOutbox(), departed: make(chan struct{})}
	if _, err := heartbeatConn.Exec(ctx, "INSERT INTO nodes (id, url, beats) VALUES ($1, '', 0)", l.id); err != nil {
		heartbeatConn.Close()
		return nil, err
	}
	l.life, l.end = context.WithCancelCause(context.WithoutCancel(ctx))
	l.background.Go(l.heartbeatLoop)
	return l, nil
}

// awaitAbsentNodes waits until each node that has a lease but no connection is back or evicted. Such leases are left by
// a crash or a restored dump. Without the wait, a new node would assume that their work is still being done.
func (db *DB) awaitAbsentNodes(ctx context.Context) error {
	// The wait is bounded because, behind a connection pooler, a live node may show no connection.
	return ctxsync.Retry(ctx, polling(), func() (absent bool, err error) {
		err = db.Read(ctx).Raw(`SELECT EXISTS (SELECT 1 FROM nodes WHERE ? || id NOT IN (
			SELECT application_name FROM pg_stat_activity WHERE datname = current_database()))`, connectionName("")).Scan(&absent).Error
		return absent && err == nil, err
	}, backoff.WithMaxElapsedTime(2*leaseTimeout))
}

// peer is another node's last heartbeat count, and how long that count has stood still.
type peer struct {
	beats  int64
	silent time.Duration
}

func (l *lease) heartbeatLoop() {
	var seen map[string]peer
	for lastBeat := time.Now(); ctxsync.Sleep(l.life, heartbeatEvery) == nil; {
		began := time.Now()
		now, err := l.beat(seen, min(began.Sub(lastBeat), maxHeartbeatGap))
		if err != nil && time.Since(began) >= heartbeatTimeout {
			l.sockets.cut() // Or heartbeats would resume and renew the lease while writes still hung on dead sockets.
		}
		switch {
		case err == nil:
			lastBeat, seen = began, now
		case errors.Is(err, ErrEvicted):
			l.end(err)
		case seen == nil && time.Since(lastBeat) > longestOutage:
			l.end(errOutageTooLong)
		default:
			seen = nil
		}
	}
}

// beat renews this node's lease, and evicts the nodes whose leases have run out. If before is nil, as after an outage,
// it announces a departure, since it may have missed one.
func (l *lease) beat(before map[string]peer, gap time.Duration) (map[string]peer, error) {
	ctx, cancel := context.WithTimeout(l.life, heartbeatTimeout)
	defer cancel()
	rows, _ := l.heartbeatConn.Query(ctx, `WITH beat AS (UPDATE nodes SET beats = beats + 1 WHERE id = $1)
		SELECT id, beats FROM nodes`, l.id) // The rows carry the error.
	var (
		id    string
		beats int64
		now   = map[string]peer{}
	)
	_, err := pgx.ForEachRow(rows, []any{&id, &beats}, func() error {
		now[id] = peer{beats: beats}
		if last, known := before[id]; known && last.beats == beats {
			now[id] = peer{beats: beats, silent: last.silent + gap}
		}
		return nil
	})
	if err != nil {
		return nil, err
	}
	if _, present := now[l.id]; !present {
		return nil, ErrEvicted
	}
	if wasAlone := l.alone.Swap(len(now) == 1); wasAlone && len(now) > 1 {
		l.outbox.notify(Anything) // Since the newcomer joined, this node has told no one.
	}
	someoneLeft := before == nil
	for id := range before {
		_, present := now[id]
		someoneLeft = someoneLeft || !present
	}
	if someoneLeft {
		l.announceDeparture()
	}
	return now, l.evictSilent(ctx, now)
}

func (l *lease) evictSilent(ctx context.Context, seen map[string]peer) error {
	for id, other := range seen {
		if other.silent < leaseTimeout {
			continue
		}
		// End the node's connections, and so free its rows: idleLimit misses a transaction that froze in the middle of a
		// statement, and starts afresh for each one that was waiting for the same row.
		_, _ = l.heartbeatConn.Exec(ctx, "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = $1", connectionName(id))
		// Fencing: the deletion waits for the node's writes in progress, and later ones fail. It must not hold up this
		// node's heartbeats, so if they have not ended, a later round tries again.
		eviction := &pgx.Batch{}
		eviction.Queue("SELECT set_config('lock_timeout', '200ms', true)")
		eviction.Queue("DELETE FROM nodes WHERE id = $1 AND beats = $2", id, other.beats)
		err := l.heartbeatConn.SendBatch(ctx, eviction).Close()
		if err != nil && !hasCode(err, lockNotAvailable) {
			return err
		}
	}
	return nil
}

func (l *lease) announceDeparture() {
	l.mu.Lock()
	defer l.mu.Unlock()
	close(l.departed)
	l.departed = make(chan struct{})
}

func (l *lease) leave() {
	l.end(errLeft)
	l.background.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), heartbeatTimeout)
	defer cancel()
	_, _ = l.heartbeatConn.Exec(ctx, "DELETE FROM nodes WHERE id = $1", l.id) // If this fails, the others evict it.
	l.heartbeatConn.Close()
}

// Shared says whether other nodes may be using the database.
func (db *DB) Shared() bool {
	return db.lease != nil
}

// Node is this node's id. On a shared database it is new at each start.
func (db *DB) Node() string {
	if db.lease == nil {
		return LoneNode
	}
	return db.lease.id
}

// Membership gives a context that ends when this node loses its lease and can no longer write. Its cause says why. With
// SQLite it never ends.
func (db *DB) Membership() context.Context {
	if db.lease == nil {
		return context.Background()
	}
	return db.lease.life
}

// Departure gives a channel that is closed the next time a node may have left or been evicted, leaving work to take
// over.
func (db *DB) Departure() <-chan struct{} {
	if db.lease == nil {
		return nil
	}
	db.lease.mu.Lock()
	defer db.lease.mu.Unlock()
	return db.lease.departed
}

// Leave releases this node's lease and locks, so that other nodes take over at once. It also ends all retries against a
// database that is down. Close calls it.
func (db *DB) Leave() {
	if db.lease != nil {
		db.lease.leave()
	}
}
