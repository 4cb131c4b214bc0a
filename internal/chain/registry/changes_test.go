package registry_test

import (
	"errors"
	"testing"

	"souk/internal/chain/registry"
	"souk/internal/chain/registry/registrytest"
	"souk/internal/testkit/expect"
)

func TestCatchUpResumesAtThePageThatWasNotHandled(t *testing.T) {
	t.Parallel()
	market := registrytest.Start(t)
	_, start, err := market.Contract.Checkpoint(t.Context())
	expect.NoError(t, err)
	market.Register(t, "adder", "math", 1000)

	cursor, refusal := start, errors.New("the page could not be stored")
	refuse := func(registry.ChangePage) error { return refusal }
	expect.Equal(t, "the visitor's error is passed on", errors.Is(market.Contract.CatchUp(t.Context(), &cursor, 20, refuse), refusal), true)
	expect.Equal(t, "the cursor after a refused page", cursor, start)
	expect.Equal(t, "the limit is named", errors.Is(market.Contract.CatchUp(t.Context(), &cursor, 0, refuse), registry.ErrTooManyPages), true)

	changes := 0
	for range 2 {
		expect.NoError(t, market.Contract.CatchUp(t.Context(), &cursor, 20, func(page registry.ChangePage) error {
			changes += len(page.Changes)
			return nil
		}))
	}
	expect.Equal(t, "changes seen by two calls", changes, 1)
}
