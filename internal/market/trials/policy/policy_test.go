package policy

import (
	"maps"
	"math"
	"slices"
	"strings"
	"testing"

	"souk/internal/chain/registry"
	"souk/internal/market/hire"
	"souk/internal/model/money"
)

var rules = Default(7)

func entrant(id string, priceMicro, reputation, passed int64) *Entrant {
	e := &Entrant{Score: Score{Passed: passed}}
	e.ID, e.PriceMicro, e.Reputation = id, priceMicro, reputation
	return e
}

// settle runs the trials that are due, with one verdict for all, and lists their causes.
func settle(t *testing.T, f *Field, verdict Verdict) (causes []Cause) {
	t.Helper()
	f.Formula = hire.Formula{PriceUnit: money.Micro}
	for calls := rules.Due(*f); len(calls) > 0; calls = rules.Due(*f) {
		for _, call := range calls {
			call.Score, causes = rules.Judge(call.Score, f.Bucket, verdict), append(causes, call.Cause)
			if call.Cause == ForChallenger {
				f.Challenged = f.Jobs
			}
		}
		if len(causes) > 100 {
			t.Fatal("the trials do not end")
		}
	}
	return causes
}

func TestAnIdleBucketSoonHasNoTrialDue(t *testing.T) {
	for verdict, want := range map[Verdict]int{Passed: 3, Wrong: 1, Failed: 3, Declined: 3, Unconfirmed: 3, Unchecked: 3} {
		own, newcomer := entrant("own", 1000, 5000, 0), entrant("new", 500, 5000, 0)
		own.Own = true
		causes := settle(t, &Field{Entrants: []*Entrant{own, newcomer}}, verdict)
		if !slices.Equal(causes, slices.Repeat([]Cause{ForNewcomer}, want)) || (newcomer.Strikes > 0) != (verdict == Wrong) {
			t.Errorf("%s: trials %v, score %+v", verdict, causes, newcomer.Score)
		}
	}
}

func TestASilentNewcomerIsTriedEverLessOften(t *testing.T) {
	f := &Field{Entrants: []*Entrant{entrant("new", 500, 5000, 0)}}
	var at []int64
	for ; f.Jobs < 200; f.Jobs++ {
		for range settle(t, f, Declined) {
			at = append(at, f.Jobs)
		}
	}
	if want := []int64{0, 0, 0, 15, 45, 105}; !slices.Equal(at, want) {
		t.Errorf("trials at %v, want %v", at, want)
	}
}

func TestBenchProbationAndForgiveness(t *testing.T) {
	e := entrant("w", 1000, 5000, 3)
	for i, step := range []struct {
		job     int64
		verdict Verdict
		want    Standing
		strikes int64
	}{
		{100, Wrong, Benched, 1}, {109, Passed, Benched, 1}, // A pass on the bench does not count.
		{110, Passed, Probation, 1}, {110, Wrong, Benched, 2}, {129, Declined, Benched, 2},
		{130, Passed, Probation, 2}, {130, Failed, Probation, 2}, {130, Passed, Good, 2},
		{131, Passed, Good, 2}, {132, Passed, Good, 1}, {133, Passed, Good, 1}, {134, Passed, Good, 0}, {135, Passed, Good, 0},
	} {
		bucket := Bucket{Jobs: step.job}
		if e.Score = rules.Judge(e.Score, bucket, step.verdict); bucket.Standing(e) != step.want || e.Strikes != step.strikes {
			t.Fatalf("step %d: %s with %+v", i, bucket.Standing(e), e.Score)
		}
	}
	if s := rules.Judge(Score{Strikes: 1000}, Bucket{}, Wrong); s.BenchedUntil != 10<<12 {
		t.Errorf("the longest bench is %d jobs", s.BenchedUntil)
	}
}

