package rules

import (
	"slices"

	"souk/internal/model/capability"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner/lex"
)

// textsFor finds what a job is to work on, adding the steps that fetch it. It gives no texts if they are yet to be named.
func (d *draft) textsFor(job textJob, before, after lex.Tokens) ([]source, bool) {
	object := slices.Concat(before, after)
	given := object.Of(lex.Quote, lex.URL)
	isBare := len(strangers(object.Drop(newsNouns...), textWords)) == 0
	switch {
	case isBare && d.prose.template && object.Has("the|these|those|that news|headlines|stories"):
		return []source{d.prose}, true
	case object.Has(newsNouns...) && readCity(d, object):
		return []source{d.prose}, true
	case d.meansTheNews(object) && readNews(d, object.Without(textWords).Drop("people")):
		return []source{d.prose}, true
	case len(given) > 0:
		return sourcesOf(given), job.sure || len(strangers(object, textWords, documents)) <= len(given)+3
	case isReference(object):
		return d.earlierText(object), job.sure || !object.Has("you|your|i|am")
	case !job.sure && len(strangers(before, textWords, documents)) > 2:
		return nil, false
	}
	if text, ok := d.supplied(); ok {
		return []source{text}, true
	}
	if job.capability == capability.Summarize {
		return d.textToSummarize(job, before, after)
	}
	return d.textToJudge(job, before, after)
}

// meansTheNews tells "the news on Mars" from a news item that was quoted or supplied.
func (d *draft) meansTheNews(object lex.Tokens) bool {
	if object.Count(lex.URL) > 0 || d.request.Text != "" && object.Has("this|these|attached") {
		return false
	}
	return object.Has("news|headlines about|on") || object.Has(newsCues...) && object.Count(lex.Quote) == 0
}

func sourcesOf(given lex.Tokens) []source {
	sources := make([]source, len(given))
	for i, t := range given {
		sources[i] = source{text: t.Text}
		if inner := lex.Scan(t.Text[:min(len(t.Text), 2048)], lex.Speller{}); len(inner) == 1 && inner[0].Kind == lex.URL {
			sources[i] = referTo(plan.Reference(inner[0].Text))
		}
	}
	return sources
}

// earlierText is what "it" means: the last text spoken of, or else the supplied one.
func (d *draft) earlierText(object lex.Tokens) []source {
	if d.prose.text == "" || object.Has("file|document|attached|supplied") {
		if text, ok := d.supplied(); ok {
			return []source{text}
		}
	}
	if d.prose.text == "" && d.subject != "" {
		d.addNews(capability.NewsInput{Topic: d.subject})
	}
	if d.prose.text == "" {
		return nil
	}
	return []source{d.prose}
}

// unquotedText is the words that a job would work on if they are the text itself.
func unquotedText(before, after lex.Tokens) lex.Tokens {
	if words := after.TrimLeft(lex.Words("of in for : ,")).Trim(punctuation); len(strangers(words, textWords)) > 0 {
		return words
	}
	start, _ := before.Match(0, "is|does the? sentence|phrase|text|statement?") // "Is I love it positive or negative"
	return before[start:]
}

// unquotedTopic is the same words as a topic to get a text about, if they can be one.
func unquotedTopic(before, after lex.Tokens) (lex.Tokens, bool) {
	topic := topicIn(slices.Concat(before, after).Trim(frame, textWords).Drop("toward|towards"))
	return topic, len(topic) > 0 && len(topic) <= mostTopicWords && !topic.Any(personal) && !unquotedText(before, after).Any(personal)
}

// textToSummarize takes many words for the text, and a few for a topic to research.
func (d *draft) textToSummarize(job textJob, before, after lex.Tokens) ([]source, bool) {
	if words := unquotedText(before, after); len(words) > mostTopicWords && job.sure {
		return []source{{text: words.Raw()}}, true
	}
	topic, ok := unquotedTopic(before, after)
	if !ok || hasErrand(topic) || topic.Last().In(documents) {
		return nil, job.sure
	}
	return []source{d.addResearch(nameOf(topic))}, true
}

// textToJudge takes "the mood on Tesla" and "bitcoin sentiment" for a topic's headlines, and other words for the text.
func (d *draft) textToJudge(job textJob, before, after lex.Tokens) ([]source, bool) {
	topic, ok := unquotedTopic(before, after)
	pointedAt := after.Opens("on|about|around|toward|towards|regarding|surrounding")
	leads := job.sure && len(topic) <= 2 && len(after.Without(frame)) == 0 && !before.Opens("is")
	if ok && (isPublicName(topic) || pointedAt || leads) && (job.sure || !hasErrand(topic)) {
		if named := topic.Drop("market|markets|public on|about|around|for"); len(named) > 0 {
			topic = named
		}
		d.note("The mood on " + nameOf(topic) + " is judged from recent headlines.")
		return []source{d.addNews(capability.NewsInput{Topic: nameOf(topic)})}, true
	}
	words := unquotedText(before, after)
	isSentence := after.Opens("of") && len(words) >= 3 && !words.Opens("my|your")
	return []source{{text: words.Raw()}}, len(words) > 0 && (job.sure || isSentence)
}

func isPublicName(topic lex.Tokens) bool {
	capitalized := !slices.ContainsFunc(topic, func(t lex.Token) bool { return !t.IsCapitalized() })
	return len(topic) <= 3 && (capitalized || namesCoin(topic) || topic.Has("market|markets|crypto|economy|stocks"))
}
