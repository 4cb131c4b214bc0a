package rules

import (
	"slices"

	"souk/internal/model/capability"
	"souk/manager/internal/planner/lex"
)

// textJob is a summary or a judgement of mood, before its text is known.
type textJob struct {
	capability string
	// summary has the length, format and section that were asked for.
	summary capability.SummarizeInput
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
		"is|are the? market|markets|people|investors|traders " + polarity + " or " + polarity,
		"is|are the? market|markets|people|investors|traders " + polarity, "what do|are people think|saying", "how does this|it|that sound",
	}},
}

var (
	documents = lex.Words(`text texts file document doc article page passage paragraph sentence statement review reviews comment comments
		tweet post message email letter note notes report essay story transcript feedback phrase quote line content contents
		link url website piece paper thing minutes memo documents files articles paragraphs sentences statements lines tweets posts messages
		emails phrases quotes item items entry entries response responses one ones headline pdf pdfs docs`)
	// wholeTexts name a document, and partsOfTexts choose from one.
	wholeTexts = lex.Words(`text file document doc article report notes minutes memo letter email essay story transcript paper post review
		message tweet comment feedback`)
	partsOfTexts = lex.Words(`section sections part parts chapter chapters half last final opening closing next previous longest shortest
		latest newest oldest best worst positive negative introduction conclusion appendix column row`)
	textWords = lex.Words(`compare analyze analyse analysis judge rate score classify detect determine assess evaluate gauge measure run read write make
		create generate produce overall general short brief briefly concise emotional whether sound sounds seem seems its their
		following above below attached supplied given provided behind expressed mostly more into down using within only around`)
)

// findTextJobs finds the cues in a clause, and returns the other words before the first cue and after it.
func findTextJobs(clause lex.Tokens) (jobs []textJob, before, after lex.Tokens) {
	var summary capability.SummarizeInput
	for i := 0; i < len(clause); i++ {
		// A second cue counts only near the first; further on it is a word of the text.
		if job, end, ok := textCueAt(clause, i); ok && len(unknownWords(after, textWords, documents)) == 0 {
			if !slices.ContainsFunc(jobs, func(j textJob) bool { return j.capability == job.capability }) {
				jobs = append(jobs, job)
			}
			i = end - 1
		} else if end, ok := shapeAt(clause, i, &summary); ok {
			i = end - 1
		} else if len(jobs) == 0 {
			before = append(before, clause[i])
		} else {
			after = append(after, clause[i])
		}
	}
	for i := range jobs {
		jobs[i].summary = summary
	}
	return jobs, before, after
}

func textCueAt(clause lex.Tokens, i int) (textJob, int, bool) {
	if clause[i:].Opens("sum up #") || clause[max(i-2, 0):].Opens("in the mood for|to") {
		return textJob{}, i, false
	}
	for _, cue := range textCues {
		if end, ok := clause.Match(i, cue.phrases...); ok {
			return cue.job, end, true
		}
	}
	// One adjective is a cue only in a question about a text: "is this review positive", "does 'fine' sound angry".
	end, ok := clause.Match(i, polarity, "sound|sounds|seem|seems "+polarity+"|happy|angry|sad|upset|rude|friendly")
	if ok {
		subject := clause[:i].Drop("is|are").Last()
		ok = clause[:i].Has("is|are|does|do|whether|if") && (subject.Kind == lex.Quote || subject.In(documents, pronouns) || subject.Is("news", "headlines", "they"))
	}
	return textJob{capability: capability.Sentiment}, end, ok
}
