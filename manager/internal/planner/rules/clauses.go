package rules

import (
	"slices"

	"souk/internal/model/capability"
	"souk/manager/internal/planner/currency"
	"souk/manager/internal/planner/lex"
	"souk/manager/internal/planner/quantity"
)

var (
	// conjunctions may lie between two requests, or inside one.
	conjunctions = lex.Words(", and then also but afterwards")
	// openers start a request.
	openers = lex.Union(commands, lex.Words(`what how who why when where which is are does can could would please tell give show get
		find check look fetch calculate compute convert summarize summarise research explain analyze analyse judge add
		subtract multiply divide double triple halve round do`))

	abbreviations = lex.Words("rs incl excl approx mr mrs ms dr st jr sr vs inc corp co mt prof")
)

// clause is a stretch of a query that asks for one thing.
type clause struct {
	words lex.Tokens
	// start and end are its place among the query's tokens.
	start, end int
}

// split cuts a query into clauses. It gives more than maxClauses only to show that there are too many.
func (d *draft) split(tokens lex.Tokens) []clause {
	var clauses []clause
	for at := 0; at < len(tokens) && len(clauses) <= maxClauses; {
		end := at + sentenceEnd(tokens[at:])
		sentence := tokens[at:end].TrimLeft(conjunctions)
		for len(sentence) > 0 && len(clauses) <= maxClauses {
			start, cut := end-len(sentence), d.clauseEnd(sentence)
			rest := sentence[cut:].TrimLeft(conjunctions)
			clauses = append(clauses, clause{words: shareObject(sentence[:cut], rest), start: start, end: start + cut})
			sentence = rest
		}
		at = end + 1
	}
	return clauses
}

func sentenceEnd(tokens lex.Tokens) int {
	for i, t := range tokens {
		if endsSentence(tokens.At(i-1), t, tokens.At(i+1)) {
			return i
		}
	}
	return len(tokens)
}

func endsSentence(before, mark, after lex.Token) bool {
	switch {
	case mark.Is("?"): // but not "1 dollar = ? euros"
		return !before.Is("=") || after.IsCapitalized() || after.In(openers)
	case mark.Is(";"): // but not "tl;dr"
		return !before.Is("tl")
	case mark.Is("!"): // but not a factorial
		return before.Kind != lex.Number && !before.Is(")")
	case mark.Is("."): // but not "bbc.com", "Dr. No" or "John F. Kennedy"
		isInitial := before.Kind == lex.Word && len(before.Raw) == 1
		return (after.Gap != "" || after.Kind != lex.Word) && !before.In(abbreviations) && !isInitial
	}
	continuesList := (after.Kind == lex.Quote || after.Kind == lex.URL) && (before.Kind == after.Kind || before.Is(":", ","))
	return mark.Is("\n") && !continuesList
}

const priceNouns = "price|prices|worth|cost|costs|value|rate|rates|convert|much|many"

// maxCutTokens bounds how far into a sentence a cut is looked for.
const maxCutTokens = 80

// clauseEnd finds where a sentence's first request ends: at a conjunction, or, in dictation, where a question starts anew.
func (d *draft) clauseEnd(sentence lex.Tokens) int {
	for i := 1; i < min(len(sentence), maxCutTokens); i++ {
		jointed := sentence[i].In(conjunctions)
		restarts := sentence[i:].Opens("what|who is|are|was", "how much|many", "tell|give|show me", "summarize|summarise")
		if sentence[i-1].In(conjunctions) || !jointed && !restarts {
			continue
		}
		left, right := sentence[:i], sentence[i:].TrimLeft(conjunctions)
		if len(right) > maxCutTokens/4 {
			right = right[:min(len(right), maxCutTokens)].Until(conjunctions)
		}
		if len(right) > 0 && len(left.Without(requestWords)) > 0 && d.areSeparate(left, right, jointed) {
			return i
		}
	}
	return len(sentence)
}

func (d *draft) areSeparate(left, right lex.Tokens, jointed bool) bool {
	first := d.guessRole(left)
	opens := right[0].In(openers) && len(right) > 1 || right.Opens("summarize|summarise")
	rest, inCity := withoutCity(left)
	switch {
	case inCity && len(rest.Without(requestWords)) == 0: // "In the city, what does bread cost?"
		return false
	case right.Opens(exclusions...), left.Last().Is("news", "headlines") && right.Opens("updates|articles|stories|developments"):
		return false
	case jointed && opens:
		return true
	case first == "":
		return false
	case !jointed && isTextRole(first) && left.Count(lex.Quote, lex.URL) == 0 && !left.Any(pronouns):
		return false // The words that follow are the text.
	}
	second := d.guessRole(right.Until(conjunctions))
	if _, standard := capability.Lookup(second); !standard && (first == capability.News || first == capability.Research) {
		// A listing's name may be a word of a topic, which it must not take from a standard role.
		return second != "" && right.Opens("the")
	}
	return second != ""
}

func isTextRole(name string) bool {
	return name == capability.Summarize || name == capability.Sentiment
}

// guessRole names the role whose own words a stretch has, if any. It is a cheap guess, used only to cut.
func (d *draft) guessRole(ts lex.Tokens) string {
	if jobs, _, _ := findTextJobs(ts); len(jobs) > 0 {
		return jobs[0].capability
	}
	if source, _ := d.citySource(ts); source != "" {
		return source
	}
	switch {
	case ts.Has(newsCues...):
		return capability.News
	case ts.Has("price|prices"), quantity.Resembles(ts) && (ts.Count(lex.Number) > 0 || ts.Has(priceNouns) || isPair(ts)): // A bare coin may be a topic.
		return capability.Math // Or a price: one grammar reads both, and joins what was cut too finely.
	case ts.Has(researchOrders...), ts.Has("who is|was", "tell me about"):
		return capability.Research
	}
	if role, ok := d.namedListing(ts); ok {
		return role.Capability
	}
	return ""
}

// isPair spots "BTC in euros".
func isPair(ts lex.Tokens) bool {
	mentions := currency.Find(ts)
	return len(mentions) == 2 && mentions[1].Start == mentions[0].End+1 && ts[mentions[0].End].Is("in", "to")
}

// shareObject gives "the price and news of Stellar" its topic on both sides.
func shareObject(clause, rest lex.Tokens) lex.Tokens {
	end, shared := rest.Match(0, "latest|current? price|news|headlines of|on|for|about")
	if !shared || !clause.Last().Is("price", "news", "headlines") || len(unknownWords(clause, newsWords, priceCues)) > 0 {
		return clause
	}
	return slices.Concat(clause, rest[end-1:].Until(conjunctions))
}
