package summarize

import (
	"context"
	"strings"
	"testing"

	"souk/internal/model/capability"
	"souk/internal/platform/prose"
)

const minutes = `Board meeting, 4 May

Present: Ana Ruiz, Bo Chen, Cy Patel

Welcome
The chair opened the meeting at nine and thanked the board for coming. The minutes of the last board meeting were approved.
The board heard a long account of the new coffee machine in the board room.

Finance
The finance team has moved to new software for the accounts. Revenue rose 12% to 4.2 million in the quarter.
The treasurer warned that cash will run out in March. The finance team will share its slides.
` + "\f" + `
Staff
Acme employs people in three cities. The firm will eliminate 400 positions by June. They are mostly in Leeds.

Decisions:
- Close the Leeds office
- Freeze hiring until autumn
- Sell the van fleet

The next meeting is on 1 June.`

func TestSummariesKeepWhatMatters(t *testing.T) {
	const letter = "Dear shareholders, thank you for your support of the company this quarter. The company had a busy quarter in many markets. " +
		"Revenue rose 18% to $40 million in the quarter. The company opened offices in two markets. Customers in those markets like the company. " +
		"Still, it made a net loss of $3 million. We hope you enjoy the summer."
	const notes = "We met on Monday in the main office to talk about the office year. Ana gave a talk about the office garden. Bo spoke about the office party. " +
		"Cash is running out, and covers six weeks. The office printer came up again. The board agreed to close the shop. " +
		"It voted to freeze pay. A loan was approved. Cy showed photos of the office."
	for text, wanted := range map[string][]string{
		minutes: {"cash will run out", "Revenue rose", "Decisions:\n- Close the Leeds office\n- Freeze hiring until autumn\n- Sell the van fleet"},
		letter:  {"Revenue rose", "net loss"},
		notes:   {"running out", "close the shop", "freeze pay", "loan"},
		"# File: a.txt\n\n" + article + "\n\n# File: b.txt\n\nTea is served.": {"a.txt:\n", "b.txt:\nTea is served."},
	} {
		for name, summarize := range methods {
			out, err := summarize(t.Context(), capability.SummarizeInput{Text: text})
			for _, want := range wanted {
				if err != nil || !strings.Contains(out.Summary, want) || strings.Contains(out.Summary, "thank") || strings.Contains(out.Summary, "minutes") {
					t.Errorf("%s lacks %q, or has preamble: %v\n%s", name, want, err, out.Summary)
				}
			}
		}
	}
}

func TestALengthIsObeyed(t *testing.T) {
	for name, summarize := range methods {
		for words := 12; words < 100; words += 7 {
			out, err := summarize(t.Context(), capability.SummarizeInput{Text: minutes, Words: words})
			if got := prose.CountWords(out.Summary); err != nil || got > words || got < min(words/2, 30) {
				t.Errorf("%s in %d words: %q, %v", name, words, out.Summary, err)
			}
		}
		if _, err := summarize(t.Context(), capability.SummarizeInput{Text: minutes, Words: 2}); err == nil || !strings.Contains(err.Error(), "or more") {
			t.Errorf("%s in two words: %v", name, err)
		}
		out, _ := summarize(t.Context(), capability.SummarizeInput{Text: article, Sentences: 2, Format: capability.Bullets})
		if strings.Count("\n"+out.Summary, "\n- ") != 2 {
			t.Errorf("%s in two bullets: %q", name, out.Summary)
		}
	}
}

func TestTheMainSentenceIsCutOnlyWhereThatIsSafe(t *testing.T) {
	const start = "Acme will cut 1,200 jobs at its plants in Europe"
	for end, want := range map[string]string{", about a tenth of its staff.": start + "…", ", unless demand there comes back.": "Acme shares fell."} {
		if out, err := Lead(t.Context(), capability.SummarizeInput{Text: start + end + " Acme shares fell.", Words: 12}); out.Summary != want {
			t.Errorf("%s: got %q, %v", end, out.Summary, err)
		}
	}
}

func TestASectionIsObeyed(t *testing.T) {
	const numbered = "# Lease\n\n## 1. Rent\n\nIt is due monthly.\n\n## 4. Notice\n\n### By post\n\nGive two months."
	for _, c := range []struct{ text, section, want string }{
		{minutes, "decisions", "Decisions:\n- Close the Leeds office\n- Freeze hiring until autumn\n- Sell the van fleet"},
		{minutes, "last paragraph", "The next meeting is on 1 June."},
		{minutes, "the Staff section", "Acme employs people in three cities. The firm will eliminate 400 positions by June. They are mostly in Leeds."},
		{"One.\n\n\fTwo starts here\f and ends. Three.", "page 3", "Three."},
		{numbered, "section 4", "Give two months."},
		{numbered, "first section", "It is due monthly."},
		{numbered, "section 2", "not found: the text has no section 2; its sections are 1. Rent, 4. Notice"},
		{article, "page 1", "not found: the text has no page 1"},
	} {
		out, err := Lead(t.Context(), capability.SummarizeInput{Text: c.text, Section: c.section, Sentences: 3})
		if err != nil {
			out.Summary = err.Error()
		}
		if out.Summary != c.want {
			t.Errorf("%s: got %q, want %q", c.section, out.Summary, c.want)
		}
	}
}

func TestAQuestionGetsItsPassages(t *testing.T) {
	for question, want := range map[string]capability.Passage{
		"How many jobs is Acme cutting?":     {Text: "The firm will eliminate 400 positions by June.", Place: "page 2, under “Staff”"},
		"when will the cash run out?":        {Text: "The treasurer warned that cash will run out in March.", Place: "page 1, under “Finance”"},
		"what were the decisions?":           {Text: "Close the Leeds office", Place: "page 2, under “Decisions”"},
		"How many jobs is Globex cutting?":   {},
		"How many factories does Acme have?": {},
		"who is the auditor?":                {},
	} {
		out, err := Lead(t.Context(), capability.SummarizeInput{Text: minutes, Question: question})
		if want.Text == "" && (err == nil || !strings.HasPrefix(err.Error(), "not found")) || want.Text != "" && (err != nil || out.Passages[0] != want) {
			t.Errorf("%s: got %+v, %v", question, out.Passages, err)
		}
	}
}

func TestAPeriodIsAnySpanOfTime(t *testing.T) {
	const terms = "Invoices are due within 30 days. The goods are sent by road. They are insured. Either party may end this with 90 days of notice."
	out, err := Lead(t.Context(), capability.SummarizeInput{Text: terms, Question: "what is the notice period?"})
	if err != nil || out.Summary != "Either party may end this with 90 days of notice." {
		t.Errorf("got %q, %v", out.Summary, err)
	}
	if out, err := Lead(t.Context(), capability.SummarizeInput{Text: terms, Question: "what is the warranty period?"}); err == nil {
		t.Errorf("the text has no warranty, and got %q", out.Summary)
	}
}

func TestAModelFindsAPassageInOtherWords(t *testing.T) {
	in := capability.SummarizeInput{Text: "The shed is red. Dogs are not allowed.", Question: "may I bring a pet?"}
	for reply, want := range map[string]string{"2": "Dogs are not allowed.", "0": "", "Yes, you may.": ""} {
		model := func(context.Context, string, string) (string, error) { return reply, nil }
		if out, err := (Graph{Complete: model}).Summarize(t.Context(), in); out.Summary != want || (err == nil) != (want != "") {
			t.Errorf("after %q: got %q, %v", reply, out.Summary, err)
		}
	}
}
