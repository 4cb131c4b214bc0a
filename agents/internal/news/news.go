// Package news finds headlines, in feeds or through search services.
package news

import (
	"cmp"
	"net/url"
	"slices"
	"strings"
	"time"

	"souk/agents/internal/source"
	"souk/internal/model/capability"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/prose"
)

// sameStory is the share of terms at which two titles tell one story.
const sameStory = 0.8

type story struct {
	title, blurb, link, outlet string
	// published is zero if the source gave no date.
	published time.Time
	// sharesURL says that the story had no link of its own, and has its site's.
	sharesURL bool
}

// batch is what one source gave, and how to credit it.
type batch struct {
	via     string
	stories []story
}

// digest takes the sources' best stories in turn, so that no one source fills the list, and orders them newest first.
func digest(r request, batches []batch, failures []error) (capability.NewsOutput, error) {
	out := capability.NewsOutput{Tone: r.tone, Notes: source.Explain(failures)}
	var chosen []story
	var credits []string
	queues := make([][]story, len(batches))
	for i, b := range batches {
		queues[i] = r.rank(b.stories)
	}
	for turn := 0; turn < maxFeedItems && len(chosen) < r.limit; turn++ {
		for i, queue := range queues {
			if turn >= len(queue) || len(chosen) == r.limit || slices.ContainsFunc(chosen, queue[turn].repeats) {
				continue
			}
			if chosen = append(chosen, queue[turn]); !slices.Contains(credits, batches[i].via) {
				credits = append(credits, batches[i].via)
			}
		}
	}
	if len(chosen) == 0 {
		return out, declineEmpty(r, len(batches) > 0, out.Notes)
	}
	slices.SortStableFunc(chosen, func(a, b story) int { return b.published.Compare(a.published) })
	for _, s := range chosen {
		item := s.item()
		if !r.topic.Covers(s.title) {
			item.Topic = r.search
		}
		out.Items = append(out.Items, item)
	}
	out.Via = strings.Join(credits, ", ")
	return out, nil
}

func (r request) isServedBy(batches []batch) bool {
	return slices.ContainsFunc(batches, func(b batch) bool { return len(r.rank(b.stories)) > 0 })
}

// declineEmpty tells a search that found nothing from one that no source answered.
func declineEmpty(r request, searched bool, failures []string) error {
	var why string
	if len(failures) > 0 {
		why = " (" + strings.Join(failures, "; ") + ")"
	}
	if searched && r.period.IsSet() {
		return capability.Decline("no %s were found%s", r, why)
	} else if searched {
		return capability.Decline("no recent %s were found%s", r, why)
	}
	return capability.Decline("no %s%s", r, why)
}

// rank keeps the wanted stories, in their source's order but with the topic in the title first, and the undated last.
func (r request) rank(stories []story) []story {
	var tiers [4][]story
	for _, s := range stories {
		s.title, s.link = plaintext.Line(s.title, maxTitleRunes), plaintext.Clean(s.link)
		s.published = s.published.Truncate(time.Second) // As the buyer will see it.
		if !r.wants(s) {
			continue
		}
		tier := 0
		if !r.topic.Covers(s.title) {
			tier++
		}
		if s.published.IsZero() {
			tier += 2
		}
		tiers[tier] = append(tiers[tier], s)
	}
	return slices.Concat(tiers[:]...)
}

func (s story) repeats(other story) bool {
	if !s.sharesURL && canonical(s.link) == canonical(other.link) {
		return true
	}
	return prose.Overlap(s.headline(), other.headline()) >= sameStory && slices.Equal(figures(s.title), figures(other.title))
}

// headline gives a title's terms, less the outlet's name that aggregators add.
func (s story) headline() []string {
	return prose.Words(strings.TrimSuffix(strings.TrimSuffix(s.title, " - "+s.outlet), " | "+s.outlet))
}

// figures tell "Protocol 23 is out" from "Protocol 24 is out".
func figures(title string) []string {
	return strings.FieldsFunc(title, func(r rune) bool { return r < '0' || r > '9' })
}

// canonical drops what differs between two links to one page.
func canonical(link string) string {
	parsed, err := url.Parse(link)
	if err != nil {
		return link
	}
	query := parsed.Query()
	for name := range query {
		if strings.HasPrefix(name, "utm_") || strings.HasPrefix(name, "at_") || name == "ref" {
			query.Del(name)
		}
	}
	return source.Host(link) + strings.TrimSuffix(parsed.Path, "/") + "?" + query.Encode() + "#" + parsed.Fragment
}

func (s story) item() capability.NewsItem {
	item := capability.NewsItem{Title: s.title, URL: s.link, Source: cmp.Or(plaintext.Line(s.outlet, maxTitleRunes), source.Host(s.link))}
	if !s.published.IsZero() {
		item.PublishedAt = s.published.UTC().Format(time.RFC3339)
	}
	return item
}
