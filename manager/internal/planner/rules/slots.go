package rules

import (
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"souk/internal/platform/plaintext"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner/lex"
)

// prepositions introduce the values of fields with these words in their names.
var prepositions = []struct {
	fields lex.Set
	phrase string
}{
	{lex.Words("from source src origin"), "from"},
	{lex.Words("to target destination dest language lang"), "to|into|in"},
	{lex.Words("city location place town country region address where"), "in|for|at|near|of"},
}

var (
	textFields = lex.Words("text content body message input document")
	// valueEnds end a value that a preposition began.
	valueEnds = union(punctuation, lex.Words("from to into in for at on with and please today tomorrow tonight now right this"))
)

// form is the input of an operator's role, being filled from a clause.
type form struct {
	values    map[string]any
	templates []string
	// rest is what no field has taken yet.
	rest lex.Tokens
	// spare are further values for fields that take only one.
	spare []string
}

// addListed fills in a role's input by its schema, or asks for the required fields that the clause does not give.
func (d *draft) addListed(role plan.Role, clause lex.Tokens) bool {
	schema := role.Schema()
	f := form{values: map[string]any{}, rest: clause}
	names := slices.Concat(schema.Required, slices.Sorted(maps.Keys(schema.Properties)))
	// Choices go first, or "in fahrenheit" would be taken for a place.
	for _, name := range names {
		if field := schema.Properties[name]; field != nil && len(field.Enum) > 0 && f.values[name] == nil {
			f.takeMarked(name, field)
		}
	}
	var open []string
	for _, name := range names {
		if _, filled := f.values[name]; !filled && !slices.Contains(open, name) && !f.takeMarked(name, schema.Properties[name]) {
			open = append(open, name)
		}
	}
	for _, name := range open {
		required := slices.Contains(schema.Required, name)
		if !d.takeUnmarked(&f, role, name, clause, required || len(schema.Properties) == 1) && required {
			return d.ask(fmt.Sprintf("The %s role needs %q, which the request does not give.", role.Capability, plaintext.Line(name, 40)))
		}
	}
	for _, value := range f.spare {
		d.ask(fmt.Sprintf("The %s role takes one at a time, so %q was left out; ask for it on its own.", role.Capability, plaintext.Line(value, 40)))
	}
	step := d.add(role.Capability, f.values, f.templates...)
	d.setProse(referTo(step))
	return true
}

// takeMarked fills a field whose value stands out: one of its choices, a number, a URL, or words after a preposition.
func (f *form) takeMarked(name string, field *jsonschema.Schema) bool {
	if field == nil {
		return false
	}
	take := func(start, end int, value any) bool {
		f.values[name], f.rest = value, f.rest.Replace(start, end)
		return true
	}
	words := fieldWords(name)
	for i, t := range f.rest {
		choice := slices.IndexFunc(field.Enum, func(choice any) bool { return strings.EqualFold(fmt.Sprint(choice), t.Text) })
		switch {
		case choice >= 0:
			return take(i, i+1, field.Enum[choice])
		case len(field.Enum) > 0:
		case t.Kind == lex.Number && (field.Type == "integer" || field.Type == "number"):
			return take(i, i+1, json.Number(t.Text))
		case t.Kind == lex.URL && (slices.Contains(words, "url") || field.Format == "uri"):
			return take(i, i+1, t.Text)
		case field.Type == "boolean" && t.Is(words...):
			return take(i, i+1, true)
		}
	}
	for _, p := range prepositions {
		if !slices.ContainsFunc(words, func(word string) bool { return p.fields[word] }) || len(field.Enum) > 0 || !isString(field) {
			continue
		}
		for i := range slices.Backward(f.rest) {
			if value, end := valueAfter(f.rest, i, p.phrase); value != "" {
				f.noteSpare(i, end)
				return take(i, end, value)
			}
		}
		return false
	}
	return false
}

// valueAfter gives the value that a phrase introduces at a place, and where it ends.
func valueAfter(words lex.Tokens, at int, phrase string) (value string, end int) {
	start, ok := words.Match(at, phrase)
	for end = start; ok && continuesValue(words, end); {
		end++
	}
	if !ok || end == start {
		return "", at
	}
	return words[start:end].Raw(), end
}

