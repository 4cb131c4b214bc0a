package rules

import (
	"fmt"
	"strconv"
	"strings"

	"souk/internal/model/capability"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner/lex"
)

// isReference says whether the words around a cue only point at a text: "it", "this file", or nothing at all.
func isReference(object lex.Tokens) bool {
	return len(unknownWords(object.Drop(distributives...).Drop("summary|result|results|headlines|my|they"), textWords, documents, collectives, pronouns)) == 0
}

func readTextJobs(d *draft, clause lex.Tokens) bool {
	jobs, before, after := findTextJobs(clause)
	if len(jobs) == 0 {
		rest, part := clause, lex.Tokens(nil)
		if start, end, section := findSection(clause); section != "" {
			rest, part = clause.Replace(start, end), clause[start:end]
		}
		if d.asksWhatItSays(rest) {
			jobs, before, after = []textJob{{capability: capability.Summarize}}, rest.Drop("say|says", "in short|brief"), part
		}
	}
	if len(jobs) == 0 || isCommand(clause) && !verb(clause).In(textWords) && !verb(clause).Is("open") {
		return false
	}
	// In "the mood of the summary", the summary is the text and not a second job.
	if len(jobs) == 2 && jobs[1].capability == capability.Summarize && clause.Has("of|in the|that|this|a summary") {
		if jobs = jobs[:1]; d.summary.Value != "" {
			d.addTextJobs(jobs, d.summary)
			return true
		}
	}
	if len(jobs) == 1 && jobs[0].capability == capability.Summarize {
		jobs[0].summary.Section, after = d.takeSection(after)
		d.shorten(&jobs[0].summary, clause)
	}
	if len(d.request.Files) > 1 {
		after = after.Drop("both|all of?", strconv.Itoa(len(d.request.Files)))
	}
	texts, ok := d.textsFor(jobs[0], before, after)
	if ok && len(texts) == 0 && len(d.questions) == 0 {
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
	clause = clause.Drop("in short|brief")
	urls := clause.Count(lex.URL)
	asks := clause.Has("what is|does") && clause.Trim(lex.Punctuation).Last().Is("about", "say")
	return asks && (d.document() != "" || urls > 0) && len(unknownWords(clause.Drop("say"), documents, pointers)) == urls
}

// readLoneText takes a quote or a URL that stands by itself. It is what a text job before or after it works on.
func readLoneText(d *draft, clause lex.Tokens) bool {
	given := clause.Without(requestWords, documents).Drop("read|open|visit|take")
	if len(given) != 1 || given.Count(lex.Quote, lex.URL) == 0 {
		return false
	}
	d.hasUnusedText = true
	d.setProse(sourcesOf(given)[0])
	return true
}

// setProse makes a text the one that "it" means, and gives it to the jobs that were waiting for one.
func (d *draft) setProse(text plan.Text) {
	waiting := d.waiting
	d.prose, d.waiting = text, nil
	d.addTextJobs(waiting, text)
}

func (d *draft) addTextJobs(jobs []textJob, text plan.Text) {
	for _, job := range jobs {
		d.hasUnusedText = false
		if job.capability == capability.Sentiment {
			each := []string{text.Value}
			if text.IsTemplate { // The headlines of several topics have a mood each.
				each = strings.Split(text.Value, "\n")
			}
			for _, one := range each {
				d.add(job.capability, capability.SentimentInput{Text: one}, text.Templates("text")...)
			}
		} else {
			job.summary.Text = text.Value
			d.summary = d.add(job.capability, job.summary, text.Templates("text")...).Text()
		}
	}
}

func (job textJob) question() string {
	return "Which text should the " + job.capability + " role work on? Put it in quotes, give its URL, or attach it."
}

func (job textJob) verb() string {
	if job.capability == capability.Sentiment {
		return "sentiment of"
	}
	return "summarize"
}

func (job textJob) refusal(unknown lex.Tokens) string {
	return fmt.Sprintf("The %s role works on a whole text as it stands, and has no way to use %s.", job.capability, unknown.Quoted())
}
