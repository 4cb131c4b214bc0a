package gate

import (
	"encoding/json"
	"math/big"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/language"

	"souk/internal/model/capability"
	"souk/internal/model/session"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner/currency"
	"souk/manager/internal/planner/lex"
	"souk/manager/internal/planner/quantity"
)

// evidence is what some steps' inputs hold, sorted by what a worker does with it.
type evidence struct {
	// texts are read whole by their worker, so they carry any term.
	texts []lex.Tokens
	// topics are searched for. They carry names and numbers, but a search obeys no negation or condition.
	topics   []lex.Tokens
	excluded lex.Tokens
	// numbers holds each as often as it occurs, less those that a term has taken.
	numbers []*big.Rat
	times   []time.Time
	// values are short fields in lower case, such as a currency's code.
	values lex.Set
	// counts holds the numbers by their fields' names, in lower case.
	counts map[string]string
	// roles holds the steps' capabilities.
	roles lex.Set
}

func evidenceOf(steps []plan.Step) *evidence {
	e := &evidence{values: lex.Set{}, roles: lex.Set{}, counts: map[string]string{}}
	for _, step := range steps {
		e.roles[step.Capability] = true
		e.addWords(&e.topics, strings.ReplaceAll(step.Capability, "_", " "))
		if step.Product != "" {
			e.addWords(&e.texts, step.Product)
		}
		if step.Seller != nil {
			e.addWords(&e.texts, step.Seller.Name)
		}
		for path, value := range plan.Leaves(step.Input) {
			e.add(step.Capability, path.Field, value)
		}
	}
	return e
}

func (e *evidence) add(role, field string, value any) {
	switch value := value.(type) {
	case json.Number:
		e.counts[strings.ToLower(field)] = value.String()
		e.addNumber(value.String())
	case bool: // "without sugar" may have set {"sugar": false}.
		if !value {
			e.excluded = append(e.excluded, lex.Scan(strings.ReplaceAll(field, "_", " "))...)
		}
	case string:
		e.counts[strings.ToLower(field)] = value // A URL's fields are all strings.
		e.addString(role, field, value)
	}
}

func (e *evidence) addString(role, field, value string) {
	for _, layout := range []string{time.DateOnly, time.RFC3339} {
		if when, err := time.Parse(layout, value); err == nil {
			e.times = append(e.times, when)
			return
		}
	}
	// What a request's own words put in a field is at its start. The rest is a document.
	value = plan.Mask(value[:min(len(value), session.MaxQueryBytes)], " ")
	e.values[strings.ToLower(value)] = true
	_, standard := capability.Lookup(role)
	switch {
	case standard && field == "exclude":
		e.excluded = append(e.excluded, lex.Scan(value)...)
		e.addWords(&e.topics, value)
	case standard && field == "text" && role == capability.Research: // It is a document, and no part of the question.
	case standard && field != "text" && field != "question":
		e.addWords(&e.topics, value)
	default:
		e.addWords(&e.texts, value)
	}
}

func (e *evidence) addWords(list *[]lex.Tokens, text string) {
	words := lex.Scan(text)
	*list = append(*list, words)
	for _, t := range words.Of(lex.Number, lex.Ordinal) {
		e.addNumber(t.Text)
	}
}

// sizeOf is a decimal without its sign.
func sizeOf(decimal string) (*big.Rat, bool) {
	return plan.ParseDecimal(strings.TrimPrefix(decimal, "-"))
}

func (e *evidence) addNumber(decimal string) {
	if n, ok := sizeOf(decimal); ok {
		e.numbers = append(e.numbers, n)
	}
}

// Mentions says whether the steps' inputs have any of the things that words name.
func Mentions(steps []plan.Step, words lex.Tokens) bool {
	e := evidenceOf(steps)
	things := words.Without(functionWords, actionVerbs).Of(lex.Word, lex.Number)
	for i := range things {
		if carries(e.topics, things[i:i+1]) || carries(e.texts, things[i:i+1]) {
			return true
		}
	}
	return slices.ContainsFunc(currency.Find(words), func(m currency.Mention) bool { return e.values[strings.ToLower(m.Code)] })
}

// take says whether the inputs use a term. A number in them serves one term only.
func (e *evidence) take(t term) bool {
	words := t.words()
	if e.roles[capability.Summarize] && e.shapesSummary(t) {
		return true
	}
	if t.kind == number {
		// Only its worker can settle a number that has two readings.
		return words[0].Other == "" && e.takeNumber(t) || words[0].Other != "" && carries(e.texts, words)
	}
	if carries(e.texts, words[:min(len(words), 2)]) || isTitle(t) && carries(e.topics, words[:min(len(words), 2)]) {
		return true
	}
	switch t.kind {
	case date:
		return e.hasDate(t) || e.hasSpan(words)
	case negation:
		return e.excludes(words)
	case condition, comparison:
		if words[0].Is("only") && (e.values[capability.Positive] || e.values[capability.Negative]) { // "only the good news"
			return true
		}
		// A sum states its premises so: "if each has 3 more than Ana".
		return e.roles[capability.Math] && t.in.Count(lex.Number) > 0 && !words.Opens("unless|only|until|otherwise")
	case name:
		return e.hasName(t)
	}
	return e.obeys(t)
}

