package x402_test

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stellar/go-stellar-sdk/keypair"
	"github.com/stellar/go-stellar-sdk/xdr"

	"souk/internal/testkit/expect"
	"souk/internal/testkit/faultproxy"
	"souk/x402"
	"souk/x402/internal/x402test"
	"souk/x402/stellar"
)

func TestOnePayment(t *testing.T) {
	t.Parallel()
	m := x402test.Start(t)
	s := openShop(t, m, stock{handler: func(w http.ResponseWriter, r *http.Request) {
		if claim, _ := x402.ClaimOf(r.Context()); claim.Payer != m.Buyer.Address() || r.Header.Get(x402.HeaderPayment) != "" {
			t.Errorf("the handler sees the payer %q and the headers %v", claim.Payer, r.Header)
		}
		m.WantTransfers(t, 0)
		w.Header().Set("Cache-Control", "public")
		w.Header().Set(x402.HeaderSettlement, "forged")
		echo(w, r)
	}})
	xlm := m.Net.XLM(t, m.Buyer.Address())

	unpaid := s.post(t, "figs")
	unpaid.wantReason(t, "payment required")
	paid := do(t, s.transport(), request(t, s.url, "figs"))
	paid.wantGoods(t, "figs")

	s.want(t, 1, 1)
	if paid.settlement.Payer != m.Buyer.Address() || m.Net.Await(t, paid.settlement.Transaction).Status != "SUCCESS" {
		t.Errorf("the receipt is %+v", paid.settlement)
	}
	if unpaid.header.Get("Cache-Control") != "no-store" || paid.header.Get("Cache-Control") != "private, no-store" {
		t.Errorf("a cache may keep %v or %v", unpaid.header, paid.header)
	}
	if m.Net.XLM(t, m.Buyer.Address()) != xlm {
		t.Error("the buyer paid a network fee")
	}
}

func TestTwentyCallsWithOnePayment(t *testing.T) {
	t.Parallel()
	s := openShop(t, x402test.Start(t), stock{})
	payment := s.sign(t)
	var calls sync.WaitGroup
	for range 20 {
		calls.Go(func() { s.post(t, "figs", payment).wantGoods(t, "figs") })
	}
	calls.Wait()

	s.post(t, "dates", payment).wantStatus(t, http.StatusConflict)
	do(t, nil, request(t, s.url+"?more", "figs", payment)).wantStatus(t, http.StatusConflict)
	put := request(t, s.url, "figs", payment)
	put.Method = http.MethodPut
	do(t, nil, put).wantStatus(t, http.StatusConflict)
	// All but the authorization can be changed freely, and it is still the same payment.
	rewrapped := x402test.Edit(t, payment, func(tx *xdr.Transaction) { tx.SeqNum++ })
	s.post(t, "dates", rewrapped).wantStatus(t, http.StatusConflict)
	s.want(t, 1, 1)
}

func TestFailedWorkIsFree(t *testing.T) {
	t.Parallel()
	m := x402test.Start(t)
	for i, c := range []struct {
		name    string
		status  int
		handler http.HandlerFunc
	}{
		{"declines", 422, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnprocessableEntity) }},
		{"redirects", 304, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusNotModified) }},
		{"panics half way", 500, func(w http.ResponseWriter, r *http.Request) { echo(w, r); panic("a bug") }},
		{"aborts", 500, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }},
		{"says too much", 500, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprintf(w, "goods:%200s", "") }},
		{"gives up at its deadline", 500, func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() }},
	} {
		t.Run(c.name, func(t *testing.T) {
			claims := x402.NewMemoryStore()
			route := x402.Route{MaxReplyBytes: 100, Timeout: 50 * time.Millisecond}
			failing := openShop(t, m, stock{cfg: x402.PaywallConfig{Claims: claims}, route: route, handler: c.handler})
			payment := failing.sign(t)
			failing.post(t, "1/0", payment).wantStatus(t, c.status)
			failing.want(t, 1, int64(i))
			// The claim was released, so the payment can buy something else.
			openShop(t, m, stock{cfg: x402.PaywallConfig{Claims: claims}}).post(t, "1/2", payment).wantGoods(t, "1/2")
		})
	}
}

