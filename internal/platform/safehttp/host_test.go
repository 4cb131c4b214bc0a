package safehttp

import (
	"errors"
	"testing"
)

func TestCheckHostFollowsTheGuard(t *testing.T) {
	for _, host := range []string{"127.0.0.1", "::1", "::ffff:127.0.0.1", "localhost"} {
		if err := (Guard{}).CheckHost(t.Context(), host); !errors.Is(err, ErrPrivateAddress) {
			t.Errorf("%s gave %v", host, err)
		}
		if err := (Guard{Offline: true, Loopback: true}).CheckHost(t.Context(), host); err != nil {
			t.Errorf("%s, where loopback is allowed, gave %v", host, err)
		}
	}
}
