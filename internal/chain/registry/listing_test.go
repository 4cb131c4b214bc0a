package registry_test

import (
	"errors"
	"strings"
	"testing"

	"souk/internal/chain/registry"
	"souk/internal/chain/registry/registrytest"
)

func TestValidateAgreesWithTheContract(t *testing.T) {
	t.Parallel()
	m := registrytest.Start(t)
	long := func(n int) string { return strings.Repeat("a", n) }
	check := func(listing registry.Listing, want error) {
		t.Helper()
		here, there := listing.Validate(), m.Contract.SimulateRegistration(t.Context(), m.Owner, listing)
		if !errors.Is(here, want) || !errors.Is(there, want) {
			t.Errorf("%#v: Validate says %v and the contract %v; want %v", listing, here, there, want)
		}
	}

	goodNames := []string{"a", "supply_wheat_flour", "a1_", long(48)}
	badNames := []string{"", "Math", "1st", "_a", "a-b", "a b", "a\n", "a\x00", "m\u0430th", long(49)}
	for _, field := range []struct {
		of        func(*registry.Listing) *string
		invalid   error
		good, bad []string
	}{
		{func(l *registry.Listing) *string { return &l.ID }, registry.ErrInvalidID, goodNames, badNames},
		{func(l *registry.Listing) *string { return &l.Capability }, registry.ErrInvalidCapability, goodNames, badNames},
		{
			func(l *registry.Listing) *string { return &l.Role }, registry.ErrInvalidRole,
			[]string{"SentimentAI", "3D", long(32)},
			[]string{"", "Price Feed", "Price_Feed", "Rôle", "A\n", long(33)},
		},
		{
			func(l *registry.Listing) *string { return &l.Description }, registry.ErrInvalidDescription,
			[]string{"", "Brüche, 分数, كسور <b>", "\u00a0\u2027\u202f\u2065\u206a\ufffd", long(200)},
			[]string{
				"a\nb", "a\tb", "\x1b[2J", "\x7f", "\u0085", "\u009f", "\u2028", "\u202e", "\u2066", "\u2069",
				"\xff", "\xed\xa0\x80", long(201), strings.Repeat("é", 101),
			},
		},
		{
			func(l *registry.Listing) *string { return &l.Endpoint }, registry.ErrInvalidEndpoint,
			[]string{"http://[::1]:80", "https://example.com/@me?to=a@b#c", "https://" + long(248)},
			[]string{
				"", "example.com", "ftp://example.com", "HTTP://example.com", "https://", "https:///a", "https://?a",
				"https://me:secret@example.com", "https://example.com/a b", "https://example.com\n", "https://é.example",
				"https://example.com/\xff", "https://" + long(249),
			},
		},
	} {
		for want, texts := range map[error][]string{nil: field.good, field.invalid: field.bad} {
			for _, text := range texts {
				listing := m.Listing("exact", "math", 1000)
				*field.of(&listing) = text
				check(listing, want)
			}
		}
	}

	for price, want := range map[int64]error{
		1: nil, registry.MaxPriceMicro: nil,
		0: registry.ErrInvalidPrice, -1: registry.ErrInvalidPrice, registry.MaxPriceMicro + 1: registry.ErrInvalidPrice,
	} {
		check(m.Listing("exact", "math", price), want)
	}

	for payee, want := range map[string]error{
		m.Contract.ID(): nil,
		"":              registry.ErrInvalidAddress,
		m.Owner.Seed():  registry.ErrInvalidAddress,
	} {
		listing := m.Listing("exact", "math", 1000)
		listing.Payee = payee
		check(listing, want)
		if err := listing.Validate(); err != nil && strings.Contains(err.Error(), m.Owner.Seed()) {
			t.Error("the error repeats a secret key")
		}
	}
}
