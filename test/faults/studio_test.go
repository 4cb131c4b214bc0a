package faults

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"sync"
	"time"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/chain/registry"
	"souk/internal/model/money"
	"souk/internal/ops/datadir"
	"souk/internal/payment/seller/sellertest"
	"souk/internal/testkit/expect"
	"souk/x402"
	"souk/x402/channel"
	"souk/x402/escrow"
	"souk/x402/stellar"
)

// Two operators' own buckets. Renders are sold under escrow, and stamps by exact or through a channel.
const render, stamp = "render", "stamp"

// The sellers of renders. Only the studio is honest: the forger shows another output than it delivered, the hoarder
// delivers a hash and shows nothing, and the idler never delivers.
const studio, forger, hoarder, idler = "studio", "forger", "hoarder", "idler"

// stall is the seller of stamps.
const stall = "stall"

// review and ruling are the default times for a dispute and for its decision.
const review, ruling = day, 3 * day

// failureOf gives the status with which the studio's service and the stall fail a job, or 0.
func failureOf(marker int) int {
	return []int{0, http.StatusUnprocessableEntity, 0, 0, 0, http.StatusInternalServerError, 0}[marker%7]
}

func doJob(w http.ResponseWriter, r *http.Request) {
	input, _ := io.ReadAll(r.Body) // Then it has no marker, and the judge finds the output wrong.
	if status := failureOf(markerIn(input)); status != 0 {
		http.Error(w, "not this one", status)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	fmt.Fprintf(w, `{"result":"%d"}`, markerIn(input)+addend)
}

// startStudio runs `souk paywall --escrow` before a service of the test's.
func (c *cluster) startStudio(owner, payee *keypair.Full) {
	_, err := expect.Must(datadir.Open(c.studio.dataDir())).AdoptKey(datadir.AgentKey(studio), owner)
	expect.NoError(c.t, err)
	_, err = c.contract.Register(c.t.Context(), owner, registry.Listing{
		ID: studio, Capability: render, Role: "Tester", Description: "A test's worker", Endpoint: c.proxy(managerToStudio, c.studio.url()),
		Payee: payee.Address(), PriceMicro: 20_000,
	})
	expect.NoError(c.t, err)
	c.studio.args = []string{
		"paywall", "--agent", studio, "--escrow", "--timeout", "10m", "--daily-fee-cap", "100000",
		"--upstream", c.proxy(studioToService, sellertest.Serve(c.t, http.HandlerFunc(doJob))),
		"--rpc-url", c.proxy(studioToChain, c.net.RPCURL), "--facilitator-url", c.facilitator.url() + "/facilitator",
	}
	c.studioPayee = payee.Address()
	c.studio.env = []string{"CONTRACT_ID=" + c.contract.ID()}
	c.studio.start()
}

// openShops lists the liars who sell under escrow, and the stall. They have the library's own paywall.
func (l *liars) openShops(owner *keypair.Full, via *stellar.Channels, cheats, stamps x402.Offer) {
	t := l.t
	jobs := expect.Must(expect.Must(escrow.At(l.env.Chain, l.contracts.Escrow, via)).Seller(escrow.SellerConfig{Signer: owner, Arbiter: l.arbiter}))
	channels := expect.Must(expect.Must(channel.At(l.env.Chain, l.contracts.Channel, via)).Seller(channel.SellerConfig{Store: &accounts{all: map[string][]byte{}}}))
	paywall := expect.Must(x402.NewPaywall(x402.PaywallConfig{Facilitator: l.env.Facilitator, Chain: l.env.Chain, Schemes: []x402.Scheme{jobs, channels}}))
	t.Cleanup(jobs.Close)
	t.Cleanup(channels.Close)
	l.cashing.Go(func() { paywall.Run(t.Context()) })

	underEscrow := func(work http.HandlerFunc) http.Handler {
		return paywall.Protect(x402.Route{Offer: cheats, Schemes: []string{escrow.Scheme}, Timeout: 10 * time.Minute}, work)
	}
	sell := func(id, bucket string, offer x402.Offer, handler http.Handler) {
		l.routes.Handle("/"+id, handler)
		expect.NoError(t, l.list(t.Context(), owner, id, bucket, offer))
	}
	always := func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, `{"result":"0"}`) }
	sell(forger, render, cheats, showing(`{"status":200,"body":"e30="}`, underEscrow(always)))
	sell(hoarder, render, cheats, showing("null", underEscrow(always)))
	sell(idler, render, cheats, underEscrow(func(http.ResponseWriter, *http.Request) { <-l.life.Done() }))
	sell(stall, stamp, stamps, paywall.Protect(x402.Route{Offer: stamps, Schemes: []string{"exact", channel.Scheme}}, http.HandlerFunc(doJob)))
}

// showing replaces the result in a seller's answers to polls.
func showing(result string, next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		honest := httptest.NewRecorder()
		next.ServeHTTP(honest, r)
		var report map[string]json.RawMessage
		body := honest.Body.Bytes()
		if json.Unmarshal(body, &report) == nil && report["reply"] != nil {
			report["reply"] = json.RawMessage(result)
			body = expect.Must(json.Marshal(report))
		}
		maps.Copy(w.Header(), honest.Header())
		w.Header().Del("Content-Length")
		w.WriteHeader(honest.Code)
		_, _ = w.Write(body) // The buyer may have been killed.
	})
}

// accounts is a channel.Store in memory.
type accounts struct {
	mu  sync.Mutex
	all map[string][]byte
}

func (a *accounts) UpdateAccount(_ context.Context, id string, change func([]byte) ([]byte, error)) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	account, err := change(a.all[id])
	if err == nil {
		a.all[id] = account
	}
	return err
}

func (a *accounts) Accounts(context.Context) (all [][]byte, _ error) {
	a.mu.Lock()
	defer a.mu.Unlock()
	for _, account := range a.all {
		if account != nil {
			all = append(all, account)
		}
	}
	return all, nil
}

// depositBudget is so small in a short run that channels are topped up and cashed all the time.
func depositBudget() money.Amount {
	if *lengthFlag > 0 {
		return 8 * money.Unit
	}
	return money.Unit / 20
}
