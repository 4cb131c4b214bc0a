package arenahost

import (
	"encoding/json"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"souk/internal/games/arena"
	"souk/internal/games/world"
	"souk/internal/games/world/worldtest"
	"souk/internal/platform/store"
	"souk/internal/platform/store/storetest"
)

// rig is a host on a clock that jumps whenever all are waiting.
type rig struct {
	*Host
	t  *testing.T
	db *store.DB
	// heard has every reply that a tool gave.
	heard strings.Builder
}

func withHost(t *testing.T, test func(*rig)) {
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, db: storetest.Open(t)}
		r.restart()
		t.Cleanup(func() { r.check(r.Close()) })
		test(r)
	})
}

func (r *rig) check(err error) {
	r.t.Helper()
	if err != nil {
		r.t.Fatal(err)
	}
}

func (r *rig) restart() {
	var err error
	if r.Host != nil {
		r.check(r.Close())
	}
	r.Host, err = Open(r.t.Context(), Config{DB: r.db, LogStore: worldtest.LogStore(r.db), Log: slog.New(slog.DiscardHandler)})
	r.check(err)
}

func (r *rig) exec(statement string, args ...any) {
	r.t.Helper()
	r.check(r.db.Write(r.t.Context(), func(tx *store.Tx) error { return tx.Exec(statement, args...).Error }))
}

func (r *rig) rows(table string) (count int64) {
	r.check(r.db.Read(r.t.Context()).Table(table).Count(&count).Error)
	return count
}

func (r *rig) holder(ticket Ticket, err error) Player {
	r.t.Helper()
	r.check(err)
	player, err := r.Identify(r.t.Context(), ticket.Key)
	r.check(err)
	return player
}

func (r *rig) guest() Player {
	return r.holder(r.Join(r.t.Context()))
}

func (r *rig) fighter(name string) Player {
	r.t.Helper()
	player := r.guest()
	r.must(player, arena.ChooseName, arena.Arguments{Name: name})
	return player
}

func (r *rig) call(player Player, tool string, args arena.Arguments) (Report, error) {
	encoded, _ := json.Marshal(args)
	report, err := r.Call(r.t.Context(), player, tool, encoded)
	encoded, _ = json.Marshal([]any{report, err})
	r.heard.Write(encoded)
	return report, err
}

func (r *rig) must(player Player, tool string, args ...arena.Arguments) Report {
	r.t.Helper()
	report, err := r.call(player, tool, append(args, arena.Arguments{})[0])
	r.check(err)
	return report
}

func (r *rig) refused(code string, player Player, tool string, args arena.Arguments) {
	r.t.Helper()
	_, err := r.call(player, tool, args)
	if refusal, ok := errors.AsType[*arena.Refusal](err); !ok || refusal.Code != code {
		r.t.Errorf("%s %+v: got %v, want %s", tool, args, err, code)
	}
}

// playOut plays as a house bot would, to the end of the match.
func (r *rig) playOut(player Player) (report Report) {
	r.t.Helper()
	for report.Phase != arena.Over {
		if report = r.must(player, arena.Wait); report.YourTurn {
			order := arena.Decide(*report.Board, report.You.Name)
			report = r.must(player, order.Verb, order.Arguments)
		}
	}
	return report
}

func (r *rig) verify(name string) (world.Verified, error) {
	return world.Verify(r.t.Context(), r.cfg.LogStore.Source(name), world.Verification{Rules: []world.Rules{arena.Rules}})
}

func (r *rig) counted() (matches int64) {
	records, err := r.Standings(r.t.Context(), 0, 100)
	r.check(err)
	for _, record := range records {
		matches += record.Matches
	}
	return matches
}