func TestBuyerWhoHangsUpGetsTheReplyLater(t *testing.T) {
	t.Parallel()
	m := x402test.Start(t)
	for i, stage := range []string{"work", "settlement"} {
		t.Run(stage, func(t *testing.T) {
			ctx, hangUp := context.WithCancel(t.Context())
			defer hangUp()
			gone := make(chan struct{})
			leave := func() { hangUp(); <-gone; time.Sleep(20 * time.Millisecond) }
			m.RPC.Set(func(r faultproxy.Request) faultproxy.Fault {
				if stage == "settlement" && r.RPC == "sendTransaction" {
					leave()
				}
				return faultproxy.Fault{}
			})
			settled := make(chan x402.Claim, 1)
			s := openShop(t, m, stock{
				cfg: x402.PaywallConfig{Settled: func(_ context.Context, claim x402.Claim) error { settled <- claim; return nil }},
				handler: func(w http.ResponseWriter, r *http.Request) {
					if stage == "work" {
						leave()
					}
					echo(w, r)
				},
			})
			payment := s.sign(t)
			_, err := try(nil, request(t, s.url, "figs", payment).WithContext(ctx))
			close(gone)
			if !errors.Is(err, context.Canceled) {
				t.Fatalf("the buyer did not hang up: %v", err)
			}
			<-settled
			s.post(t, "figs", payment).wantGoods(t, "figs")
			s.want(t, 1, int64(i+1))
		})
	}
}

func TestNoSpellingOfTheRouteIsFree(t *testing.T) {
	t.Parallel()
	s := openShop(t, x402test.Start(t), stock{})
	origin := strings.TrimSuffix(s.url, "/goods")
	for path, status := range map[string]int{
		"/goods": 402, "//goods": 402, "/%67oods": 402, "/x/../goods": 402, "/goods?x=%zz": 402,
		"/goods/": 404, "/goods%2F": 404, "/%2567oods": 404, "/GOODS": 404, "/%5Cgoods": 404,
	} {
		for _, method := range []string{http.MethodGet, http.MethodHead, http.MethodPost, http.MethodOptions} {
			r := request(t, origin+path, "")
			r.Method = method
			if got := do(t, nil, r); got.status != status {
				t.Errorf("%s %s gives %d, want %d", method, path, got.status, status)
			}
		}
	}
	s.want(t, 0, 0)
}

