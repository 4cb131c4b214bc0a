package main

import (
	"context"
	"crypto/rand"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"

	"souk/internal/model/money"
	"souk/internal/payment/budget"
	"souk/internal/platform/store"
	"souk/internal/testkit/pgproxy"
	"souk/internal/testkit/pgserver"
)

const (
	// nearby is the usual round trip to a database on another machine.
	nearby         = 2 * time.Millisecond
	callersPerNode = 8
	mostRoundTrips = 50
)

// distant are round trips at which waiting limits a node, and not the CPU. On 2 cores, three nodes need the longer.
var distant = []time.Duration{10 * time.Millisecond, 25 * time.Millisecond}

// site is a PostgreSQL server and a network, which several markets use.
type site struct {
	*rig
	postgres *pgserver.Server
	network  *server
}

// cluster is a market on PostgreSQL, behind a proxy.
type cluster struct {
	queries side
	proxy   *pgproxy.Proxy
}

// severalNodes compares markets on SQLite and on PostgreSQL, near and far, with one node and with three.
func severalNodes(ctx context.Context, r *rig) ([]row, error) {
	s, err := r.newSite(ctx)
	if err != nil {
		return nil, err
	}
	one, err := s.cluster(ctx, "one", 1)
	if err != nil {
		return nil, err
	}
	var rows []row
	for _, measure := range []func(context.Context, cluster) ([]row, error){s.roundTrips, s.databases, s.threeNodes} {
		more, err := measure(ctx, one)
		if rows = append(rows, more...); err != nil {
			return rows, err
		}
	}
	rows[0].note, err = s.hottestRow(ctx)
	return rows, err
}

func (s *site) roundTrips(ctx context.Context, one cluster) ([]row, error) {
	var counts []float64
	for range s.rounds(3) + 1 {
		before := one.proxy.RoundTrips()
		got, err := one.at(0).checkedRound(ctx, oneByOne)
		if err != nil {
			return nil, err
		}
		counts = append(counts, float64(one.proxy.RoundTrips()-before)/float64(len(got.Times)))
	}
	trips := median(counts[1:])
	return []row{{
		measure: "round trips to PostgreSQL for one query", figure: fmt.Sprintf("%.1f", trips), result: "with the node's other work",
		goal: fmt.Sprint(mostRoundTrips, " or fewer"), met: trips <= mostRoundTrips,
	}}, nil
}

func (s *site) databases(ctx context.Context, one cluster) ([]row, error) {
	onSQLite, err := s.market(ctx, "sqlite", 1)
	if err != nil {
		return nil, err
	}
	address, err := s.newDatabase(ctx, "direct")
	if err != nil {
		return nil, err
	}
	direct, err := s.market(ctx, "direct", 1, "--database-url", address)
	if err != nil {
		return nil, err
	}
	sides := []side{one.at(nearby), one.at(0), direct, onSQLite}
	busy, err := alternate(ctx, s.rounds(3), load{Callers: callers, Calls: math.MaxInt32, Length: 4 * time.Second}, sides...)
	if err != nil {
		return nil, err
	}
	alone, err := alternate(ctx, s.rounds(2), load{Callers: 1, Calls: 20, Length: time.Minute}, sides...)
	if err != nil {
		return nil, err
	}
	local := rateRow(fmt.Sprintf("queries a second on PostgreSQL on the same machine, %d callers", callers), busy[2], "SQLite", busy[3], 0.6)
	local.note = fmt.Sprintf("One query alone took %s on SQLite, %s on PostgreSQL, and %s on PostgreSQL %s away.",
		millis(alone[3].medianTime()), millis(alone[2].medianTime()), millis(alone[0].medianTime()), nearby)
	return []row{local, rateRow(fmt.Sprintf("the same, with PostgreSQL %s away", nearby), busy[0], "the proxy with no delay", busy[1], 0.7)}, nil
}