func TestOneAgentPlaysAWholeMatch(t *testing.T) {
	withHost(t, func(r *rig) {
		player := r.guest()
		r.refused(arena.Unavailable, player, arena.Look, arena.Arguments{})
		time.Sleep(2 * r.Hold())
		if r.rows("worlds") != 0 || len(r.Live()) != 0 {
			t.Error("something runs before anyone is named")
		}
		began := time.Now()
		lobby := r.must(player, arena.ChooseName, arena.Arguments{Name: "Ann"})
		if _, err := r.verify(lobby.Arena); !errors.Is(err, world.ErrSealed) || lobby.SecondsRemaining != 5 {
			t.Errorf("in the lobby: %v, %+v", err, lobby)
		}
		end := r.playOut(player)
		if waited := time.Since(began); waited != r.Lobby() {
			t.Errorf("waited %s, which is not just the lobby", waited)
		}
		verified, err := r.verify(end.Arena)
		r.check(err)
		boards, err := r.Replay(r.t.Context(), end.Arena)
		r.check(err)
		if verified.State.(*arena.State).Winner != end.Board.Winner || len(boards) != end.Turn+1 || end.Log != "/world/arena-1/log" {
			t.Errorf("%d boards for %+v", len(boards), end)
		}
		again := r.fighter("ANN")
		if r.playOut(again); r.must(again, arena.Status).Record.Matches != 2 || r.must(again, arena.Status).Arena != "arena-2" {
			t.Errorf("the record did not carry: %+v", r.must(again, arena.Status).Record)
		}
		tally, err := r.Tally(r.t.Context())
		if r.check(err); tally.Finished != 2 || tally.Contested != 0 || r.counted() != 2*arena.Seats || len(r.open()) != 0 {
			t.Errorf("%+v", tally)
		}
	})
}

func TestDeadlines(t *testing.T) {
	withHost(t, func(r *rig) {
		ann, bob := r.fighter("Ann"), r.fighter("Bob")
		r.must(ann, arena.Wait)
		time.Sleep(10 * time.Second)
		if sealed := r.must(ann, arena.Pass); sealed.YourTurn || sealed.Turn != 1 || r.must(bob, arena.Status).SecondsRemaining != 20 {
			t.Errorf("after 10 s: %+v", sealed)
		}
		r.refused("already_acted", ann, arena.Pass, arena.Arguments{})
		if early := r.must(ann, arena.Wait, arena.Arguments{Seconds: 3}); early.Turn != 1 || early.SecondsRemaining != 17 {
			t.Errorf("a short wait: %+v", early)
		}
		if next := r.must(ann, arena.Wait); next.Turn != 2 || next.SecondsRemaining != 30 || !slices.Contains(next.Board.News, "Bob misses the deadline.") {
			t.Errorf("after the deadline: %+v", next)
		}
		r.refused("wrong_turn", bob, arena.Pass, arena.Arguments{Turn: 1})

		time.Sleep(arena.MissesToForfeit*r.Turn() + time.Second) // Both have left.
		if end := r.must(bob, arena.Status); end.Phase != arena.Over || end.You.Title != "the Absent" || end.You.Fall.Turn != arena.MissesToForfeit {
			t.Errorf("the absent held up the match: %+v", end)
		}
	})
}

func TestTheLobbyWaitsForANameButNotForEver(t *testing.T) {
	withHost(t, func(r *rig) {
		slow, slower := r.guest(), r.guest()
		ann := r.fighter("Ann")
		time.Sleep(20 * time.Second)
		r.refused("name_taken", slow, arena.ChooseName, arena.Arguments{Name: "ann"})
		if got := r.must(slow, arena.ChooseName, arena.Arguments{Name: "Bob"}); got.Arena != "arena-1" || got.SecondsRemaining != 10 {
			t.Errorf("Bob got %+v", got)
		}
		r.must(ann, arena.Wait)
		if got := r.must(slower, arena.ChooseName, arena.Arguments{Name: "Cyd"}); got.Arena != "arena-2" {
			t.Errorf("Cyd came late, and got %+v", got)
		}
	})
}

func TestSeatsAreBounded(t *testing.T) {
	withHost(t, func(r *rig) {
		ticket, err := r.Join(r.t.Context())
		r.check(err)
		for range arena.Seats - 1 {
			r.guest()
		}
		for number := int64(2); number <= MaxArenas; number++ {
			r.add(r.newMatch(number)).started.Store(true)
		}
		if _, err := r.Join(r.t.Context()); !errors.Is(err, ErrFull) || r.rows("world_players") != arena.Seats {
			t.Errorf("one too many: %v", err)
		}
		time.Sleep(r.Hold() + time.Second)
		r.exec("UPDATE arena_seats SET taken = taken - ?", KeyLife.Milliseconds())
		r.guest()
		r.guest()
		if _, err := r.Identify(r.t.Context(), ticket.Key); !errors.Is(err, world.ErrUnknownPlayer) || r.rows("arena_seats") != 2 {
			t.Errorf("old seats are kept: %v", err)
		}
	})
}

