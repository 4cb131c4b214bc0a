package interop

import (
	"bytes"
	"encoding/json"
	"net/http"
	"slices"
	"strings"
	"testing"

	"souk/internal/chain/localnet/localnettest"
	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
	"souk/x402"
)

// marketVisit is what official/mcp-market.js prints.
type marketVisit struct {
	Capped map[string]struct {
		Listed, SpentOut, Progress []string
		Bought, Stale              session.Session
	}
	OwnWallet struct {
		Output     struct{ Result string }
		Settlement x402.Settlement
	}
}

func TestTheOfficialMCPClientBuysFromTheMarket(t *testing.T) {
	node := expect.Program(t, "node")
	installed(t, "node", "node_modules/@modelcontextprotocol/sdk")
	t.Parallel()
	user := souktest.New(t)
	server := user.Serve("--trials=false", "--open", "--tls-listen", "127.0.0.1:0")
	var secure struct{ TLSURL, Certificate string }
	if err := json.NewDecoder(strings.NewReader(server.Output())).Decode(&secure); err != nil {
		t.Fatal(err)
	}
	net := localnettest.Dial(t, server.URL)
	buyer, operator := net.Account(t), net.Account(t)
	contract := expect.Must(registry.At(stellarrpc.NewClient(stellarrpc.Config{URL: net.RPCURL, Network: stellarrpc.Testnet}), server.ContractID))
	listing := registry.Listing{
		ID: "tides", Capability: "tides", Role: "Tides", Endpoint: serve(t, http.NotFoundHandler()), Payee: operator.Address(), PriceMicro: 1,
	}
	oneJob, had := souktest.JSON[session.Session](user, "plan", "what is 17 * 23?").Total, net.USDC(t, buyer.Address())
	key := souktest.JSON[wire.Key](user, "keys", "create", "agent", "--per-query", oneJob.String(), "--per-day", oneJob.String())

	command, _ := peer(t, node, "official/mcp-market.js")
	command.Env = append(command.Env, "NODE_EXTRA_CA_CERTS="+secure.Certificate)
	command.Stdin = bytes.NewReader(expect.Must(json.Marshal(map[string]any{
		"url": server.URL, "apiKey": key.Secret, "rpcURL": secure.TLSURL + "/rpc", "buyerSecret": buyer.Seed(),
		"stdio": stdioOf(user, "mcp", "--per-day", oneJob.String()),
		"operatorURL": serve(t, http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
			if _, err := contract.Register(r.Context(), operator, listing); err != nil {
				t.Error(err)
			}
		})),
	})))
	printed, err := command.Output()
	if err != nil {
		t.Fatalf("%v\n%s", err, server.Output())
	}

	visit := souktest.Decode[marketVisit](t, string(printed))
	for _, transport := range []string{"http", "stdio"} {
		saw := visit.Capped[transport]
		if !slices.Contains(saw.Listed, "hire_tides") || !slices.Contains(saw.Listed, "hire_math") || slices.Contains(saw.SpentOut, "hire_math") {
			t.Errorf("%s: the tools were %v, then %v", transport, saw.Listed, saw.SpentOut)
		}
		if saw.Bought.Status != session.Done || saw.Bought.Spent != oneJob || !strings.Contains(saw.Bought.Answer, "391") || len(saw.Progress) == 0 {
			t.Errorf("%s: bought %+v, with the progress %q", transport, saw.Bought, saw.Progress)
		}
		if saw.Stale.Status != session.Declined || saw.Stale.Spent != 0 {
			t.Errorf("%s: the stale call gave %+v", transport, saw.Stale)
		}
	}
	if own := visit.OwnWallet; own.Output.Result != "391" || !own.Settlement.Success || had-net.USDC(t, buyer.Address()) != int64(oneJob) {
		t.Errorf("its own wallet: %+v", own)
	}
}
