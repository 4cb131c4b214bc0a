package rules

import (
	"slices"
	"strings"

	"souk/internal/model/capability"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner/lex"
)

// textsFor finds what a job is to work on, adding the steps that fetch it. It gives no texts if they are yet to be named.
func (d *draft) textsFor(job textJob, before, after lex.Tokens) ([]plan.Text, bool) {
	object := slices.Concat(before, after)
	given := object.Of(lex.Quote, lex.URL)
	isBare := len(unknownWords(object.Drop(newsNouns...), textWords)) == 0
	switch {
	case isBare && d.prose.Value != "" && object.Has("the|these|those|that news|headlines|stories"):
		return []plan.Text{d.prose}, true
	case object.Has(newsNouns...) && readCity(d, object):
		return []plan.Text{d.prose}, true
	case d.meansTheNews(object) && readNews(d, object.Without(textWords).Drop("people")):
		return []plan.Text{d.prose}, true
	case len(given) > 0:
		return d.givenTexts(job, object)
	case isReference(object):
		texts := d.earlierText(object)
		if len(texts) == 1 {
			texts = d.eachOf(job, texts[0], object)
		}
		return texts, job.sure || !object.Has("you|your|i|am")
	case !job.sure && len(unknownWords(before, textWords, documents)) > 2:
		return nil, false
	}
	if text, ok := d.supplied(); ok {
		if unknown := unknownAround(object); len(unknown) > 0 {
			return nil, d.askForWholeText(job, unknown)
		}
		return d.eachOf(job, text, object), true
	}
	if job.capability == capability.Summarize {
		return d.textToSummarize(job, before, after)
	}
	return d.textToJudge(job, before, after)
}

// givenTexts takes the quotes and links of a clause, if its other words only point at them.
func (d *draft) givenTexts(job textJob, object lex.Tokens) ([]plan.Text, bool) {
	given := object.Of(lex.Quote, lex.URL)
	around := object.Of(lex.Word, lex.Symbol, lex.Number, lex.Ordinal)
	switch unknown := unknownAround(around); {
	case len(unknown) > 0 && !job.sure:
		return nil, false
	case len(unknown) > 0:
		d.suggest(plan.Suggestion{Query: job.verb() + " " + given.Raw()})
		return nil, d.ask(job.refusal(unknown))
	case len(given) == 1:
		return d.eachOf(job, sourcesOf(given)[0], around), true
	}
	return sourcesOf(given), true
}

func (d *draft) askForWholeText(job textJob, unknown lex.Tokens) bool {
	d.suggest(plan.Suggestion{Query: job.verb() + " this"})
	return d.ask(job.refusal(unknown))
}

// unknownAround lists the words that do more than point at a text. Words before "report" or "notes" only say which
// text it is, where those before "section" or "reviews" choose a part of it.
func unknownAround(object lex.Tokens) lex.Tokens {
	object = object.Drop(distributives...).Drop("summary|result|results|headlines|my|our|they|their")
	if i := object.Index(wholeTexts); i >= 0 {
		start := i
		for start > 0 && i-start < mostDefinedWords && object[start-1].Kind == lex.Word && !object[start-1].In(requestWords, partsOfTexts) {
			start--
		}
		object = object.Replace(start, i)
	}
	unknown := unknownWords(object, textWords, documents, collectives, pronouns)
	// "This contract" names the text, and "this formally" gives an instruction.
	if len(unknown) == 1 && object.Has("this|attached "+unknown[0].Text) && !unknown[0].In(partsOfTexts) && !strings.HasSuffix(unknown[0].Text, "ly") {
		return nil
	}
	return unknown
}

// meansTheNews tells "the news on Mars" from a news item that was quoted or supplied.
func (d *draft) meansTheNews(object lex.Tokens) bool {
	if object.Count(lex.URL) > 0 || d.request.Text != "" && object.Has("this|these|attached") {
		return false
	}
	return object.Has("news|headlines about|on") || object.Has(newsCues...) && object.Count(lex.Quote) == 0
}

func sourcesOf(given lex.Tokens) []plan.Text {
	sources := make([]plan.Text, len(given))
	for i, t := range given {
		sources[i] = plan.Text{Value: t.Text}
		if inner := lex.Scan(t.Text[:min(len(t.Text), 2048)]); len(inner) == 1 && inner[0].Kind == lex.URL {
			sources[i] = plan.Reference(inner[0].Text).Text()
		}
	}
	return sources
}

// earlierText is what "it" means: the last text spoken of, or else the supplied one.
func (d *draft) earlierText(object lex.Tokens) []plan.Text {
	if d.prose.Value == "" || object.Has("file|document|attached|supplied") {
		if text, ok := d.supplied(); ok {
			return []plan.Text{text}
		}
	}
	if d.prose.Value == "" && d.subject != "" {
		d.addNews(capability.NewsInput{}, d.subject)
	}
	if d.prose.Value == "" {
		return nil
	}
	return []plan.Text{d.prose}
}

// unquotedText is the words that a job would work on if they are the text itself.
func unquotedText(before, after lex.Tokens) lex.Tokens {
	if words := after.TrimLeft(lex.Words("of in for : ,")).Trim(lex.Punctuation); len(unknownWords(words, textWords)) > 0 {
		return words
	}
	start, _ := before.Match(0, "is|does the? sentence|phrase|text|statement?") // "Is I love it positive or negative"
	return before[start:]
}

