package rules

import (
	"slices"
	"strconv"

	"souk/internal/capability"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner/lex"
)

// textJob is a summary or a judgement of mood, before its text is known.
type textJob struct {
	capability string
	sentences  int
	// sure says that the cue means this role whatever surrounds it. "Mood" and "recap" do not.
	sure bool
}

const polarity = "positive|negative|neutral|bullish|bearish|favorable|favourable|unfavorable|optimistic|pessimistic"

var textCues = []struct {
	job     textJob
	phrases []string
}{
	{textJob{capability: capability.Summarize, sure: true}, []string{
		"summarize|summarise|summarizing|summarising|summarized|summarization|tldr", "tl ;|/ dr",
	}},
	{textJob{capability: capability.Summarize}, []string{
		"summary|gist|recap|synopsis|condense|shorten|rundown|digest", "sum|boil it|this|that|them? up|down",
		"key|main points|takeaways|ideas|idea|point", "in a nutshell", "short|shorter version", "make it|this|that shorter",
	}},
	{textJob{capability: capability.Sentiment, sure: true}, []string{
		"sentiment|sentiments|polarity analysis|score?", polarity + " ,? " + polarity + "? ,? or|/ " + polarity,
	}},
	{textJob{capability: capability.Sentiment}, []string{
		"mood|tone|vibe|vibes|emotion|emotions", "how " + polarity, "happy|good|angry or sad|bad|unhappy|angry|happy",
		"how do|does|are|is the? people|market|markets|investors|public|press|media|everyone|author|writer|customer|reviewer feel|feeling",
		"what do|are people think|saying", "how does this|it|that sound",
	}},
}

var (
	documents = lex.Words(`text texts file document doc article page passage paragraph sentence statement review reviews comment comments
		tweet post message email letter note notes report essay story transcript feedback phrase quote line content contents
		link url website piece paper thing`)
	textWords = lex.Words(`analyze analyse analysis judge rate score classify detect determine assess evaluate gauge measure run read write make
		create generate produce overall general short brief briefly concise emotional whether sound sounds seem seems its their
		following above below attached supplied given provided behind expressed mostly more into down using within only`)
	// mostTopicWords tells a topic to look up from a text to work on.
	mostTopicWords = 11
)

// findTextJobs finds the cues in a clause, and returns the words before the first and after it.
func findTextJobs(clause lex.Tokens) (jobs []textJob, before, after lex.Tokens) {
	sentences := 0
	for i := 0; i < len(clause); i++ {
		job, end, ok := textCueAt(clause, i)
		// A second cue counts only near the first; further on it is a word of the text.
		if ok && len(strangers(after, textWords, documents)) == 0 {
			if !slices.ContainsFunc(jobs, func(j textJob) bool { return j.capability == job.capability }) {
				jobs = append(jobs, job)
			}
			i = end - 1
		} else if end, ok := clause.Match(i, "in|to|into? a|one? # sentence|sentences|line|lines|bullet|bullets|points points?"); ok {
			sentences, _ = strconv.Atoi(clause[i:end].Of(lex.Number)[0].Text) // What is not a whole number sets no length.
			i = end - 1
		} else if end, ok := clause.Match(i, "in|to|into a single? sentence|line"); ok {
			sentences, i = 1, end-1
		} else if len(jobs) == 0 {
			before = append(before, clause[i])
		} else {
			after = append(after, clause[i])
		}
	}
	for i := range jobs {
		jobs[i].sentences = min(sentences, capability.MaxSentences)
	}
	return jobs, before, after
}

func textCueAt(clause lex.Tokens, i int) (textJob, int, bool) {
	for _, cue := range textCues {
		if end, ok := clause.Match(i, cue.phrases...); ok && clause.At(end).Kind != lex.Number || ok && !clause[i].Is("sum") {
			return cue.job, end, true
		}
	}
	// "Is this review positive?" and "does 'fine, whatever' sound angry" put a text before one adjective.
	last := clause.At(i - 1)
	if end, ok := clause.Match(i, polarity, "sound|sounds|seem|seems "+polarity+"|happy|angry|sad|upset|rude|friendly"); ok &&
		(last.Kind == lex.Quote || last.In(documents, pronouns) || last.Is("news", "headlines") || last.Is("is", "are") && clause.At(i-2).In(documents, pronouns)) && clause[:i].Has("is|are|does|do|whether|if") {
		return textJob{capability: capability.Sentiment}, end, true
	}
	return textJob{}, i, false
}

// isReference says whether the words around a cue only point at a text: "it", "this file", or nothing at all.
func isReference(object lex.Tokens) bool {
	return len(strangers(object.Drop("summary|result|results|headlines|my"), textWords, documents)) == 0
}

