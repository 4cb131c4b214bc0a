package bridge

import (
	"errors"
	"strings"
	"testing"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/games/city"
	"souk/internal/games/world"
	"souk/internal/games/world/worldtest"
	"souk/internal/model/capability"
	"souk/internal/platform/store/storetest"
)

func TestTheCitysSourcesDeclineWhatTheyCannotObey(t *testing.T) {
	b := New(Config{Registry: Registry{Key: keypair.MustRandom()}, World: worldtest.Open[*city.State](t, worldtest.LogStore(storetest.Open(t)), world.Founding{Name: "city", Rules: city.Rules})})
	for _, field := range []string{`"date":"2024-01-01"`, `"since":"2024-01-01T00:00:00Z"`, `"exclude":["bread"]`, `"tone":"negative"`} {
		for _, worker := range b.sources() {
			_, err := worker.Run(t.Context(), capability.Job{Input: []byte(`{"product":"flour",` + field + `}`)})
			name, _, _ := strings.Cut(field, ":")
			if declined, ok := errors.AsType[*capability.Declined](err); !ok || !strings.Contains(declined.Reason, "take no "+name) {
				t.Errorf("%s with %s: %v", worker.Capability, field, err)
			}
		}
	}
	if err := checkUnfiltered([]byte(`{"topic":"flour","exclude":[],"date":""}`)); err != nil {
		t.Error(err)
	}
}
