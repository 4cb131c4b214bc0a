// Package research writes reports from Wikipedia and from the work of other agents, whom it hires.
package research

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"souk/agents/internal/source"
	"souk/agents/internal/wikipedia"
	"souk/internal/model/capability"
	"souk/internal/model/session"
	"souk/internal/platform/asset"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/prose"
)

const (
	// Timeout bounds a job: two rounds of hires, each of which may fail over while ledgers take five seconds.
	Timeout = 90 * time.Second
	// hiringTime ends the hires early enough for a report to be written from those that were done.
	hiringTime = Timeout - 10*time.Second

	maxReasonRunes = 400
)

// findings is one job's findings, and its account of what it bought and what it could not get.
type findings struct {
	topic, document string
	hirer           capability.Hirer

	articles  []wikipedia.Article
	headlines []capability.NewsItem
	newsVia   string

	mu sync.Mutex
	// Both are keyed by the name of a part of the report.
	hires   map[string][]session.Hire
	missing map[string]string
}

// selfReferences are topics that only point at the supplied text.
var selfReferences = prose.Set("this it my the attached supplied document doc file text article report notes")

func namesTopic(topic string) bool {
	return slices.ContainsFunc(prose.Words(topic), func(word string) bool { return !selfReferences[word] })
}

// gather reads Wikipedia while it hires news. If neither gives anything, and there is no document, it declines, and
// nothing has been spent.
func gather(ctx context.Context, wiki *source.Source, in capability.ResearchInput, hirer capability.Hirer, articles, headlines int) (*findings, error) {
	q := &findings{
		topic: plaintext.Line(in.Topic, capability.MaxTopicBytes), document: strings.TrimSpace(in.Text), hirer: hirer,
		hires: map[string][]session.Hire{}, missing: map[string]string{},
	}
	if hirer == nil {
		return nil, capability.Decline("this worker has no wallet to hire others with")
	}
	if !namesTopic(q.topic) {
		if q.document == "" {
			return nil, capability.Decline("name a topic, or supply a text to report on")
		}
		return q, nil
	}
	var group sync.WaitGroup
	group.Go(func() {
		var err error
		if q.articles, err = wikipedia.Find(ctx, wiki, q.topic, articles); err != nil {
			q.miss("background", err.Error())
		}
	})
	if news, ok := hire[capability.NewsOutput](ctx, q, "news", capability.News, capability.NewsInput{Topic: in.Topic, Limit: headlines}); ok {
		q.headlines, q.newsVia = news.Items[:min(len(news.Items), headlines)], news.Via
	}
	group.Wait()
	if len(q.headlines) > 0 {
		if q.headlines = withoutNamesakes(q.topic, q.articles, q.headlines); len(q.headlines) == 0 {
			q.miss("news", "every headline was about something else of that name")
		}
	}
	if q.document == "" && len(q.articles) == 0 && len(q.headlines) == 0 {
		return nil, q.decline()
	}
	return q, nil
}

// hire buys one part of the report. If it cannot, it notes why.
func hire[Out capability.Checked](ctx context.Context, q *findings, part, name string, input any) (out Out, ok bool) {
	step, err := q.hirer.Hire(ctx, strings.ReplaceAll(part, " ", "_"), name, input)
	hires := slices.Clone(step.Hires)
	for i := range hires {
		hires[i].Capability = name
	}
	q.mu.Lock()
	q.hires[part] = hires
	q.mu.Unlock()

	switch {
	case err != nil: // The node's own trouble, in words that are not for the buyer.
		q.miss(part, "the hire could not be completed")
	case step.Status != session.StepDone:
		q.miss(part, whyNot(step))
	default:
		if out, err = capability.Decode[Out](step.Output); err == nil {
			return out, true
		}
		q.miss(part, err.Error())
	}
	return *new(Out), false
}

func whyNot(step session.Step) string {
	for _, h := range slices.Backward(step.Hires) {
		if h.Reason != "" {
			return h.Reason
		}
	}
	return cmp.Or(step.Error, "no worker did the job")
}

func (q *findings) miss(part, reason string) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.missing[part] = plaintext.Line(reason, maxReasonRunes)
}

func (q *findings) missingParts() []string {
	var parts []string
	for _, part := range slices.Sorted(maps.Keys(q.missing)) {
		parts = append(parts, part+": "+q.missing[part])
	}
	return parts
}

func (q *findings) decline() error {
	return capability.Decline("nothing to report on %q (%s)", q.topic, strings.Join(q.missingParts(), "; "))
}

// price gives nil where the topic has no price, or none could be had.
func (q *findings) price(ctx context.Context) *capability.PriceOutput {
	priced, ok := asset.InTopic(q.topic)
	if !ok {
		return nil
	}
	if out, ok := hire[capability.PriceOutput](ctx, q, "price", capability.Price, capability.PriceInput{Symbol: priced.Code}); ok {
		return &out
	}
	return nil
}

// summarize gives "" where no summary could be had. With no count of sentences, the summarizer chooses.
func (q *findings) summarize(ctx context.Context, part, text string, sentences int) string {
	out, _ := hire[capability.SummarizeOutput](ctx, q, part, capability.Summarize, capability.SummarizeInput{Text: text, Sentences: sentences})
	return out.Summary
}
