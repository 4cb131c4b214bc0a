package operators

import (
	"bytes"
	"fmt"
	"io"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"strconv"
	"sync/atomic"
	"testing"
	"time"

	"souk/internal/chain/localnet/localnettest"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/platform/store"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/freeport"
	"souk/internal/testkit/souktest"
)

const renderPrice = money.Unit / 10

// escrowMarket is a market whose admin is the arbiter, and an operator who sells renders to it under escrow.
type escrowMarket struct {
	net          *localnettest.Net
	user, studio *souktest.User
	market       *souktest.Server
	paywall      *souktest.Server
	paywallFlags []string
	payee        string
	// hold keeps jobs running, and forge has the front door change each output.
	hold, forge atomic.Bool
}

func newEscrowMarket(t *testing.T) *escrowMarket {
	m := &escrowMarket{net: localnettest.Start(t)}
	m.user = souktest.New(t, "SOUK_RPC_URL="+m.net.RPCURL)
	m.market = m.user.Serve("--trials=false")
	m.studio = souktest.New(t, "SOUK_RPC_URL="+m.net.RPCURL, "CONTRACT_ID="+m.market.ContractID)
	service := serveHTTP(t, func(w http.ResponseWriter, r *http.Request) {
		switch scene, _ := io.ReadAll(r.Body); {
		case bytes.Contains(scene, []byte("nonsense")):
			http.Error(w, "no such scene", http.StatusUnprocessableEntity)
		case m.hold.Load():
			w.Header().Set("Location", "/job")
			w.WriteHeader(http.StatusAccepted)
			fmt.Fprint(w, `{"status":"running","message":"shading"}`)
		default:
			fmt.Fprint(w, `{"status":"done","frames":24}`)
		}
	})
	address := expect.Must(freeport.Address())
	front := httputil.NewSingleHostReverseProxy(&url.URL{Scheme: "http", Host: address})
	front.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	front.ModifyResponse = func(response *http.Response) error {
		body, err := io.ReadAll(response.Body)
		if m.forge.Load() {
			body = bytes.Replace(body, []byte(`"body":"`), []byte(`"body":"ICAg`), 1)
		}
		response.Body = io.NopCloser(bytes.NewReader(body))
		response.Header.Set("Content-Length", strconv.Itoa(len(body)))
		return err
	}
	m.payee = register(m.studio, "studio", "render", serveHTTP(t, front.ServeHTTP), renderPrice.String()).Payee
	m.paywallFlags = []string{"--agent", "studio", "--upstream", service, "--listen", address, "--escrow"}
	return m
}

func (m *escrowMarket) sell(flags ...string) {
	if m.paywall != nil {
		m.paywall.Kill()
	}
	m.paywall = m.studio.Listen("paywall", append(flags, m.paywallFlags...)...)
}

func (m *escrowMarket) submit(t *testing.T, scene string) string {
	return m.market.Submit(t, fmt.Sprintf(`{"query":"render it","capability":"render","input":{"query":%q},"budget":"0.5"}`, scene))
}

func (m *escrowMarket) render(t *testing.T, scene string) session.Session {
	return m.market.Ended(t, m.submit(t, scene))
}

func (m *escrowMarket) show(t *testing.T, id string) session.Session {
	return souktest.Get[session.Session](t, m.market, "/api/status/"+id)
}

// awaitEscrow waits for a state of the session's one hire, and checks what the session then says of its money.
func (m *escrowMarket) awaitEscrow(t *testing.T, id, state string, held, spent, refunded money.Amount) session.Hire {
	t.Helper()
	var s session.Session
	souktest.Eventually(t, "the escrow is "+state, func() bool {
		s = m.show(t, id)
		if len(s.Steps) == 0 || len(s.Steps[0].Hires) == 0 || s.Steps[0].Hires[0].Escrow == nil {
			return s.Status != session.Running
		}
		escrow := s.Steps[0].Hires[0].Escrow
		return escrow.State == state || escrow.State != "" && !escrow.Open()
	})
	expect.Equal(t, "the escrow's state", s.Steps[0].Hires[0].Escrow.State, state)
	expect.Equal(t, "held, spent and refunded", [3]money.Amount{s.Held, s.Spent, s.Refunded}, [3]money.Amount{held, spent, refunded})
	return s.Steps[0].Hires[0]
}

