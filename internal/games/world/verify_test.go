package world_test

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"golang.org/x/mod/sumdb/tlog"

	"souk/internal/games/world"
	"souk/internal/platform/plaintext"
)

// copied is a log as a server that cannot be trusted may serve it, three events to a page.
type copied struct {
	checkpoint world.Checkpoint
	world.Page
}

type served struct{ *copied }

func (s served) Checkpoint(context.Context) (world.Checkpoint, error) {
	return s.checkpoint, nil
}

func (s served) Page(_ context.Context, from int64) (world.Page, error) {
	to := min(int(from)+3, len(s.Events))
	return world.Page{Events: s.Events[from:to], Hashes: s.Hashes[from:to]}, nil
}

func (g game) copy() *copied {
	page, err := g.logStore.Page(g.tb.Context(), founding.Name, 0, world.PageEvents)
	if err != nil {
		g.tb.Fatal(err)
	}
	return &copied{g.checkpoint(), page}
}

func (c *copied) replace(at int, old, with string) {
	c.Events[at] = bytes.Replace(c.Events[at], []byte(old), []byte(with), 1)
}

func (c *copied) drop(at int) {
	c.Events, c.Hashes = slices.Delete(c.Events, at, at+1), slices.Delete(c.Hashes, at, at+1)
}

func (c *copied) swap(i, j int) {
	c.Events[i], c.Events[j], c.Hashes[i], c.Hashes[j] = c.Events[j], c.Events[i], c.Hashes[j], c.Hashes[i]
}

// coverUp redoes all that needs no key: positions and hashes.
func (c *copied) coverUp() {
	for i := range c.Events {
		var event world.Event
		_ = json.Unmarshal(c.Events[i], &event)
		event.Position = int64(i)
		c.Events[i], _ = plaintext.JSON(event)
		c.Hashes[i] = tlog.RecordHash(c.Events[i])
	}
}

func faultOf(t *testing.T, log *copied, how world.Verification) string {
	t.Helper()
	if how.Rules == nil {
		how.Rules = []world.Rules{rules}
	}
	_, err := world.Verify(t.Context(), served{log}, how)
	fault, ok := errors.AsType[*world.Fault](err)
	switch {
	case !ok:
		return fmt.Sprint(err)
	case fault.Position == nil:
		return fault.Kind
	}
	return fmt.Sprint(fault.Kind, " ", *fault.Position)
}

func playedGame(t *testing.T, fourth string) game {
	g := newGame(t)
	g.claim("alice", "north")
	g.tick(1)
	g.claim("bob", "north")
	g.claim("carol", fourth)
	g.claim("dave", "west")
	g.tick(2)
	return g
}

