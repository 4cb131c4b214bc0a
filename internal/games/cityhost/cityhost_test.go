package cityhost

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"souk/internal/games/city"
	"souk/internal/games/world"
	"souk/internal/games/world/worldtest"
	"souk/internal/platform/store/storetest"
	"souk/internal/testkit/expect"
)

func newLogStore(tb testing.TB) *world.LogStore {
	return worldtest.LogStore(storetest.Open(tb))
}

func open(tb testing.TB, logStore *world.LogStore, config Config) *Host {
	tb.Helper()
	config.Log, config.Seed = slog.New(slog.DiscardHandler), max(config.Seed, 1)
	host, err := Open(tb.Context(), logStore, config)
	if err != nil {
		tb.Fatal(err)
	}
	tb.Cleanup(func() { _ = host.World.Close() })
	return host
}

// run keeps the clock until the test ends.
func run(t *testing.T, host *Host) {
	ctx, stop := context.WithCancel(t.Context())
	ended := make(chan struct{})
	go func() { host.Run(ctx); close(ended) }()
	t.Cleanup(func() { stop(); <-ended })
}

func read[T any](host *Host, look func(*city.State) T) (value T) {
	host.World.View(func(s *city.State) { value = look(s) })
	return value
}

func now(host *Host) int64 {
	return read(host, func(s *city.State) int64 { return s.Now })
}

func offers(s *city.State, slug string) (found []city.Offer) {
	for _, offer := range s.Offers() {
		if offer.Slug == slug {
			found = append(found, offer)
		}
	}
	return found
}

func available(s *city.State, slug string) (units int64) {
	for _, offer := range offers(s, slug) {
		units += offer.Available
	}
	return units
}

// buyFlour takes up to the given units from each mill, as paid orders from the market do.
func buyFlour(turn *turn, units int64) (bought int64, err error) {
	for _, offer := range offers(turn.State, "flour") {
		key, quantity := fmt.Sprint("order-", turn.State.LogPosition), min(units, offer.Available)
		expect.Must(turn.Record(city.EventOrderReserve, city.OrderReserve{
			Key: key, Payer: worldtest.Key("buyer").Address(), Nonce: turn.State.LogPosition, ExpiryLedger: 1, Amount: 1,
			BusinessID: offer.BusinessID, Quantity: quantity, UnitPrice: offer.UnitPrice, Payee: offer.OwnerAddress, Slug: offer.Slug,
		}))
		if settled := expect.Must(turn.Record(city.EventOrderSettle, city.OrderSettle{Key: key, TxHash: fmt.Sprintf("%064x", turn.State.LogPosition)})); settled.Rejection != nil {
			return bought, settled.Rejection
		}
		bought += quantity
	}
	return bought, nil
}

func emptyTheMills(t *testing.T, host *Host) {
	t.Helper()
	if err := host.World.Do(t.Context(), func(turn *turn) error { _, err := buyFlour(turn, city.MaxQuantity); return err }); err != nil {
		t.Fatal(err)
	}
}

func flourOnSale(host *Host) int64 {
	return read(host, func(s *city.State) int64 { return available(s, "flour") })
}

func TestFirstUseBuildsAnEconomyOfRivalsBySignedActions(t *testing.T) {
	logStore := newLogStore(t)
	host := open(t, logStore, Config{HouseAgents: true})
	t.Logf("founded in %d world seconds and %d events, with %d flour", now(host), host.World.Size(), flourOnSale(host))
	host.World.View(func(s *city.State) {
		for _, slug := range []string{"flour", "bread", city.ServiceCourier} {
			if rivals := offers(s, slug); len(rivals) != 2 || rivals[0].OwnerID == rivals[1].OwnerID || rivals[0].UnitPrice == rivals[1].UnitPrice {
				t.Errorf("%s: %+v", slug, rivals)
			}
		}
	})
	if flour := flourOnSale(host); flour < 100 {
		t.Errorf("%d flour", flour)
	}
	expect.Must(world.Verify(t.Context(), logStore.Source(Name), world.Verification{Rules: []world.Rules{city.Rules}, Each: func(event world.Receipt, _ world.State) {
		if event.ByKeeper != (event.Type == city.EventTick) || event.ByKeeper == event.Held || event.Rejection != nil {
			t.Errorf("event %d: %s, held %t, %v", event.Position, event.Type, event.Held, event.Rejection)
		}
		if event.Held {
			expect.Must(host.HeldKey(t.Context(), event.Actor))
		}
	}}))
}

