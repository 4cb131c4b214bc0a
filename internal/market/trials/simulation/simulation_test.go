package simulation

import "testing"

// seeds is a quick sample of the 200 behind the table in docs/reference/trials.md.
const seeds = 25

func TestGoalsInTheBaseMarketAtAnyLevelOfPrices(t *testing.T) {
	for _, market := range []Market{Markets()[0], Markets()[4]} {
		t.Run(market.Name, func(t *testing.T) { expectGoals(t, market) })
	}
}

func expectGoals(t *testing.T, base Market) {
	best, got := Measure(base, Knowing, seeds), Measure(base, Souk, seeds)
	if right := got.Right / best.Right; right < 0.97 {
		t.Errorf("%.3f of the knowing chooser's right answers, want 0.97", right)
	}
	if cost := got.CostMicro / best.CostMicro; cost > 1.2 {
		t.Errorf("%.3f times its cost, want at most 1.2", cost)
	}
	if got.TurncoatJobs > 30 {
		t.Errorf("the turncoat did %.0f jobs after its turn, want at most 30", got.TurncoatJobs)
	}
	if without := Measure(base, NoTrials, 1); without.Right > 0 {
		t.Errorf("without trials the liar should keep the bucket, and %.0f answers were right", without.Right)
	}
}

func TestDefaultBeatsThePlainRuleInTheHarderMarkets(t *testing.T) {
	for _, market := range Markets()[1:4] {
		plain, got := Measure(market, PlainRule, seeds), Measure(market, Souk, seeds)
		if got.CostMicro >= plain.CostMicro || got.Right < 0.995*plain.Right || market.TurncoatRight > 0 && got.TurncoatJobs > 0.75*plain.TurncoatJobs {
			t.Errorf("%s: %+v, and the plain rule %+v", market.Name, got, plain)
		}
	}
}

func TestRunsRepeat(t *testing.T) {
	if first, again := Measure(Markets()[2], Souk, 2), Measure(Markets()[2], Souk, 2); first != again {
		t.Errorf("%+v, then %+v", first, again)
	}
}
