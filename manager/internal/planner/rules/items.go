package rules

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"souk/internal/model/capability"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner/lex"
)

var (
	// distributives ask for a result for each item of a text, and collectives for one over all.
	distributives = []string{"each of?", "every", "per", "# by #", "individually|separately", "line by line"}
	collectives   = lex.Words("overall general together combined")

	blankLine  = regexp.MustCompile(`\n\s*\n`)
	listMarker = regexp.MustCompile(`^(?:[-*•–]|\(?[0-9]{1,3}[.)])\s+`)
	// columnMark parts a table's cells. Prose has a space after its commas.
	columnMark = regexp.MustCompile(`\t|[,;|][^\s0-9]`)
)

// itemsOf cuts a text into its reviews or comments: its quotes if it is nothing else, or its paragraphs, or its lines.
// It gives none for a table, where the column would be a guess.
func itemsOf(text string) []string {
	text = strings.TrimSpace(text)
	if title, rest, ok := strings.Cut(text, "\n"); ok && (strings.HasSuffix(strings.TrimSpace(title), ":") || strings.HasPrefix(title, "#")) {
		text = strings.TrimSpace(rest)
	}
	lines := strings.Split(text, "\n")
	if len(lines) == 1 {
		if quotes := lex.Scan(text, lex.Speller{}).Without(punctuation, joints); len(quotes) == quotes.Count(lex.Quote) {
			return textsOf(quotes)
		}
	}
	if head := strings.TrimSpace(lines[0]); columnMark.MatchString(head) || len(lines) > 1 && documents[singular(strings.ToLower(head))] {
		return nil
	}
	isList := !slices.ContainsFunc(lines, func(line string) bool {
		return strings.TrimSpace(line) != "" && !listMarker.MatchString(strings.TrimSpace(line))
	})
	if blankLine.MatchString(text) && !isList {
		lines = blankLine.Split(text, -1)
	}
	var items []string
	for _, line := range lines {
		item := listMarker.ReplaceAllString(strings.TrimSpace(line), "")
		if len(item) <= maxQuoteBytes {
			if quotes := lex.Scan(item, lex.Speller{}).Without(punctuation, joints); len(quotes) > 0 && len(quotes) == quotes.Count(lex.Quote) {
				items = append(items, textsOf(quotes)...)
				continue
			}
		}
		if item != "" {
			items = append(items, item)
		}
		if len(items) > plan.MaxSteps { // It is too many already.
			break
		}
	}
	return items
}

// maxQuoteBytes bounds an item that is scanned for its quotation marks.
const maxQuoteBytes = 8 << 10

func textsOf(quotes lex.Tokens) []string {
	texts := make([]string, len(quotes))
	for i, quote := range quotes {
		texts[i] = quote.Text
	}
	return texts
}

// eachOf gives a text's items if the request asks for a result for each, and else the text. A plural, as in "the
// sentiment of these reviews", asks for each if they can be told apart.
func (d *draft) eachOf(job textJob, text source, object lex.Tokens) []source {
	if files := d.eachFile(job, text, object); files != nil {
		return files
	}
	demanded := object.Has(distributives...)
	if !demanded && (job.capability != capability.Sentiment || object.Any(collectives) || !isPlural(object)) {
		return []source{text}
	}
	whole := text.text
	if text == referTo(plan.Supplied) {
		whole = d.request.Text
	} else if text.template {
		whole = ""
	}
	if object.Has("sentence|sentences|word|words|section|sections|chapter|chapters|page|pages") {
		whole = ""
	}
	items := itemsOf(whole)
	switch {
	case len(items) > 1 && len(items) <= plan.MaxSteps-len(d.steps):
		sources := make([]source, len(items))
		for i, item := range items {
			sources[i] = source{text: item}
		}
		return sources
	case demanded && len(items) > 1:
		d.ask(fmt.Sprintf("A query may have at most %d steps, which is too few for a result for each item. Give fewer, or ask for the overall result.", plan.MaxSteps))
	case demanded:
		d.ask("souk cannot tell the items of this text apart. Give each on a line of its own, or ask for the overall result.")
	case len(items) > 1:
		d.note("There are too many items to judge one by one, so they are judged together.")
	}
	return []source{text}
}

func isPlural(object lex.Tokens) bool {
	return slices.ContainsFunc(object, func(t lex.Token) bool {
		return t.Is("these", "those") || t.Kind == lex.Word && singular(t.Text) != t.Text && documents[singular(t.Text)] && !t.Is("notes", "contents", "minutes")
	})
}
