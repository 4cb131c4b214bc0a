//go:build unix

package nodes

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"souk/internal/chain/localnet/localnettest"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/platform/store"
	"souk/internal/platform/store/storetest"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
	"souk/x402"
	"souk/x402/stellar"
)

const sum = "What is 17 * 23?"

func TestThreeNodes(t *testing.T) {
	if testing.Short() {
		t.Skip("it runs three servers and PostgreSQL, and waits for takeovers")
	}
	c := startCluster(t)
	for _, part := range []struct {
		name string
		test func(*testing.T)
	}{
		{"they set up one market", c.testSetUp},
		{"a node that does not fit is refused", c.testRefusals},
		{"any node follows and cancels a session", c.testAnySession},
		{"a cancellation and a payment do not cross", c.testCancelRace},
		{"one key sent to all starts one query", c.testKeyRace},
		{"a cap holds when they race for it", c.testCapRace},
		{"one payment sent to all buys one job", c.testOnePayment},
		{"all serve the worlds", c.testWorldsEverywhere},
		{"a crash of the database loses nothing", c.testDatabaseCrash},
		{"a frozen node's query and worlds go on, and it wakes to pay nothing", c.testFreeze},
		{"a killed node's sale is finished by another", c.testKill},
		{"a node that is stopped hands over", c.testStop},
		{"the books agree with the chain", c.testBooks},
	} {
		if !t.Run(part.name, part.test) {
			return
		}
	}
}

func (c *cluster) testSetUp(t *testing.T) {
	uses, hosts := map[string]int{}, map[string]bool{}
	for _, n := range c.nodes {
		expect.Equal(t, "the registry", n.ContractID, c.nodes[0].ContractID)
		for _, channel := range souktest.Get[x402.Supported](t, n.Server, "/facilitator/supported").Signers["stellar:*"][1:] {
			uses[channel]++
		}
		for _, agent := range souktest.Get[wire.Agents](t, n.Server, "/api/agents").Agents {
			host, _, _ := strings.Cut(agent.Endpoint, "/agents/")
			hosts[host] = true
		}
	}
	expect.Equal(t, "different channel accounts", len(uses), 4*len(c.nodes))
	expect.Equal(t, "addresses in the listings", len(hosts), 1)
}

func (c *cluster) testRefusals(t *testing.T) {
	database, chain := "SOUK_DATABASE_URL="+c.database.URL, "SOUK_RPC_URL="+c.net.RPCURL
	fits := []string{database, chain, keySeed, souktest.WithCity}
	for _, wrong := range []struct{ change, complaint string }{
		{"SOUK_RPC_URL=", "must share a chain"},
		{"SOUK_RPC_URL=" + localnettest.Start(t).RPCURL, "find the registry"},
		{"SOUK_KEY_SEED=", "SOUK_KEY_SEED, or a copy"},
		{keySeed + ", and another", "the other nodes' manager key"},
		{"SOUK_NETWORK=testnet", "belongs to the local network"},
		{"CONTRACT_ID=CANOTHER", "belongs to the registry"},
		{"SOUK_PUBLIC_URL=http://127.0.0.1:1", "the same --public-url"},
		{"SOUK_CITY=false", "--city=true"},
		{strings.Replace(database, "/postgres?", "/missing?", 1), `"missing" does not exist`},
	} {
		result := souktest.New(t, append(slices.Clone(fits), wrong.change)...).Run("serve", "--listen", "127.0.0.1:0")
		if result.Status == 0 || !strings.Contains(result.Stderr, wrong.complaint) || strings.Contains(result.Stderr, storetest.Password) {
			t.Errorf("%s: status %d: %s", wrong.change, result.Status, result.Stderr)
		}
	}
	passing := souktest.New(t, fits...)
	expect.Equal(t, "a command in a folder of its own", souktest.JSON[session.Session](passing, "ask", sum).Status, session.Done)
	passing.Env = nil
	if result := passing.Run("ask", sum); !strings.Contains(result.Stderr, "needs --database-url") {
		t.Errorf("a shared folder with no database: %+v", result)
	}
}

func (c *cluster) testAnySession(t *testing.T) {
	const query = "Get the price of bitcoin, then multiply it by 3"
	reached, letGo := c.holdPrices(t, "BTC")
	id := c.nodes[0].Submit(t, souktest.Query(query), "Idempotency-Key", "once")
	<-reached
	expect.Equal(t, "a repeat at another node", c.nodes[1].Submit(t, souktest.Query(query), "Idempotency-Key", "once"), id)
	expect.Equal(t, "cancelling", c.nodes[2].Call(t, http.MethodPost, "/api/cancel/"+id, "").Status, http.StatusAccepted)
	go letGo()
	s := c.nodes[1].Ended(t, id)
	expect.Equal(t, "the session", s.Status, session.Cancelled)
	expect.Equal(t, "the hires after it was cancelled", len(s.Steps[1].Hires), 0)
}

