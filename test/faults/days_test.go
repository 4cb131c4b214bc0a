package faults

import (
	"maps"
	"net"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"sync/atomic"
	"time"

	"souk/internal/chain/custody"
	"souk/internal/chain/localnet"
	"souk/internal/chain/localnet/localnettest"
	"souk/internal/cli/client"
	api "souk/internal/model/wire"
	"souk/internal/testkit/expect"
)

// windUp closes the channels, and lets the days pass in which the nodes must empty both contracts by themselves.
// It gives the ledger at which the last payment had ended, before any time was skipped.
func (l *load) windUp(started time.Time, slow []*query) (endLedger uint32) {
	for _, node := range []*process{l.manager, l.worker} {
		l.awaitNone(node, "end every hold", "purchases WHERE closed = 0 AND NOT in_escrow", "trials WHERE closed = 0")
	}
	endLedger = l.latestLedger()
	setClock := l.takeOverChain()
	await(l.t, "the channels to start closing", func() bool {
		list, err := asOwner[api.Channels](l.life, l.manager, client.Request{Method: http.MethodPost, Path: "/api/owner/channels/close", Body: api.CloseChannels{}})
		return err == nil && !slices.ContainsFunc(list.Channels, func(c api.Channel) bool { return c.State != api.ChannelClosing && c.Deposited > 0 })
	})

	// The idler's time is up, and the hoarder's review nearly so.
	setClock(started.Add(review - 5*time.Minute))
	for _, q := range slow {
		l.finish(q)
	}
	await(l.t, "the arbiter to refund the liars' jobs", func() bool {
		open := map[custody.Hash]bool{}
		for _, change := range l.jobChanges() {
			open[change.After.ID] = change.After.State == custody.Disputed && change.After.Terms.Payee != l.studioPayee
		}
		time.Sleep(100 * time.Millisecond)
		return !slices.Contains(slices.Collect(maps.Values(open)), true)
	})

	// The studio is off meanwhile, and must catch up.
	l.studio.stop()
	setClock(time.Now().Add(ruling + time.Hour))
	l.studio.start()
	l.awaitNone(l.manager, "take back all that is due", "purchases WHERE in_escrow", "channels WHERE state <> 'closed' AND deposited > 0")
	l.awaitNone(l.studio, "close its claims", "claims WHERE closed = 0")
	for _, node := range []*process{l.manager, l.worker} {
		l.awaitNone(node, "record every result", "purchases WHERE closed = 0", "records WHERE NOT recorded")
	}
	for _, q := range l.queries {
		if q.Capability == render {
			expect.NoError(l.t, l.look(l.life, q))
		}
	}
	return endLedger
}

// takeOverChain serves the local network's file from the test, since the program has no way to move its clock.
func (c *cluster) takeOverChain() (setClock func(time.Time)) {
	c.chain.stop()
	var ahead atomic.Int64
	network := expect.Must(localnet.Open(c.t.Context(), localnet.Config{
		Path: filepath.Join(c.chain.dataDir(), "localnet", "localnet.db"), CacheDir: localnettest.CacheDir(),
		Now: func() time.Time { return time.Now().Add(time.Duration(ahead.Load())) },
	}))
	server := &httptest.Server{Listener: expect.Must(net.Listen("tcp", c.chain.address)), Config: &http.Server{Handler: localnettest.Routes(network)}}
	server.Start()
	c.t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
		expect.NoError(c.t, network.Close())
	})
	return func(now time.Time) { ahead.Store(int64(time.Until(now))) }
}

// awaitNone waits until a node's books have no such rows. A long run leaves many, so only a standstill is a fault.
func (c *cluster) awaitNone(node *process, what string, rows ...string) {
	db := c.openBooks(node)
	defer db.Close()
	outstanding := func() (total int) {
		for _, from := range rows {
			var count int
			expect.NoError(c.t, db.Read(c.t.Context()).Raw("SELECT COUNT(*) FROM "+from).Scan(&count).Error)
			total += count
		}
		return total
	}
	for left := outstanding(); left > 0; left = outstanding() {
		await(c.t, "the "+node.name+" to "+what, func() bool {
			time.Sleep(100 * time.Millisecond)
			return outstanding() < left
		})
	}
}