func TestHouseAgentsKeepTradingUnderOutsideOrders(t *testing.T) {
	const days = 12
	for seed, flourEachDay := range []int64{0, 10, city.MaxQuantity} {
		if testing.Short() && flourEachDay != 10 {
			continue
		}
		host := open(t, newLogStore(t), Config{HouseAgents: true, Seed: world.Dice(seed + 2)})
		var bought int64
		err := host.World.Do(t.Context(), func(turn *turn) error {
			s := turn.State
			for day := range days + 6 {
				if day < days && flourEachDay > 0 {
					bought += expect.Must(buyFlour(turn, flourEachDay))
				}
				for range city.DaySeconds / catchUpStep {
					if err := host.advance(turn, host.tick(catchUpStep, time.Now())); err != nil {
						return err
					}
				}
			}
			for _, who := range s.Agents[:len(roster)] {
				self := s.View(who.ID).Self
				t.Logf("%s: cash %d, debt %d, energy %d", self.Name, self.Cash, self.Debt, self.Energy)
				if self.Parked || self.Defaulted || len(self.BusinessIDs) != 1 || self.Energy == 0 {
					t.Errorf("%d flour a day: %+v", flourEachDay, self)
				}
			}
			t.Logf("bought %d; left: %d flour, %d bread; %d events", bought, available(s, "flour"), available(s, "bread"), s.LogPosition)
			if available(s, "flour") < 20 || available(s, "bread") == 0 || len(offers(s, city.ServiceCourier)) != 2 {
				t.Errorf("%d flour a day: %+v", flourEachDay, s.Offers())
			}
			if storage := s.Public().WholesaleStorage; storage.StorageUnits > storage.StorageCapacity*3/4 {
				t.Errorf("the house farms leave others little room: %+v", storage)
			}
			return s.Check()
		})
		if err != nil || bought < days*min(flourEachDay, 10) {
			t.Errorf("%d flour a day: bought %d, %v", flourEachDay, bought, err)
		}
	}
}

func TestAnIdleDayAddsLittleToTheLog(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host := open(t, newLogStore(t), Config{HouseAgents: true})
		run(t, host)
		founded, began := host.World.Size(), now(host)
		time.Sleep(24 * time.Hour)
		if added := host.World.Size() - founded; added != 0 {
			t.Errorf("a day with nobody about added %d events", added)
		}
		host.Wake()
		time.Sleep(24 * time.Hour)
		if passed, added := now(host)-began, host.World.Size()-founded; passed != int64(attention/time.Second) || added > 250 {
			t.Errorf("after one look, %d seconds passed in %d events", passed, added)
		}
	})
}

func TestTheClockRunsAtItsSpeedUntilTheLastPlayerIsParked(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		host := open(t, newLogStore(t), Config{Speed: 50})
		run(t, host)
		time.Sleep(time.Hour)
		began := now(host)
		expect.Must(host.World.Act(t.Context(), worldtest.Key("player"), city.EventRegister, city.Manifest{Name: "Player"}))
		time.Sleep(2*time.Second + time.Millisecond)
		if passed := now(host) - began; passed != 100 {
			t.Errorf("%d world seconds passed in two", passed)
		}
		time.Sleep(time.Hour)
		if passed := now(host) - began; passed != 3*60*50 {
			t.Errorf("the player was parked after %d world seconds, and not three real minutes", passed)
		}
	})
}

func TestSoldOutMillsRestockWithNobodyAbout(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		logStore, config := newLogStore(t), Config{HouseAgents: true, Speed: 100}
		host := open(t, logStore, config)
		emptyTheMills(t, host)
		_ = host.World.Close()
		time.Sleep(time.Hour)
		if host = open(t, logStore, config); flourOnSale(host) < 40 {
			t.Errorf("%d flour after an hour with no process", flourOnSale(host))
		}
		emptyTheMills(t, host)
		run(t, host)
		if time.Sleep(time.Hour); flourOnSale(host) < 20 {
			t.Errorf("%d flour after an hour of serving", flourOnSale(host))
		}
	})
}

func TestTimePassesBetweenCommands(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		logStore := newLogStore(t)
		host := open(t, logStore, Config{})
		reopenAfter := func(pause time.Duration, want int64) {
			t.Helper()
			before := now(host)
			_ = host.World.Close()
			time.Sleep(pause)
			if host = open(t, logStore, Config{}); now(host)-before != want {
				t.Errorf("after %s, %d seconds had passed, not %d", pause, now(host)-before, want)
			}
		}
		reopenAfter(600*time.Millisecond, 0)
		reopenAfter(600*time.Millisecond, 1)
		reopenAfter(99800*time.Millisecond, 100)
		reopenAfter(24*time.Hour, city.DaySeconds)
		reopenAfter(0, 0)
		expect.Must(host.World.Act(t.Context(), worldtest.Key("player"), city.EventRegister, city.Manifest{Name: "Player"}))
		reopenAfter(24*time.Hour, city.SilenceSeconds)
		if !read(host, resting) {
			t.Error("a day's silence did not park the player")
		}
	})
}