func (s *site) threeNodes(ctx context.Context, one cluster) ([]row, error) {
	three, err := s.cluster(ctx, "three", 3)
	if err != nil {
		return nil, err
	}
	var rows []row
	for _, delay := range distant {
		tripled := three.at(delay)
		round := tripled.round
		tripled.round = func(ctx context.Context, l load) (outcome, error) {
			l.Callers *= 3
			return round(ctx, l)
		}
		got, err := alternate(ctx, s.rounds(3), load{Callers: callersPerNode, Calls: math.MaxInt32, Length: 4 * time.Second}, tripled, one.at(delay))
		if err != nil {
			return rows, err
		}
		measure := fmt.Sprintf("queries a second on three nodes, PostgreSQL %s away, %d callers a node", delay, callersPerNode)
		rows = append(rows, rateRow(measure, got[0], "one node", got[1], 2.5))
	}
	return rows, nil
}

// hottestRow times the one thing that all of a market's payments must do in turn.
func (s *site) hottestRow(ctx context.Context) (string, error) {
	proxy, err := s.proxied(ctx, "row")
	if err != nil {
		return "", err
	}
	db, err := store.OpenPostgres(ctx, proxy.URL, true)
	if err != nil {
		return "", err
	}
	defer db.Close()
	proxy.SetDelay(nearby)
	got, err := repeat(func(ctx context.Context) error {
		return db.Write(ctx, func(tx *store.Tx) error {
			return budget.Hold(tx, price, budget.Daily("wallet", 10_000*money.Unit, "the cap"))
		})
	})(ctx, load{Callers: callers, Calls: math.MaxInt32, Length: 3 * time.Second})
	return fmt.Sprintf("The row of one daily cap took %.0f holds a second, from %d callers %s away.", series{got}.medianRate(), callers, nearby), err
}

func (r *rig) newSite(ctx context.Context) (_ *site, err error) {
	s := &site{rig: r}
	if s.postgres, err = pgserver.New("max_connections=200"); err != nil {
		return nil, err
	}
	r.onClose(func() { _ = s.postgres.Remove() }) // It is in the system's temporary folder.
	if err := s.postgres.Start(ctx); err != nil {
		return nil, err
	}
	s.network, err = r.listen(ctx, "network", "localnet")
	return s, err
}

func (s *site) newDatabase(ctx context.Context, name string) (address string, err error) {
	connection, err := pgx.Connect(ctx, s.postgres.URL)
	if err != nil {
		return "", err
	}
	defer connection.Close(ctx)
	_, err = connection.Exec(ctx, "CREATE DATABASE "+name+"_market")
	return strings.Replace(s.postgres.URL, "/postgres?", "/"+name+"_market?", 1), err
}

func (s *site) proxied(ctx context.Context, name string) (*pgproxy.Proxy, error) {
	address, err := s.newDatabase(ctx, name)
	if err != nil {
		return nil, err
	}
	proxy, err := pgproxy.Start(address)
	if err == nil {
		s.onClose(proxy.Close)
	}
	return proxy, err
}

func (s *site) cluster(ctx context.Context, name string, nodes int) (c cluster, err error) {
	if c.proxy, err = s.proxied(ctx, name); err != nil {
		return c, err
	}
	c.queries, err = s.market(ctx, name, nodes, "--database-url", c.proxy.URL, "--key-seed", rand.Text()+rand.Text())
	return c, err
}

// at gives the cluster's queries with its database a round trip away.
func (c cluster) at(delay time.Duration) side {
	delayed := c.queries
	delayed.round = func(ctx context.Context, l load) (outcome, error) {
		c.proxy.SetDelay(delay)
		return c.queries.round(ctx, l)
	}
	return delayed
}

// market starts some nodes, and gives their queries. Each node has an equal share of the callers.
func (s *site) market(ctx context.Context, name string, size int, flags ...string) (side, error) {
	nodes := make([]*server, size)
	flags = append(flags, "--rpc-url", s.network.URL+"/rpc", "--channels", strconv.Itoa(callers))
	for i := range nodes {
		var err error
		if nodes[i], err = s.serve(ctx, fmt.Sprint(name, i), flags...); err != nil {
			return side{}, err
		}
		nodes[i].chain = s.network.chain
	}
	queries, err := nodes[0].asker(ctx, sum)
	queries.name += " of the market " + name
	queries.round = func(ctx context.Context, l load) (outcome, error) {
		places := make(chan *server, l.Callers)
		for i := range l.Callers {
			places <- nodes[i%size]
		}
		return repeat(func(ctx context.Context) error {
			node := <-places
			defer func() { places <- node }()
			_, err := node.ask(ctx, sum.query)
			return err
		})(ctx, l)
	}
	return queries, err
}
