package interop

import (
	"bufio"
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stellar/go-stellar-sdk/keypair"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/chain/localnet/localnettest"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/publicnet"
	"souk/x402"
	"souk/x402/stellar"
)

const price = 10_000

// purchase is what a client got for a request.
type purchase struct {
	Status     int             `json:"status"`
	Body       string          `json:"body"`
	Settlement x402.Settlement `json:"settlement"`
}

// officialSettings is the Settings of official/main.js.
type officialSettings struct {
	RPCURL             string `json:"rpcURL"`
	BuyerSecret        string `json:"buyerSecret"`
	SponsorSecret      string `json:"sponsorSecret"`
	PayTo              string `json:"payTo"`
	SoukFacilitatorURL string `json:"soukFacilitatorURL"`
}

// startOfficial runs the official packages. They ask the public Horizon for the pace of ledgers, and horizon answers.
func startOfficial(t *testing.T, node, certPath string, horizon http.Handler, settings officialSettings) (baseURL string) {
	command := proxiedPeer(t, asHorizon(t, horizon, certPath), node, "official/main.js")
	command.Env = append(command.Env, "NODE_EXTRA_CA_CERTS="+certPath)
	input, output := expect.Must(command.StdinPipe()), expect.Must(command.StdoutPipe())
	if err := command.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = command.Wait() }) // The test's context has ended it.
	if err := json.NewEncoder(input).Encode(settings); err != nil {
		t.Fatal(err)
	}
	line, err := bufio.NewReader(output).ReadString('\n')
	if err != nil {
		t.Fatalf("the official packages did not start: %v", err)
	}
	return strings.TrimSpace(line)
}

// shout is the twin of the handler in official/paywall.js.
func shout(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	if len(body) == 0 {
		w.WriteHeader(http.StatusUnprocessableEntity)
	}
	_, _ = w.Write(bytes.ToUpper(body))
}

func post(t *testing.T, client *http.Client, url, body string) purchase {
	t.Helper()
	response, err := client.Post(url, "text/plain", strings.NewReader(body))
	if err != nil {
		t.Fatal(err)
	}
	defer response.Body.Close()
	settlement, _ := x402.ReadSettlement(response.Header)
	return purchase{Status: response.StatusCode, Body: string(expect.Must(io.ReadAll(response.Body))), Settlement: settlement}
}

