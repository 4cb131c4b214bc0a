package world_test

import (
	"encoding/json"
	"testing"

	"souk/internal/games/world"
	"souk/internal/games/world/worldtest"
	"souk/internal/platform/store"
	"souk/internal/platform/store/storetest"
)

// commons is the smallest game with a race in it: the first to claim a plot owns it.
type commons struct {
	Owners map[string]string `json:"owners"`
	Ticks  int               `json:"ticks"`
	Luck   int               `json:"luck"`
	Dice   world.Dice        `json:"dice"`
}

type claim struct {
	Plot string `json:"plot"`
}

var rules = world.Rules{
	Name: "commons", Version: 1,
	New: func(genesis world.Genesis) (world.State, error) {
		return &commons{Owners: map[string]string{}, Dice: genesis.Seed}, nil
	},
	Blank: func() world.State { return &commons{} },
}

func (c *commons) Apply(event world.Event) (any, error) {
	switch event.Type {
	case "tick":
		if !event.ByKeeper {
			return nil, world.ErrStranger
		}
		c.Ticks++
		c.Luck += c.Dice.Roll(100)
		return c.Ticks, nil
	case "claim":
		var wanted claim
		if err := json.Unmarshal(event.Params, &wanted); err != nil {
			return nil, world.Malformed("%v", err)
		}
		if c.Owners[wanted.Plot] != "" {
			return nil, world.Reject("taken", "%s is taken", wanted.Plot)
		}
		c.Owners[wanted.Plot] = event.Actor
		return nil, nil
	case "explode":
		c.Ticks = -1
		panic("a bug in the rules")
	}
	return nil, world.Malformed("no action is called %s", event.Type)
}

var (
	founding   = world.Founding{Name: "commons", Rules: rules, Seed: 7}
	alice, bob = worldtest.Key("alice"), worldtest.Key("bob")
)

type game struct {
	*world.World[*commons]
	tb       testing.TB
	db       *store.DB
	logStore *world.LogStore
}

func newGame(tb testing.TB) game {
	return openGame(tb, storetest.Open(tb))
}

// openGame is what a new process would see, whether or not the last one closed its world.
func openGame(tb testing.TB, db *store.DB) game {
	logStore := worldtest.LogStore(db)
	return game{worldtest.Open[*commons](tb, logStore, founding), tb, db, logStore}
}

func (g game) claim(player, plot string) world.Receipt {
	g.tb.Helper()
	key := worldtest.Key(player)
	action, err := world.Sign(key, g.Origin(), g.NextSeq(key.Address()), "claim", claim{plot})
	if err != nil {
		g.tb.Fatal(err)
	}
	receipt, err := g.Submit(g.tb.Context(), action)
	if err != nil {
		g.tb.Fatal(err)
	}
	return receipt
}

func (g game) tick(times int) {
	g.tb.Helper()
	err := g.Do(g.tb.Context(), func(turn *world.Turn[*commons]) error {
		for range times {
			if _, err := turn.Record("tick", nil); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		g.tb.Fatal(err)
	}
}

func (g game) checkpoint() world.Checkpoint {
	g.tb.Helper()
	checkpoint, err := g.Checkpoint()
	if err != nil {
		g.tb.Fatal(err)
	}
	return checkpoint
}

func (g game) verify() world.Verified {
	g.tb.Helper()
	verified, err := world.Verify(g.tb.Context(), g.logStore.Source(founding.Name), world.Verification{Rules: []world.Rules{rules}})
	if err != nil {
		g.tb.Fatal(err)
	}
	return verified
}

func (g game) sql(statement string, args ...any) {
	g.tb.Helper()
	if err := g.db.Write(g.tb.Context(), func(tx *store.Tx) error { return tx.Exec(statement, args...).Error }); err != nil {
		g.tb.Fatal(err)
	}
}
