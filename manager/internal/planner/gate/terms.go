package gate

import (
	"slices"
	"strings"
	"time"

	"souk/manager/internal/planner/lex"
	"souk/manager/internal/planner/quantity"
)

// kind is what sort of term a refusal names.
type kind string

const (
	number      kind = "number"
	date        kind = "date"
	negation    kind = "negation"
	condition   kind = "condition"
	comparison  kind = "comparison"
	name        kind = "name"
	instruction kind = "instruction"
)

// term is something in a request that changes what the right answer is.
type term struct {
	kind kind
	in   lex.Tokens
	// start and end bound the term, with what it governs: all of "not about ETFs".
	start, end int
	// object is where the word stands that says what an instruction wants: the "table" of "as a table".
	object int
	period quantity.Period
	// isPresent marks "today", which every worker takes for granted.
	isPresent bool
}

func (t term) words() lex.Tokens {
	return t.in[t.start:t.end]
}

// governors are the closed classes of words that govern the phrase after them.
var governors = []struct {
	kind    kind
	phrases []string
}{
	{negation, []string{
		"not|no|never|nothing|none|without|except|excepting|excluding|exclude|excludes|neither|nor|sans|barring|besides|non",
		"unrelated|irrelevant to", "free|clear of|from", "aside|excluded|omitted",
		"other|rather than", "apart|aside from", "instead", "leave|leaving|filter|filtering|cut out",
		"ignore|ignoring|skip|skipping|omit|omitting|avoid|avoiding", "but",
	}},
	{condition, []string{
		"if|unless|only|provided|providing|assuming|supposing|otherwise|whenever|when|once|until|till|while",
		"as|so long|soon as", "in case", "on condition", "depending",
	}},
	{comparison, []string{
		"more|less|fewer|greater|older|newer|longer|shorter|cheaper|higher|lower|bigger|smaller|better|worse than",
		"at least", "over|under|above|below|exceeding $? #", "compared to|with", "cheapest|dearest|oldest|earliest", "twice",
	}},
	{instruction, []string{
		"as|in|into a|an? markdown? table|list|json|csv|markdown|html|pdf|chart|graph|poem|haiku|tweet|spreadsheet",
		"as|in|into|with|using bullet|bullets|emoji|emojis|capitals|caps|uppercase|lowercase",
		"sorted|ordered|grouped|ranked|sort|group|rank by", "in|into alphabetical|chronological|reverse",
		"focus|focusing|focused|concentrate|concentrating on", "especially|particularly|specifically|emphasizing|emphasising",
		"through|via|with|using|as|in a|an visual? diagram|chart|graph|picture|image|video|analogy",
		"like i am", "in simple|plain|layman|technical terms|words|language", "for a|an # -? year -? old", "for kids|children|beginners|dummies",
		"in the style|voice of", "every day|hour|morning|evening|week|month|#",
	}},
}

var (
	// harmless are idioms whose words would otherwise be taken for a term.
	harmless = []string{
		"or not", "if you can|could|would|please|will", "if you do not mind", "if possible", "if any", "if there is|are any|anything",
		"tell|let|show me|us know? if", "know|check|see|wonder|wondering|determine|judge|decide|out|say if", "why not",
		"first of all", "at once", "once more|again", "as is",
	}
	// bounds leave only their number to be used: "at most 5 headlines".
	bounds = []string{"at most", "no|not more than", "up to", "only|just"}
	// span is a length of time, and compares nothing unless it is an age.
	span = "over # year|years|month|months|week|weeks|day|days"

	prepositions = lex.Words("on at from via using in by for about with to of and")
	// ownNames are parts of souk, which a request may name.
	ownNames = lex.Words("city city's wikipedia souk i")
)

// termsOf finds the terms of a stretch, in order. A quote or a URL is data, and has none.
func termsOf(words lex.Tokens, now time.Time) []term {
	dates := datesOf(words, now)
	var terms []term
	for i := 0; i < len(words); {
		if at := slices.IndexFunc(dates, func(d term) bool { return d.start == i }); at >= 0 {
			terms, i = append(terms, dates[at]), dates[at].end
		} else if end, ok := words.Match(i, harmless...); ok {
			i = end
		} else if end, ok := words.Match(i, bounds...); ok && words.At(end).Kind == lex.Number {
			i = end
		} else if end, ok := words.Match(i, span); ok && !words.At(end).Is("old", "ago") {
			i++
		} else {
			if t, ok := termAt(words, i); ok {
				terms = append(terms, t)
			}
			i++
		}
	}
	return terms
}

func termAt(words lex.Tokens, i int) (term, bool) {
	t, before := words[i], words.At(i-1)
	switch {
	case strings.EqualFold(t.Raw, "one") && (before.Is("this", "that", "which", "each", "every", "by") || words.At(i+1).Is("by")): // A pronoun.
		return term{}, false
	case t.Kind == lex.Number, t.Kind == lex.Ordinal && i > 0: // "First, get the news" counts nothing.
		return term{kind: number, in: words, start: i, end: i + 1}, true
	case t.Is("non") && words.At(i+1).Gap == "-" && words[i+1].IsCapitalized(): // "non-ETF", and not "non-profit".
		return term{kind: negation, in: words, start: i, end: i + 2}, true
	case t.Gap == "-" || words.At(i+1).Gap == "-": // "no-fly zone" is one word.
		return term{}, false
	case t.IsCapitalized() && before.In(prepositions) && !before.IsCapitalized() && !t.In(ownNames) && !isLanguage(words, i-1):
		return term{kind: name, in: words, start: i, end: i + 1}, true
	case isLanguage(words, i):
		return term{kind: instruction, in: words, start: i, end: i + 2, object: i + 1}, true
	case t.Is("when") && words[i:].Opens("when is|was|are|were|did|do|does|will"): // A question, and no condition.
		return term{}, false
	}
	for _, governor := range governors {
		if end, ok := words.Match(i, governor.phrases...); ok {
			object := end - 1
			if words[object].In(prepositions) {
				object = end
			}
			return term{kind: governor.kind, in: words, start: i, end: end + len(words[end:].Until(lex.Punctuation)), object: object}, true
		}
	}
	// Dictation has no capitals: "the price on kraken".
	return term{kind: name, in: words, start: i, end: i + 1}, t.Kind == lex.Word && before.Is("on", "at", "via", "using", "from")
}

// isLanguage tells "in French" from "in French Guiana" and "to Japanese yen".
func isLanguage(words lex.Tokens, i int) bool {
	end, ok := words.Match(i, "in|into|to "+lex.Languages)
	return ok && (words.At(end).Kind != lex.Word || words[end].In(functionWords))
}

func datesOf(words lex.Tokens, now time.Time) []term {
	var terms []term
	for _, p := range quantity.Dates(words, now) {
		isPresent := p.Day && !p.Future && p.End.After(now)
		terms = append(terms, term{kind: date, in: words, start: p.From, end: p.To, period: p, isPresent: isPresent})
	}
	return terms
}