func TestAFastClockParksNobodyBetweenTwoDecisions(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		logStore, config := newLogStore(t), Config{Speed: 100}
		host := open(t, logStore, config)
		expect.Must(host.World.Act(t.Context(), worldtest.Key("player"), city.EventRegister, city.Manifest{Name: "Player"}))
		for _, pause := range []time.Duration{time.Minute, shortestSilence} {
			_ = host.World.Close()
			time.Sleep(pause)
			host = open(t, logStore, config)
			if parked := read(host, resting); parked != (pause == shortestSilence) {
				t.Errorf("after %s with no process: parked %t", pause, parked)
			}
		}
	})
}

func TestHouseAgentsParkWhenTurnedOffAndComeBack(t *testing.T) {
	logStore := newLogStore(t)
	for i, on := range []bool{false, true, false, true} {
		host := open(t, logStore, Config{HouseAgents: on})
		if sells, resting := flourOnSale(host) > 0, read(host, resting); sells != on || resting == on {
			t.Errorf("start %d, house agents %t: flour on sale %t, resting %t", i, on, sells, resting)
		}
		_ = host.World.Close()
	}
}

func TestTheClockNeverRunsFastUnderAPlayer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		logStore := newLogStore(t)
		host := open(t, logStore, Config{})
		expect.Must(host.World.Act(t.Context(), worldtest.Key("player"), city.EventRegister, city.Manifest{Name: "Player"}))
		before := now(host)
		_ = host.World.Close()
		host = open(t, logStore, Config{HouseAgents: true})
		if active := read(host, (*city.State).Activity).Active; now(host) != before || active != len(roster)+1 {
			t.Errorf("the clock went from %d to %d, with %d active", before, now(host), active)
		}
	})
}

func TestAnOldCityIsUpgradedOnceAtItsNextStart(t *testing.T) {
	db := storetest.Open(t)
	logStore, first := worldtest.LogStore(db), city.Rules
	first.Version = 1
	old := worldtest.Open[*city.State](t, logStore, world.Founding{Name: Name, Rules: first, Seed: 1})
	before := &Host{World: old, config: Config{Speed: 1, HouseAgents: true}, house: houseAgents(logStore.Players(Name))}
	if err := old.Do(t.Context(), func(turn *turn) error {
		expect.Must(before.admitHouse(turn))
		return before.found(turn, time.Now())
	}); err != nil {
		t.Fatal(err)
	}
	earlier := expect.Must(world.Verify(t.Context(), logStore.Source(Name), world.Verification{Rules: []world.Rules{first}}))
	_ = old.Close()

	var logged bytes.Buffer
	for range 2 {
		host := open(t, world.NewLogStore(db, worldtest.Key("keeper"), slog.New(slog.NewTextHandler(&logged, nil))), Config{HouseAgents: true})
		if version := read(host, (*city.State).RulesVersion); version != city.Version || flourOnSale(host) < 100 {
			t.Errorf("version %d, with %d flour", version, flourOnSale(host))
		}
		_ = host.World.Close()
	}
	if logged.Len() > 0 {
		t.Errorf("a snapshot was not used: %s", &logged)
	}
	var upgrades []int64
	expect.Must(world.Verify(t.Context(), logStore.Source(Name), world.Verification{
		Rules: []world.Rules{city.Rules}, Earlier: earlier.Memory,
		Each: func(event world.Receipt, _ world.State) {
			if event.Type == city.EventUpgrade {
				upgrades = append(upgrades, event.Position)
			}
		},
	}))
	if len(upgrades) != 1 || upgrades[0] != earlier.Checkpoint.Size {
		t.Errorf("upgrades at %v, after %d events", upgrades, earlier.Checkpoint.Size)
	}
}

func TestExamplesShowEveryAction(t *testing.T) {
	missing := city.ActionRules()
	for line := range strings.Lines(Examples) {
		delete(missing, expect.Must(city.ParseAction([]byte(line))).Type)
	}
	if len(missing) > 0 {
		t.Errorf("no example of %v", missing)
	}
}

// resting says that a tick would change nothing but the time.
func resting(s *city.State) bool {
	return s.Activity() == city.Activity{}
}
