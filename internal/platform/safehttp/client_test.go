package safehttp

import (
	"errors"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"strings"
	"testing"
)

// Check is a pure function: none of these addresses is dialled.
func TestGuardCheck(t *testing.T) {
	lan := Guard{Allow: []netip.Prefix{netip.MustParsePrefix("10.1.0.0/16")}}
	for _, c := range []struct {
		guard   Guard
		address string
		allowed bool
	}{
		{Guard{}, "8.8.8.8:8402", true},
		{Guard{}, "[2606:4700::1]:443", true},
		{Guard{}, "127.0.0.1:80", false},
		{Guard{}, "[::ffff:127.0.0.1]:80", false},
		{Guard{}, "0.0.0.0:80", false},
		{Guard{Loopback: true}, "[::1]:80", true},
		{Guard{Loopback: true}, "169.254.1.1:80", false},
		{Guard{Loopback: true}, "[fe80::1%eth0]:80", false},
		{lan, "10.1.2.3:80", true},
		{lan, "10.2.2.3:80", false},
	} {
		if err := c.guard.Check(netip.MustParseAddrPort(c.address)); (err == nil) != c.allowed {
			t.Errorf("%+v on %s: %v", c.guard, c.address, err)
		}
	}
}

func TestGuardedClientChecksWhatItDials(t *testing.T) {
	server := httptest.NewServer(http.NotFoundHandler())
	defer server.Close()
	byName := strings.Replace(server.URL, "127.0.0.1", "localhost", 1)
	if _, err := Guarded(Guard{}).Get(byName); !errors.Is(err, ErrPrivateAddress) {
		t.Errorf("loopback by name: %v", err)
	}
	if _, err := Guarded(Guard{Loopback: true, Offline: true}).Get(byName); err != nil {
		t.Errorf("allowed loopback: %v", err)
	}
}

func TestOfflineRefusesBeforeResolving(t *testing.T) {
	if _, err := Trusted(true).Get("http://souk.invalid/"); !errors.Is(err, ErrOffline) {
		t.Errorf("got %v", err)
	}
}

func TestReadAll(t *testing.T) {
	if data, err := ReadAll(strings.NewReader("abc"), 3); err != nil || string(data) != "abc" {
		t.Errorf("at the limit: %q, %v", data, err)
	}
	if _, err := ReadAll(strings.NewReader("abcd"), 3); !errors.Is(err, ErrTooLarge) {
		t.Errorf("over the limit: %v", err)
	}
}
