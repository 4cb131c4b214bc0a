//go:build unix

package nodes

import (
	"flag"
	"testing"

	"souk/internal/chain/localnet/localnettest"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/platform/store/storetest"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/faultproxy"
	"souk/internal/testkit/souktest"
	"souk/internal/testkit/sourcestest"
)

var released = flag.String("released", "", "the `binary` of an earlier release, to upgrade from")

func TestAnUpgradeFinishesTheOpenWorkOfARelease(t *testing.T) {
	if *released == "" {
		t.Skip("it needs -released BINARY, which .ci/run builds")
	}
	t.Run("a folder", func(t *testing.T) { upgradeInMidPayment(t) })
	t.Run("PostgreSQL", func(t *testing.T) { upgradeInMidPayment(t, "SOUK_DATABASE_URL="+storetest.StartServer(t).URL, keySeed) })
}

func upgradeInMidPayment(t *testing.T, env ...string) {
	c := &cluster{net: localnettest.Start(t), sources: sourcestest.New(t)}
	n := &node{rpc: faultproxy.Start(t, c.net.RPCURL)}
	n.user = souktest.New(t, append(env, "SOUK_RPC_URL="+n.rpc.URL, souktest.Sources(c.sources.URLs))...)
	n.user.Binary, c.nodes = *released, []*node{n}
	flags := []string{"--trials=false", "--channels=4"}
	n.Server = n.user.Serve(flags...)
	before := c.balance(t)

	ids := []string{n.Ended(t, n.Submit(t, souktest.Query(sum))).ID}
	// One has sent its payment, and has a step still to begin. The other's reply is stored, and its settlement on the way.
	reached, letGo := c.holdPrices(t, "BTC")
	ids = append(ids, n.Submit(t, souktest.Query("Get the price of bitcoin, then multiply it by 3")))
	<-reached
	spring := n.trap("sendTransaction")
	ids = append(ids, n.Submit(t, souktest.Query(sum)))
	spring(n.Kill)
	letGo()

	n.user.Binary = ""
	n.Server = n.user.Serve(flags...)
	var spent money.Amount
	for _, id := range ids {
		s := n.Ended(t, id)
		expect.Equal(t, s.Query, s.Status, session.Done)
		for _, step := range s.Steps {
			expect.Equal(t, "the hires for "+step.Role, len(step.Hires), 1)
		}
		spent += s.Spent
	}
	expect.Equal(t, "the money that left the wallet", before-c.balance(t), spent)
	n.Interrupt()
	expect.Equal(t, "the exit status", n.Wait().Status, 0)
	n.user.Must("audit")
}
