package registry_test

import (
	"context"
	"fmt"
	"reflect"
	"slices"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/chain/localnet/localnettest"
	"souk/internal/chain/registry"
	"souk/internal/chain/registry/registrytest"
	"souk/internal/chain/stellarrpc"
	"souk/internal/testkit/expect"
)

func TestEveryWriteShowsInTheRowAndInAnEvent(t *testing.T) {
	t.Parallel()
	m, ctx := registrytest.Start(t), t.Context()
	_, start, err := m.Contract.Checkpoint(ctx)
	if err != nil {
		t.Fatal(err)
	}
	listing := m.Listing("exact", "math", 1000)
	listing.Payee, listing.HiresOthers = stellarrpc.Testnet.USDC, true
	row := registry.Agent{Listing: listing, Owner: m.Owner.Address(), Reputation: registry.InitialReputation, Active: true, Number: 1}

	var want []registry.Change
	wrote := func(kind registry.ChangeKind, result stellarrpc.Result, record *registry.Record) {
		t.Helper()
		if got := expect.Must(m.Contract.Agent(ctx, "exact")); got != row {
			t.Errorf("once %s, the row is %+v; want %+v", kind, got, row)
		}
		change := registry.Change{Kind: kind, Agent: row, Record: record, Ledger: result.Ledger, Tx: result.Hash}
		if record != nil {
			change.Recorder = m.Admin.Address()
		}
		want = append(want, change)
	}

	wrote(registry.Registered, expect.Must(m.Contract.Register(ctx, m.Owner, listing)), nil)

	row.PriceMicro = 700
	wrote(registry.Repriced, expect.Must(m.Contract.UpdatePrice(ctx, m.Owner, "exact", 700)), nil)

	for i, step := range []struct {
		outcome                  registry.Outcome
		reputation, done, failed int64
	}{{registry.Success, 5050, 1, 0}, {registry.Failure, 4949, 1, 1}, {registry.Dispute, 4851, 1, 2}} {
		record := registrytest.Record(int64(i+1), "exact", step.outcome)
		row.Reputation, row.JobsDone, row.JobsFailed = step.reputation, step.done, step.failed
		wrote(registry.Recorded, expect.Must(m.Contract.Record(ctx, m.Admin, []registry.Record{record})), &record)
	}

	expect.Must(m.Contract.SetRecorder(ctx, m.Admin, m.Owner.Address(), true)) // Its event has no row.

	row.Active = false
	wrote(registry.Retired, expect.Must(m.Contract.Retire(ctx, m.Owner, "exact")), nil)

	row.Listing, row.Active = m.Listing("exact", "algebra", 2000), true
	wrote(registry.Updated, expect.Must(m.Contract.Update(ctx, m.Owner, row.Listing)), nil)

	got := changesFrom(t, m.Contract, start)
	for i, previous := 0, ""; i < len(got); i++ {
		if got[i].EventID <= previous || time.Since(got[i].At).Abs() > time.Hour {
			t.Errorf("change %d has id %q after %q, and time %s", i, got[i].EventID, previous, got[i].At)
		}
		previous, got[i].EventID, got[i].At = got[i].EventID, "", time.Time{}
	}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("changes:\n%+v\nwant:\n%+v", got, want)
	}
}

