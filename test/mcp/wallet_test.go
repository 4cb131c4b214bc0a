package mcp

import (
	"encoding/json"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"souk/internal/souktest"
	"souk/internal/wire"
	"souk/x402"
)

func (m *market) ownWallet(t *testing.T) {
	buyer, nodeHad := m.net.Account(t), souktest.JSON[wire.Wallet](m.user, "wallet").USDC
	for _, c := range []*client{
		connect(t, overHTTP(m.URL+"/mcp?wallet=own", ""), withSessions), connect(t, stdio(t, m.user, "--own-wallet"), sessionless),
	} {
		tools := c.tools()
		equal(t, "only the node's own workers are for sale", tools["hire_math"] != nil && tools["hire_slow"] == nil && tools["ask"] == nil, true)
		const job = `{"expression":"17 * 23"}`
		unpaid := c.call("hire_math", job)
		terms := souktest.Decode[x402.Challenge](t, string(must(json.Marshal(unpaid.StructuredContent))))
		equal(t, "the unpaid call is an error", unpaid.IsError, true)
		equal(t, "the resource", souktest.Decode[x402.Challenge](t, unpaid.text).Resource, x402.Resource{URL: "mcp://tool/hire_math"})

		offer, had := terms.Accepts[0], m.net.USDC(t, buyer.Address())
		payment := x402.Payment{Version: x402.Version, Accepted: offer, Payload: must(m.street.Chain.Payer(buyer).Sign(t.Context(), offer))}
		pay := func(arguments string) (reply, x402.Settlement) {
			got := c.call("hire_math", arguments, mcp.Meta{"x402/payment": payment})
			return got, souktest.Decode[x402.Settlement](t, string(must(json.Marshal(got.Meta["x402/payment-response"]))))
		}
		failed, settlement := pay(`{"expression":"1/0"}`)
		equal(t, "a job that fails is an unsettled error", failed.IsError && !settlement.Success, true)
		equal(t, "its cost", had-m.net.USDC(t, buyer.Address()), 0)

		paid, first := pay(job)
		contains(t, paid.text, "391")
		equal(t, "settled", first.Success && !paid.IsError, true)
		repeat, second := pay(job)
		equal(t, "the repeat", repeat.text+second.Transaction, paid.text+first.Transaction)
		other, _ := pay(`{"expression":"2 + 2"}`)
		contains(t, other.text, "already used for another request")
		equal(t, "the cost of it all", had-m.net.USDC(t, buyer.Address()), must(offer.Units()))

		contains(t, c.call("hire_math", job, mcp.Meta{"x402/payment": "junk"}).text, "must be an x402 payment")
		contains(t, c.call("hire_math", `{}`).text, `"expression" is missing`)
		contains(t, c.call("hire_slow", `{}`).text, "hosts no such worker")
	}
	equal(t, "the node's wallet", souktest.JSON[wire.Wallet](m.user, "wallet").USDC, nodeHad)
}
