package ops

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"souk/internal/chain/localnet/localnettest"
	"souk/internal/chain/stellarrpc"
	"souk/internal/model/money"
	"souk/internal/model/wire"
	"souk/internal/ops/datadir"
	"souk/internal/platform/store"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
	"souk/x402"
	scheme "souk/x402/stellar"
)

func TestMain(m *testing.M) { souktest.Main(m) }

const (
	sum       = `{"query": "what is 17 * 23?"}`
	mathPath  = "/agents/math/mth_exact"
	mathInput = `{"expression": "17 * 23"}`
	mathPrice = money.Unit / 1000
	// faucetUSDC is what a new wallet is given.
	faucetUSDC = 100 * money.Unit
)

// chain is a network whose transactions can be kept waiting, as full ledgers would keep them.
type chain struct {
	*localnettest.Net
	// env points a node at it.
	env string

	mu      sync.Mutex
	flowing chan struct{}
	// reached gets a value when a transaction is kept waiting.
	reached chan struct{}
}

func newChain(t *testing.T) *chain {
	c := &chain{Net: localnettest.Start(t), reached: make(chan struct{}, 1000)}
	routes := localnettest.Routes(c.Network)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		r.Body = io.NopCloser(bytes.NewReader(body))
		c.mu.Lock()
		flowing := c.flowing
		c.mu.Unlock()
		if flowing != nil && bytes.Contains(body, []byte(`"sendTransaction"`)) {
			c.reached <- struct{}{}
			select {
			case <-flowing:
			case <-r.Context().Done():
				return
			}
		}
		routes.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	c.env = "SOUK_RPC_URL=" + server.URL + "/rpc"
	return c
}

func (c *chain) jam() (clear func()) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.flowing = make(chan struct{})
	return func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		close(c.flowing)
		c.flowing = nil
	}
}

// outsider buys from a node's math worker with a wallet of its own.
type outsider struct {
	address string
	payer   x402.Payer
	terms   x402.Challenge
}

func newOutsider(t testing.TB, net *localnettest.Net, server *souktest.Server) outsider {
	key := net.Account(t)
	return outsider{
		address: key.Address(),
		payer:   expect.Must(scheme.NewChain(scheme.Config{Network: stellarrpc.Testnet.ID, RPCURL: net.RPCURL})).Payer(key),
		terms:   expect.Must(x402.ReadChallenge(server.Call(t, http.MethodPost, mathPath, mathInput).Header)),
	}
}

// sign gives the value of a new payment's header.
func (o outsider) sign(t testing.TB) string {
	header := http.Header{}
	if err := expect.Must(o.terms.Pay(t.Context(), o.payer, o.terms.Accepts[0])).Attach(header); err != nil {
		t.Fatal(err)
	}
	return header.Get(x402.HeaderPayment)
}

func pay(t testing.TB, server *souktest.Server, payment string) souktest.Reply {
	return server.Call(t, http.MethodPost, mathPath, mathInput, x402.HeaderPayment, payment)
}

// metric reads one series, or gives -1 if there is none.
func metric(t testing.TB, server *souktest.Server, series string) float64 {
	t.Helper()
	for line := range strings.Lines(server.Call(t, http.MethodGet, "/metrics", "").Body) {
		if value, ok := strings.CutPrefix(line, series+" "); ok {
			return expect.Must(strconv.ParseFloat(strings.TrimSpace(value), 64))
		}
	}
	return -1
}

func awaitMetric(t testing.TB, server *souktest.Server, series string, want float64) {
	t.Helper()
	souktest.Eventually(t, series+" is "+strconv.FormatFloat(want, 'g', -1, 64), func() bool { return metric(t, server, series) == want })
}

func mathWorker(t testing.TB, user *souktest.User) wire.Agent {
	t.Helper()
	for _, agent := range souktest.JSON[wire.Agents](user, "agents", "math").Agents {
		if agent.ID == "mth_exact" {
			return agent
		}
	}
	t.Fatal("mth_exact is not listed")
	return wire.Agent{}
}

// editBooks runs statements on the books of a data folder.
func editBooks(t testing.TB, user *souktest.User, statements string) {
	books := expect.Must(store.Open(t.Context(), filepath.Join(user.Dir, datadir.BooksFile)))
	defer books.Close()
	expect.Must(books.Pool().ExecContext(t.Context(), statements))
}
