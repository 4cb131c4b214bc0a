package listing

import (
	"slices"
	"strings"

	"souk/manager/internal/planner/lex"
)

var (
	// particles may stand inside a proper name: "Rio de Janeiro".
	particles     = lex.Words("of de del da do dos di la le am an upon")
	abbreviations = lex.Words("st mt ft dr")
)

// takeLabelled fills the fields that the clause names: "city: Oslo", "flight BA123", "title 'Q3'".
func (f *form) takeLabelled() {
	for i, t := range f.clause {
		isMarked := f.at(i-1).Is(":", "=")
		fields := f.open(func(o *field) bool {
			words, _ := f.label(o, i)
			// The listing's own name is no label in "translate text", nor in "city guide".
			isValue := t.Kind == lex.Quote || o.isName() && (isMarked || t.Kind != lex.Word || t.IsCapitalized() || !f.isOwn(f.at(i-1)))
			return words > 0 && isValue && (o.isName() || o.isText())
		})
		if to, start := f.introduced(fields, i); to != nil {
			f.takeList(to, start, i)
		}
	}
}

// takeAfterPrepositions fills the fields for places and languages.
func (f *form) takeAfterPrepositions() {
	order := slices.All(f.clause)
	// An unquoted text may have the same prepositions, so the last one counts: "translate welcome to Paris into French".
	if len(f.open((*field).isText)) > 0 {
		order = slices.Backward(f.clause)
	}
	for i := range order {
		if f.at(i-1).Is("and") || f.at(i-2).Is("and") && f.clause[:i-2].Has(f.at(i-1).Text) { // The list starts earlier.
			continue
		}
		fields := f.open(func(o *field) bool { return o.isName() && o.follows(f.at(i-1)) && f.suits(o, i) })
		if needed := slices.DeleteFunc(slices.Clone(fields), func(o *field) bool { return !o.required }); len(needed) > 0 {
			fields = needed
		}
		if len(fields) > 1 && f.nameEnd(fields[0], f.afterArticle(i)) > f.afterArticle(i) {
			f.ask("has %s, and it is not clear which %s is for. Name the field, as in %q.", namesOf(fields), f.clause[i-1:i+1].Quoted(), fields[0].name+": …")
		} else if len(fields) == 1 {
			f.takeList(fields[0], i-1, i)
		}
	}
}

// suits keeps "in French" from a field for a place, and "to Paris" from one for a language.
func (f *form) suits(to *field, i int) bool {
	_, isLanguage := f.clause.Match(i, lex.Languages)
	if to.words.Any(languageNames) || to.words.Any(sourceNames, targetNames) && slices.Contains(f.own, lex.Stem("translate")) {
		isCode := len(f.clause[i].Raw) == 2 && !isFiller(f.clause[i])
		return isLanguage || isCode || f.clause[i-1].Is("into")
	}
	return !isLanguage || !to.words.Any(placeNames) || f.nameEnd(to, i) > i+1 // "French Guiana"
}

// takeLoneName fills the only field that is still missing with the only value that is left: "Paris weather".
func (f *form) takeLoneName() {
	fields := f.open(func(o *field) bool { return o.required || len(f.fields) == 1 })
	if len(fields) != 1 || !fields[0].isName() {
		return
	}
	for i := range f.clause {
		if f.taken[i] || f.isSpare(i) {
			continue
		}
		// "From Oslo" is no destination.
		if !f.isVerbOrAdjective(fields[0], i) && !fields[0].words.Any(sourceNames, targetNames, languageNames) {
			f.takeList(fields[0], i, i)
		}
		return
	}
}

// isVerbOrAdjective spots "design" in "design a logo", and "nice" in "a nice logo".
func (f *form) isVerbOrAdjective(of *field, i int) bool {
	t := f.clause[i]
	_, hasObject := f.clause.Match(i+1, "of? a|an|the|me|us|my|this|that|it")
	describes := f.at(i-1).Is("a", "an") && f.isOwn(f.at(f.nameEnd(of, i)))
	return t.Kind == lex.Word && (i == 0 || !t.IsCapitalized()) && (hasObject || describes)
}

