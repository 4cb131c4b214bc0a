package market

import (
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"souk/internal/model/capability"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
	"souk/internal/testkit/sourcestest"
)

const (
	minutes = "The night market reopened on Friday. Traders were delighted with the new roof. Sales doubled in the first week."
	// inFrench is declined, and "summarize this" is suggested.
	inFrench = "summarize this in French"
)

func TestFollowUpsAndSuggestions(t *testing.T) {
	t.Parallel()
	sources := sourcestest.New(t)
	user := souktest.Prepared(t, souktest.Sources(sources.URLs))
	server := user.Serve("--trials=false", "--open")
	file := filepath.Join(t.TempDir(), "minutes.txt")
	expect.NoError(t, os.WriteFile(file, []byte(minutes), 0o600))
	bearer := func(name string) []string {
		return []string{"Authorization", "Bearer " + souktest.JSON[wire.Key](user, "keys", "create", name).Secret}
	}
	mine, other := bearer("mine"), bearer("other")
	run := func(body any) session.Session {
		return server.Ended(t, server.Submit(t, string(expect.Must(json.Marshal(body))), mine...), mine...)
	}

	t.Run("a follow-up works on the earlier text, and its receipt names the session", func(t *testing.T) {
		first := souktest.JSON[session.Session](user, "ask", "summarize this", "--file", file)
		second := souktest.JSON[session.Session](user, "ask", "what is the sentiment of it?", "--after", first.ID)
		expect.Equal(t, "after", second.After, first.ID)
		expect.Equal(t, "hires", hires(second), "snt_clause paid")
		expect.Contains(t, string(second.Steps[0].Input), "delighted")

		receipt := user.Must("receipt", second.ID)
		expect.Contains(t, receipt, `"version": 2`, `"after": "`+first.ID+`"`)
		expect.Contains(t, receipt, `"private": true`)
		expect.Contains(t, user.Must("receipt", souktest.JSON[session.Session](user, "ask", "2 + 2").ID), `"version": 1`)
		for text, status := range map[string]int{receipt: 0, strings.Replace(receipt, first.ID, second.ID, 1): 1} {
			saved := filepath.Join(t.TempDir(), "receipt.json")
			expect.NoError(t, os.WriteFile(saved, []byte(text), 0o600))
			expect.Equal(t, "the verdict", user.Run("receipt", "verify", saved).Status, status)
		}
	})

	t.Run("several files are read, asked about, and deleted", func(t *testing.T) {
		const pdf = "../../internal/platform/document/testdata/notes.pdf"
		both := souktest.JSON[session.Session](user, "ask", "summarize these", "--file", file, "--file", expect.Must(filepath.Abs(pdf)))
		expect.Contains(t, both.Answer, "minutes.txt:", "night market", "notes.pdf:", "Freeze hiring")
		expect.Equal(t, "it is a document", both.Steps[0].Document, true)
		expect.Contains(t, user.Must("ask", "when will the cash run out?", "--after", both.ID), "in March", "(notes.pdf, page 2, under “Finance”)")
		expect.Contains(t, user.Must("receipt", both.ID), both.Documents[1].SHA256)

		unanswered := run(wire.Query{Query: "who is the auditor?", Files: []session.Upload{{Name: "a.md", Text: minutes}}})
		expect.Contains(t, unanswered.Answer, "not found")
		expect.Equal(t, "its cost", unanswered.Spent, 0)
		refused := server.Call(t, http.MethodPost, "/api/query", `{"query": "summarize", "files": [{"name": "a.png", "data": "iVBORw0KGgoA"}]}`, mine...)
		expect.Equal(t, "status", refused.Status, http.StatusBadRequest)
		expect.Contains(t, refused.Body, "a.png", "PNG image")

		copied := souktest.JSON[session.Session](user, "ask", "summarize these", "--text-from", both.ID)
		copiedAgain := souktest.JSON[session.Session](user, "ask", "summarize these", "--text-from", copied.ID)
		expect.Contains(t, copiedAgain.Answer, "Freeze hiring")
		user.Must("sessions", "delete", both.ID)
		for _, id := range []string{both.ID, copied.ID, copiedAgain.ID} {
			left := user.Must("sessions", "show", id, "--json")
			expect.Equal(t, "a trace in "+left, strings.Contains(left, "notes.pdf") || strings.Contains(left, "Freeze"), false)
			expect.Equal(t, "its text supplied again", user.Run("ask", "summarize this", "--text-from", id).Status, 1)
		}
	})

	t.Run("a figure goes on through a chain, and past a refusal", func(t *testing.T) {
		sum := run(wire.Query{Query: "what is 17 * 23?"})
		doubled := run(wire.Query{Query: "double that", After: sum.ID})
		expect.Contains(t, doubled.Answer, "782")
		declined := run(wire.Query{Query: "frobnicate that", After: doubled.ID})
		expect.Equal(t, "status", declined.Status, session.Declined)
		expect.Contains(t, run(wire.Query{Query: "add 18 to that", After: declined.ID}).Answer, "800")
		expect.Equal(t, "with nothing before", run(wire.Query{Query: "double that"}).Status, session.Declined)

		price := run(wire.Query{Query: "what are 2 BTC worth?"})
		inEuros := run(wire.Query{Query: "and in euros?", After: price.ID})
		expect.Equal(t, "status", inEuros.Status, session.Done)
		expect.Contains(t, string(inEuros.Steps[0].Input), `"BTC"`, `"EUR"`, `"2"`)
	})

	t.Run("an exclusion lasts through a chain, until the agent is pinned", func(t *testing.T) {
		last := run(wire.Query{Query: "what is 17 * 23?", Choice: session.Choice{Exclude: []string{"mth_exact"}}})
		for range 2 {
			last = run(wire.Query{Query: "double that", After: last.ID})
			expect.Equal(t, "hires", hires(last), "mth_sci paid")
		}
		pinned := run(wire.Query{Query: "double that", After: last.ID, Choice: session.Choice{Pin: []string{"mth_exact"}}})
		expect.Equal(t, "hires", hires(pinned), "mth_exact paid")
	})

	t.Run("a portfolio's total says what it leaves out", func(t *testing.T) {
		one := run(wire.Query{Query: "what is 1 BTC worth?"})
		price := expect.Must(capability.Decode[capability.PriceOutput](one.Steps[0].Output)).Price
		held := run(wire.Query{Query: "what is my portfolio worth?", Text: "asset;amount\nBTC;0,25\nbitcoin;0,75\nAAPL;3\n"})
		expect.Equal(t, "status", held.Status, session.Partial)
		expect.Contains(t, held.Answer, strings.Split(string(price), ".")[0], "USD (Total value of only 2 of the 3 rows)", `Left out row 3, failed: souk knows no coin`)
	})

	t.Run("a step reads the same row of the step before it", func(t *testing.T) {
		s := run(wire.Query{Query: "summarize each review in one sentence, then give the sentiment of the summary", Text: "review\n" + minutes + "\nIt is awful.\n"})
		page := souktest.Get[session.TablePage](t, server, "/api/table/"+s.ID+"?skip=1", mine...)
		expect.Equal(t, "the second row", fmt.Sprint(s.Steps[1].Needs, page.Columns, page.Cells[0][1:3]), "[s1] [review summary sentiment score status] [It is awful. negative]")
	})

	t.Run("a text is not used for another subject", func(t *testing.T) {
		report := run(wire.Query{Query: "research the night market: " + minutes})
		expect.Equal(t, "status", run(wire.Query{Query: "what about Nvidia?", After: report.ID}).Status, session.Declined)
	})

	t.Run("only the caller's own sessions can be named", func(t *testing.T) {
		first := run(wire.Query{Query: "summarize this", Text: minutes})
		for _, field := range []string{"after", "textFrom"} {
			for _, route := range []string{"/api/query", "/api/plan"} {
				body := `{"query": "summarize it", %q: %q}`
				unknown := server.Call(t, http.MethodPost, route, fmt.Sprintf(body, field, "none"), other...)
				expect.Equal(t, "an unknown session", unknown.Status, http.StatusNotFound)
				for _, caller := range [][]string{other, nil} {
					expect.Equal(t, "another's session", server.Call(t, http.MethodPost, route, fmt.Sprintf(body, field, first.ID), caller...).Body, unknown.Body)
				}
			}
		}
		expect.Equal(t, "an empty --after", user.Run("ask", "double that", "--after", "").Status, 2)
	})

	t.Run("a session with no result cannot be followed up", func(t *testing.T) {
		failed := run(wire.Query{Query: "summarize " + server.URL + "/no/such/page"})
		refused := server.Call(t, http.MethodPost, "/api/query", `{"query": "double that", "after": "`+failed.ID+`"}`, mine...)
		expect.Equal(t, "status", refused.Status, http.StatusConflict)
		expect.Contains(t, refused.Body, "no result to follow up")
	})

	t.Run("a suggestion keeps the text, the budget and the choice of agents", func(t *testing.T) {
		declined := run(wire.Query{Query: inFrench, Text: minutes, Budget: []byte("0.004"), Choice: session.Choice{Exclude: []string{"sum_lead"}}})
		expect.Equal(t, "status", declined.Status, session.Declined)
		taken := run(declined.Suggestions[0].Request)
		expect.Equal(t, "hires", hires(taken), "sum_graph paid")
		expect.Equal(t, "budget", taken.Budget, usdc("0.004"))
		expect.Contains(t, taken.Answer, "night market")
	})

	t.Run("a pipe is given each suggestion as a command", func(t *testing.T) {
		for command, want := range map[string]string{"ask": "night market", "plan": "would hire sum_lead"} {
			declined := user.Run(command, inFrench, "--file", file)
			expect.Equal(t, "exit status", declined.Status, 3)
			_, flag, found := strings.Cut(declined.Stdout, "souk "+command+" 'summarize this' ")
			expect.Equal(t, "a command in "+declined.Stdout, found, true)
			expect.Contains(t, user.Must(command, "summarize this", strings.TrimSpace(flag)), want)
		}
	})

	t.Run("a chat follows up by itself, and takes a suggestion by its number", func(t *testing.T) {
		var messages []string
		say := func(text string, caller []string) string {
			messages = append(messages, fmt.Sprintf(`{"id": "m%d", "role": "user", "parts": [{"type": "text", "text": %q}]}`, len(messages), text))
			return server.Call(t, http.MethodPost, "/api/agent/chat", `{"id": "c", "messages": [`+strings.Join(messages, ",")+`]}`, caller...).Body
		}
		expect.Contains(t, say("summarize in French: "+minutes, mine), `Reply with a number`, `1. summarize`)
		expect.Contains(t, say("1", mine), "sum_lead", "That cost")
		expect.Contains(t, say("thanks", mine), "I can hire")
		expect.Contains(t, say("what is the sentiment of it?", mine), "snt_clause", "positive")
		expect.Contains(t, say("what is the sentiment of it?", other), `"status":"declined"`)
	})

	user.Must("audit")
}