func TestAMatchResumesWithItsSealedOrders(t *testing.T) {
	withHost(t, func(r *rig) {
		ann, bob := r.fighter("Ann"), r.guest()
		r.restart()
		r.must(bob, arena.ChooseName, arena.Arguments{Name: "Bob"})
		start := r.must(ann, arena.Wait)
		order := arena.Decide(*start.Board, "Ann")
		r.must(ann, order.Verb, order.Arguments)
		time.Sleep(29 * time.Second)
		r.restart()
		if left := r.must(bob, arena.Status).SecondsRemaining; left != 30 {
			t.Errorf("Bob has %g s after the restart", left)
		}
		if r.must(bob, arena.Pass); len(r.must(ann, arena.Status).You.Gear) != 1 {
			t.Error("Ann's order was lost")
		}
	})
}

func TestACrashAtTheEndLosesAndDoublesNothing(t *testing.T) {
	withHost(t, func(r *rig) {
		r.exec("ALTER TABLE arena_records RENAME TO broken")
		ann := r.fighter("Ann")
		end := r.playOut(ann)
		if tally, _ := r.Tally(r.t.Context()); tally.Finished != 0 {
			t.Fatal("the match ended without its records")
		}
		r.check(r.Close())
		r.exec("ALTER TABLE broken RENAME TO arena_records")
		r.exec("UPDATE worlds SET sealed = ?, snapshot = ''", true) // As if the node had died at the last event.
		for range 2 {
			r.restart()
			time.Sleep(time.Second)
			verified, err := r.verify(end.Arena)
			r.check(err)
			r.check(r.count(r.t.Context(), 1, verified.State.(*arena.State)))
			if counted := r.counted(); counted != arena.Seats || len(r.open()) != 0 {
				t.Errorf("%d records were counted", counted)
			}
		}
	})
}

func TestADamagedLogStopsOnlyItsOwnMatch(t *testing.T) {
	withHost(t, func(r *rig) {
		ann := r.fighter("Ann")
		r.must(ann, arena.Wait)
		bob := r.fighter("Bob")
		r.check(r.Close())
		r.exec("UPDATE worlds SET snapshot = ''")
		r.exec("UPDATE world_events SET event = REPLACE(event, 'Ann', 'Eve') WHERE world = 'arena-1' AND position = 1")
		r.restart()
		if _, err := r.call(ann, arena.Pass, arena.Arguments{}); !errors.Is(err, ErrSetAside) {
			t.Errorf("in the damaged match: %v", err)
		}
		if r.playOut(bob); r.must(r.fighter("Cyd"), arena.Status).Arena != "arena-3" {
			t.Error("no new match was opened")
		}
		r.exec("UPDATE world_events SET event = REPLACE(event, 'Eve', 'Ann') WHERE world = 'arena-1' AND position = 1")
		time.Sleep(resumeEvery)
		if next := r.must(ann, arena.Pass); next.Turn != 2 {
			t.Errorf("once the log is restored: %+v", next)
		}
	})
}

func TestIllegalOrdersAreLoggedWithinABound(t *testing.T) {
	withHost(t, func(r *rig) {
		r.refused(arena.Unavailable, r.guest(), arena.Pass, arena.Arguments{})
		ann := r.fighter("Ann")
		for !r.must(ann, arena.Wait).YourTurn { // The lobby holds the guest's seat for longer than one wait.
		}
		for range 2 {
			r.refused("no_target", ann, arena.Strike, arena.Arguments{Target: "zanzibar"})
			for range 2 * arena.MaxRejections {
				r.refused(arena.Unavailable, ann, arena.Cleave, arena.Arguments{})
			}
			r.restart()
			r.refused("empty_slot", ann, arena.Drop, arena.Arguments{Slot: "pack"})
			r.must(ann, arena.Pass)
		}
		end := r.playOut(ann)
		r.refused(arena.Unavailable, ann, arena.Pass, arena.Arguments{})
		var rejected []string
		_, err := world.Verify(r.t.Context(), r.cfg.LogStore.Source(end.Arena), world.Verification{
			Rules: []world.Rules{arena.Rules},
			Each: func(receipt world.Receipt, _ world.State) {
				if receipt.Rejection != nil {
					rejected = append(rejected, receipt.Type+" "+receipt.Rejection.Code)
				}
			},
		})
		if r.check(err); !slices.Equal(rejected, slices.Repeat([]string{"cleave tool_unavailable"}, 2*arena.MaxRejections)) {
			t.Errorf("the log rejects %q", rejected)
		}
	})
}

