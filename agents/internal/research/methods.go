package research

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync"

	"souk/agents/internal/source"
	"souk/internal/model/capability"
	"souk/internal/platform/prose"
)

// Reporter writes reports.
type Reporter struct {
	Wikipedia *source.Source
}

// Brief pools what it finds, and buys one summary and one mood: of the supplied text if there is one.
func (d Reporter) Brief(ctx context.Context, in capability.ResearchInput, hirer capability.Hirer) (capability.ResearchOutput, error) {
	ctx, cancel := context.WithTimeout(ctx, hiringTime)
	defer cancel()
	q, err := gather(ctx, d.Wikipedia, in, hirer, 1, 5)
	if err != nil {
		return capability.ResearchOutput{}, err
	}
	background, news := articlePassages(q.articles), headlinePassages(q.headlines)
	pool, judged := slices.Concat(background, news), opinion{subject: "headlines", passages: news}
	if q.document != "" {
		pool = documentPassages(q.document)
		judged = opinion{subject: "text", passages: pool}
	}

	var summary string
	var price *capability.PriceOutput
	var group sync.WaitGroup
	group.Go(func() { summary = q.summarize(ctx, "summary", textOf(pool), 3) })
	group.Go(func() { judged.judge(ctx, q) })
	group.Go(func() { price = q.price(ctx) })
	group.Wait()

	var r report
	r.add("Summary", r.claims(summary, pool))
	r.add("Background", r.claims(notIn(summary, textOf(background), 3), background))
	r.addNews(q)
	r.addPrice(price)
	r.add("Mood", judged.lines(&r))
	return r.finish(q)
}

// Dossier reads more widely and keeps its evidence apart. Several articles, the headlines, and what the supplied text
// says of the topic each get their own summary or mood, and the moods are compared.
func (d Reporter) Dossier(ctx context.Context, in capability.ResearchInput, hirer capability.Hirer) (capability.ResearchOutput, error) {
	ctx, cancel := context.WithTimeout(ctx, hiringTime)
	defer cancel()
	q, err := gather(ctx, d.Wikipedia, in, hirer, 3, 10)
	if err != nil {
		return capability.ResearchOutput{}, err
	}
	background := articlePassages(q.articles)
	press, own := opinion{subject: "headlines", passages: headlinePassages(q.headlines)}, opinion{subject: "text"}

	var overview, findings string
	var price *capability.PriceOutput
	var group sync.WaitGroup
	if q.document != "" {
		if own.passages = documentPassages(q.document); namesTopic(q.topic) {
			own.passages = documentPassages(onTopic(q.document, q.topic))
		}
		group.Go(func() { findings = q.summarize(ctx, "summary of the text", textOf(own.passages), 0) })
		group.Go(func() { own.judge(ctx, q) })
	}
	overviewed := background
	if len(background) == 0 && q.document == "" {
		overviewed = press.passages
	}
	if len(overviewed) > 0 {
		group.Go(func() { overview = q.summarize(ctx, "summary", textOf(overviewed), 4) })
	}
	if len(press.passages) > 0 || q.document == "" {
		group.Go(func() { press.judge(ctx, q) })
	}
	group.Go(func() { price = q.price(ctx) })
	group.Wait()

	var r report
	r.add("Summary of the supplied text", r.claims(findings, own.passages))
	r.add("Summary", r.claims(overview, overviewed))
	var rest []string
	for _, article := range background {
		rest = append(rest, r.claims(notIn(overview, article.text, 2), []passage{article})...)
	}
	r.add("Background", rest)
	r.addNews(q)
	r.addPrice(price)
	moods := slices.Concat(own.lines(&r), press.lines(&r))
	if len(moods) == 2 && own.mood.Label != press.mood.Label {
		moods = append(moods, "The text and the headlines differ in mood.")
	}
	r.add("Mood", moods)
	return r.finish(q)
}

// opinion is the mood of one body of evidence.
type opinion struct {
	subject  string
	passages []passage
	mood     capability.SentimentOutput
	known    bool
}

func (o *opinion) judge(ctx context.Context, q *findings) {
	part := "mood of the " + o.subject
	if len(o.passages) == 0 {
		q.miss(part, "there were none to judge")
		return
	}
	o.mood, o.known = hire[capability.SentimentOutput](ctx, q, part, capability.Sentiment, capability.SentimentInput{Text: textOf(o.passages)})
}

func (o *opinion) lines(r *report) []string {
	if !o.known {
		return nil
	}
	return []string{fmt.Sprintf("The mood of the %s is %s: %+.2f on a scale of -1 to 1. %s", o.subject, o.mood.Label, *o.mood.Score, r.cite(o.passages...))}
}

// notIn gives the first sentences of text that a summary has not used.
func notIn(summary, text string, most int) string {
	var kept []string
	for _, sentence := range prose.Sentences(text) {
		if len(kept) < most && !strings.Contains(summary, sentence.Text) {
			kept = append(kept, sentence.Text)
		}
	}
	return strings.Join(kept, "\n\n")
}

// onTopic keeps the sentences that name the topic, each with the one after it, or the whole text if few do.
func onTopic(text, topic string) string {
	const fewest = 4
	about := prose.NewTopic(topic)
	var kept []string
	follows := false
	for _, sentence := range prose.Sentences(text) {
		names := about.Covers(sentence.Text)
		if names || follows && !sentence.Opens {
			kept = append(kept, sentence.Text)
		}
		follows = names
	}
	if focused := strings.Join(kept, "\n\n"); len(kept) >= fewest && len(focused) < len(text) {
		return focused
	}
	return text
}