func TestWhoIsProven(t *testing.T) {
	for name, c := range map[string]struct {
		Entrant
		proven bool
	}{
		"own":           {Entrant{Own: true}, true},
		"trusted":       {Entrant{Trusted: true}, true},
		"three passes":  {Entrant{Score: Score{Passed: 3}}, true},
		"two passes":    {Entrant{Score: Score{Passed: 2}}, false},
		"own, benched":  {Entrant{Own: true, Score: Score{BenchedUntil: 5, Owed: 2}}, false},
		"owes comeback": {Entrant{Score: Score{Passed: 9, Owed: 1}}, false},
	} {
		if leader := (Field{Entrants: []*Entrant{&c.Entrant}}).Leader(); (leader != nil) != c.proven {
			t.Errorf("%s: the leader is %v", name, leader)
		}
	}
}

func TestADisputeEarnsOneSpotCheck(t *testing.T) {
	f := &Field{Entrants: []*Entrant{entrant("w", 1000, 5000, 3)}}
	f.Entrants[0].Disputed = true
	if causes := settle(t, f, Passed); !slices.Equal(causes, []Cause{ForSpotCheck}) {
		t.Errorf("trials: %v", causes)
	}
}

func TestOneSpotCheckHidesInEachRunOfJobs(t *testing.T) {
	f := &Field{Entrants: []*Entrant{entrant("w", 1000, 5000, 3)}}
	perRun, places := map[int64]int{}, map[int64]bool{}
	for job := range int64(3000) {
		f.Jobs, f.Entrants[0].Served = job+1, job+1
		for range settle(t, f, Passed) {
			perRun[job/15]++
			places[job%15] = true
		}
	}
	if counts := slices.Collect(maps.Values(perRun)); len(counts) != 200 || slices.Max(counts) != 1 || len(places) != 15 {
		t.Errorf("%d runs had a trial, at %d places", len(perRun), len(places))
	}
}

func TestAChallengerIsPaidNoMoreThanItWouldHaveSaved(t *testing.T) {
	for priceMicro, want := range map[int64]int{1200: 0, 1000: 0, 900: 10, 750: 30, 500: 900} {
		f := &Field{Entrants: []*Entrant{entrant("leader", 1000, 9800, 3), entrant("challenger", priceMicro, 5000, 3)}}
		trials := 0
		for f.Jobs = 1; f.Jobs <= 900; f.Jobs++ {
			trials += len(settle(t, f, Passed))
		}
		if trials != want {
			t.Errorf("at %d: %d trials in 900 jobs, want %d", priceMicro, trials, want)
		}
	}
}

func TestTheLargestPricesDoNotOverflow(t *testing.T) {
	leader := entrant("leader", registry.MaxPriceMicro, 9000, 3)
	f := Field{Bucket: Bucket{Jobs: math.MaxInt32}, Entrants: []*Entrant{leader, entrant("challenger", 1, 0, 3)}}
	f.Formula = hire.Formula{PriceUnit: hire.MaxPriceUnit}
	if calls := rules.Due(f); len(calls) != 1 || calls[0].ID != "challenger" {
		t.Errorf("due: %v", calls)
	}
}

func TestDecliningTrialsIsNoWayRoundThem(t *testing.T) {
	for verdict, passed := range map[Verdict]int64{Declined: 0, Unconfirmed: NewcomerTrials} {
		own, dodger := entrant("own", 1000, 5000, 0), entrant("dodger", 100, 5000, passed)
		own.Own = true
		f := Field{Entrants: []*Entrant{own, dodger}}
		for settle(t, &f, verdict); slices.Contains(f.Hireable(), dodger); settle(t, &f, verdict) {
			if f.Jobs, dodger.Served = f.Jobs+1, dodger.Served+1; f.Jobs > checkEvery+maxDodges {
				t.Fatalf("with %d passes, it still gets jobs: %+v", passed, dodger.Score)
			}
		}
		if reason := f.Exclusion(dodger); !strings.Contains(reason, "declining 3") {
			t.Errorf("it sits out because: %q", reason)
		}
		if dodger.Score = rules.Judge(dodger.Score, f.Bucket, Passed); f.Standing(dodger) == Probation {
			t.Error("a pass did not end its probation")
		}
	}
}
