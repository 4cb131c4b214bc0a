package rules

import (
	"strings"

	"souk/manager/internal/planner/lex"
)

// mostTopicWords tells a topic to look up from a text to work on.
const mostTopicWords = 11

var (
	// newsWords may surround a topic without being part of it.
	newsWords = lex.Union(requestWords, lex.Words(`news headlines headline stories story articles article latest recent recently newest top breaking
		trending hot hottest big biggest main major important most popular fresh daily morning evening afternoon tonight day
		night week yesterday lately moment past last hour hours read play open put turn list listen watch search browse display
		regarding re concerning around related relating involving mentioning pertaining topic covering surrounding over into update updates happening
		happened going anything something everything all whole interesting general report reports reported reporting
		briefing brief highlights bulletin flash coverage developments items piece saying says said according publish published posted
		section page front channel website site app feed please more other few couple available made making specifically matter yet`))
	worldWords = lex.Words("world worlds global globe globally international internationally worldwide planet")
	localWords = []string{"local|locally|nearby", "near|around me|here", "my|our|this area|city|town|state|country|region|neighborhood|neighbourhood|location"}
)

// topicIn trims a stretch to the words that name a topic.
func topicIn(words lex.Tokens) lex.Tokens {
	words = words.Drop(localWords...).Drop("right now", "these days", "its|their", "what is new", "ok|hey google")
	isFiller := func(i int) bool { return words[i].In(newsWords, worldWords) && !isPartOfName(words, i) }
	start, end := 0, len(words)
	for start < end && isFiller(start) {
		start++
	}
	for start < end && isFiller(end-1) {
		end--
	}
	return words[start:end]
}

// isPartOfName spares the filler in "the US", "global warming" and "about hot dogs".
func isPartOfName(words lex.Tokens, i int) bool {
	t, next := words[i], words.At(i+1)
	qualifies := next.Kind == lex.Word && !next.In(newsWords, worldWords)
	switch {
	case t.Is("us"):
		return t.IsCapitals() || words.At(i-1).Is("the", "in", "about")
	case t.Is("re"):
		return next.Is("-") || next.Gap == "-"
	case t.In(worldWords):
		return qualifies
	case t.In(requestWords), t.Is("latest", "recent"):
		return false
	}
	return words[:i].Has("about|regarding|concerning") && (qualifies || t.IsCapitalized()) || words[i:].Opens("big|open tech|source|ai")
}

// nameOf is a topic as it was typed. Only a coin's spelling is corrected, since the speller knows few other names.
func nameOf(topic lex.Tokens) string {
	if len(topic) == 1 && namesCoin(topic) && !strings.EqualFold(topic.Name(), topic[0].Text) {
		return topic[0].Text
	}
	return topic.Name()
}