func TestRefusalsAreNamedAndFree(t *testing.T) {
	t.Parallel()
	m, ctx := registrytest.Start(t), t.Context()
	m.Register(t, "exact", "math", 1000)
	stranger := m.Net.AccountWithoutTrustline(t)
	balance := m.Net.XLM(t, stranger.Address())
	listing := m.Listing("exact", "math", 1)
	records := []registry.Record{registrytest.Record(1, "exact", registry.Failure)}

	wantError(t, errOf(m.Contract.Register(ctx, stranger, listing)), registry.ErrIDTaken)
	wantError(t, errOf(m.Contract.Register(ctx, stranger, m.Listing("Bad", "math", 1))), registry.ErrInvalidID)
	wantError(t, errOf(m.Contract.Update(ctx, stranger, listing)), registry.ErrNotOwner)
	wantError(t, errOf(m.Contract.UpdatePrice(ctx, stranger, "exact", 1)), registry.ErrNotOwner)
	wantError(t, errOf(m.Contract.UpdatePrice(ctx, stranger, "exact", 0)), registry.ErrInvalidPrice)
	wantError(t, errOf(m.Contract.Retire(ctx, stranger, "exact")), registry.ErrNotOwner)
	wantError(t, errOf(m.Contract.Retire(ctx, stranger, "nobody")), registry.ErrNotFound)
	wantError(t, errOf(m.Contract.Record(ctx, stranger, records)), registry.ErrNotRecorder)
	wantError(t, errOf(m.Contract.SetRecorder(ctx, stranger, stranger.Address(), true)), registry.ErrNotAdmin)
	wantError(t, errOf(m.Contract.Upgrade(ctx, stranger, nextVersion())), registry.ErrNotAdmin)
	wantError(t, errOf(m.Contract.Agent(ctx, "nobody")), registry.ErrNotFound)
	wantError(t, errOf(m.Contract.Agent(ctx, "Not an id")), registry.ErrNotFound)
	wantError(t, errOf(m.Contract.Best(ctx, "news")), registry.ErrNotFound)
	wantError(t, errOf(m.Contract.ByCapability(ctx, "Math")), registry.ErrInvalidCapability)

	if spent := balance - m.Net.XLM(t, stranger.Address()); spent != 0 {
		t.Errorf("the refusals cost %d stroops", spent)
	}
}

func TestByCapabilityListsActiveAgentsInTheOrderOfRegistration(t *testing.T) {
	t.Parallel()
	m, ctx := registrytest.Start(t), t.Context()
	m.Register(t, "mover", "news", 1000)
	m.Register(t, "quitter", "math", 1000)
	m.Register(t, "stayer", "math", 1000)
	expect.Must(m.Contract.Update(ctx, m.Owner, m.Listing("mover", "math", 1000)))
	expect.Must(m.Contract.Retire(ctx, m.Owner, "quitter"))

	if got := ids(expect.Must(m.Contract.ByCapability(ctx, "math"))); !slices.Equal(got, []string{"mover", "stayer"}) {
		t.Errorf("math has %v", got)
	}
	if got := ids(expect.Must(m.Contract.List(ctx))); !slices.Equal(got, []string{"mover", "quitter", "stayer"}) {
		t.Errorf("the list has %v", got)
	}
}

// beforeSend runs between a write's simulation and its submission, where a fee meter is asked.
type beforeSend func()

func (f beforeSend) Reserve(context.Context, int64) (func(int64), error) {
	f()
	return func(int64) {}, nil
}

// racing is a client whose first write is overtaken by rival. It also counts its submissions.
func racing(t *testing.T, m *registrytest.Market, rival func()) (*registry.Contract, *int) {
	sent := new(int)
	return m.Through(t, stellarrpc.Config{Fees: beforeSend(func() {
		if *sent++; *sent == 1 {
			rival()
		}
	})}), sent
}

