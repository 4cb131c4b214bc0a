package planner

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"souk/internal/model/capability"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner/lex"
)

const (
	// maxShortQuoteBytes is the longest quote that is no document.
	maxShortQuoteBytes = 200
	// A value of passageWords or more is prose, where a shorter one is a name or a topic. With no colon before it, it takes
	// pastedWords to be a passage.
	passageWords, pastedWords = 4, 12
	// maxSearches bounds the work on one step. Past it, the step is taken to hold a document.
	maxSearches = 200
)

// MarkDocuments flags each step whose input is, or is made from, a document: a supplied text, a passage in the query, or
// what an earlier query made of either. It goes by what the inputs hold, so that no planner can forget to say.
func MarkDocuments(steps []plan.Step, request plan.Request) []plan.Step {
	if !slices.ContainsFunc(steps, func(step plan.Step) bool { return !step.Document }) {
		return steps
	}
	steps, found := slices.Clone(steps), findDocuments(request)
	for i, step := range steps {
		isFromDocument := func(earlier plan.Step) bool { return earlier.Document && slices.Contains(step.Needs, earlier.ID) }
		steps[i].Document = step.Document || slices.Contains(step.References(), plan.Supplied) ||
			slices.ContainsFunc(steps[:i], isFromDocument) || found.areIn(step) ||
			found.supplied != "" && slices.Contains(step.References(), plan.EarlierFile)
	}
	return steps
}

// documents are the texts of a request that only trusted workers may see. Words are in lower case.
type documents struct {
	// supplied is the supplied text and what earlier queries made of theirs.
	supplied string
	// passage has the words after the query's colon, and those of its long quotes. asked has its other words.
	passage, asked map[string]bool
	shortQuotes    []string
}

func findDocuments(request plan.Request) documents {
	d := documents{passage: map[string]bool{}, asked: map[string]bool{}}
	tokens, afterMark := lex.Scan(request.Query), false
	for i, t := range tokens {
		into := d.asked
		if afterMark || t.Kind == lex.Quote && len(t.Text) > maxShortQuoteBytes {
			into = d.passage
		} else if t.Kind == lex.Quote {
			d.shortQuotes = append(d.shortQuotes, t.Text)
		}
		for _, word := range wordsOf(t.Raw) {
			into[word] = true
		}
		isTime := tokens.At(i-1).Kind == lex.Number && tokens.At(i+1).Kind == lex.Number && tokens.At(i+1).Gap == ""
		afterMark = afterMark || i > 0 && (t.Is("\n") || t.Is(":") && !isTime)
	}
	texts := []string{request.Text}
	if earlier := request.Earlier; earlier != nil {
		texts = append(texts, earlier.Text)
		// A plan that an older release stored has no flags.
		for _, step := range MarkDocuments(earlier.Plan.Steps, plan.Request{Query: earlier.Query, Text: earlier.Text}) {
			if step.Document {
				texts = slices.Concat(texts, valuesOf(step.Input), valuesOf(earlier.Outputs[step.ID]))
			}
		}
	}
	all := strings.ToLower(strings.Join(texts, "\n"))
	d.supplied = strings.TrimSpace(all + "\n" + strings.ReplaceAll(all, ",", "")) // A planner writes 1,200 as 1200.
	return d
}

// areIn says whether a step's own values hold words that come from a document.
func (d documents) areIn(step plan.Step) bool {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(step.Input, &fields) // The role has checked that it is an object.
	searches := 0
	isSupplied := func(word string) bool {
		if d.asked[word] || d.supplied == "" {
			return false
		}
		searches++
		return searches > maxSearches || strings.Contains(d.supplied, word) // A value may end in the middle of a word.
	}
	for name, field := range fields {
		value := strings.Join(valuesOf(field), "\n")
		if slices.Contains(step.Templates, name) {
			value = plan.Mask(value, " ")
		}
		if slices.ContainsFunc(wordsOf(value), isSupplied) || d.isPassage(step.Capability, name, value) {
			return true
		}
	}
	return false
}

// isPassage tells a text that was written into the query from a name, a sum or a short quote there.
func (d documents) isPassage(bucket, field, value string) bool {
	words := wordsOf(value)
	length := len(slices.DeleteFunc(slices.Clone(words), func(word string) bool { return !strings.ContainsFunc(word, unicode.IsLetter) }))
	if slices.ContainsFunc(words, func(word string) bool { return d.passage[word] && !d.asked[word] }) {
		return field == "text" || length >= passageWords
	}
	isTyped := !slices.ContainsFunc(words, func(word string) bool { return !d.asked[word] && !d.passage[word] })
	isQuoted := slices.ContainsFunc(d.shortQuotes, func(quote string) bool { return strings.Contains(quote, value) })
	// A suggestion may have dropped the colon, so a standard role's text counts however short it is.
	isText := field == "text" && length > 0 && capability.IsStandard(bucket)
	// A listing's query is the whole request, which holds a pasted text only if it is longer than a short quote.
	isPasted := length >= pastedWords && (field != "query" || len(value) > maxShortQuoteBytes)
	return isTyped && !isQuoted && (isText || isPasted)
}

// checkNoSearchForDocument refuses a model's plan that takes a topic from a document, since even the node's own workers
// send a topic to outside sources. The rules tell a passage from the words around it.
func checkNoSearchForDocument(proposed, byRules plan.Plan, request plan.Request) error {
	type input struct{ Topic, Text string }
	typed := map[string]int{}
	for _, word := range wordsOf(request.Query) {
		typed[word]++
	}
	asked, texts := maps.Clone(typed), map[string]bool{}
	for _, step := range MarkDocuments(byRules.Steps, request) {
		var in input
		_ = json.Unmarshal(step.Input, &in) // A listing's fields may have other types.
		if step.Document && !texts[in.Text] {
			texts[in.Text] = true
			for _, word := range wordsOf(in.Text) {
				asked[word]--
			}
		}
	}
	steps := MarkDocuments(proposed.Steps, request)
	isDocument := func(r plan.Reference) bool {
		return r == plan.Supplied || slices.ContainsFunc(steps, func(s plan.Step) bool { return s.Document && s.ID == string(r) })
	}
	for _, step := range steps {
		var in input
		if step.Capability != capability.News && step.Capability != capability.Research || json.Unmarshal(step.Input, &in) != nil {
			continue
		}
		refers := false
		topic, _ := plan.Expand(in.Topic, func(r plan.Reference) (string, error) { // The callback never fails.
			refers = refers || isDocument(r)
			return " ", nil
		})
		isCopied := slices.ContainsFunc(wordsOf(topic), func(word string) bool { return typed[word] > 0 && asked[word] <= 0 })
		if refers || isCopied && topic != capability.ThisDocument {
			return errors.New("it would look up words of a document in outside sources")
		}
	}
	return nil
}

// wordsOf makes a word of each character of a script that is written without spaces.
func wordsOf(text string) (words []string) {
	for word := range strings.FieldsFuncSeq(strings.ToLower(text), func(r rune) bool { return !unicode.In(r, unicode.L, unicode.N, unicode.M) }) {
		if strings.ContainsFunc(word, func(r rune) bool { return unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai) }) {
			words = append(words, strings.Split(word, "")...)
		} else {
			words = append(words, word)
		}
	}
	return words
}

// valuesOf lists the strings and numbers in some JSON, at any depth.
func valuesOf(encoded json.RawMessage) (values []string) {
	for _, value := range plan.Leaves(encoded) {
		if _, isBool := value.(bool); !isBool {
			values = append(values, fmt.Sprint(value))
		}
	}
	return values
}