func (m *escrowMarket) verifyReceipt(t *testing.T, id string) {
	t.Helper()
	wantExit(t, verifyReceipt(m.user, m.user.Must("receipt", id)), 0, "Escrows confirmed: 1")
}

func TestJobsUnderEscrow(t *testing.T) {
	t.Parallel()
	m := newEscrowMarket(t)
	wallet := managerKey(t, m.user).Address()
	began, had := m.net.USDC(t, m.payee), m.net.USDC(t, wallet)
	wantEarned := func(amount money.Amount) {
		t.Helper()
		expect.Equal(t, "the seller's earnings", money.Amount(m.net.USDC(t, m.payee)-began), amount)
	}

	t.Log("A stranger gets ten minutes, and only with an arbiter that is trusted.")
	m.sell("--timeout", "1h")
	expect.Contains(t, m.render(t, "a teapot").Steps[0].Error, "never delivered here")
	m.sell("--arbiter", m.net.Account(t).Address())
	expect.Contains(t, m.render(t, "a teapot").Steps[0].Error, "is not trusted")

	t.Log("A job shows its progress, outlasts both sides, and is paid for when it is accepted.")
	m.sell("--timeout", "10m")
	m.hold.Store(true)
	first := m.submit(t, "a teapot")
	souktest.Eventually(t, "progress shows", func() bool {
		return m.awaitEscrow(t, first, "locked", renderPrice, 0, 0).Escrow.Progress != ""
	})
	expect.Contains(t, m.user.Must("sessions", "show", first), "Holding 0.1 USDC")
	wantExit(t, m.user.Run("dispute", first), 2, "nothing to dispute yet")
	m.market.Kill()
	m.sell("--timeout", "10m")
	lone := m.user.Start("ask", "render a bowl", "--capability", "render", "--pin", "studio", "--budget", "0.5", "--json")
	lone.Await("in escrow")
	m.market = m.user.Serve("--trials=false") // The lone ask has the folder, and would keep it for as long as its job takes.
	m.hold.Store(false)
	unreviewed := souktest.Decode[session.Session](t, lone.Wait().Stdout).ID
	expect.Contains(t, m.market.Ended(t, first).Answer, "24")
	wantEarned(0)
	expect.Contains(t, m.user.Must("sessions", "show", first, "--server", m.market.URL), "souk accept "+first+" --server "+m.market.URL)
	expect.Contains(t, m.user.Must("accept", first), "Released 0.1 USDC")
	m.awaitEscrow(t, first, "accepted", 0, renderPrice, 0)
	wantEarned(renderPrice)

	t.Log("A declined job is refunded at once.")
	declined := m.render(t, "nonsense").ID
	expect.Equal(t, "its status", m.awaitEscrow(t, declined, "abandoned", 0, 0, renderPrice).Status, session.HireDeclined)
	m.verifyReceipt(t, declined)

	t.Log("A dispute stops the money, and the seller concedes.")
	conceded := m.render(t, "a kettle").ID
	id := souktest.JSON[wire.Dispute](m.user, "dispute", conceded).Escrow.ID
	wantExit(t, m.user.Run("dispute", conceded), 1, "already been disputed")
	open := souktest.JSON[wire.EscrowDisputes](m.studio, "disputes").Disputes
	if len(open) != 1 || open[0].ID != id || open[0].Input != `{"query":"a kettle"}` || open[0].Output != `{"status":"done","frames":24}` {
		t.Fatalf("the seller sees %+v", open)
	}
	wantExit(t, m.studio.Run("disputes", "decide", id, "--refund", "0"), 1, "only its arbiter")
	m.studio.Must("disputes", "refund", id)
	expect.Equal(t, "refunded at once", m.show(t, conceded).Refunded, renderPrice)

	t.Log("The arbiter shares the price.")
	ruled := m.render(t, "a cup").ID
	id = souktest.JSON[wire.Dispute](m.user, "dispute", ruled).Escrow.ID
	wantExit(t, m.user.Run("disputes", "decide", id, "--refund", "0.2"), 1, "at most the price")
	m.user.Must("disputes", "decide", id[:8], "--refund", "0.03")
	m.awaitEscrow(t, ruled, "ruled", 0, renderPrice*7/10, renderPrice*3/10)
	m.verifyReceipt(t, ruled)
	wantEarned(renderPrice * 17 / 10)
	souktest.Eventually(t, "both refunds are in the registry", func() bool {
		return souktest.Get[wire.Agents](t, m.market, "/api/agents?capability=render").Agents[0].JobsFailed == 2
	})

	t.Log("The buyer's node disputes an output with another hash, and the arbiter's node refunds it.")
	unruled := m.render(t, "a mug").ID
	m.forge.Store(true)
	expect.Contains(t, m.awaitEscrow(t, m.render(t, "a vase").ID, "ruled", 0, 0, renderPrice).Reason, "does not have the hash")
	m.forge.Store(false)

	t.Log("A node that was off triggers what is due: a review that has passed, and a dispute that no one decided.")
	m.user.Must("dispute", unruled)
	m.paywall.Kill()
	m.market.Kill()
	m.net.Advance(73 * time.Hour)
	m.market = m.user.Serve("--trials=false")
	m.awaitEscrow(t, unreviewed, "undisputed", 0, renderPrice, 0)
	m.awaitEscrow(t, unruled, "split", 0, renderPrice/2, renderPrice/2)
	wantEarned(renderPrice * 32 / 10)

	var spent money.Amount
	for _, s := range souktest.JSON[wire.Sessions](m.user, "sessions").Sessions {
		spent += s.Spent
	}
	expect.Equal(t, "what the sessions have spent", spent, renderPrice*32/10)
	expect.Equal(t, "what the wallet has lost", money.Amount(had-m.net.USDC(t, wallet)), spent)
	m.user.Must("audit")

	books := expect.Must(store.Open(t.Context(), filepath.Join(m.user.Dir, "souk.db")))
	expect.Must(books.Pool().ExecContext(t.Context(), "UPDATE postings SET amount = amount + 1 WHERE kind = 'refund' AND amount = ?", renderPrice/2))
	expect.NoError(t, books.Close())
	wantExit(t, m.user.Run("audit"), 1, "and its escrow is split with 0.05")
}

func TestAcceptingATableLeavesItsDisputedRowStopped(t *testing.T) {
	t.Parallel()
	m := newEscrowMarket(t)
	began := m.net.USDC(t, m.payee)
	wantEarned := func(jobs money.Amount) {
		t.Helper()
		expect.Equal(t, "the seller's earnings", money.Amount(m.net.USDC(t, m.payee)-began), jobs*renderPrice)
	}
	m.sell()
	scenes := filepath.Join(t.TempDir(), "scenes.csv")
	expect.NoError(t, os.WriteFile(scenes, []byte("id,query\n1,a teapot\n2,a kettle\n3,a cup\n"), 0o600))
	table := souktest.JSON[session.Session](m.user, "ask", "render for each row", "--file", scenes, "--share", "--budget", "0.5")
	expect.Equal(t, "what three rows cost", table.Spent, 3*renderPrice)
	id := table.ID

	m.user.Must("dispute", id, "--step", "s1/2")
	for _, flags := range [][]string{nil, {"--step", "s1"}} {
		expect.Contains(t, m.user.Must(append([]string{"accept", id}, flags...)...), "s1/2 stays disputed")
		wantEarned(2)
	}
	m.user.Must("accept", id, "--step", "s1/2")
	wantEarned(3)
}
