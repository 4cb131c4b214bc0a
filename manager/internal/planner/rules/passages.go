package rules

import (
	"slices"

	"souk/internal/model/capability"
	"souk/internal/platform/document"
	"souk/internal/platform/prose"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner/lex"
)

const documentNouns = "text|texts|file|files|document|documents|doc|docs|article|page|report|notes|minutes|memo|letter|email|story|" +
	"transcript|paper|post|pdf|contract|agreement|lease|policy|manual|passage"

var (
	// documentPointers say that a question is to be answered from a text.
	documentPointers = []string{"according to", "based on", "going by", "as per"}
	pointedDocuments = []string{
		"this|these|the|my|that attached|supplied|following? " + documentNouns, "the above|following|attached", "this|these|it|that",
	}
	questionWords = lex.Words("what which who whom whose when where why how is are was were do does did has have had can could will would should must may")
)

// readPointedQuestion takes a question that names a text as its source: "how many jobs go, according to this?", "what
// does the contract say about notice?". Such a question is nobody else's, whatever words it has.
func readPointedQuestion(d *draft, clause lex.Tokens) bool {
	start, _, isIndirect := clause.Find("what it|this says about", "what this|the "+documentNouns+" says about")
	if text, ok := d.questioned(nil); ok && isIndirect && len(unknownWords(clause[:start].Drop("summarize|summarise"))) == 0 {
		return d.askOf(text, "", slices.Concat(lex.Scan("what does it say"), clause[start+len(clause[start:].Until(lex.Words("about"))):]))
	}
	if jobs, _, _ := findTextJobs(clause); len(jobs) > 0 {
		return false
	}
	file, clause := d.takeFileName(clause)
	question, url, pointed := cutSource(clause)
	text, ok := d.questioned(url)
	// With "the", a question is about the document: "who is the CEO?", where "who is Ada Lovelace?" may be about the world.
	isDefinite := d.document() != "" && !namesCoin(clause) &&
		clause.TrimLeft(pleasantries).Opens("who is|was|are|were the", "what happened to|at|in|with the", "how much did the")
	if !ok || !pointed && !d.isPointed && !isDefinite {
		return false
	}
	if pointed && len(question.Without(requestWords)) == 0 && !question.Any(questionWords) { // "According to this, …"
		d.prose, d.isPointed, d.isWhole, d.hasUnusedText = text, true, true, true
		d.markSupplied(text)
		return true
	}
	return d.askOf(text, file, question)
}

// readOpenQuestion asks the supplied document a question that no role has a use for.
func readOpenQuestion(d *draft, clause lex.Tokens) bool {
	text, ok := d.questioned(nil)
	// After a sum or an order, the question is more likely about that.
	followsOther := slices.ContainsFunc(d.steps, func(step plan.Step) bool { return step.Capability != capability.Summarize })
	return ok && d.document() != "" && !followsOther && !clause.Has("your|yourself", "each|every", "need|buy|order #") && d.askOf(text, "", clause)
}

// cutSource takes out the words that name a question's source, and gives the URL if that is one.
func cutSource(clause lex.Tokens) (question, url lex.Tokens, ok bool) {
	sourceAt := func(i int) (end int, ok bool) {
		if clause.At(i).Kind == lex.URL {
			url = clause[i : i+1]
			return i + 1, true
		}
		return clause.Match(i, pointedDocuments...)
	}
	for i := range clause {
		if start, ok := clause.Match(i, documentPointers...); ok {
			if end, ok := sourceAt(start); ok && (end == len(clause) || !clause[end-1].In(pronouns) || clause[end].In(requestWords, questionWords)) {
				return clause.Replace(i, end), url, true
			}
		}
		if start, ok := clause.Match(i, "in|from|per"); ok {
			if end, ok := sourceAt(start); ok && !clause[end-1].In(pronouns) {
				return clause.Replace(i, end), url, true
			}
		}
		if start, ok := clause.Match(i, "does|do|did"); ok {
			if end, ok := sourceAt(start); ok && clause[end:].Opens("say|says|mention|state|tell|cover") {
				return clause.Replace(start, end, lex.Scan(" it")...), url, true
			}
		}
	}
	return clause, nil, false
}

// questioned is the text that a question is put to. A table is left to the readers of rows.
func (d *draft) questioned(url lex.Tokens) (plan.Text, bool) {
	isProse := func(file plan.File) bool { return file.Kind != document.Table }
	switch earlier := d.request.Earlier; {
	case len(url) > 0:
		return sourcesOf(url)[0], true
	case d.isPointed:
		return d.prose, true
	case d.request.Text != "" && d.isPasted:
		return plan.Text{Value: d.request.Text}, true
	case d.request.Text != "":
		return plan.Supplied.Text(), len(d.request.Files) == 0 || slices.ContainsFunc(d.request.Files, isProse)
	case earlier != nil && earlier.Text != "":
		return plan.Text{Value: earlier.Text}, len(earlier.Files) == 0 || slices.ContainsFunc(earlier.Files, isProse)
	}
	return d.prose, d.prose.Value != ""
}

func (d *draft) markSupplied(text plan.Text) {
	if text.Value == d.request.Text || text == plan.Supplied.Text() {
		d.usedSupplied = true
	}
}

// askOf adds the step that quotes a text's answer, if the words are a question that has something to look for.
func (d *draft) askOf(text plan.Text, file string, words lex.Tokens) bool {
	words = words.Trim(pleasantries, lex.Punctuation)
	start, isIndirect := words.Match(0, "can|could? you? tell me", "find out", "i want|need to know")
	if isIndirect {
		words = words[start:].TrimLeft(pleasantries)
	}
	opening := words.TrimLeft(lex.Words("in on at by for to from with")).At(0)
	subject := words.Drop("say|says|mention|state|tell|cover", "in short|brief")
	asks := opening.In(questionWords) || isIndirect && opening.Is("if", "whether")
	if !asks || words.Opens("can|could|will|would you") || len(prose.Terms(subject.Raw())) == 0 || words.Count(lex.URL) > 0 {
		return false
	}
	d.markSupplied(text)
	d.prose, d.hasUnusedText, d.isWhole = text, false, true
	d.add(capability.Summarize, capability.SummarizeInput{Text: text.Value, Section: file, Question: words.Raw() + "?"}, text.Templates("text")...)
	return true
}