// shapesSummary finds the terms that a summary's fields serve in other words or numbers.
func (e *evidence) shapesSummary(t term) bool {
	rest := t.in[t.start:]
	isUnder := t.in[:t.start].Last().Is("under", "than") && rest.Opens("# words|sentences")
	switch {
	case rest.Opens("under # words|sentences", "less|fewer than # words|sentences"), isUnder, rest.Opens("# -? paragraph"):
		return e.counts["words"]+e.counts["sentences"] != ""
	case rest.Opens("as|in|into|with|using a? bullet|bullets|list"):
		return e.counts["format"] == capability.Bullets
	case rest.Opens("only"):
		return e.counts["section"] != "" && t.in.Has("only the", "only page|pages|section|chapter")
	}
	return rest.Opens("# files|documents|pdfs")
}

func (e *evidence) takeNumber(t term) bool {
	asked, ok := sizeOf(t.in[t.start].Text)
	if !ok {
		return false
	}
	one, forms := big.NewRat(1, 1), []*big.Rat{asked}
	if t.in.At(t.end).Is("%", "percent", "cents", "cent", "pence") {
		share := new(big.Rat).Quo(asked, big.NewRat(100, 1))
		forms = append(forms, share, new(big.Rat).Add(one, share), new(big.Rat).Sub(one, share))
	}
	for _, form := range forms {
		if i := slices.IndexFunc(e.numbers, func(n *big.Rat) bool { return n.Cmp(form) == 0 }); i >= 0 {
			e.numbers = slices.Delete(e.numbers, i, i+1)
			return true
		}
	}
	// A price is of one unit unless it says otherwise.
	return asked.Cmp(one) == 0 && (e.roles[capability.Price] || e.roles[capability.CityPrice])
}

func (e *evidence) hasDate(t term) bool {
	words := t.words()
	bound := t.period.Start
	if t.in.At(t.start - 1).Is("after") {
		bound = t.period.End
	}
	starts := func(when time.Time) bool { return when.Sub(bound).Abs() < time.Minute }
	if t.isPresent || !t.period.Ambiguous && slices.ContainsFunc(e.times, starts) {
		return true
	}
	// A report can be on "the election of 1932", and headlines on "Black Friday".
	named := words.TrimLeft(functionWords)
	isYear := len(named) == 1 && named[0].Kind == lex.Number
	isName := named.Count(lex.Number, lex.Ordinal) > 0 && !named.Has("last|past|next|ago|since") || slices.ContainsFunc(named, lex.Token.IsCapitalized)
	return carries(e.topics, named) && (isName && (e.roles[capability.Research] || len(named) == len(words) || words[0].Is("the")) || isYear)
}

// hasSpan finds "the next 3 days" as {"days": 3}.
func (e *evidence) hasSpan(words lex.Tokens) bool {
	start, end, ok := words.Find("next # hours|days|weeks|months|years")
	for field, count := range e.counts {
		if ok && count == words[start+1].Text && strings.Contains(field, words[end-1].Text) {
			return true
		}
	}
	return false
}

// excludes wants every thing that a negation governs to be excluded.
func (e *evidence) excludes(words lex.Tokens) bool {
	things := words[1:].Without(functionWords, negators).Of(lex.Word, lex.Number, lex.Quote)
	return len(e.excluded) > 0 && len(things) > 0 && (things[0].Kind == lex.Quote || slices.ContainsFunc(e.excluded, func(t lex.Token) bool { return sameWord(t, things[0]) }))
}

// negators may go on with a negation: "but do not include anything about".
var negators = lex.Words(`not no nothing none without except excluding exclude than out leave leaving skip ignore omit avoid include including
	show give want anything stories story news headlines articles ones items related relating regarding involving mentioning mention mentions care interested`)

func (e *evidence) hasName(t term) bool {
	word := t.words()
	priced := e.roles[capability.Price]
	switch {
	case carries(e.topics, word), carries(e.texts, word), word[0].In(functionWords):
		return true
	case e.roles[capability.Math] && !priced: // The names in a sum are its story's.
		return true
	case !word[0].IsCapitalized() && (!priced || quantity.IsKeyword(word[0].Text)): // It may be no name at all.
		return true
	}
	return slices.ContainsFunc(currency.Find(t.in), func(m currency.Mention) bool {
		isUsed := func(code string) bool { return e.values[strings.ToLower(code)] }
		return m.Start <= t.start && t.start < m.End && (isUsed(m.Code) || slices.ContainsFunc(m.Rivals, isUsed))
	})
}

// obeys finds an instruction's object as a field's value, as "french" or "fr" is for "in French".
func (e *evidence) obeys(t term) bool {
	if object := t.in.At(t.object).Text; e.values[object] || e.roles[object] {
		return true
	}
	for value := range e.values {
		if _, err := language.ParseBase(value); err == nil && isLanguage(t.words(), 0) && !e.roles[capability.Price] {
			return true
		}
	}
	return false
}

// isTitle spots a term that is part of a name: "No Country for Old Men", "Men Without Hats".
func isTitle(t term) bool {
	first := t.in[t.start]
	return t.kind != date && t.start > 0 && first.IsProper()
}

// carries says whether the words stand together in one of the fields.
func carries(fields []lex.Tokens, words lex.Tokens) bool {
	for _, field := range fields {
		for i := 0; i+len(words) <= len(field); i++ {
			if slices.EqualFunc(field[i:i+len(words)], words, sameWord) {
				return true
			}
		}
	}
	return false
}

// sameWord allows for a corrected typo, a plural and a possessive.
func sameWord(a, b lex.Token) bool {
	bare := func(text string) string { return strings.TrimSuffix(strings.TrimSuffix(text, "s"), "'") }
	return bare(a.Text) == bare(b.Text) || a.Raw != "" && strings.EqualFold(a.Raw, b.Raw)
}
