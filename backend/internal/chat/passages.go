package chat

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"souk/internal/platform/prose"
)

// A message of over longMessageBytes may be a pasted text, and so may one of several sentences and pastedWords.
const longMessageBytes, pastedWords = 200, 12

var (
	quote       = regexp.MustCompile(`(?:^|[^\pL\pN])["'“‘«„]([^"'”’»“]+)`)
	passageMark = regexp.MustCompile(`:[^\d/]|\D:\d|\n`)
)

// isReworded says whether a model's query may hold words of a document in a form that is not the user's. The manager
// knows a document by its form, so as a short quote or a topic those words could reach strangers.
func (c conversation) isReworded(query string) bool {
	if query == c.text {
		return false
	}
	typed := quotesIn(c.text)
	if slices.ContainsFunc(quotesIn(query), func(quoted string) bool { return !slices.Contains(typed, quoted) }) {
		return true
	}
	terms := prose.Terms(query)
	return slices.ContainsFunc(append([]userText{c.userText}, c.asked...), func(u userText) bool {
		return slices.ContainsFunc(prose.Terms(u.passage()), func(term string) bool { return slices.Contains(terms, term) })
	})
}

func quotesIn(text string) (quotes []string) {
	for _, match := range quote.FindAllStringSubmatch(text, -1) {
		quotes = append(quotes, match[1])
	}
	return quotes
}

// passage is the part of a message that may be a document, as far as a model is shown it.
func (u userText) passage() string {
	if u.document != "" {
		return strings.ToValidUTF8(u.document[:min(len(u.document), utf8.UTFMax*maxPastRunes)], "")
	}
	if len(u.text) > longMessageBytes || len(strings.Fields(u.text)) >= pastedWords && len(prose.Sentences(u.text)) > 1 {
		return u.text
	}
	if mark := passageMark.FindStringIndex(u.text); mark != nil {
		return u.text[mark[0]:]
	}
	return ""
}

// ownQuery is what the message asks of the market, in the user's words.
func (t *Turn) ownQuery() string {
	for _, c := range t.read().calls {
		if c.Tool == toolAsk {
			return c.Input.Query
		}
	}
	return t.talk.text
}
