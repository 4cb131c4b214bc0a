package mcp

import (
	"encoding/json"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"souk/internal/model/wire"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
	"souk/x402"
)

func (m *market) ownWallet(t *testing.T) {
	buyer, nodeHad := m.net.Account(t), souktest.JSON[wire.Wallet](m.user, "wallet").USDC
	for _, c := range []*client{
		connect(t, overHTTP(m.URL+"/mcp?wallet=own", ""), withSessions), connect(t, stdio(t, m.user, "--own-wallet"), sessionless),
	} {
		tools := c.tools()
		expect.Equal(t, "only the node's own workers are for sale", tools["hire_math"] != nil && tools["hire_slow"] == nil && tools["ask"] == nil, true)
		const job = `{"expression":"17 * 23"}`
		unpaid := c.call("hire_math", job)
		terms := souktest.Decode[x402.Challenge](t, string(expect.Must(json.Marshal(unpaid.StructuredContent))))
		expect.Equal(t, "the unpaid call is an error", unpaid.IsError, true)
		expect.Equal(t, "the resource", souktest.Decode[x402.Challenge](t, unpaid.text).Resource, x402.Resource{URL: "mcp://tool/hire_math"})

		offer, had := terms.Accepts[0], m.net.USDC(t, buyer.Address())
		payment := x402.Payment{Version: x402.Version, Accepted: offer, Payload: expect.Must(m.env.Chain.Payer(buyer).Sign(t.Context(), offer))}
		pay := func(arguments string) (reply, x402.Settlement) {
			got := c.call("hire_math", arguments, mcp.Meta{"x402/payment": payment})
			return got, souktest.Decode[x402.Settlement](t, string(expect.Must(json.Marshal(got.Meta["x402/payment-response"]))))
		}
		failed, settlement := pay(`{"expression":"1/0"}`)
		expect.Equal(t, "a job that fails is an unsettled error", failed.IsError && !settlement.Success, true)
		expect.Equal(t, "its cost", had-m.net.USDC(t, buyer.Address()), 0)

		paid, first := pay(job)
		expect.Contains(t, paid.text, "391")
		expect.Equal(t, "settled", first.Success && !paid.IsError, true)
		repeat, second := pay(job)
		expect.Equal(t, "the repeat", repeat.text+second.Transaction, paid.text+first.Transaction)
		other, _ := pay(`{"expression":"2 + 2"}`)
		expect.Contains(t, other.text, "already used for another request")
		expect.Equal(t, "the cost of it all", had-m.net.USDC(t, buyer.Address()), expect.Must(offer.Units()))

		expect.Contains(t, c.call("hire_math", job, mcp.Meta{"x402/payment": "junk"}).text, "must be an x402 payment")
		expect.Contains(t, c.call("hire_math", `{}`).text, `"expression" is missing`)
		expect.Contains(t, c.call("hire_slow", `{}`).text, "hosts no such worker")
	}
	expect.Equal(t, "the node's wallet", souktest.JSON[wire.Wallet](m.user, "wallet").USDC, nodeHad)
}
