package cli

import (
	"bufio"
	"strings"
	"testing"

	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/testkit/expect"
)

func TestProgressComparesOnlyWhereThereWasAChoice(t *testing.T) {
	for want, candidates := range map[string][]session.Candidate{
		"hiring a":                {{Agent: "a"}, {Agent: "b", Reason: "benched"}},
		"hiring a, the best of 2": {{Agent: "a"}, {Agent: "b"}},
	} {
		expect.Equal(t, "the line", describe(session.Event{Type: session.EventDecision, Candidates: candidates}), want)
	}
}

func TestSuggestedCommandsNameTheFolderOrServer(t *testing.T) {
	var shown strings.Builder
	a := &app{dataPath: t.TempDir(), stderr: &shown}
	a.writeDispute(&shown, wire.EscrowDispute{ID: "3fa9c2d1ff", State: "disputed", Roles: []string{wire.AsSeller, wire.AsArbiter}}, 0)
	a.server = "http://127.0.0.1:1"
	expect.NoError(t, a.saveFiles(t.Context(), nil, session.Session{ID: "s", Steps: []session.Step{{Files: []session.File{{Name: "a.png"}}}}}))
	expect.Contains(t, shown.String(), "refund 3fa9c2d1 --data ", "--refund AMOUNT --data ", "--out FOLDER --server http://127.0.0.1:1")
}

func TestALineIsConsentOnlyWithEnter(t *testing.T) {
	for typed, want := range map[string]string{" y\r\n": "y", "y": ""} {
		expect.Equal(t, typed, expect.Must(readLine(t.Context(), bufio.NewReader(strings.NewReader(typed)))), want)
	}
}

func TestBadArgumentsAreRefusedBeforeANodeStarts(t *testing.T) {
	for want, commands := range map[string][][]string{
		"id is empty": {{"accept", ""}, {"dispute", ""}, {"receipt", ""}, {"sessions", "show", ""}, {"sessions", "delete", ""}},
		"not both":    {{"ask", "x", "--csv"}, {"sessions", "show", "x", "--csv"}, {"agent", "earnings", "x", "--csv"}},
	} {
		for _, args := range commands {
			var out, errs strings.Builder
			expect.Equal(t, args[0], Run(append(args, "--json", "--offline", "--data", t.TempDir()), nil, &out, &errs), exitUsage)
			expect.Contains(t, out.String(), want)
		}
	}
}
