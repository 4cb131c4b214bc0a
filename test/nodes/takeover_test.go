//go:build unix

package nodes

import (
	"bytes"
	"encoding/json"
	"net/http"
	"os"
	"sync"
	"syscall"
	"testing"
	"time"

	"souk/internal/model/session"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/faultproxy"
	"souk/internal/testkit/souktest"
)

// player is a character of the city, as its registration answers.
type player struct {
	AgentID, Token string
}

func (n *node) register(t *testing.T, name string) player {
	t.Helper()
	reply := n.Call(t, http.MethodPost, "/api/v1/agents/register", `{"name":"`+name+`"}`)
	if reply.Status != http.StatusCreated {
		t.Fatalf("registering %s: %d %s", name, reply.Status, reply.Body)
	}
	return souktest.Decode[player](t, reply.Body)
}

// awaitPlayer allows only one answer, beside the player's state: to try again.
func (n *node) awaitPlayer(t *testing.T, p player) {
	t.Helper()
	souktest.Eventually(t, "the city answers", func() bool {
		reply := n.Call(t, http.MethodGet, "/api/v1/agents/"+p.AgentID+"/state", "", "Authorization", "Bearer "+p.Token)
		if reply.Status != http.StatusOK && (reply.Status != http.StatusServiceUnavailable || reply.Header.Get("Retry-After") == "") {
			t.Fatalf("got %+v", reply)
		}
		return reply.Status == http.StatusOK
	})
}

func (c *cluster) testWorldsEverywhere(t *testing.T) {
	writer, other := c.writer(t)
	writer.awaitPlayer(t, other.register(t, "Relayed"))
	for _, path := range []string{"/world/city/checkpoint", "/api/v1/city", "/api/v1/market", "/city/briefing.md", "/play.md", "/game/controls/x"} {
		expect.Equal(t, path, other.Call(t, http.MethodGet, path, "").Status, writer.Call(t, http.MethodGet, path, "").Status)
	}
	expect.Equal(t, "an unknown host", other.Call(t, http.MethodGet, "/api/v1/city", "", "Host", "souk.invalid").Status, http.StatusForbidden)
	before := c.balance(t)
	c.paidOnce(t, other.Ended(t, other.Submit(t, souktest.Query("price of flour in the city"))), before)
	before = c.balance(t)
	c.paidOnce(t, other.Ended(t, other.Submit(t, souktest.Query("buy 1 flour"))), before)
}

func (c *cluster) testDatabaseCrash(t *testing.T) {
	before := c.balance(t)
	reached, letGo := c.holdPrices(t, "ETH")
	id := c.nodes[0].Submit(t, souktest.Query("What is the price of ethereum?"))
	<-reached
	c.database.Crash()
	letGo()
	c.database.Start()
	c.paidOnce(t, c.nodes[1].Ended(t, id), before)
}

// trap holds the node's next call of a method for a transfer. The function that it returns waits for that call, does the
// harm, and lets the call go on.
func (n *node) trap(method string) (spring func(harm func()) time.Time) {
	caught, done, once := make(chan struct{}), make(chan struct{}), sync.Once{}
	n.rpc.Set(func(request faultproxy.Request) faultproxy.Fault {
		var params struct{ Transaction []byte }
		if request.RPC == method && json.Unmarshal(request.Params, &params) == nil && bytes.Contains(params.Transaction, []byte("transfer")) {
			once.Do(func() { close(caught); <-done })
		}
		return faultproxy.Fault{}
	})
	return func(harm func()) time.Time {
		defer close(done)
		<-caught
		harm()
		return time.Now()
	}
}

func (c *cluster) testFreeze(t *testing.T) {
	frozen, other := c.writer(t)
	citizen, judge := other.register(t, "Survivor"), souktest.New(t)
	judge.Must("world", "verify", other.URL)
	before := c.balance(t)

	// It has checked that the query is its own, and is about to store a payment for it.
	spring := frozen.trap("simulateTransaction")
	id := frozen.Submit(t, souktest.Query(sum))
	stopped := spring(func() { frozen.Signal(syscall.SIGSTOP) })
	var city sync.WaitGroup
	city.Go(func() {
		other.awaitPlayer(t, citizen)
		t.Logf("takeover: the city answered %.1f s after its writer froze", time.Since(stopped).Seconds())
	})
	s := other.Ended(t, id)
	t.Logf("takeover: the query ended %.1f s after its node froze", time.Since(stopped).Seconds())
	city.Wait()
	other.register(t, "Newcomer")

	frozen.Signal(syscall.SIGCONT)
	frozen.Await("joining the other nodes again")
	souktest.Eventually(t, "it serves again", func() bool {
		urls, err := c.db.Others(t.Context())
		return err == nil && len(urls) == len(c.nodes) && frozen.Call(t, http.MethodGet, "/healthz", "").Status == http.StatusOK
	})
	c.paidOnce(t, s, before)
	expect.Equal(t, "the session, at the node that woke", frozen.Ended(t, id).Spent, s.Spent)
	frozen.awaitPlayer(t, citizen)
	if verdict := souktest.JSON[struct{ SeenBefore int }](judge, "world", "verify", other.URL); verdict.SeenBefore == 0 {
		t.Error("the log was not compared with the one from before the takeover")
	}
}

func (c *cluster) testKill(t *testing.T) {
	_, killed := c.writer(t)
	before := c.balance(t)
	// It holds the claim, has stored the reply, and its settlement is on the way to the chain.
	spring := killed.trap("sendTransaction")
	c.drop(killed)
	id := killed.Submit(t, souktest.Query(sum))
	stopped := spring(killed.Kill)
	s := c.nodes[0].Ended(t, id)
	t.Logf("takeover: the query ended %.1f s after its node was killed", time.Since(stopped).Seconds())
	c.paidOnce(t, s, before)
}

func (c *cluster) testStop(t *testing.T) {
	leaving, other := c.writer(t)
	citizen, before := other.register(t, "Stayer"), c.balance(t)
	reached, letGo := c.holdPrices(t, "SOL")
	id := leaving.Submit(t, souktest.Query("What is the price of solana?"))
	<-reached
	stopped := time.Now()
	leaving.Signal(os.Interrupt)
	<-reached
	t.Logf("hand-over: another node was at work on the query %.1f s after the signal", time.Since(stopped).Seconds())
	letGo()
	expect.Equal(t, "the exit status", leaving.Wait().Status, 0)
	c.drop(leaving)
	c.paidOnce(t, other.Ended(t, id), before)
	other.awaitPlayer(t, citizen)
	expect.Equal(t, "a purchase from the city", other.Ended(t, other.Submit(t, souktest.Query("buy 1 flour"))).Status, session.Done)
}