// unquotedTopic is the same words as a topic to get a text about, if they can be one.
func unquotedTopic(before, after lex.Tokens) (lex.Tokens, bool) {
	topic := topicIn(slices.Concat(before, after).Trim(requestWords, textWords).Drop("toward|towards"))
	return topic, len(topic) > 0 && len(topic) <= mostTopicWords && !topic.Any(personalPronouns) && !unquotedText(before, after).Any(personalPronouns)
}

// textToSummarize takes many words for the text, and a few for a topic to research.
func (d *draft) textToSummarize(job textJob, before, after lex.Tokens) ([]plan.Text, bool) {
	if words := unquotedText(before, after); len(words) > mostTopicWords && job.sure {
		return []plan.Text{{Value: words.Raw()}}, true
	}
	topic, ok := unquotedTopic(before, after)
	if !ok || hasPersonalNoun(topic) || topic.Last().In(documents) || topic.Any(partsOfTexts) || before.Has("this|attached") || after.Opens("this|these|attached") {
		return nil, job.sure
	}
	return []plan.Text{d.addResearch(nameOf(topic))}, true
}

// textToJudge takes "the mood on Tesla" and "bitcoin sentiment" for a topic's headlines, and other words for the text.
func (d *draft) textToJudge(job textJob, before, after lex.Tokens) ([]plan.Text, bool) {
	var filter newsFilter
	if at, _, ok := after.Find(polarity); ok && at > 1 && after.Opens("on|about|around") && len(after[at:].Drop(polarity, "or").Trim(lex.Punctuation)) == 0 {
		after = after[:at] // "Is the sentiment on Solana positive or negative?"
	}
	topic, ok := unquotedTopic(before, filter.takePeriod(after, d.request.Now))
	pointedAt := after.Opens("on|about|around|toward|towards|regarding|surrounding")
	leads := job.sure && len(topic) <= 2 && len(after.Without(requestWords)) == 0 && !before.Opens("is")
	if ok && filter.question == "" && (isPublicName(topic) || pointedAt || leads) && (job.sure || !hasPersonalNoun(topic)) {
		if named := topic.Drop("market|markets|public on|about|around|for"); len(named) > 0 {
			topic = named
		}
		d.note("The mood on " + nameOf(topic) + " is judged from recent headlines.")
		return []plan.Text{d.addNews(filter.NewsInput, topicsOf(topic)...)}, true
	}
	words := unquotedText(before, after)
	if namesAText(words) {
		return nil, job.sure
	}
	isSentence := after.Opens("of") && len(words) >= 3 && !words.Opens("my|your")
	return []plan.Text{{Value: words.Raw()}}, len(words) > 0 && (job.sure || isSentence)
}

// namesAText tells "the reviews of my book" from "the food was cold": the first only says where a text is to be found.
func namesAText(words lex.Tokens) bool {
	hasVerb := words.Has("is|are|was|were|has|have|had|am|not|will") || slices.ContainsFunc(words, isParticiple)
	return words.Opens("the|these|those|my|our|your|each|every|his|her|their") && !hasVerb || words.Any(documents) && !hasVerb && !words.Any(personalPronouns)
}

func isPublicName(topic lex.Tokens) bool {
	topic = topic.Without(topicSeparators)
	capitalized := !slices.ContainsFunc(topic, func(t lex.Token) bool { return !t.IsCapitalized() })
	return len(topic) <= 3 && (capitalized || namesCoin(topic) || topic.Has("market|markets|crypto|economy|stocks"))
}

var (
	// distributives ask for a result for each item of a text, and collectives for one over all.
	distributives = []string{"each of?", "every", "per", "# by #", "individually|separately", "line by line"}
	collectives   = lex.Words("overall general together combined")
)

// eachOf gives each file if that is asked for, or else the whole text. It asks if the request wants a result for other items:
// package tabular has taken those that can be told apart.
func (d *draft) eachOf(job textJob, text plan.Text, object lex.Tokens) []plan.Text {
	if files := d.eachFile(job, text, object); files != nil {
		return files
	}
	if object.Has(distributives...) {
		d.ask("souk cannot tell which items are meant. Give each on a line of its own, or in a table, or ask for the overall result.")
	}
	return []plan.Text{text}
}

// eachFile gives the supplied files one by one, if there are several and the request speaks of each.
func (d *draft) eachFile(job textJob, text plan.Text, object lex.Tokens) []plan.Text {
	speaksOfFiles := len(unknownWords(object.Drop(distributives...).Drop("file|files|document|documents|one|pdf|pdfs"), textWords, pronouns)) == 0
	if len(d.request.Files) < 2 || text != plan.Supplied.Text() || !speaksOfFiles || object.Any(collectives) || !object.Has(distributives...) {
		return nil
	}
	if job.capability == capability.Summarize { // Its worker sets each file's sentences under the file's name.
		return []plan.Text{text}
	}
	var each []plan.Text
	for _, file := range d.request.Files {
		each = append(each, plan.Text{Value: file.Text})
	}
	return each
}
