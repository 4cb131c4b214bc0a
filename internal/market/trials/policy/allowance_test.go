package policy

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"souk/internal/model/money"
	"souk/internal/testkit/expect"
)

func TestTheAllowanceRefillsOverADay(t *testing.T) {
	const cent = money.Unit / 100
	expect.Equal(t, "idle", NewAllowance(money.Unit, false, 0, time.Hour), Allowance{5 * cent, 5 * cent})
	expect.Equal(t, "just emptied", NewAllowance(money.Unit, true, 10*cent, 0), Allowance{10 * cent, 0})
	expect.Equal(t, "six hours on", NewAllowance(money.Unit, true, 10*cent, 6*time.Hour).Left, 10*cent/4)
	expect.Equal(t, "years on", NewAllowance(money.Unit, true, 10*cent, 500_000*time.Hour).Left, 10*cent)
}

// flood gives how many trials listings at one price get from a full allowance, and what is left of it.
func flood(priceMicro int64, leader *Entrant) (trials int, left Allowance) {
	left = NewAllowance(money.Unit, false, 0, 0)
	for e := entrant("flood", priceMicro, 5000, 0); !left.TooDear(e, leader) && left.Admits(e, leader); trials++ {
		left.Take(e.Price())
	}
	return trials, left
}

func TestAFloodOnlyDelaysANewcomerThatCouldWin(t *testing.T) {
	leader, honest := entrant("leader", 1000, 5000, 3), entrant("honest", 900, 5000, 0)
	for priceMicro, want := range map[int64]int{50_000: 0, 8000: 3, 1001: 24, 1000: 50, 1: 167} {
		trials, left := flood(priceMicro, leader)
		expect.Equal(t, fmt.Sprint("trials at ", priceMicro), trials, want)
		expect.Equal(t, fmt.Sprint("admitted at once after a flood at ", priceMicro), left.Admits(honest, leader), priceMicro > 1000)
		if later := NewAllowance(money.Unit, false, left.Size-left.Left, 5*time.Minute); !later.Admits(honest, leader) {
			t.Errorf("five minutes after a flood at %d, there is %s left", priceMicro, later.Left)
		}
	}
}

func TestANewcomerThatKeepsPassingIsSeenThrough(t *testing.T) {
	left, e := Allowance{Size: money.Unit, Left: 1}, entrant("dear", 2_000_000, 5000, 0)
	for ; e.Passed < NewcomerTrials; e.Passed++ {
		expect.Equal(t, fmt.Sprint("admitted with passes: ", e.Passed), left.Admits(e, nil), true)
		left.Take(e.Price())
	}
	expect.Equal(t, "the next is admitted", left.Admits(entrant("next", 1, 5000, 1), nil), false)
}

func TestEachOwnerHasOneTicketInTheDraw(t *testing.T) {
	var calls []Call
	list := func(id, owner string, passed int64) {
		calls = append(calls, Call{Entrant: entrant(id, 1, 5000, passed)})
		calls[len(calls)-1].Owner = owner
	}
	list("early", "a", 0)
	for i := range 50 {
		list(fmt.Sprint("flood", i), "b", 0)
	}
	list("under way", "c", 1)
	list("late", "d", 0)
	next, random := map[string]int{}, rand.New(rand.NewPCG(1, 2))
	for range 900 {
		drawn := Draw(calls, random)
		expect.Equal(t, "first", drawn[0].ID, "under way")
		next[drawn[1].Owner]++
	}
	for _, owner := range []string{"a", "b", "d"} {
		if next[owner] < 250 || next[owner] > 350 {
			t.Errorf("of 900 draws, the owners won %v", next)
		}
	}
}
