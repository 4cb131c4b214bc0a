package x402_test

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"souk/internal/testkit/expect"
	"souk/x402"
	"souk/x402/internal/x402test"
)

func TestAPageOfAnAllowedSiteCanBuy(t *testing.T) {
	t.Parallel()
	const site = "https://shop.example"
	s := openShop(t, x402test.Start(t), stock{cfg: x402.PaywallConfig{AllowOrigins: []string{site}}, handler: func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Access-Control-Allow-Origin", "https://upstream.example")
		w.Header().Set("Access-Control-Expose-Headers", "ETag")
		echo(w, r)
	}})
	from := func(origin, method string, payment ...x402.Payment) answer {
		r := request(t, s.url, "x", payment...)
		r.Method = method
		r.Header.Set("Origin", origin)
		r.Header.Set("Access-Control-Request-Method", http.MethodPost)
		r.Header.Set("Access-Control-Request-Headers", "access-control-expose-headers,payment-signature")
		return do(t, nil, r)
	}
	preflight := from(site, http.MethodOptions)
	preflight.wantStatus(t, http.StatusNoContent)
	expect.Contains(t, preflight.header.Get("Access-Control-Allow-Headers"), "payment-signature", "access-control-expose-headers")
	paid := from(site, http.MethodPost, s.sign(t))
	paid.wantGoods(t, "x")
	for _, got := range []answer{preflight, from(site, http.MethodPost), paid} {
		expect.Equal(t, "the allowed origin", got.header.Get("Access-Control-Allow-Origin"), site)
		expect.Contains(t, strings.Join(got.header.Values("Access-Control-Expose-Headers"), ","), x402.HeaderChallenge, x402.HeaderSettlement)
	}
	stranger := from("https://other.example", http.MethodOptions)
	stranger.wantStatus(t, http.StatusPaymentRequired)
	expect.Equal(t, "what another site is allowed", stranger.header.Get("Access-Control-Allow-Origin"), "")
	s.want(t, 1, 1)
}

func TestAResourceIsNamedAsItsBuyerCalledIt(t *testing.T) {
	t.Parallel()
	m := x402test.Start(t)
	for _, c := range []struct{ public, peer, proto, host, want string }{
		{"", "127.0.0.1:1", "https", "shop.example", "https://shop.example/goods"},
		{"", "[::1]:1", "http, https", "forged.example, shop.example:8443", "https://shop.example:8443/goods"},
		{"", "127.0.0.1:1", "javascript", "shop.example/path", "http://inner/goods"},
		{"", "192.0.2.1:1", "https", "forged.example", "http://inner/goods"},
		{"https://shop.example/api/", "127.0.0.1:1", "http", "forged.example", "https://shop.example/api/goods"},
	} {
		r, reply := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "http://inner/goods", nil), httptest.NewRecorder()
		r.RemoteAddr, r.Header = c.peer, http.Header{"X-Forwarded-Proto": {c.proto}, "X-Forwarded-Host": {c.host}}
		m.Paywall(t, x402.PaywallConfig{PublicURL: c.public}).Protect(x402.Route{Offer: m.Offer}, http.NotFoundHandler()).ServeHTTP(reply, r)
		expect.Equal(t, "the resource", expect.Must(x402.ReadChallenge(reply.Header())).Resource.URL, c.want)
	}
	_, err := x402.NewPaywall(x402.PaywallConfig{Facilitator: m.Facilitator, Chain: m.Chain, PublicURL: "shop.example", AllowOrigins: []string{"https://shop.example/"}})
	if err == nil {
		t.Fatal("a URL with no scheme and an origin with a path were taken")
	}
	expect.Contains(t, err.Error(), "PublicURL", "AllowOrigins")
}
