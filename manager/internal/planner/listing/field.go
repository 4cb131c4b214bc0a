package listing

import (
	"maps"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"souk/manager/internal/planner/lex"
)

// What a field's name says of its value.
var (
	requestNames  = lex.Words("query prompt question request")
	textNames     = lex.Words("text content body message input document markdown topic subject keywords search")
	topicNames    = lex.Words("topic subject keywords search")
	dateNames     = lex.Words("date day when since until checkin checkout birthday deadline")
	placeNames    = lex.Words("city location place town country region address where")
	sourceNames   = lex.Words("from source src origin start min minimum since departure checkin")
	targetNames   = lex.Words("to target destination dest end max maximum until checkout")
	languageNames = lex.Words("language lang")
	shareNames    = lex.Words("rate percent percentage pct interest apr apy discount tax vat tip")
	moneyNames    = lex.Words("amount principal price cost total subtotal bill salary income budget balance loan deposit")
	countNames    = lex.Words("count quantity number limit term age")
)

// field is one property of a schema.
type field struct {
	*jsonschema.Schema
	name     string
	words    lex.Tokens
	required bool
	// isList says that the field is an array. Schema is then that of its items.
	isList bool
	// values holds what the request gives for it. With several, each is a job of its own.
	values   []any
	template bool
}

// fieldsOf lists the required fields first.
func fieldsOf(schema *jsonschema.Schema) []*field {
	var fields []*field
	for _, name := range slices.Concat(schema.Required, slices.Sorted(maps.Keys(schema.Properties))) {
		if slices.ContainsFunc(fields, func(f *field) bool { return f.name == name }) {
			continue
		}
		f := &field{Schema: schema.Properties[name], name: name, words: NameWords(name), required: slices.Contains(schema.Required, name)}
		if f.Schema != nil && f.hasType("array") {
			f.Schema, f.isList = f.Items, true
		}
		if f.Schema == nil {
			f.Schema = &jsonschema.Schema{}
		}
		fields = append(fields, f)
	}
	return fields
}

func (f *field) isOpen() bool {
	return f.values == nil
}

func (f *field) hasType(types ...string) bool {
	return slices.Contains(types, f.Type) || slices.ContainsFunc(f.Types, func(t string) bool { return slices.Contains(types, t) })
}

// isString says whether the field takes any string.
func (f *field) isString() bool {
	return len(f.Enum) == 0 && !f.isFile() && (f.hasType("string") || f.Type == "" && len(f.Types) == 0)
}

// isRequest says whether the field takes a request in plain words.
func (f *field) isRequest() bool {
	return f.isString() && !f.isList && f.words.Last().In(requestNames)
}

func (f *field) isText() bool {
	return f.isString() && f.words.Last().In(textNames)
}

func (f *field) isDate() bool {
	return f.isString() && (f.Format == "date" || f.Format == "" && f.words.Any(dateNames))
}

func (f *field) isURL() bool {
	return f.isString() && (f.Format == "uri" || f.Format == "url" || f.words.Has("url|urls|link|uri"))
}

func (f *field) isEmail() bool {
	return f.isString() && (f.Format == "email" || f.words.Has("email"))
}

// isNumeric also holds for a string that is named as an amount, as the fields of a URL's query are all strings.
func (f *field) isNumeric() bool {
	if !f.isString() || f.isDate() {
		return f.hasType("integer", "number")
	}
	return f.words.Last().In(shareNames, moneyNames, countNames) || unitIn(f.words) != "" || f.words.Any(moneyNames) && f.unit() != ""
}

// isName says whether the field takes a few words, such as a place or a language.
func (f *field) isName() bool {
	return f.isString() && f.Format == "" && !f.isRequest() && !f.isText() && !f.isDate() && !f.isURL() && !f.isEmail() && !f.isNumeric()
}

// isCalled says whether a token is a word of the field's name.
func (f *field) isCalled(t lex.Token) bool {
	if t.Kind != lex.Word {
		return false
	}
	return slices.ContainsFunc(f.words, func(word lex.Token) bool {
		return word.Text == t.Text || word.Text == dimensions[t.Text] || word.Text[0] == t.Text[0] && lex.Stem(word.Text) == lex.Stem(t.Text)
	})
}

// dimensions gives the nouns that no stemmer finds from their adjectives.
var dimensions = map[string]string{
	"wide": "width", "high": "height", "tall": "height", "long": "length", "deep": "depth", "thick": "thickness", "old": "age",
}

// follows says whether a preposition introduces this field's value.
func (f *field) follows(preposition lex.Token) bool {
	switch {
	case f.words.Any(sourceNames):
		return preposition.Is("from", "since", "between")
	case f.words.Any(placeNames) && f.words.Any(targetNames):
		return preposition.Is("to")
	case f.words.Any(targetNames, languageNames):
		return preposition.Is("to", "into", "until") || preposition.Is("in") && !f.isNumeric() && !f.isDate()
	case f.words.Any(placeNames):
		return preposition.Is("in", "for", "at", "near", "of")
	}
	return false
}