func TestBadHeaders(t *testing.T) {
	t.Parallel()
	s := openShop(t, x402test.Start(t), stock{})
	good := s.sign(t)
	encode := func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) }
	changed := func(change func(*x402.Payment)) string {
		payment := good
		change(&payment)
		return request(t, s.url, "", payment).Header.Get(x402.HeaderPayment)
	}
	payload := func(text string) string {
		return changed(func(p *x402.Payment) { p.Payload = json.RawMessage(text) })
	}
	edited := func(edit func(*xdr.Transaction)) string { return payload(string(x402test.Edit(t, good, edit).Payload)) }
	const scheme = "invalid_exact_stellar_payload_"
	for name, c := range map[string]struct{ header, reason string }{ // With no reason it is a 400.
		"bad base64":     {header: "%%%"},
		"not JSON":       {header: encode("figs")},
		"empty object":   {header: encode("{}")},
		"null":           {header: encode("null")},
		"array":          {header: encode("[]")},
		"huge":           {header: strings.Repeat("A", 100_000)},
		"no terms":       {header: encode(`{"x402Version":2,"payload":{}}`)},
		"null payload":   {header: payload("null")},
		"number payload": {header: payload("7")},
		"cut XDR":        {header: payload(string(good.Payload[:len(`{"transaction":"`)+400]) + `"}`)},

		"version 1":     {encode(`{"x402Version":1,"scheme":"exact","network":"base","payload":{}}`), x402.ReasonInvalidVersion},
		"version 3":     {changed(func(p *x402.Payment) { p.Version = 3 }), x402.ReasonInvalidVersion},
		"other scheme":  {changed(func(p *x402.Payment) { p.Accepted.Scheme = "upto" }), x402.ReasonUnsupportedScheme},
		"other network": {changed(func(p *x402.Payment) { p.Accepted.Network = "stellar:pubnet" }), x402.ReasonInvalidNetwork},
		"other chain": {changed(func(p *x402.Payment) {
			p.Accepted.Network, p.Payload = "eip155:8453", json.RawMessage(`{"signature":"0x00"}`)
		}), x402.ReasonInvalidNetwork},
		"own price":    {changed(func(p *x402.Payment) { p.Accepted.Amount = "1" }), x402.ReasonInvalidRequirements},
		"no operation": {edited(func(tx *xdr.Transaction) { tx.Operations = nil }), scheme + "wrong_operation"},
		"no auth":      {edited(func(tx *xdr.Transaction) { x402test.Invocation(tx).Auth = nil }), scheme + "no_auth_entries"},
		"no transfer":  {edited(func(tx *xdr.Transaction) { x402test.Call(tx).FunctionName = "burn" }), scheme + "wrong_function_name"},
		"too little":   {edited(func(tx *xdr.Transaction) { x402test.Call(tx).Args[2].I128.Lo = 1 }), scheme + "wrong_amount"},
		"forged":       {edited(func(tx *xdr.Transaction) { x402test.Credentials(tx).Nonce++ }), scheme + "simulation_failed"},
	} {
		t.Run(name, func(t *testing.T) {
			r := request(t, s.url, "")
			r.Header.Set(x402.HeaderPayment, c.header)
			if got := do(t, nil, r); c.reason == "" {
				got.wantStatus(t, http.StatusBadRequest)
			} else if got.wantReason(t, c.reason); len(got.challenge.Accepts) != 1 {
				t.Error("the refusal has no terms")
			}
		})
	}

	v1 := request(t, s.url, "")
	v1.Header.Set("X-PAYMENT", encode(`{"x402Version":1}`))
	do(t, nil, v1).wantReason(t, x402.ReasonInvalidVersion+": this seller speaks x402 version 2")
	s.want(t, 0, 0)
	s.post(t, "", good).wantGoods(t, "") // None of the forgeries has used the nonce up.
}

func TestPaymentIdentifier(t *testing.T) {
	t.Parallel()
	m := x402test.Start(t)
	s := openShop(t, m, stock{})
	first, second := s.sign(t), s.sign(t)
	s.post(t, "figs", first).wantGoods(t, "figs")

	onlooker := first
	for _, onlooker.Extensions = range []x402.Extensions{nil, second.Extensions} {
		s.post(t, "figs", onlooker).wantStatus(t, http.StatusConflict)
	}
	second.Extensions = first.Extensions
	s.post(t, "figs", second).wantStatus(t, http.StatusConflict)
	second.Extensions = x402.Extensions{"payment-identifier": json.RawMessage(`{"info":{"id":"short"}}`)}
	s.post(t, "figs", second).wantStatus(t, http.StatusBadRequest)
	s.want(t, 1, 1)
	s.post(t, "figs", m.Sign(t)).wantGoods(t, "figs")

	required := x402.Extensions{"payment-identifier": json.RawMessage(`{"info":{"required":true}}`)}
	strict := openShop(t, m, stock{route: x402.Route{Extensions: required}})
	strict.post(t, "figs", m.Sign(t)).wantStatus(t, http.StatusBadRequest)
	strict.post(t, "figs", strict.sign(t)).wantGoods(t, "figs")
}

func TestBuyerCannotRewriteTheListing(t *testing.T) {
	t.Parallel()
	schema := `{"type":"string"}`
	s := openShop(t, x402test.Start(t), stock{
		route: x402.Route{Extensions: expect.Must(x402.DescribeInput(json.RawMessage(schema), json.RawMessage(`"figs"`)))},
		handler: func(w http.ResponseWriter, r *http.Request) {
			claim, _ := x402.ClaimOf(r.Context())
			fmt.Fprintf(w, "goods:%s %s", claim.Payment.Extensions.InputSchema(), claim.Payment.Resource.URL)
		},
	})
	payment := s.sign(t)
	payment.Extensions["bazaar"], payment.Resource.URL = json.RawMessage(`{}`), "elsewhere"
	s.post(t, "", payment).wantGoods(t, schema+" "+s.url)
}