// takeList takes the value at position i, and those that "and" joins to it. The words from start introduce them.
func (f *form) takeList(to *field, start, i int) {
	var spans [][2]int
	joined := 0 // How many values there are up to the last "and".
	for isLast := false; ; {
		i = f.afterArticle(i)
		end := f.nameEnd(to, i)
		if end == i || len(spans) > 0 && !f.continues(spans[0][0], i) {
			break
		}
		if spans = append(spans, [2]int{i, end}); isLast {
			joined = len(spans)
		}
		next, ok := f.clause.Match(end, ",? and", ",")
		if !ok || joined > 0 && f.clause[next-1].Is(",") {
			break
		}
		if isLast, i = f.clause[next-1].Is("and"), next; f.at(i).In(prepositions) && f.at(i).Is(f.clause[start].Text) {
			i++
		}
	}
	switch {
	case len(spans) == 0:
		return
	case joined == 0 && len(spans) == 2 && to.words.Any(placeNames) && !to.isList: // "Paris, Texas"
		spans = [][2]int{{spans[0][0], spans[1][1]}}
	case !to.isList:
		spans = spans[:max(joined, 1)]
	}
	for _, span := range spans {
		value := f.clause[span[0]:span[1]].Raw()
		if first := f.clause[span[0]]; first.Kind == lex.Quote && span[1] == span[0]+1 {
			value = first.Text
		} else if span[0] == start && !strings.Contains(value, " ") { // "Oslo's weather"
			value = f.clause[span[0]:span[1]].Name()
		}
		f.take(to, value, start, span[1])
	}
}

// continues says whether the value at position i is written as the first of its list is. That of "Oslo and humidity" is not.
func (f *form) continues(first, i int) bool {
	a, b := f.clause[first], f.clause[i]
	return (a.Kind == lex.Quote) == (b.Kind == lex.Quote) && (first == 0 || !a.IsCapitalized() || b.IsCapitalized())
}

func (f *form) afterArticle(i int) int {
	if f.at(i).Is("the") && !f.at(i).IsCapitalized() {
		return i + 1
	}
	return i
}

// nameEnd is where the value that starts at position i ends. It is i if none starts there.
func (f *form) nameEnd(of *field, i int) int {
	if f.at(i).Kind == lex.Quote {
		return i + 1
	}
	end := i
	for f.at(end).Kind != 0 && !f.reserved[end] {
		t, next := f.clause[end], f.unspacedEnd(end)
		isInner := end > i && f.at(end+1).IsCapitalized() && (t.In(particles) || t.Is(".") && f.clause[end-1].In(abbreviations))
		if !isInner && !f.isNamePart(of, i, end, next) {
			break
		}
		end = next
	}
	return end
}

// isNamePart says whether the tokens from at to next belong to the name that began at start.
func (f *form) isNamePart(of *field, start, at, next int) bool {
	t, isFirst := f.clause[at], at == start
	switch {
	case f.clause[at:next].Count(lex.Number, lex.Ordinal) > 0:
		// A code or a house number is a name; "Oslo 2024" is not.
		return of.words.Has("address") || isFirst && (!of.words.Any(placeNames, languageNames) || t.Kind == lex.Word)
	case t.Kind != lex.Word, t.In(negations, qualifiers), t.Is("i", "please", "today", "now"):
		return t.Kind == lex.URL && isFirst
	case t.IsCapitalized() && at > 0 && !t.In(prepositions) && !t.Is("and"):
		return isFirst || f.clause[start].IsCapitalized() || f.clause[start].Kind == lex.Number
	}
	isAdverb := !isFirst && strings.HasSuffix(t.Text, "ly")
	return !isFiller(t) && !f.isOwn(t) && !isAdverb && (isFirst || !f.clause[start].IsCapitalized())
}
