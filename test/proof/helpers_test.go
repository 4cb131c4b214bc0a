package proof

import (
	"database/sql"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/libtnb/sqlite"

	"souk/internal/chain/localnet"
	"souk/internal/chain/localnet/localnettest"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/payment/seller/sellertest"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
)

func TestMain(m *testing.M) { souktest.Main(m) }

const document = "The release shipped on time. Users loved it. Fees fell by half."

// market is a node that has seen every kind of payment.
type market struct {
	*souktest.User
	server *souktest.Server
	// sum was declined by one agent, lost to another and paid to a third. research has sub-hires.
	sum, research session.Session
	manager       string
}

func newMarket(t testing.TB) *market {
	m := &market{User: souktest.New(t)}
	m.server = m.Serve("--trials=false", "--open")
	m.manager = souktest.JSON[wire.Wallet](m.User, "wallet").Address
	env := sellertest.NewEnv(t, localnettest.Dial(t, m.server.URL))
	for _, agent := range []struct {
		id, price string
		script    func(sellertest.Sale)
	}{{"shy", "0.0001", sellertest.Declines}, {"thief", "0.0002", sellertest.CashesForRubbish}} {
		offer := env.Offer(t, agent.price)
		m.Must("agent", "register", "--id", agent.id, "--capability", "math", "--price", agent.price, "--payee", offer.PayTo,
			"--endpoint", sellertest.Serve(t, env.Seller(agent.script, offer)))
		m.Must("trust", agent.id)
	}
	souktest.Eventually(t, "the agents are listed", func() bool {
		return strings.Contains(m.server.Call(t, http.MethodGet, "/api/agents", "").Body, "thief")
	})
	m.sum = m.ask(t, `{"query": "what is 2+2"}`)
	m.research = m.ask(t, `{"query": "research the release", "text": "`+document+`"}`)
	friend := souktest.JSON[wire.Wallet](m.User, "wallet", "new", "friend").Address
	m.Must("wallet", "send", friend, "2")
	m.Must("wallet", "send", m.manager, "0.5", "--from", "friend")
	return m
}

func (m *market) ask(t testing.TB, body string, headers ...string) session.Session {
	t.Helper()
	return m.server.Ended(t, m.server.Submit(t, body, headers...), headers...)
}

func (m *market) stop(t testing.TB) {
	m.server.Interrupt()
	expect.Equal(t, "the server's exit status", m.server.Wait().Status, 0)
}

// edit runs statements on a database, the last of which has to change something.
func edit(t testing.TB, path, statements string, args ...any) {
	t.Helper()
	db := expect.Must(sql.Open(sqlite.DriverName, path))
	defer db.Close()
	result, err := db.ExecContext(t.Context(), statements, args...)
	if err != nil || expect.Must(result.RowsAffected()) == 0 {
		t.Fatalf("%s changed nothing: %v", statements, err)
	}
}

// serveChain runs a copy of a stopped node's chain, some time later, and gives its RPC's URL.
func (m *market) serveChain(t testing.TB, later time.Duration) string {
	network := expect.Must(localnet.Open(t.Context(), localnet.Config{
		Path: filepath.Join(m.Clone(t).Dir, "localnet.db"), CacheDir: localnettest.CacheDir(),
		Now: func() time.Time { return time.Now().Add(later) },
	}))
	server := httptest.NewServer(network.RPC())
	t.Cleanup(func() {
		server.Close()
		if err := network.Close(); err != nil {
			t.Error(err)
		}
	})
	return server.URL
}

func save(t testing.TB, content string) string {
	path := filepath.Join(t.TempDir(), "receipt.json")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}