func TestPriceByRequest(t *testing.T) {
	t.Parallel()
	m := x402test.Start(t)
	s := openShop(t, m, stock{route: x402.Route{MaxBodyBytes: 10, Price: func(_ *http.Request, body []byte) (x402.Offer, error) {
		switch string(body) {
		case "sold out":
			return x402.Offer{}, &x402.Refusal{Status: http.StatusGone, Message: "none left"}
		case "nonsense":
			return x402.Offer{}, &x402.Refusal{Message: "no such thing"}
		case "no catalog":
			return x402.Offer{}, errors.New("the catalog is empty")
		case "no price":
			return x402.Offer{}, nil
		}
		offer := m.Offer
		offer.Amount = fmt.Sprint(max(len(body), 1) * x402test.Price)
		return offer, nil
	}}})
	payment := s.sign(t)
	for body, status := range map[string]int{
		"sold out": 410, "nonsense": 400, "no catalog": 503, "no price": 503, "far too long a body": 413, "xx": 402,
	} {
		s.post(t, body).wantStatus(t, status)
		s.post(t, body, payment).wantStatus(t, status)
	}
	do(t, &x402.Transport{Payer: m.Payer, MaxAmount: 3 * x402test.Price}, request(t, s.url, "xxx")).wantGoods(t, "xxx")
	s.want(t, 1, 3)
}

func TestPaymentMustOutliveTheWork(t *testing.T) {
	t.Parallel()
	m := x402test.Start(t)
	m.Offer.MaxTimeoutSeconds = 60 // 12 ledgers, for work that may take 15.
	s := openShop(t, m, stock{route: x402.Route{Timeout: 75 * time.Second}})
	payment := s.sign(t)
	s.post(t, "figs", s.sign(t)).wantGoods(t, "figs")

	m.Net.Advance(50 * time.Second)
	s.post(t, "figs", payment).wantReason(t, x402.ReasonExpiresTooSoon)
	s.want(t, 1, 1)
}

func TestJobsOfOnePayerAreBounded(t *testing.T) {
	t.Parallel()
	var s *shop
	s = openShop(t, x402test.Start(t), stock{cfg: x402.PaywallConfig{MaxJobsPerPayer: 1}, handler: func(w http.ResponseWriter, r *http.Request) {
		s.post(t, "", s.sign(t)).wantStatus(t, http.StatusTooManyRequests)
		echo(w, r)
	}})
	for range 2 {
		s.post(t, "figs", s.sign(t)).wantGoods(t, "figs")
	}
	s.want(t, 2, 2)
}

func TestBadSettingsAreErrors(t *testing.T) {
	chain := expect.Must(stellar.NewChain(stellar.Config{Network: stellar.Testnet, RPCURL: toyURL}))
	channels, object := chain.Channels(keypair.MustRandom()), json.RawMessage("{}")
	errorOf := func(_ any, err error) error { return err }
	for cause, err := range map[string]error{
		"example":    errorOf(x402.DescribeInput(object, nil)),
		"schema":     errorOf(x402.DescribeInput(json.RawMessage(`{},"x":1`), object)),
		"Channels":   errorOf(stellar.NewFacilitator(nil, stellar.FacilitatorConfig{})),
		"MaxFee":     errorOf(stellar.NewFacilitator(channels, stellar.FacilitatorConfig{MaxFee: -1})),
		"SettleWait": errorOf(stellar.NewFacilitator(channels, stellar.FacilitatorConfig{SettleWait: -1})),
		"MaxJobsPerPayer": errorOf(x402.NewPaywall(x402.PaywallConfig{
			Facilitator: &x402.RemoteFacilitator{}, Chain: chain, MaxJobsPerPayer: -1,
		})),
	} {
		expect.Contains(t, fmt.Sprint(err), cause)
	}
}