func readTextJobs(d *draft, clause lex.Tokens) bool {
	jobs, before, after := findTextJobs(clause)
	if len(jobs) == 0 && d.asksWhatItSays(clause) {
		jobs, before = []textJob{{capability: capability.Summarize}}, clause.Drop("say|says")
	}
	if len(jobs) == 0 || isCommand(clause) && !verb(clause).In(textWords) && !verb(clause).Is("open") {
		return false
	}
	// In "the mood of the summary", the summary is the text and not a second job.
	if len(jobs) == 2 && jobs[1].capability == capability.Summarize && clause.Has("of|in the|that|this|a summary") {
		if jobs = jobs[:1]; d.summary.text != "" {
			d.addTextJobs(jobs, d.summary)
			return true
		}
	}
	texts, ok := d.textsFor(jobs[0], before, after)
	if ok && len(texts) == 0 {
		d.waiting = append(d.waiting, jobs...)
	}
	for _, text := range texts {
		d.setProse(text)
		d.addTextJobs(jobs, text)
	}
	return ok
}

// asksWhatItSays spots "what is this about" and "what does https://… say", where there is a text to mean.
func (d *draft) asksWhatItSays(clause lex.Tokens) bool {
	urls := clause.Of(lex.URL)
	return (d.request.Text != "" || len(urls) > 0) && clause.Has("what is|does") && clause.Trim(punctuation).At(len(clause.Trim(punctuation))-1).Is("about", "say") &&
		len(strangers(clause.Drop("say"), documents)) == len(urls)
}

// readLoneText takes a quote or a URL that stands by itself. It is what a text job before or after it works on.
func readLoneText(d *draft, clause lex.Tokens) bool {
	given := clause.Without(frame, documents).Drop("read|open|visit|take")
	if len(given) != 1 || len(given.Of(lex.Quote, lex.URL)) == 0 {
		return false
	}
	d.lone = clause
	d.setProse(sourcesOf(given)[0])
	return true
}

// textsFor finds what a job is to work on, adding the steps that fetch it. It gives no texts if they are yet to be named.
func (d *draft) textsFor(job textJob, before, after lex.Tokens) ([]source, bool) {
	object := slices.Concat(before, after)
	given := object.Of(lex.Quote, lex.URL)
	isBare := len(strangers(object.Drop(newsNouns...), textWords)) == 0
	switch {
	case isBare && d.prose.template && object.Has("the|these|those|that news|headlines|stories"):
		return []source{d.prose}, true
	case object.Has(newsCues...) && (len(given) == 0 || object.Has("news|headlines about|on") && given[0].Kind == lex.Quote) &&
		(d.request.Text == "" || !object.Has("this|these|attached")) && readNews(d, object.Without(textWords).Drop("people")):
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
	return d.textsFromWords(job, before, after)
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

// textsFromWords reads unquoted words as the text itself, or as a topic to get a text about.
func (d *draft) textsFromWords(job textJob, before, after lex.Tokens) ([]source, bool) {
	words := after.TrimLeft(lex.Words("of in for : ,")).Trim(punctuation)
	if len(strangers(words, textWords)) == 0 { // "Is I love it positive or negative"
		start, _ := before.Match(0, "is|does the? sentence|phrase|text|statement?")
		words = before[start:]
	}
	topic := topicIn(slices.Concat(before, after).Trim(frame, textWords))
	isTopic := len(topic) > 0 && len(topic) <= mostTopicWords && !words.Any(personal) && !topic.Any(personal)
	if job.capability == capability.Summarize {
		if len(words) > mostTopicWords && job.sure {
			return []source{{text: words.Raw()}}, true
		}
		if !isTopic || hasErrand(topic) || topic[len(topic)-1].In(documents) {
			return nil, job.sure
		}
		return []source{d.addResearch(phrase(topic))}, true
	}
	isName := len(topic) <= 3 && (isCoin(topic) || topic.Has("market|markets|crypto|economy|stocks") || !slices.ContainsFunc(topic, func(t lex.Token) bool { return !t.IsCapitalized() }))
	pointed := after.At(0).Is("on", "about", "around", "toward", "towards", "regarding", "surrounding") || len(after.Without(frame)) == 0 && len(topic) <= 2 && job.sure && !before.At(0).Is("is")
	if isTopic && (isName || pointed) && (job.sure || !hasErrand(topic)) {
		topic = topicIn(topic.TrimLeft(lex.Words("toward towards")))
		if named := topic.Drop("market|markets|public on|about|around|for|toward|towards"); len(named) > 0 {
			topic = named
		}
		d.note("The mood on " + phrase(topic) + " is judged from recent headlines.")
		return []source{d.addNews(capability.NewsInput{Topic: phrase(topic)})}, true
	}
	return []source{{text: words.Raw()}}, len(words) > 0 && (job.sure || after.At(0).Is("of") && len(words) >= 3 && !words[0].Is("my", "your"))
}

// setProse makes a text the one that "it" means, and gives it to the jobs that were waiting for one.
func (d *draft) setProse(text source) {
	waiting := d.waiting
	d.prose, d.waiting = text, nil
	d.addTextJobs(waiting, text)
}

func (d *draft) addTextJobs(jobs []textJob, text source) {
	for _, job := range jobs {
		d.lone = nil
		if job.capability == capability.Sentiment {
			d.add(job.capability, capability.SentimentInput{Text: text.text}, text.fields("text")...)
		} else {
			d.summary = referTo(d.add(job.capability, capability.SummarizeInput{Text: text.text, Sentences: job.sentences}, text.fields("text")...))
		}
	}
}

func (job textJob) question() string {
	return "Which text should the " + job.capability + " role work on? Put it in quotes, give its URL, or supply it with --file."
}