// noteSpare finds the rivals of the value between start and end: "in Oslo and Lisbon", "in Oslo with the one in Lisbon".
func (f *form) noteSpare(start, end int) {
	if value, after := valueAfter(f.rest, end, "and"); value != "" && len(f.rest[end+1:after].Without(frame)) == after-end-1 {
		f.spare = append(f.spare, value)
	}
	for i := range start {
		if value, after := valueAfter(f.rest, i, f.rest[start].Text); value != "" && f.rest.At(after).Is("and", "with") {
			f.spare = append(f.spare, value)
		}
	}
}

var wordStart = regexp.MustCompile(`([a-z])([A-Z])`)

// fieldWords splits a name such as target_language or targetLanguage.
func fieldWords(name string) []string {
	spaced := strings.ToLower(wordStart.ReplaceAllString(name, "$1 $2"))
	return strings.FieldsFunc(spaced, func(r rune) bool { return r == ' ' || r == '_' || r == '-' })
}

// continuesValue keeps a name such as "St. Louis" whole.
func continuesValue(words lex.Tokens, at int) bool {
	if before := words.At(at - 1); words.At(at).Is(".") {
		return (before.In(abbreviations) || len(before.Raw) == 1) && words.At(at+1).Kind == lex.Word && continuesValue(words, at+1)
	}
	return words.At(at).Kind == lex.Word && !words[at].In(valueEnds, personal)
}

func isString(field *jsonschema.Schema) bool {
	return field == nil || field.Type == "string" || field.Type == "" && (len(field.Types) == 0 || slices.Contains(field.Types, "string"))
}

// takeUnmarked fills a text field: with the whole clause if it is a query, else with a quote, an earlier text, or the
// words that are left.
func (d *draft) takeUnmarked(f *form, role plan.Role, name string, clause lex.Tokens, needed bool) bool {
	field := role.Schema().Properties[name]
	isQuery := name == "query" || name == "prompt" || name == "question"
	if !isString(field) || field != nil && len(field.Enum) > 0 || !needed && !isQuery && !textFields[name] {
		return false
	}
	words := objectOf(f.rest, role)
	var text source
	if given := f.rest.Of(lex.Quote); len(given) > 0 {
		text = source{text: given[0].Text}
	} else if f.rest.Has("it|this|that|them", "the summary|result|file|document|text|headlines") && (isQuery || isReference(words)) {
		text = d.latestText(f.rest)
	}
	switch {
	case isQuery && text.template:
		text.text = plan.Literal(clause.Raw()) + "\n\n" + text.text
	case isQuery && (text.text == "" || len(f.rest.Of(lex.Quote)) > 0):
		text = source{text: clause.Raw()}
	case isQuery:
		text.text = clause.Raw() + "\n\n" + text.text
	case text.text == "":
		text.text = words.Raw()
	}
	if text.text == "" || !isQuery && !textFields[name] && len(words.Without(frame)) == 0 && !text.template {
		return false
	}
	d.hasIdleText = false
	f.values[name], f.templates, f.rest = text.text, append(f.templates, text.fields(name)...), nil
	return true
}

// objectOf is what is left of a clause without the words that call on a role: "Paris" of "what's the Paris weather".
func objectOf(clause lex.Tokens, role plan.Role) lex.Tokens {
	name := stemsOf(role.Capability)
	own := slices.Concat(name, stemsOf(role.Description))
	words := clause.TrimLeft(frame)
	for words.At(0).Kind == lex.Word && slices.Contains(own, stem(words[0].Text)) {
		words = words[1:].TrimLeft(lex.Words("of for in on at near about like"))
	}
	words = words.Trim(punctuation)
	for end := words.Drop("today|now|please"); len(end) > 0 && slices.Contains(name, stem(end.Last().Text)); end = words {
		words = end[:len(end)-1]
	}
	return words
}

// latestText is what "it" means to a role that carries on from the step before: a summary, if one was just made.
func (d *draft) latestText(words lex.Tokens) source {
	if len(d.steps) > 0 && !words.Has("file|document") {
		if last := referTo(plan.Reference(d.steps[len(d.steps)-1].ID)); last == d.summary || d.prose.text == "" {
			return last
		}
	}
	if texts := d.earlierText(words); len(texts) > 0 {
		return texts[0]
	}
	return source{}
}
