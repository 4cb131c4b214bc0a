package listing

import (
	"slices"
	"strings"

	"souk/manager/internal/plan"
	"souk/manager/internal/planner/lex"
)

var (
	references = []string{
		"it|this|that|them|these|those", "the above|summary|result|answer|translation|file|document|text|headlines|news|report",
	}
	referenceWords = lex.Words(`it this that them these those the above attached following all of summary result answer translation
		file document text passage headlines news report`)
	// makingVerbs say no more than "make" does, of a listing that works on a text.
	makingVerbs = lex.Words("generate create produce turn convert")
)

// takeRequest gives a field the whole clause, and after it the text that the clause points to.
func (f *form) takeRequest(to *field) {
	request := plan.Text{Value: f.clause.Raw()}
	if f.clause.Count(lex.Quote) == 0 && f.clause.Has(references...) {
		if earlier := f.Earlier(f.clause); earlier.IsTemplate {
			request = plan.Text{Value: plan.Literal(request.Value) + "\n\n" + earlier.Value, IsTemplate: true}
		} else if earlier.Value != "" {
			request.Value += "\n\n" + earlier.Value
		}
	}
	to.values, to.template = []any{request.Value}, request.IsTemplate
}

// takeText fills the one field that takes a text: with a quote, an earlier text, or the words after those that call for
// the listing.
func (f *form) takeText() {
	fields := f.open((*field).isText)
	if needed := slices.DeleteFunc(slices.Clone(fields), func(o *field) bool { return !o.required }); len(needed) > 0 {
		fields = needed
	}
	if len(fields) != 1 {
		return
	}
	to := fields[0]
	for i := range f.clause {
		if f.at(i).Kind == lex.Quote {
			f.takeList(to, i, i)
			return
		}
	}
	start, end := f.object()
	words := f.clause[start:end]
	if len(words.Without(referenceWords)) > 0 {
		isPassage := !to.words.Last().In(topicNames)
		switch {
		case isPassage && len(words) == 1 && words[0].Kind == lex.URL && !to.isList && !f.takesLinks(to):
			f.take(to, plan.Reference(words[0].Text).Template(), start, end)
			to.template = true
		case isPassage && f.NamesText(words):
			f.ask("takes a text, and %s may only name one. Get that first, attach it, or put it in quotes.", words.Quoted())
			f.instead = words.Raw() + "; " + strings.TrimSpace(f.clause[:start].Raw()+" it "+f.clause[end:].Raw())
		case f.mayCall(to, start, end):
			f.ask("takes a text, and it is not clear which part of %s that is. Put it in quotes, or attach it.", words.Quoted())
		case !f.isUnsure(to, words):
			f.take(to, words.Raw(), start, end)
		}
	} else if earlier := f.Earlier(words); earlier.Value != "" && !to.isList {
		f.take(to, earlier.Value, start, end)
		to.template = earlier.IsTemplate
	}
}

// isUnsure spots words that are more likely to say how than to be the text: "translate it formally", or those of another
// field that is still missing.
func (f *form) isUnsure(to *field, words lex.Tokens) bool {
	if words.Opens("it|them", "the summary|result|translation|headlines") || words.Opens("this|that") && words.Any(negations, qualifiers) {
		if f.Earlier(words).Value != "" {
			f.ask("has no field for all of %s. If that is the text, put it in quotes.", words.Quoted())
			return true
		}
	}
	return !to.required && len(f.fields) > 1
}

// takesLinks says whether the seller's words speak of links, so that a URL is given as it is and not as its page's text.
func (f *form) takesLinks(to *field) bool {
	return slices.Concat(scan(f.role.Description), scan(to.Description)).Has("url|urls|link|links")
}

// mayCall says whether a stretch may hold the words that call for the listing, as "print a QR code of it" does. They do
// no harm in a search.
func (f *form) mayCall(to *field, start, end int) bool {
	isUncalled := start == 0 && !f.Chosen && !to.words.Last().In(topicNames)
	return isUncalled || !to.words.Last().Is("keywords", "search") && f.namesAnew(f.clause[start:end], start)
}

// namesAnew says whether some words have a word of the listing's name that the clause lacks before position i.
func (f *form) namesAnew(words lex.Tokens, i int) bool {
	said, stems := stemsOf(termsOf(f.clause[:i])), stemsOf(termsOf(words.Without(referenceWords)))
	return slices.ContainsFunc(stemsOf(termsOf(scanName(f.role.Capability))), func(name string) bool {
		return slices.Contains(stems, name) && !slices.Contains(said, name)
	})
}

// object finds the first free stretch after the words that call for the listing, and before any that end the call:
// "turn it into a PDF".
func (f *form) object() (start, end int) {
	for i, t := range f.clause {
		isCalling := f.isOwn(t) && !isFiller(t) && !t.In(referenceWords, negations, qualifiers)
		isCalling = isCalling || start == 0 && t.In(makingVerbs) && f.namesAnew(f.clause[i:], i)
		// After "translate", the next word of the listing's must follow at once, or after an article.
		if f.taken[i] || !isCalling && (!isFiller(t) && !t.In(lex.Punctuation) || start > 0 && !t.Is("a", "an", "the", "me", "us")) {
			break
		}
		if isCalling {
			start = i + 1
		}
	}
	for start < len(f.clause) && f.taken[start] {
		start++
	}
	start, _ = f.clause.Match(start, "of|for|in|on|about|from :?", "out of", ":", "that|which says :?", "saying :?", "with the? text :?")
	for end = start; f.at(end).Kind != 0; {
		end++
	}
	for end > start && (f.clause[end-1].In(lex.Punctuation) || f.clause[end-1].Is("please")) {
		end--
	}
	tail := end
	for tail > start && (f.isOwn(f.clause[tail-1]) || f.clause[tail-1].Is("a", "an")) {
		tail--
	}
	if tail > start && f.clause[tail-1].Is("into", "to", "in", "as") && f.namesAnew(f.clause[tail:end], start) {
		end = tail - 1
	}
	return start, end
}

var fileWords = lex.Words("it this that file image picture photo chart drawing pdf document audio recording video result")

func (f *field) isFile() bool {
	return !f.isList && plan.TakesFile(f.Schema)
}

// takeFile fills the one field that takes a file with the one that the clause points to.
func (f *form) takeFile() {
	fields := f.open((*field).isFile)
	if len(fields) != 1 || f.File == "" || !slices.ContainsFunc(f.clause, func(t lex.Token) bool { return t.In(fileWords) }) {
		return
	}
	fields[0].values, fields[0].template = []any{f.File.Template()}, true
	for i, t := range f.clause {
		f.taken[i] = f.taken[i] || t.In(fileWords) && !f.isOwn(t)
	}
}