// The cancellation has its session's row, and commits only once the node that is storing a payment waits for that row.
func (c *cluster) testCancelRace(t *testing.T) {
	spring := c.nodes[0].trap("simulateTransaction")
	id := c.nodes[0].Submit(t, souktest.Query(sum))
	locked, cancelled := make(chan struct{}), make(chan error)
	spring(func() {
		go func() {
			cancelled <- c.db.Write(t.Context(), func(tx *store.Tx) error {
				err := tx.Exec("UPDATE sessions SET cancelled = TRUE WHERE id = ?", id).Error
				close(locked)
				for awaited := false; err == nil && !awaited; {
					err = tx.Raw(`SELECT pg_sleep(0.01) IS NOT NULL AND EXISTS (
						SELECT FROM pg_locks WHERE NOT granted AND pg_backend_pid() = ANY (pg_blocking_pids(pid)))`).Scan(&awaited).Error
				}
				return err
			})
		}()
		<-locked
	})
	expect.NoError(t, <-cancelled)
	if s := c.nodes[1].Ended(t, id); s.Spent != 0 || s.Status != session.Cancelled {
		t.Errorf("a cancelled query was paid for: it is %s, and spent %s", s.Status, s.Spent)
	}
}

func (c *cluster) testKeyRace(t *testing.T) {
	before := c.balance(t)
	replies := inParallel(12, func(i int) souktest.Reply {
		return c.nodes[i%len(c.nodes)].Call(t, http.MethodPost, "/api/query", souktest.Query(sum), "Idempotency-Key", "raced")
	})
	for _, reply := range replies {
		expect.Equal(t, "a repeat's answer", reply.Body, replies[0].Body)
	}
	c.paidOnce(t, c.nodes[0].Ended(t, souktest.Decode[wire.Accepted](t, replies[0].Body).SessionID), before)
}

func (c *cluster) testCapRace(t *testing.T) {
	const affordable, asked = 4, 12
	first := c.nodes[0].Ended(t, c.nodes[0].Submit(t, souktest.Query(sum)))
	pinned := `{"query":"` + sum + `","pin":["` + first.Steps[0].Hires[0].Agent + `"]}`
	dailyCap, before := affordable*first.Spent, c.balance(t)
	key := souktest.JSON[wire.Key](c.nodes[0].user, "keys", "create", "racer", "--per-query", "1", "--per-day", dailyCap.String())
	authorization := []string{"Authorization", "Bearer " + key.Secret}
	replies := inParallel(asked, func(i int) souktest.Reply {
		return c.nodes[i%len(c.nodes)].Call(t, http.MethodPost, "/api/query", pinned, authorization...)
	})
	var spent money.Amount
	for _, reply := range replies {
		spent += c.nodes[2].Ended(t, souktest.Decode[wire.Accepted](t, reply.Body).SessionID, authorization...).Spent
	}
	expect.Equal(t, "spent by the sessions", spent, dailyCap)
	expect.Equal(t, "spent on the chain", before-c.balance(t), dailyCap)
}

func (c *cluster) testOnePayment(t *testing.T) {
	const path, body = "/agents/math/mth_exact", `{"expression":"6*7"}`
	challenge, err := x402.ReadChallenge(c.nodes[0].Call(t, http.MethodPost, path, body).Header)
	expect.NoError(t, err)
	chain, err := stellar.NewChain(stellar.Config{Network: stellar.Testnet, RPCURL: c.net.RPCURL})
	expect.NoError(t, err)
	buyer, offer, header := c.net.Account(t), challenge.Accepts[0], http.Header{}
	before := c.net.USDC(t, buyer.Address())
	payload, err := chain.Payer(buyer).Sign(t.Context(), offer)
	expect.NoError(t, err)
	expect.NoError(t, x402.Payment{Version: x402.Version, Accepted: offer, Payload: payload}.Attach(header))
	payment := []string{x402.HeaderPayment, header.Get(x402.HeaderPayment)}

	replies := inParallel(9, func(i int) souktest.Reply {
		return c.nodes[i%len(c.nodes)].Call(t, http.MethodPost, path, body, payment...)
	})
	transactions := map[string]bool{}
	for _, reply := range replies {
		settlement, err := x402.ReadSettlement(reply.Header)
		if err != nil || !settlement.Success || !strings.Contains(reply.Body, `"42"`) {
			t.Errorf("got %+v", reply)
		}
		transactions[settlement.Transaction] = true
	}
	expect.Equal(t, "transactions", len(transactions), 1)
	expect.Equal(t, "paid", money.Amount(before-c.net.USDC(t, buyer.Address())).Atomic(), offer.Amount)
	expect.Equal(t, "another job for it", c.nodes[1].Call(t, http.MethodPost, path, `{"expression":"1+1"}`, payment...).Status, http.StatusConflict)
}

func (c *cluster) testBooks(t *testing.T) {
	c.awaitQuiet(t)
	c.nodes[0].user.Must("audit")
	for _, n := range c.all {
		for _, unwanted := range []string{storetest.Password, "a query has stalled"} {
			if strings.Contains(n.Output(), unwanted) {
				t.Errorf("the log of %s has %q", n.URL, unwanted)
			}
		}
	}
}

func inParallel(count int, call func(int) souktest.Reply) []souktest.Reply {
	replies := make([]souktest.Reply, count)
	var group sync.WaitGroup
	for i := range replies {
		group.Go(func() { replies[i] = call(i) })
	}
	group.Wait()
	return replies
}
