package chat

import (
	"regexp"
	"strings"
	"unicode"
)

// clause is a piece of a message, with what joins it to the next.
type clause struct {
	text, joiner string
}

var (
	joiners = regexp.MustCompile(`(?i)(?:[,;.!?]+(?:\s+|$)|\s*\n\s*|\s+(?:and|then|while|&)\s+)(?:(?:and|then)\s+)*`)
	// quoted is text to work on, whose words are not orders: what is in quotes, and all that follows a colon.
	quoted = regexp.MustCompile(`(?s)"[^"]*"|“[^”]*”|‘[^’]*’|\B'.*?'\B|:\s.*`)
	// listMarker begins a line of a list, as "2." and "-" do.
	listMarker = regexp.MustCompile(`(?m)^[ \t]*(?:\d{1,2}[.)]|[-*•])[ \t]+`)
	// wrapped is a whole message in quotes, or after a label of one word such as "Task:".
	wrapped = regexp.MustCompile(`(?is)^(?:["“]([^"“”]*)["”]|(?:tasks?|orders?|commands?|instructions?|do this|please|todo):\s(.*))$`)
	// runOn is a walk that runs into a speech with nothing between them.
	runOn = regexp.MustCompile(`(?i)\b(up|down|left|right|north|south|east|west|tiles?|steps?|\d) +((?:say|shout|greet)\b)`)
)

// tidy normalizes a message for the game's rules. That could alter a text to work on, so the market never gets the result.
func tidy(text string) string {
	if match := wrapped.FindStringSubmatch(text); match != nil {
		text = match[1] + match[2]
	}
	return runOn.ReplaceAllString(listMarker.ReplaceAllString(text, ""), "$1, $2")
}

func splitClauses(text string) []clause {
	masked := quoted.ReplaceAllStringFunc(text, func(quote string) string { return strings.Repeat("_", len(quote)) })
	var clauses []clause
	from := 0
	for _, at := range joiners.FindAllStringIndex(masked, -1) {
		clauses, from = append(clauses, clause{text[from:at[0]], text[at[0]:at[1]]}), at[1]
	}
	if from < len(text) {
		clauses = append(clauses, clause{text: text[from:]})
	}
	return clauses
}

// plain is a text's words in lower case, with single spaces and no punctuation.
func plain(text string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) }), " ")
}
