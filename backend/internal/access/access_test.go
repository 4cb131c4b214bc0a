package access

import (
	"net/http"
	"net/http/httptest"
	"net/netip"
	"testing"

	"souk/internal/model/wire"
	"souk/internal/platform/safehttp"
	"souk/internal/platform/store/storetest"
)

func TestWhoMayRead(t *testing.T) {
	auth := New(Config{Keys: Keys{DB: storetest.Open(t)}, OwnerToken: "token", StayOpen: true, Hosts: []string{"example.com"}})
	key, err := auth.Keys.Create(t.Context(), wire.NewKey{Name: "a", PerQuery: 1, PerDay: 1})
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		open          bool
		secret        string
		owners, keyed bool
	}{
		{open: false},
		{open: true, owners: true},
		{open: true, secret: key.Secret, keyed: true},
		{open: false, secret: "token", owners: true, keyed: true},
	} {
		auth.Open = c.open
		request := httptest.NewRequest(http.MethodGet, "/", nil)
		request.Header.Set("X-Api-Key", c.secret)
		caller, err := auth.Identify(request)
		if err != nil || caller.MayRead("") != c.owners || caller.MayRead(key.ID) != c.keyed {
			t.Errorf("%+v: got %+v, %v", c, caller, err)
		}
	}
}

func TestAnOpenNodeNeedsAKeyFromAProxy(t *testing.T) {
	for _, header := range []string{"Accept", "Forwarded", "Via", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Real-IP"} {
		request := httptest.NewRequest(http.MethodGet, "http://localhost/", nil)
		request.Header.Set(header, "192.0.2.7")
		if caller, err := New(Config{Open: true, StayOpen: true}).Identify(request); err != nil || caller.MaySpend != (header == "Accept") {
			t.Errorf("with %s: got %+v, %v", header, caller, err)
		}
	}
}

func TestOnlyATrustedProxyNamesTheCaller(t *testing.T) {
	balancers := Proxies{netip.MustParsePrefix("10.0.0.0/24")}
	for _, c := range []struct {
		proxies               Proxies
		peer, forwarded, want string
	}{
		{nil, "10.0.0.1:1", "192.0.2.7", "10.0.0.1"},
		{balancers, "10.0.0.1:1", "192.0.2.7", "192.0.2.7"},
		{Proxies{}.With(netip.MustParseAddr("10.0.0.1")), "10.0.0.1:1", "192.0.2.7", "192.0.2.7"},
		{Proxies{}.With(netip.IPv4Unspecified()), "10.0.0.1:1", "192.0.2.7", "10.0.0.1"},
		{balancers, "10.0.0.1:1", "192.0.2.99, 192.0.2.7:4321, 10.0.0.2", "192.0.2.7"},
		{balancers, "127.0.0.1:1", "192.0.2.7, 10.0.0.2", "192.0.2.7"},
		{balancers, "10.0.0.1:1", "2001:db8::5", "2001:db8::"},
		{balancers, "192.0.2.7:1", "192.0.2.99, 10.0.0.2", "192.0.2.7"},
		{balancers, "10.0.0.1:1", "192.0.2.99, 127.0.0.1", "10.0.0.1"},
		{balancers, "10.0.0.1:1", "::ffff:127.0.0.1", "10.0.0.1"},
		{balancers, "10.0.0.1:1", "192.0.2.99, nonsense", "10.0.0.1"},
		{balancers, "10.0.0.1:1", "", "10.0.0.1"},
	} {
		request := httptest.NewRequest(http.MethodGet, "http://localhost/", nil)
		request.RemoteAddr = c.peer
		request.Header.Set("X-Forwarded-For", c.forwarded)
		request.RemoteAddr = c.proxies.Caller(request)
		if got := safehttp.CallerAddress(request).String(); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
		if caller, _ := New(Config{Open: true, StayOpen: true}).Identify(request); caller.MaySpend && c.forwarded != "" {
			t.Errorf("%+v: it may spend with no key", c)
		}
	}
}