func TestOvertakenWrites(t *testing.T) {
	t.Parallel()
	m, ctx := registrytest.Start(t), t.Context()
	for n := range 29 {
		m.Register(t, fmt.Sprint("agent_", n), "math", 1000)
	}
	wantSent := func(what string, sent *int, want int) {
		t.Helper()
		if *sent != want {
			t.Errorf("%s was sent %d times; want %d", what, *sent, want)
		}
	}

	contract, sent := racing(t, m, func() { m.Register(t, "thirtieth", "math", 1) })
	expect.Must(contract.Register(ctx, m.Admin, m.Listing("thirty_first", "math", 1000)))
	wantSent("a registration overtaken inside a page", sent, 1)

	contract, sent = racing(t, m, func() { m.Register(t, "last_of_the_page", "math", 1000) })
	expect.Must(contract.Register(ctx, m.Admin, m.Listing("first_of_the_next", "math", 1000)))
	wantSent("a registration pushed onto the next page", sent, 2)

	contract, sent = racing(t, m, func() {
		m.Register(t, "newcomer", "math", 1000)
		expect.Must(m.Contract.UpdatePrice(ctx, m.Owner, "agent_1", 1))
	})
	expect.Must(contract.Record(ctx, m.Admin, []registry.Record{registrytest.Record(1, "thirtieth", registry.Failure)}))
	wantSent("a record overtaken by its agent's rivals", sent, 1)

	contract, sent = racing(t, m, func() { expect.Must(m.Contract.Update(ctx, m.Owner, m.Listing("agent_0", "news", 1))) })
	expect.Must(contract.Record(ctx, m.Admin, []registry.Record{registrytest.Record(2, "agent_0", registry.Failure)}))
	wantSent("a record whose agent changed buckets", sent, 2)

	contract, sent = racing(t, m, func() { m.Register(t, "wanted", "math", 1000) })
	wantError(t, errOf(contract.Register(ctx, m.Admin, m.Listing("wanted", "math", 1))), registry.ErrIDTaken)
	wantSent("a registration that lost its id", sent, 1)
}

func TestAWriteThatIsAlwaysOvertakenGivesUp(t *testing.T) {
	t.Parallel()
	m, ctx := registrytest.Start(t), t.Context()
	m.Register(t, "restless", "math", 1000)
	sent := 0
	contract := m.Through(t, stellarrpc.Config{Fees: beforeSend(func() {
		sent++
		expect.Must(m.Contract.Update(ctx, m.Owner, m.Listing("restless", fmt.Sprint("bucket_", sent), 1000)))
	})})

	_, err := contract.Record(ctx, m.Admin, []registry.Record{registrytest.Record(1, "restless", registry.Failure)})
	if wantError(t, err, stellarrpc.ErrFailed); sent != 5 {
		t.Errorf("it was sent %d times; want 5", sent)
	}
}

func TestRegistrationsRaceInClosingLedgers(t *testing.T) {
	t.Parallel()
	m := registrytest.Start(t, localnettest.Options{LedgerClose: 100 * time.Millisecond})
	const owners = 40 // More than a page of ids.
	keys := make([]*keypair.Full, owners)
	var group sync.WaitGroup
	for i := range keys {
		group.Go(func() { keys[i] = m.Net.AccountWithoutTrustline(t) })
	}
	group.Wait()

	for i, key := range keys {
		group.Go(func() {
			listing := m.Listing(fmt.Sprint("agent_", i), fmt.Sprint("bucket_", i%3), 1000)
			if _, err := m.Contract.Register(t.Context(), key, listing); err != nil {
				t.Error(err)
			}
		})
	}
	group.Wait()

	if listed := ids(expect.Must(m.Contract.List(t.Context()))); len(slices.Compact(slices.Sorted(slices.Values(listed)))) != owners {
		t.Errorf("listed %v; want %d different agents", listed, owners)
	}
}

func TestRegistrationsThatShareALedgerAreSentOnce(t *testing.T) {
	t.Parallel()
	m := registrytest.Start(t)
	// Each is simulated on the empty registry, and then waits for those before it to land.
	const owners = 12
	var simulated, group sync.WaitGroup
	var sent atomic.Int64
	simulated.Add(owners)
	for i := range owners {
		key, ready := m.Net.AccountWithoutTrustline(t), sync.OnceFunc(simulated.Done)
		contract := m.Through(t, stellarrpc.Config{Fees: beforeSend(func() {
			sent.Add(1)
			ready()
			simulated.Wait()
		})})
		group.Go(func() {
			expect.Must(contract.Register(t.Context(), key, m.Listing(fmt.Sprint("agent_", i), fmt.Sprint("bucket_", i/2), 1000)))
		})
	}
	group.Wait()
	expect.Equal(t, "transactions", sent.Load(), owners)
}