func TestVerifyNamesTheFirstFault(t *testing.T) {
	g := playedGame(t, "east")
	for name, c := range map[string]struct {
		tamper func(*copied)
		want   string
	}{
		"untouched":             {func(*copied) {}, "<nil>"},
		"params":                {func(c *copied) { c.replace(4, "east", "south") }, "altered 4"},
		"params, covered up":    {func(c *copied) { c.replace(4, "east", "south"); c.coverUp() }, "altered 4"},
		"two":                   {func(c *copied) { c.replace(5, "west", "w"); c.replace(1, "north", "n") }, "altered 1"},
		"the seed":              {func(c *copied) { c.replace(0, `"7"`, `"8"`) }, "altered 0"},
		"a rejection's words":   {func(c *copied) { c.replace(3, "is taken", "is sold") }, "altered 3"},
		"a rejection's code":    {func(c *copied) { c.replace(3, `"taken"`, `"sold"`); c.coverUp() }, "against_rules 3"},
		"dropped":               {func(c *copied) { c.drop(4) }, "dropped 4"},
		"the genesis dropped":   {func(c *copied) { c.drop(0) }, "dropped 0"},
		"the last dropped":      {func(c *copied) { c.drop(7) }, "dropped 7"},
		"a tick gone, covered":  {func(c *copied) { c.drop(2); c.coverUp() }, "reordered 5"},
		"swapped":               {func(c *copied) { c.swap(3, 4) }, "reordered 3"},
		"swapped across pages":  {func(c *copied) { c.swap(2, 3) }, "reordered 2"},
		"the race turned round": {func(c *copied) { c.swap(1, 3); c.coverUp() }, "against_rules 1"},
		"swapped, covered up":   {func(c *copied) { c.swap(4, 5); c.coverUp() }, "wrong_root"},
		"repeated":              {func(c *copied) { c.Events[5], c.Hashes[5] = c.Events[4], c.Hashes[4] }, "reordered 5"},
	} {
		log := g.copy()
		c.tamper(log)
		if got := faultOf(t, log, world.Verification{}); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func TestEveryByteOfAnEventCounts(t *testing.T) {
	g := newGame(t)
	g.claim("alice", "north")
	log := g.copy()
	for i := range log.Events[1] {
		log.Events[1][i] ^= 1
		if got := faultOf(t, log, world.Verification{}); got != "altered 1" {
			t.Errorf("byte %d of %s: got %s", i, log.Events[1], got)
		}
		log.Events[1][i] ^= 1
	}
}

func TestVerifyComparesTheState(t *testing.T) {
	generous := rules
	generous.New = func(genesis world.Genesis) (world.State, error) {
		return &commons{Owners: map[string]string{}, Dice: genesis.Seed, Luck: 1}, nil
	}
	if got := faultOf(t, playedGame(t, "east").copy(), world.Verification{Rules: []world.Rules{generous}}); got != "wrong_state" {
		t.Errorf("got %s", got)
	}
}

func TestVerifyNoticesAKeeperWhoRewritesHistory(t *testing.T) {
	g := playedGame(t, "east")
	short := g.copy()
	memory := g.verify().Memory
	g.tick(1)
	for name, c := range map[string]struct {
		log     *copied
		earlier world.Memory
		want    string
	}{
		"grown":                  {g.copy(), memory, "<nil>"},
		"signed anew":            {playedGame(t, "south").copy(), memory, "rewritten 4"},
		"only a checkpoint seen": {playedGame(t, "south").copy(), world.Memory{Note: memory.Note}, "rewritten"},
		"rolled back":            {short, g.verify().Memory, "rewritten 8"},
	} {
		if got := faultOf(t, c.log, world.Verification{Earlier: c.earlier}); got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

type sealed struct{ served }

func (sealed) Page(context.Context, int64) (world.Page, error) {
	return world.Page{}, world.ErrSealed
}

func TestASealedLogMakesAVerifierForgetNothing(t *testing.T) {
	glimpse := func(g game, earlier world.Memory) (world.Memory, error) {
		verified, err := world.Verify(t.Context(), sealed{served{g.copy()}}, world.Verification{Earlier: earlier})
		return verified.Memory, err
	}
	honest, rewritten := playedGame(t, "east"), playedGame(t, "south")
	replayed := honest.verify().Memory
	pledged, _ := glimpse(honest, world.Memory{})
	if _, err := glimpse(rewritten, pledged); !strings.Contains(fmt.Sprint(err), "rewritten") {
		t.Errorf("two roots for one size gave %v", err)
	}
	honest.tick(1)
	rewritten.tick(1)
	for name, c := range map[string]struct {
		game    game
		earlier world.Memory
		want    string
	}{
		"grown":                     {honest, pledged, "<nil>"},
		"rewritten since a replay":  {rewritten, replayed, "rewritten 4"},
		"rewritten since a glimpse": {rewritten, pledged, "rewritten"},
	} {
		memory, err := glimpse(c.game, c.earlier)
		if got := faultOf(t, c.game.copy(), world.Verification{Earlier: memory}); got != c.want || !errors.Is(err, world.ErrSealed) {
			t.Errorf("%s: got %v and then %s, want %s", name, err, got, c.want)
		}
	}
}

func TestTheRootIsThatOfATransparencyLog(t *testing.T) {
	g := newGame(t)
	var stored []tlog.Hash
	reader := tlog.HashReaderFunc(func(indexes []int64) (hashes []tlog.Hash, _ error) {
		for _, index := range indexes {
			hashes = append(hashes, stored[index])
		}
		return hashes, nil
	})
	for size := int64(1); size <= 17; size++ {
		log := g.copy()
		hashes, _ := tlog.StoredHashes(size-1, log.Events[size-1], reader)
		stored = append(stored, hashes...)
		if want, err := tlog.TreeHash(size, reader); err != nil || log.checkpoint.Root != want {
			t.Fatalf("%d events: got %s, want %s (%v)", size, log.checkpoint.Root, want, err)
		}
		g.tick(1)
	}
}

func TestACheckpointMustBeSignedByItsKeeper(t *testing.T) {
	checkpoint := playedGame(t, "east").checkpoint()
	if parsed, err := world.ParseCheckpoint(checkpoint.Note); err != nil || parsed != checkpoint {
		t.Fatalf("got %+v, %v", parsed, err)
	}
	for _, note := range []string{
		"", "<html>", strings.Replace(checkpoint.Note, "\n8\n", "\n7\n", 1), strings.ReplaceAll(checkpoint.Note, checkpoint.Keeper, bob.Address()),
		checkpoint.Note[:strings.Index(checkpoint.Note, "—")],
	} {
		if _, err := world.ParseCheckpoint(note); err == nil {
			t.Errorf("accepted %q", note)
		}
	}
}