func TestEveryMixOfOfficialAndSoukRoles(t *testing.T) {
	node := expect.Program(t, "node")
	installed(t, "node", "node_modules/@x402/stellar")
	t.Parallel()
	const speed = 10
	net := publicnet.Start(t, 6*time.Second, speed)
	var buyer, seller, soukSponsor, channel, officialSponsor *keypair.Full
	var opening sync.WaitGroup
	opening.Go(func() { buyer = net.Account(t) })
	opening.Go(func() { seller = net.Account(t) })
	opening.Go(func() {
		soukSponsor, channel, officialSponsor = net.AccountWithoutTrustline(t), net.AccountWithoutTrustline(t), net.AccountWithoutTrustline(t)
	})
	opening.Wait()
	var pace, asked atomic.Int64
	pace.Store(int64(6 * time.Second))
	horizon := publicnet.Horizon(func() time.Duration { asked.Add(1); return time.Duration(pace.Load()) })

	// Only souk's roles get the rough provider, since the official ones give up at the first passing error.
	provider := publicnet.Serve(t, net.RPCURL, publicnet.Rough(speed))
	chain := expect.Must(stellar.NewChain(stellar.Config{Network: stellar.Testnet, RPCURL: provider.URL}))
	facilitator := expect.Must(stellar.NewFacilitator(chain.Channels(soukSponsor, channel), stellar.FacilitatorConfig{}))
	t.Cleanup(facilitator.Close)
	facilitatorURL := serve(t, x402.FacilitatorHandler(facilitator))
	rpcURL, certPath := serveTLS(t, net)
	official := startOfficial(t, node, certPath, horizon, officialSettings{
		RPCURL: rpcURL, BuyerSecret: buyer.Seed(), SponsorSecret: officialSponsor.Seed(), PayTo: seller.Address(),
		SoukFacilitatorURL: facilitatorURL,
	})

	facilitators := map[string]struct{ url, sponsor string }{
		"souk":     {facilitatorURL, soukSponsor.Address()},
		"official": {official + "/facilitator", officialSponsor.Address()},
	}
	paywalls := map[string]func(facilitator string) (url string){
		"souk": func(name string) string {
			paywall := expect.Must(x402.NewPaywall(x402.PaywallConfig{Chain: chain, Facilitator: &x402.RemoteFacilitator{URL: facilitators[name].url}}))
			route := x402.Route{
				Offer:      expect.Must(chain.Offer(seller.Address(), "0.001")),
				Extensions: expect.Must(x402.DescribeInput(json.RawMessage(`{"type":"string"}`), json.RawMessage(`"figs"`))),
			}
			return serve(t, paywall.Protect(route, http.HandlerFunc(shout)))
		},
		"official": func(name string) string { return official + "/paywall/" + name },
	}
	clients := map[string]func(t *testing.T, url, body string) purchase{
		"souk": func(t *testing.T, url, body string) purchase {
			return post(t, &http.Client{Transport: &x402.Transport{Payer: chain.Payer(buyer), MaxAmount: price}}, url, body)
		},
		"official": func(t *testing.T, target, body string) (got purchase) {
			report := post(t, http.DefaultClient, official+"/client?url="+url.QueryEscape(target), body)
			if err := json.Unmarshal([]byte(report.Body), &got); err != nil {
				t.Fatalf("the official client failed: %s", report.Body)
			}
			return got
		},
	}

	for client, buy := range clients {
		for paywall, sell := range paywalls {
			for name, facilitator := range facilitators {
				t.Run(fmt.Sprintf("%s client, %s paywall, %s facilitator", client, paywall, name), func(t *testing.T) {
					buyerHad, sellerHad := net.USDC(t, buyer.Address()), net.USDC(t, seller.Address())
					url := sell(name)
					if declined := buy(t, url, ""); declined.Status != http.StatusUnprocessableEntity || declined.Settlement.Success {
						t.Errorf("a request that the seller declines gives %+v", declined)
					}
					got := buy(t, url, "figs")
					if got.Status != http.StatusOK || got.Body != "FIGS" || !got.Settlement.Success || got.Settlement.Payer != buyer.Address() {
						t.Fatalf("got %+v", got)
					}
					paid, received := buyerHad-net.USDC(t, buyer.Address()), net.USDC(t, seller.Address())-sellerHad
					if paid != price || received != price {
						t.Errorf("the buyer paid %d units and the seller received %d, want %d", paid, received, price)
					}
					if sponsor := feePayer(t, net, got.Settlement.Transaction); sponsor != facilitator.sponsor {
						t.Errorf("%s paid the fee, and not the facilitator", sponsor)
					}
				})
			}
		}
	}

	// The official packages round the pace up, so 19 ledgers in 96 s count as 6 s each.
	for _, told := range []time.Duration{4 * time.Second, 96 * time.Second / 19, 7 * time.Second} {
		pace.Store(int64(told))
		for client, facilitator := range map[string]string{"souk": "official", "official": "souk"} {
			asked.Store(0)
			if got := clients[client](t, paywalls["souk"](facilitator), "figs"); !got.Settlement.Success || asked.Load() == 0 {
				t.Errorf("at %s a ledger, the %s client got %+v, and Horizon was asked %d times", told, client, got, asked.Load())
			}
		}
	}

	// That the facilitator does go by Horizon shows at a pace for which our payments last too long.
	pace.Store(int64(20 * time.Second))
	offer := expect.Must(chain.Offer(seller.Address(), "0.001"))
	payment := expect.Must(x402.Challenge{Version: x402.Version}.Pay(t.Context(), chain.Payer(buyer), offer))
	verdict := expect.Must((&x402.RemoteFacilitator{URL: facilitators["official"].url}).Verify(t.Context(), payment, offer))
	expect.Contains(t, verdict.Reason, "expiration_too_far")
}

func feePayer(t *testing.T, net *localnettest.Net, hash string) string {
	var envelope xdr.TransactionEnvelope
	if err := xdr.SafeUnmarshalBase64(net.Await(t, hash).EnvelopeXDR, &envelope); err != nil {
		t.Fatal(err)
	}
	return new(envelope.FeeAccount()).Address()
}
