package listing

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"souk/internal/platform/plaintext"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner/lex"
)

// Context is what a clause may lean on.
type Context struct {
	Now time.Time
	// Earlier gives what "it" means in these words, or no text.
	Earlier func(words lex.Tokens) plan.Text
	// File, if set, is the file that "it" means.
	File plan.Reference
	// NamesText says whether words tell where a text is to be had, as "the news on Mars" does, and are not the text.
	NamesText func(words lex.Tokens) bool
	// Chosen says that the user chose the listing, so that other words than the seller's may say what is wanted.
	Chosen bool
}

// Filled is a listing's input, or else a question.
type Filled struct {
	// Inputs has one input for each job: "the weather in Oslo and Paris" has two.
	Inputs []map[string]any
	// Templates names the fields that hold references.
	Templates []string
	Notes     []string
	Question  string
	// Instead is a request that might be run in place of one that raised a question.
	Instead string
}

// form is a listing's input, being filled from a clause.
type form struct {
	Context
	role   plan.Role
	fields []*field
	clause lex.Tokens
	// taken marks the tokens that a field has used, and reserved those that only a field may use, such as a date's.
	taken, reserved []bool
	// own holds the terms of the listing's name and description, and shown those of its examples.
	own, shown []string
	notes      []string
	// dropsUnit says that a number's unit is not known to be its field's.
	dropsUnit bool
	// question and instead are Filled's.
	question, instead string
}

// TakesRequests says whether a listing is given the user's words as they are.
func TakesRequests(role plan.Role) bool {
	return len(role.InputSchema) == 0 || slices.ContainsFunc(fieldsOf(role.Schema()), (*field).isRequest)
}

// Fill gives each value in a clause to the field that its label, unit or type points to, and never goes by their order.
// If a value has no field, or several, or a required field has no value, it asks.
func Fill(role plan.Role, clause lex.Tokens, context Context) Filled {
	f := &form{Context: context, role: role, fields: fieldsOf(role.Schema()), clause: clause}
	f.taken, f.reserved = make([]bool, len(clause)), make([]bool, len(clause))
	request := f.open((*field).isRequest)
	if len(request) > 0 {
		f.takeRequest(request[0])
	}
	if len(f.fields) > 1 || len(request) == 0 {
		f.takeValues(len(request) > 0)
	}
	if f.question != "" {
		return Filled{Question: f.question, Instead: f.instead}
	}
	return f.result()
}

func (f *form) takeValues(hasRequest bool) {
	f.own = stemsOf(termsOf(slices.Concat(scanName(f.role.Capability), scanName(f.role.Name), scan(f.role.Description))))
	for _, example := range f.role.Examples {
		f.shown = append(f.shown, stemsOf(termsOf(scan(example)))...)
	}
	if hasRequest {
		// The worker reads the rest itself, and an option that we guessed wrongly could overrule it.
		isNegated := f.clause.Any(negations)
		f.fields = slices.DeleteFunc(f.fields, func(o *field) bool { return o.isOpen() && !o.required && (isNegated || o.isName() || o.isText()) })
	}
	f.takeFile()
	f.takeAddresses()
	f.takeDates()
	f.takeNumbers()
	f.takeChoices()
	f.takeLabelled()
	f.takeAfterPrepositions()
	f.takeText()
	f.takeLoneName()
	if missing := f.open(func(o *field) bool { return o.required }); len(missing) > 0 {
		f.askFor(missing)
	}
	left, rest := f.leftOver()
	if hasRequest && (len(f.fields) == 1 || !f.clause.Any(negations)) {
		return
	}
	if len(left) > 0 && f.question == "" {
		if !f.clause.Any(negations) && !f.dropsUnit { // Without an exclusion or a unit, it would ask for something else.
			f.instead = rest.Raw()
		}
		f.ask("has no field for %s. Its fields are %s.", strings.Join(left, ", "), namesOf(f.fields))
	}
}

// askFor names the missing fields, and the numbers that might have been meant for them.
func (f *form) askFor(missing []*field) {
	if numbers := f.numbers(); len(numbers) > 0 && missing[0].isNumeric() {
		number := f.clause[numbers[0].start:numbers[0].end]
		f.ask("needs %s, and it is not clear what %s is. Name each number, in its field's unit, as in %q.",
			namesOf(missing), number.Quoted(), plaintext.Line(missing[0].name, 40)+": "+f.clause[numbers[0].at].Raw)
	}
	f.ask("needs %s, which the request does not give.", namesOf(missing))
}

