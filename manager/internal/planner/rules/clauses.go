package rules

import (
	"slices"

	"souk/internal/capability"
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
		before, after := tokens.At(i-1), tokens.At(i+1)
		switch {
		case t.Is("?", "\n") && (!before.Is("=") || after.IsCapitalized() || after.In(openers)), t.Is(";") && !before.Is("tl"):
			return i
		case t.Is("!") && before.Kind != lex.Number && !before.Is(")"):
			return i
		case t.Is(".") && (after.Gap != "" || after.Kind != lex.Word) && !before.In(abbreviations) && (before.Kind != lex.Word || len(before.Raw) > 1):
			return i
		}
	}
	return len(tokens)
}

// maxCutTokens bounds how far into a sentence a cut is looked for.
const maxCutTokens = 80

// clauseEnd finds where a sentence's first request ends.
func (d *draft) clauseEnd(sentence lex.Tokens) int {
	for i := 1; i < min(len(sentence), maxCutTokens); i++ {
		_, dictated := sentence.Match(i, "what|who is|are|was", "how much|many", "tell|give|show me", "summarize|summarise")
		jointed := sentence[i].In(joints) && !sentence[i-1].In(joints)
		if !jointed && (!dictated || sentence[i-1].In(joints)) {
			continue
		}
		left, right := sentence[:i], sentence[i:].TrimLeft(joints)
		next := right[:min(len(right), maxCutTokens)]
		if end := next.Index(joints); end >= 0 && len(right) > maxCutTokens/4 {
			next = next[:end]
		}
		if len(right) > 0 && d.areSeparate(left, next, jointed) {
			return i
		}
	}
	return len(sentence)
}

func (d *draft) areSeparate(left, right lex.Tokens, jointed bool) bool {
	if len(left.Without(frame)) == 0 {
		return false
	}
	first, second := d.hint(left), d.hint(right)
	if first == capability.Math {
		if _, whole := arith.Read(slices.Concat(left, lex.Tokens{{Kind: lex.Word, Text: "and"}}, right)); whole && len(right.Of(lex.Number)) > 0 {
			return false
		}
	}
	opens := right.At(0).In(openers) && len(right) > 1
	if jointed && (opens || right.At(0).Is("summarize", "summarise")) {
		return true
	}
	if first == capability.Price && second == capability.Price {
		// "250 XLM and 0.1 BTC in euros" is one request; "5 USD in EUR and 3 GBP in JPY" is two.
		return isConversion(left) && (isConversion(right) || right.Has("price|worth")) || opens && left.At(0).In(openers) && left.Any(priceCues)
	}
	if end := right.Index(joints); end >= 0 && first != second {
		second = d.hint(right[:end])
	}
	// A listing's name may be a word of a topic, which it must not take from a standard role.
	if _, standard := capability.Lookup(second); !standard && (first == capability.News || first == capability.Research) && !right.At(0).Is("the") {
		return false
	}
	return first != "" && second != "" && (jointed || !isTextRole(first) || len(left.Of(lex.Quote, lex.URL)) > 0 || left.Any(pronouns))
}

func isTextRole(name string) bool {
	return name == capability.Summarize || name == capability.Sentiment
}

// hint names the role whose own words a stretch has, if any. It is a cheap guess, used only to cut.
func (d *draft) hint(ts lex.Tokens) string {
	if jobs, _, _ := findTextJobs(ts); len(jobs) > 0 {
		return jobs[0].capability
	}
	mentions := slices.DeleteFunc(currency.Find(ts), func(m currency.Mention) bool { return m.Weak })
	if _, isMath := arith.Read(ts); isMath && len(mentions) < 2 {
		return capability.Math
	}
	switch {
	case ts.Has(newsCues...):
		return capability.News
	case ts.Has("price|prices"), len(mentions) > 1 && isConversion(ts), len(mentions) > 0 && (ts.Any(priceCues) || mentions[0].Amount != ""):
		return capability.Price
	case ts.Has(researchOrders...), ts.Has("who is|was", "tell me about"):
		return capability.Research
	}
	if role, ok := d.namedListing(ts); ok && !isCity(role) {
		return role.Capability
	}
	return ""
}

// shareObject gives "the price and news of Stellar" its topic on both sides.
func shareObject(clause, rest lex.Tokens) lex.Tokens {
	end, shared := rest.Match(0, "latest|current? price|news|headlines of|on|for|about")
	if !shared || !clause.At(len(clause)-1).Is("price", "news", "headlines") || len(strangers(clause, newsWords, priceCues)) > 0 {
		return clause
	}
	object := rest[end-1:]
	if next := object.Index(joints); next >= 0 {
		object = object[:next]
	}
	return slices.Concat(clause, object)
}

// isPremise says whether a clause only gives the figures for the one after it.
func isPremise(clause, next lex.Tokens) bool {
	if len(clause.Of(lex.Number)) == 0 || isConversion(clause) {
		return false
	}
	_, states := clause.TrimLeft(pleasantries).Match(0, "if|suppose|say|assuming|given|my|our", "i|we have|own|hold|got|bought|had|spent|paid|am|are")
	if _, isMath := arith.Read(clause); states || isMath {
		return states
	}
	return !clause.At(0).In(openers) && (next.Any(pronouns) || clause.Has("is|was|costs|came"))
}
