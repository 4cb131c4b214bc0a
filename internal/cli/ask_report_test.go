package cli

import (
	"strings"
	"testing"

	"souk/internal/model/session"
	"souk/internal/model/wire"
)

func TestRowsThatWereHiredAgainDoNotPointToTheTable(t *testing.T) {
	var out strings.Builder
	writeHire(&out, session.Step{Status: session.StepDone}, session.Hire{Agent: "a", Count: 4, Status: session.HireFailed}, false)
	if want := "on 4 rows: failed, at no cost: another hire did the work\n"; !strings.HasSuffix(out.String(), want) {
		t.Errorf("got %q", out.String())
	}
}

func TestATrialThatWasPaidWithNoTransactionSaysHow(t *testing.T) {
	var out strings.Builder
	writeTrials(&out, wire.Trials{Trials: []wire.Trial{{Price: 1}, {Price: 1, Tx: "abc"}, {Verdict: "declined"}}})
	if strings.Count(out.String(), "by channel") != 1 {
		t.Errorf("got %q", out.String())
	}
}

func TestAQuoteSaysWhyAStepWouldFail(t *testing.T) {
	var out strings.Builder
	writeStep(&out, session.Step{Hires: []session.Hire{{Agent: "a"}}, Error: "this node is offline"}, true)
	if !strings.Contains(out.String(), "this node is offline") {
		t.Errorf("got %q", out.String())
	}
}