// ask keeps the first question, since later ones may follow from it.
func (f *form) ask(format string, args ...any) {
	if f.question == "" {
		f.question = "The " + f.role.Capability + " role " + fmt.Sprintf(format, args...)
	}
}

// open lists the fields of a kind that have no value yet.
func (f *form) open(isKind func(*field) bool) []*field {
	return slices.DeleteFunc(slices.Clone(f.fields), func(o *field) bool { return !o.isOpen() || !isKind(o) })
}

// take gives a field a value, for the tokens from start to end.
func (f *form) take(to *field, value any, start, end int) {
	to.values = append(to.values, value)
	for i := start; i < end; i++ {
		f.taken[i] = true
	}
}

// at is the token at i, if no field has taken it.
func (f *form) at(i int) lex.Token {
	if i < 0 || i >= len(f.clause) || f.taken[i] {
		return lex.Token{}
	}
	return f.clause[i]
}

// isOwn says whether a token is one of the words by which the seller describes the listing.
func (f *form) isOwn(t lex.Token) bool {
	return t.Kind == lex.Word && slices.Contains(f.own, lex.Stem(t.Text))
}

// isSpare says whether the token at i can be left out with no loss.
func (f *form) isSpare(i int) bool {
	t := f.clause[i]
	switch {
	case i == 0 && f.clause.Opens("when is|are|does|do"): // A question, and no condition.
		return true
	case f.reserved[i], t.In(negations, qualifiers):
		return false
	case t.In(lex.Punctuation), isFiller(t), f.isOwn(t), t.Is("check", "calculate", "compute", "says", "saying"):
		return true
	case t.Kind != lex.Word: // The name may be typed as it is listed: mp3_tags.
		return t.Is("_") || t.Gap == "" && i > 0 && f.isSpare(i-1) && slices.Contains(f.own, t.Text)
	case slices.ContainsFunc(f.fields, func(o *field) bool { return o.isCalled(t) }):
		return true
	}
	// Before any value, a plain word may be another way to call for the listing: "will it rain in Oslo".
	isOpening := !slices.Contains(f.taken[:i], true) && (i == 0 || !t.IsProper())
	if isOpening && t.In(makingVerbs) && slices.ContainsFunc(f.fields, (*field).isText) {
		return true
	}
	return isOpening && slices.Contains(f.shown, lex.Stem(t.Text)) || isOpening && f.Chosen && slices.Contains(f.taken, true)
}

// leftOver quotes the stretches that say something, and that no field has taken. It also gives the clause without them.
func (f *form) leftOver() (left []string, rest lex.Tokens) {
	for start := 0; start < len(f.clause); start++ {
		if f.taken[start] || f.isSpare(start) {
			rest = append(rest, f.clause[start])
			continue
		}
		end := start + 1
		for f.at(end).Kind != 0 {
			end++
		}
		left = append(left, f.clause[start:end].Quoted())
		for n := start - 1; f.at(n).Kind != 0 && len(rest) > 0 && (isFiller(f.at(n)) || f.at(n).In(lex.Punctuation)); n-- {
			rest = rest[:len(rest)-1] // It only led into the stretch.
		}
		start = end - 1
	}
	return left, rest
}

func (f *form) result() Filled {
	filled := Filled{Notes: f.notes}
	several := slices.DeleteFunc(slices.Clone(f.fields), func(o *field) bool { return o.isList || len(o.values) < 2 })
	if len(several) > 1 {
		f.ask("takes one value each for %s, and it is not clear which go together. Ask for each on its own.", namesOf(several))
		return Filled{Question: f.question}
	}
	jobs := 1
	if len(several) == 1 {
		jobs = len(several[0].values)
	}
	for job := range jobs {
		input := map[string]any{}
		for _, o := range f.fields {
			if o.isList && !o.isOpen() {
				input[o.name] = o.values
			} else if !o.isOpen() {
				input[o.name] = o.values[min(job, len(o.values)-1)]
			}
			if o.template && job == 0 {
				filled.Templates = append(filled.Templates, o.name)
			}
		}
		filled.Inputs = append(filled.Inputs, input)
	}
	return filled
}

func namesOf(fields []*field) string {
	const most = 8
	var names []string
	for _, f := range fields[:min(len(fields), most)] {
		names = append(names, fmt.Sprintf("%q", plaintext.Line(f.name, 40)))
	}
	if len(fields) > most {
		names = append(names, "…")
	} else if len(fields) == 0 {
		return "none"
	}
	return strings.Join(names, ", ")
}