func TestWordsReachPeopleAndNoTool(t *testing.T) {
	withHost(t, func(r *rig) {
		const secret = "zanzibar"
		words := arena.Arguments{Text: "to \x1b" + secret + "\n!"}
		ann, bob := r.fighter("Ann"), r.fighter("Bob")
		r.must(ann, arena.Wait)
		r.refused(arena.Unavailable, bob, arena.Farewell, words)
		for range arena.MissesToForfeit {
			r.must(ann, arena.Pass)
			time.Sleep(r.Turn() + time.Millisecond)
		}
		if message := r.must(bob, arena.Status).Message; !strings.Contains(message, "farewell") || !strings.Contains(message, "idea") {
			t.Errorf("Bob is not asked: %s", message)
		}
		r.must(bob, arena.Farewell, words)
		r.refused(arena.Unavailable, bob, arena.Farewell, words)
		if tools := r.must(bob, arena.Idea, words).Tools; !slices.Equal(tools, []string{arena.Look, arena.Status, arena.Wait}) {
			t.Errorf("Bob still has %v", tools)
		}
		if early, err := r.WordsOf(r.t.Context(), "arena-1"); err != nil || len(early) > 0 {
			t.Errorf("shown while Ann still fights: %v, %v", early, err)
		}
		r.playOut(ann)
		r.must(ann, arena.Idea, words)
		for _, tool := range arena.Catalogue {
			_, _ = r.call(ann, tool.Name, arena.Arguments{})
			_, _ = r.call(bob, tool.Name, arena.Arguments{})
		}

		var stored []string
		r.check(r.db.Read(r.t.Context()).Raw("SELECT event FROM world_events UNION ALL SELECT snapshot FROM worlds").Scan(&stored).Error)
		if all := r.heard.String() + strings.Join(stored, ""); strings.Contains(all, secret) || len(stored) < 20 {
			t.Error("the words are in a reply or in the log")
		}
		ideas, err := r.LatestWords(r.t.Context(), arena.Idea, 0, 10)
		if r.check(err); len(ideas) != 2 || ideas[0].Text != "to "+secret+" !" {
			t.Errorf("people see %+v", ideas)
		}
	})
}

func TestAccounts(t *testing.T) {
	if testing.Short() {
		t.Skip("hashing passwords is slow under the race detector")
	}
	withHost(t, func(r *rig) {
		ctx := r.t.Context()
		r.playOut(r.fighter("Ann"))
		r.check(r.Register(ctx, "Ann", "correct horse"))
		var hashes []string
		r.check(r.db.Read(ctx).Table("arena_accounts").Pluck("password_hash", &hashes).Error)
		if !strings.HasPrefix(hashes[0], "pbkdf2-sha256 600000 ") || strings.Contains(hashes[0], "horse") {
			t.Errorf("stored %q", hashes)
		}
		if err := r.Register(ctx, "ANN", "another horse"); !errors.Is(err, ErrRegistered) {
			t.Errorf("registered twice: %v", err)
		}
		if _, err := r.LogIn(ctx, "Ann", "another horse"); !errors.Is(err, ErrLogin) {
			t.Errorf("a wrong password: %v", err)
		}
		r.refused(arena.NameReserved, r.guest(), arena.ChooseName, arena.Arguments{Name: "aNN"})

		ann := r.holder(r.LogIn(ctx, "ann", "correct horse"))
		r.must(ann, arena.ChooseName, arena.Arguments{Name: "ann"})
		r.playOut(ann)
		if record := r.must(ann, arena.Status).Record; record.Name != "Ann" || record.Kind != arena.Registered || record.Matches != 1 {
			t.Errorf("an account must start its own record: %+v", record)
		}
	})
}
