package access

import (
	"net/http"
	"net/http/httptest"
	"testing"

	"souk/internal/store/storetest"
	"souk/internal/wire"
)

func TestWhoMayRead(t *testing.T) {
	gate := &Gate{Keys: Keys{DB: storetest.Open(t)}, OwnerToken: "token", Hosts: []string{"example.com"}}
	key, err := gate.Keys.Create(t.Context(), wire.NewKey{Name: "a", PerQuery: 1, PerDay: 1})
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
		gate.Open = c.open
		request := httptest.NewRequest(http.MethodGet, "/", nil)
		request.Header.Set("X-Api-Key", c.secret)
		caller, err := gate.Identify(request)
		if err != nil || caller.MayRead("") != c.owners || caller.MayRead(key.ID) != c.keyed {
			t.Errorf("%+v: got %+v, %v", c, caller, err)
		}
	}
}
