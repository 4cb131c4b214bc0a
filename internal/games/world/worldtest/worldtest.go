// Package worldtest gives tests a shelf for worlds, on a database of their own.
package worldtest

import (
	"crypto/sha256"
	"log/slog"
	"testing"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/games/world"
	"souk/internal/platform/store"
)

// Key gives the same key for the same name.
func Key(name string) *keypair.Full {
	key, _ := keypair.FromRawSeed(sha256.Sum256([]byte(name))) // Any 32 bytes are a seed.
	return key
}

// Shelf makes a shelf whose keeper is Key("keeper").
func Shelf(db *store.DB) *world.Shelf {
	return world.NewShelf(db, Key("keeper"), slog.New(slog.DiscardHandler))
}

// Open opens a world until the test ends.
func Open[S world.State](tb testing.TB, shelf *world.Shelf, founding world.Founding) *world.World[S] {
	tb.Helper()
	w, err := world.Open[S](tb.Context(), shelf, founding)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() {
		if err := w.Close(); err != nil {
			tb.Error(err)
		}
	})
	return w
}
