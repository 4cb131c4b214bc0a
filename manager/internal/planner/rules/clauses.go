package rules

import (
	"slices"

	"souk/internal/model/capability"
	"souk/manager/internal/planner/arith"
	"souk/manager/internal/planner/currency"
	"souk/manager/internal/planner/lex"
)

var (
	// joints may lie between two requests, or inside one.
	joints = lex.Words(", and then also but afterwards")
	// openers start a request.
	openers = union(commands, lex.Words(`what how who why when where which is are does can could would please tell give show get
		find check look fetch calculate compute convert summarize summarise research explain analyze analyse judge add
		subtract multiply divide double triple halve round do`))
	and = lex.Token{Kind: lex.Word, Text: "and"}

	abbreviations = lex.Words("mr mrs ms dr st jr sr vs inc corp co mt prof")
)

// split cuts a query into clauses, each of which asks for one thing.
func (d *draft) split(tokens lex.Tokens) []lex.Tokens {
	var clauses []lex.Tokens
	var sentence lex.Tokens
	for len(tokens) > 0 && len(clauses) < maxClauses {
		end := sentenceEnd(tokens)
		sentence = tokens[:end].TrimLeft(joints)
		tokens = tokens[min(end+1, len(tokens)):]
		for len(sentence) > 0 && len(clauses) < maxClauses {
			cut := d.clauseEnd(sentence)
			clause, rest := sentence[:cut], sentence[cut:].TrimLeft(joints)
			clauses, sentence = append(clauses, shareObject(clause, rest)), rest
		}
	}
	if len(tokens)+len(sentence) > 0 {
		d.ask("Only the start of the query was read, since it has too many parts. Put text in quotes, or give it with --file.")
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
	return mark.Is("\n")
}

// maxCutTokens bounds how far into a sentence a cut is looked for.
const maxCutTokens = 80

// clauseEnd finds where a sentence's first request ends: at a joint, or, in dictation, where a question starts anew.
func (d *draft) clauseEnd(sentence lex.Tokens) int {
	for i := 1; i < min(len(sentence), maxCutTokens); i++ {
		jointed := sentence[i].In(joints)
		restarts := sentence[i:].Opens("what|who is|are|was", "how much|many", "tell|give|show me", "summarize|summarise")
		if sentence[i-1].In(joints) || !jointed && !restarts {
			continue
		}
		left, right := sentence[:i], sentence[i:].TrimLeft(joints)
		if len(right) > maxCutTokens/4 {
			right = right[:min(len(right), maxCutTokens)].Until(joints)
		}
		if len(right) > 0 && len(left.Without(frame)) > 0 && d.areSeparate(left, right, jointed) {
			return i
		}
	}
	return len(sentence)
}

func (d *draft) areSeparate(left, right lex.Tokens, jointed bool) bool {
	first := d.hint(left)
	opens := right[0].In(openers) && len(right) > 1 || right.Opens("summarize|summarise")
	rest, inCity := withoutCity(left)
	switch {
	case inCity && len(rest.Without(frame)) == 0: // "In the city, what does bread cost?"
		return false
	case first == capability.Math && isOneSum(left, right):
		return false
	case jointed && opens:
		return true
	case first == "":
		return false
	case first == capability.Price && d.hint(right) == capability.Price:
		// "250 XLM and 0.1 BTC in euros" is one request; "5 USD in EUR and 3 GBP in JPY" is two.
		return isConversion(left) && (isConversion(right) || right.Has("price|worth")) || opens && left[0].In(openers) && left.Any(priceCues)
	case !jointed && isTextRole(first) && left.Count(lex.Quote, lex.URL) == 0 && !left.Any(pronouns):
		return false // The words that follow are the text.
	}
	second := d.hint(right.Until(joints))
	if _, standard := capability.Lookup(second); !standard && (first == capability.News || first == capability.Research) {
		// A listing's name may be a word of a topic, which it must not take from a standard role.
		return second != "" && right.Opens("the")
	}
	return second != ""
}

// isOneSum keeps "the sum of 1 + 2 and 3" and "add 5 and 3 then multiply by 2" to one paid step.
func isOneSum(left, right lex.Tokens) bool {
	_, whole := arith.Read(slices.Concat(left, lex.Tokens{and}, right))
	return whole && right.Count(lex.Number) > 0
}

func isTextRole(name string) bool {
	return name == capability.Summarize || name == capability.Sentiment
}

// hint names the role whose own words a stretch has, if any. It is a cheap guess, used only to cut.
func (d *draft) hint(ts lex.Tokens) string {
	if jobs, _, _ := findTextJobs(ts); len(jobs) > 0 {
		return jobs[0].capability
	}
	if source, _ := d.citySource(ts); source != "" {
		return source
	}
	mentions := sureMentions(currency.Find(ts))
	if _, isMath := arith.Read(ts); isMath && len(mentions) < 2 {
		return capability.Math
	}
	switch {
	case ts.Has(newsCues...):
		return capability.News
	case ts.Has("price|prices"), len(mentions) > 1 && isConversion(ts):
		return capability.Price
	case len(mentions) > 0 && (ts.Any(priceCues) || mentions[0].Amount != ""):
		return capability.Price
	case ts.Has(researchOrders...), ts.Has("who is|was", "tell me about"):
		return capability.Research
	}
	if role, ok := d.namedListing(ts); ok {
		return role.Capability
	}
	return ""
}

// shareObject gives "the price and news of Stellar" its topic on both sides.
func shareObject(clause, rest lex.Tokens) lex.Tokens {
	end, shared := rest.Match(0, "latest|current? price|news|headlines of|on|for|about")
	if !shared || !clause.Last().Is("price", "news", "headlines") || len(strangers(clause, newsWords, priceCues)) > 0 {
		return clause
	}
	return slices.Concat(clause, rest[end-1:].Until(joints))
}

// isPremise says whether a clause only gives the figures for the one after it.
func isPremise(clause, next lex.Tokens) bool {
	if clause.Count(lex.Number) == 0 || isConversion(clause) {
		return false
	}
	states := clause.TrimLeft(pleasantries).Opens("if|suppose|say|assuming|given|my|our", "i|we have|own|hold|got|bought|had|spent|paid|am|are")
	if _, isMath := arith.Read(clause); states || isMath {
		return states
	}
	return !clause.At(0).In(openers) && (next.Any(pronouns) || clause.Has("is|was|costs|came"))
}
