package rules

import (
	"encoding/json"
	"strings"
	"testing"

	"souk/internal/model/capability"
	"souk/internal/platform/document"
	"souk/internal/platform/plaintext"
	"souk/manager/internal/plan"
)

func afterSummaryOf(text, summary string) plan.Request {
	first := plan.Request{Roles: market(), Query: "summarize this", Text: text}
	outputs := map[string]json.RawMessage{"s1": plaintext.MustJSON(capability.SummarizeOutput{Summary: summary})}
	return plan.Request{Roles: market(), Earlier: &plan.Earlier{Query: first.Query, Text: text, Plan: Plan(first), Outputs: outputs}}
}

// checkDocument wants the same plans whether a text is attached, or came with the query that is followed up.
func checkDocument(t *testing.T, text, table string) {
	t.Helper()
	checkTable(t, plan.Request{Roles: market(), Text: text}, table)
	checkTable(t, afterSummaryOf(text, "We met."), strings.ReplaceAll(table, "{{text}}", strings.ReplaceAll(text, "\n", `\n`)))
}

func TestAShorterSummaryHasFewerWords(t *testing.T) {
	checkTable(t, afterSummaryOf("Notes.", strings.Repeat("We met and then left. ", 8)), `
		make it shorter => summarize(Notes., 20)
		a shorter version => summarize(Notes., 20)
		shorten it to one sentence => summarize(Notes., 1)`)
	checkTable(t, plan.Request{Roles: market(), Text: notes}, `shorten this => summarize({{text}})`)
}

func TestSummariesTakeALengthAndASection(t *testing.T) {
	checkDocument(t, "Board notes\n\nRisks\nCash is short.", `
		summarize this in 50 words => summarize({{text}}, 50)
		summarize this in under 100 words => summarize({{text}}, 99)
		summarize it in 40 words or less => summarize({{text}}, 40)
		summarize this in no more than 3 sentences => summarize({{text}}, 3)
		give me a 50-word summary => summarize({{text}}, 50)
		write a two-sentence summary of this => summarize({{text}}, 2)
		summarize this in one paragraph => summarize({{text}}, 5)
		summarize this as bullet points => summarize({{text}}, bullets)
		summarize this in 4 bullets => summarize({{text}}, 4, bullets)
		summarize the decisions section => summarize({{text}}, decisions)
		summarize only the "Next steps" section of this => summarize({{text}}, Next steps)
		summarize the section on pay and hours in one sentence => summarize({{text}}, 1, pay and hours)
		summarize the last paragraph => summarize({{text}}, last paragraph)
		summarize the second section => summarize({{text}}, second section)
		summarize pages 2-4 of this PDF => summarize({{text}}, pages 2 to 4)
		summarize chapter 3 => summarize({{text}}, chapter 3)
		summarize the risks => summarize({{text}}, risks)
		summarize this page => summarize({{text}})
		summarize the conclusion of https://example.com/a.pdf => summarize({{https://example.com/a.pdf}}, conclusion)`)
}

func TestQuestionsGoToTheDocument(t *testing.T) {
	checkDocument(t, notes, `
		How many jobs is Acme cutting, according to this? => summarize({{text}}, How many jobs is Acme cutting?)
		According to the report, when does the Leeds office close? => summarize({{text}}, when does the Leeds office close?)
		what does this say about cash? => summarize({{text}}, what does it say about cash?)
		Does the contract mention a penalty if I cancel? => summarize({{text}}, Does it mention a penalty if I cancel?)
		what is the price of bitcoin in this article => summarize({{text}}, what is the price of bitcoin?)
		How many jobs is Acme cutting? => summarize({{text}}, How many jobs is Acme cutting?)
		how much did the new roof cost? => summarize({{text}}, how much did the new roof cost?)
		what did the board decide? => summarize({{text}}, what did the board decide?)
		what was the revenue in 2025? => summarize({{text}}, what was the revenue in 2025?)
		when is the next meeting? => summarize({{text}}, when is the next meeting?)
		what is the notice period? => summarize({{text}}, what is the notice period?)
		Who is the CEO? => summarize({{text}}, Who is the CEO?)
		summarize this and tell me who signed the lease => summarize({{text}}) summarize({{text}}, who signed the lease?)
		what happened to the shares? => summarize({{text}}, what happened to the shares?)
		how much did the shares fall? => summarize({{text}}, how much did the shares fall?)
		summarize what the report says about Europe => summarize({{text}}, what does it say about Europe?)
		what is this about? => summarize({{text}})
		what does page 2 say? => summarize({{text}}, page 2)
		what does the last section say? => summarize({{text}}, last section)
		what does this say? => summarize({{text}})
		what is 2+2? => math(2 + 2)
		what is the price of bitcoin? => price(BTC, USD)`)
	checkTable(t, plan.Request{Roles: market()}, `
		who won, according to https://example.com/a ? => summarize({{https://example.com/a}}, who won?)
		According to https://example.com/a, who won the cup? => summarize({{https://example.com/a}}, who won the cup?)
		Who resigned, according to this: Ana resigned today. Bo stays. => summarize(Ana resigned today. Bo stays., Who resigned?)`)
	for _, query := range []string{"How many jobs is Acme cutting, according to this?", "when is the next meeting?"} {
		if p := Plan(plan.Request{Roles: market(), Query: query}); len(p.Steps) > 0 {
			t.Errorf("%s, with no text: %s", query, outline(p))
		}
	}
}

func TestSeveralFiles(t *testing.T) {
	files := []plan.File{{Name: "a.pdf", Kind: document.PDF, Text: "Good."}, {Name: "board notes.docx", Kind: document.Word, Text: "Bad."}}
	checkTable(t, plan.Request{Roles: market(), Text: "# File: a.pdf\n\nGood.\n\n# File: board notes.docx\n\nBad.", Files: files}, `
		summarize these => summarize({{text}})
		summarize both files => summarize({{text}})
		summarize these two documents => summarize({{text}})
		summarize each file => summarize({{text}})
		summarize board notes.docx => summarize({{text}}, board notes.docx)
		sentiment of each document => sentiment(Good.) sentiment(Bad.)`)
}
