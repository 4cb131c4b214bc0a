//go:build unix

package nodes

import (
	"fmt"
	"net/http"
	"slices"
	"sync"
	"testing"

	"souk/internal/chain/localnet/localnettest"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/ops/datadir"
	"souk/internal/platform/store"
	"souk/internal/platform/store/storetest"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/faultproxy"
	"souk/internal/testkit/souktest"
	"souk/internal/testkit/sourcestest"
)

func TestMain(m *testing.M) { souktest.Main(m) }

const keySeed = "SOUK_KEY_SEED=a seed that is for these tests only"

// node is a server with a data folder of its own, and its own line to the chain.
type node struct {
	*souktest.Server
	user *souktest.User
	rpc  *faultproxy.Proxy
}

type cluster struct {
	database *storetest.Server
	db       *store.DB
	net      *localnettest.Net
	sources  *sourcestest.Sources
	// nodes are those that run; all includes those that have ended.
	nodes, all []*node
}

func startCluster(t *testing.T) *cluster {
	c := &cluster{database: storetest.StartServer(t), net: localnettest.Start(t), sources: sourcestest.New(t)}
	var launched []*souktest.Process
	for range 3 {
		n := &node{rpc: faultproxy.Start(t, c.net.RPCURL)}
		n.user = souktest.New(t, "SOUK_DATABASE_URL="+c.database.URL, keySeed, "SOUK_RPC_URL="+n.rpc.URL,
			souktest.WithCity, souktest.Sources(c.sources.URLs))
		launched, c.nodes = append(launched, n.user.Launch("serve", "--open", "--verbose", "--channels", "4")), append(c.nodes, n)
	}
	for i, n := range c.nodes {
		n.Server = launched[i].Listening()
	}
	c.all, c.db = slices.Clone(c.nodes), storetest.Join(t, c.database.URL)
	t.Cleanup(func() {
		for _, n := range c.all {
			if output := n.Output(); t.Failed() {
				t.Logf("the end of the log of %s:\n%s", n.URL, output[max(0, len(output)-3000):])
			}
		}
	})
	return c
}

// writer gives the node that writes the worlds, and another.
func (c *cluster) writer(t *testing.T) (writer, other *node) {
	t.Helper()
	at := -1
	souktest.Eventually(t, "a node writes the worlds", func() bool {
		url, err := c.db.Holder(t.Context(), "worlds")
		at = slices.IndexFunc(c.nodes, func(n *node) bool { return n.URL == url })
		return err == nil && at >= 0
	})
	return c.nodes[at], c.nodes[(at+1)%len(c.nodes)]
}

func (c *cluster) drop(gone *node) {
	c.nodes = slices.DeleteFunc(c.nodes, func(n *node) bool { return n == gone })
}

// balance is the manager's, on the chain.
func (c *cluster) balance(t *testing.T) money.Amount {
	t.Helper()
	key, err := datadir.Dir{Path: c.nodes[0].user.Dir}.Key(datadir.ManagerKey)
	expect.NoError(t, err)
	return money.Amount(c.net.USDC(t, key.Address()))
}

// awaitQuiet returns once every result is recorded.
func (c *cluster) awaitQuiet(t *testing.T) {
	t.Helper()
	souktest.Eventually(t, "every result is recorded", func() bool {
		var open int
		expect.NoError(t, c.db.Read(t.Context()).Raw(`SELECT (SELECT COUNT(*) FROM records WHERE NOT recorded) +
			(SELECT COUNT(*) FROM locks WHERE name = 'outbox')`).Scan(&open).Error)
		return open == 0
	})
}

// holdPrices makes the exchange wait until it is let go, so that a test can act in mid-hire.
func (c *cluster) holdPrices(t *testing.T, coin string) (reached <-chan struct{}, letGo func()) {
	arrivals, free := make(chan struct{}, 100), make(chan struct{})
	letGo = sync.OnceFunc(func() { close(free) })
	t.Cleanup(letGo)
	c.sources.Replace("coinbase", http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		arrivals <- struct{}{}
		<-free
		sourcestest.Reply(http.StatusOK, fmt.Sprintf(`{"data":{"amount":"900","base":%q,"currency":"USD"}}`, coin)).ServeHTTP(w, r)
	}))
	return arrivals, letGo
}

// paidOnce demands that a one-step session was done by one hire, and that the chain shows just that.
func (c *cluster) paidOnce(t *testing.T, s session.Session, before money.Amount) {
	t.Helper()
	if s.Status != session.Done || len(s.Steps[0].Hires) != 1 || s.Spent != s.Steps[0].Hires[0].Price {
		t.Fatalf("got %+v", s)
	}
	expect.Equal(t, "the money that left the wallet", before-c.balance(t), s.Spent)
}
