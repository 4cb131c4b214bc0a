// Package worldtest gives tests a log store for worlds, on a database of their own.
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

// LogStore makes a log store whose keeper is Key("keeper").
func LogStore(db *store.DB) *world.LogStore {
	return world.NewLogStore(db, Key("keeper"), slog.New(slog.DiscardHandler))
}

// Open opens a world until the test ends.
func Open[S world.State](tb testing.TB, logStore *world.LogStore, founding world.Founding) *world.World[S] {
	tb.Helper()
	w, err := world.Open[S](tb.Context(), logStore, founding)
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
