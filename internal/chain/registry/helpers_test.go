package registry_test

import (
	"errors"
	"testing"

	"souk/internal/chain/registry"
	"souk/internal/testkit/expect"
)

func errOf[T any](_ T, err error) error { return err }

func wantError(t *testing.T, got, want error) {
	t.Helper()
	if !errors.Is(got, want) {
		t.Errorf("error = %v; want %v", got, want)
	}
}

func ids(agents []registry.Agent) []string {
	var ids []string
	for _, agent := range agents {
		ids = append(ids, agent.ID)
	}
	return ids
}

// changesFrom follows the events to their end.
func changesFrom(t *testing.T, contract *registry.Contract, cursor registry.Cursor) (changes []registry.Change) {
	t.Helper()
	expect.NoError(t, contract.CatchUp(t.Context(), &cursor, 20, func(page registry.ChangePage) error {
		changes = append(changes, page.Changes...)
		return nil
	}))
	return changes
}
