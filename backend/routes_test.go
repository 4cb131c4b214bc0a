package backend

import (
	"testing"

	"souk/internal/ops/config"
	"souk/internal/testkit/expect"
)

func TestACommandsOwnPortIsNeverOpen(t *testing.T) {
	for role, open := range map[config.Role]bool{config.Serve: true, config.Spend: false, config.Inspect: false} {
		n := &Node{Options: Options{Role: role, Settings: config.Settings{Network: config.Local}}, listener: &listener{loopback: true}}
		expect.Equal(t, "open", n.authenticator().Open, open)
	}
}
