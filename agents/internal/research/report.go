package research

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"souk/agents/internal/source"
	"souk/agents/internal/wikipedia"
	"souk/internal/model/capability"
	"souk/internal/model/session"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/prose"
)

// Other agents wrote much of a report, so each piece has a bound.
const (
	maxLineRunes     = 300
	maxClaimRunes    = 2000
	maxSummaryClaims = 12
)

// passage is a text that claims may be drawn from.
type passage struct {
	text   string
	source capability.Source
}

func articlePassages(articles []wikipedia.Article) []passage {
	passages := make([]passage, len(articles))
	for i, article := range articles {
		passages[i] = passage{article.Intro, capability.Source{Title: article.Title + " (" + wikipedia.Licence + ")", URL: article.URL}}
	}
	return passages
}

func headlinePassages(items []capability.NewsItem) []passage {
	passages := make([]passage, len(items))
	for i, item := range items {
		title := plaintext.Line(item.Title, maxLineRunes)
		passages[i] = passage{title, capability.Source{Title: title}}
		if source.IsWebLink(item.URL) {
			passages[i].source.URL = plaintext.Clean(item.URL)
		}
	}
	return passages
}

func documentPassages(text string) []passage {
	return []passage{{text, capability.Source{Title: "The supplied text"}}}
}

func textOf(passages []passage) string {
	texts := make([]string, len(passages))
	for i, p := range passages {
		texts[i] = p.text
	}
	return strings.Join(texts, "\n\n")
}

// report is a text whose claims end in [n], which counts from 1 into sources.
type report struct {
	sections []string
	sources  []capability.Source
}

func (r *report) cite(passages ...passage) string {
	var marks strings.Builder
	for _, p := range passages {
		if !slices.Contains(r.sources, p.source) {
			r.sources = append(r.sources, p.source)
		}
		fmt.Fprintf(&marks, "[%d]", slices.Index(r.sources, p.source)+1)
	}
	return marks.String()
}

func (r *report) add(heading string, lines []string) {
	if len(lines) > 0 {
		r.sections = append(r.sections, heading+"\n- "+strings.Join(lines, "\n- "))
	}
}

// claims cites, for each sentence of a summary, the passage that has it. A sentence in a hired worker's own words is
// marked so, and cites all that the worker was given.
func (r *report) claims(summary string, from []passage) []string {
	haystacks := make([]string, len(from))
	for i, p := range from {
		haystacks[i] = strings.Join(prose.Words(p.text), " ")
	}
	// A line that ends in a colon is a heading of the summary.
	sentences := slices.DeleteFunc(prose.Sentences(summary), func(s prose.Sentence) bool { return strings.HasSuffix(s.Text, ":") })
	var lines []string
	for _, sentence := range sentences[:min(len(sentences), maxSummaryClaims)] {
		claim, needle := plaintext.Line(sentence.Text, maxClaimRunes), strings.Join(prose.Words(sentence.Text), " ")
		if i := slices.IndexFunc(haystacks, func(haystack string) bool { return strings.Contains(haystack, needle) }); i >= 0 {
			lines = append(lines, claim+" "+r.cite(from[i]))
		} else {
			lines = append(lines, claim+" (in the summarizer's words) "+r.cite(from...))
		}
	}
	return lines
}

func (r *report) addNews(q *findings) {
	var lines []string
	for i, p := range headlinePassages(q.headlines) {
		day, _, _ := strings.Cut(q.headlines[i].PublishedAt, "T")
		if byline := plaintext.Line(strings.Trim(q.headlines[i].Source+", "+day, ", "), maxLineRunes); byline != "" {
			p.text += " (" + byline + ")"
		}
		lines = append(lines, p.text+" "+r.cite(p))
	}
	heading := "News"
	if q.newsVia != "" {
		heading += ", through " + plaintext.Line(q.newsVia, maxLineRunes)
	}
	r.add(heading, lines)
}

func (r *report) addPrice(price *capability.PriceOutput) {
	if price != nil {
		line := fmt.Sprintf("1 %s = %s %s, as of %s", price.Symbol, price.Price, price.Currency, price.AsOf)
		quoted := passage{source: capability.Source{Title: "Price: " + plaintext.Line(price.Source, maxLineRunes)}}
		r.add("Price", []string{plaintext.Line(line, maxLineRunes) + " " + r.cite(quoted)})
	}
}

func (r *report) finish(q *findings) (capability.ResearchOutput, error) {
	if len(r.sections) == 0 {
		return capability.ResearchOutput{}, q.decline()
	}
	out := capability.ResearchOutput{
		Report:  "Report on " + q.topic + "\n\n" + strings.Join(r.sections, "\n\n"),
		Sources: r.sources, Hires: []session.Hire{}, Missing: q.missingParts(),
	}
	for _, part := range slices.Sorted(maps.Keys(q.hires)) {
		out.Hires = append(out.Hires, q.hires[part]...)
	}
	return out, nil
}
