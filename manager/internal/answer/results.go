package answer

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"time"

	"souk/internal/model/capability"
	"souk/internal/model/session"
	"souk/internal/platform/plaintext"
)

const (
	maxLineRunes   = 600
	maxQuotedRunes = 80
)

// input has the fields of every standard input.
type input struct {
	Expression, Symbol, Topic, Outlet, Text, Product, Question string
	Amount                                                     capability.Decimal
}

func inputOf(step session.Step) input {
	var in input
	_ = json.Unmarshal(step.Input, &in) // The input only adds detail; an answer stands without it.
	return in
}

// result words the output of a step that is done.
func result(step session.Step, all []session.Step) string {
	in := inputOf(step)
	needs := slices.DeleteFunc(slices.Clone(all), func(s session.Step) bool { return !slices.Contains(step.Needs, s.ID) })
	switch step.Capability {
	case capability.Math:
		return word(step, func(out capability.MathOutput) string { return mathResult(in, out) })
	case capability.Price:
		return word(step, func(out capability.PriceOutput) string { return priceResult(in, out) })
	case capability.News:
		return word(step, func(out capability.NewsOutput) string { return newsResult(in, out) })
	case capability.CityNews:
		return word(step, func(out capability.NewsOutput) string { return cityNewsResult(in, out) })
	case capability.Sentiment:
		return word(step, func(out capability.SentimentOutput) string {
			return fmt.Sprintf("The sentiment of %s is %s (score %.2f, from -1 to 1).", subject(in, needs), out.Label, *out.Score)
		})
	case capability.Summarize:
		return word(step, func(out capability.SummarizeOutput) string {
			if len(out.Passages) > 0 {
				return quotations(in.Question, out.Passages, len(all) > 1)
			} else if len(all) == 1 {
				return strings.TrimSpace(out.Summary)
			}
			return "Summary:\n" + strings.TrimSpace(out.Summary)
		})
	case capability.Research, capability.CityResearch:
		return word(step, researchResult)
	}
	return listedResult(step)
}

func word[Out capability.Checked](step session.Step, words func(Out) string) string {
	out, err := capability.Decode[Out](step.Output)
	if err != nil {
		return listedResult(step)
	}
	return words(out)
}

func mathResult(in input, out capability.MathOutput) string {
	expression, value := line(in.Expression), string(out.Result)
	switch {
	case out.Rounded && out.Fraction != "":
		return fmt.Sprintf("%s ≈ %s (rounded; exactly %s)", expression, value, line(out.Fraction))
	case out.Rounded:
		return fmt.Sprintf("%s ≈ %s (rounded)", expression, value)
	}
	return expression + " = " + value
}

func priceResult(in input, out capability.PriceOutput) string {
	symbol, currency := line(out.Symbol), line(out.Currency)
	text := fmt.Sprintf("1 %s = %s %s", symbol, out.Price, currency)
	// The value is worked out here, since a worker need give only the price.
	if value, exact, ok := multiply(in.Amount, out.Price); ok && in.Amount != "1" {
		sign := "≈"
		if exact {
			sign = "="
		}
		text = fmt.Sprintf("%s %s %s %s %s, at %s", in.Amount, symbol, sign, value, currency, text)
	}
	return fmt.Sprintf("%s (%s, %s)", text, line(out.Source), when(out.AsOf)) + list("Left out", out.Notes)
}

func newsTitle(in input) string {
	title := "news on " + line(in.Topic)
	if in.Topic == capability.TopStories || in.Topic == "" {
		title = capability.TopStories
	}
	if in.Outlet != "" {
		title += " from " + line(in.Outlet)
	}
	return title
}

func newsResult(in input, out capability.NewsOutput) string {
	title := newsTitle(in)
	lines := []string{strings.ToUpper(title[:1]) + title[1:] + ":"}
	for i, item := range out.Items[:min(len(out.Items), capability.MaxNewsItems)] {
		headline := line(item.Title)
		if credit := strings.Trim(line(item.Source)+", "+when(item.PublishedAt), ", "); credit != "" {
			headline += " (" + credit + ")"
		}
		lines = append(lines, fmt.Sprintf("%d. %s\n   %s", i+1, headline, link(item.URL)))
	}
	if out.Via != "" {
		lines = append(lines, "Found through "+strings.TrimRight(line(out.Via), ".")+".")
	}
	return strings.Join(lines, "\n") + list("Left out", out.Notes)
}

// subject names the text whose mood was judged.
func subject(in input, needs []session.Step) string {
	if len(needs) == 0 {
		if text := line(in.Text); text != "" && text == plaintext.Line(text, maxQuotedRunes) && !strings.Contains(text, "{{") {
			return `"` + text + `"`
		}
		return "the text"
	}
	if len(needs) > 1 {
		return "these together"
	}
	names := map[string]string{
		capability.News:         "the " + newsTitle(inputOf(needs[0])),
		capability.CityNews:     "the " + cityNewsTitle(inputOf(needs[0])),
		capability.CityResearch: "the report",
		capability.Summarize:    "the summary",
		capability.Research:     "the report",
	}
	return cmp.Or(names[needs[0].Capability], "that")
}

func researchResult(out capability.ResearchOutput) string {
	text := strings.TrimSpace(out.Report)
	if len(out.Sources) > 0 {
		text += "\n\nSources:"
	}
	for i, source := range out.Sources {
		text += strings.TrimRight(fmt.Sprintf("\n[%d] %s %s", i+1, line(source.Title), link(source.URL)), " ")
	}
	if len(out.Missing) > 0 {
		text += "\n\n" + missingParts(out.Missing)
	}
	return text
}

func list(label string, items []string) string {
	var text strings.Builder
	for _, item := range items[:min(len(items), maxFields)] {
		fmt.Fprintf(&text, "\n%s: %s", label, line(item))
	}
	return text.String()
}

// link allows more than a line does, since a URL that is cut is of no use.
func link(url string) string {
	return plaintext.Line(url, 2048)
}

func when(stamp string) string {
	at, err := time.Parse(time.RFC3339, stamp)
	switch {
	case err != nil:
		return plaintext.Line(stamp, 40)
	case at.Equal(at.Truncate(24 * time.Hour)): // A daily rate has a day and no hour.
		return at.UTC().Format("2 Jan 2006")
	}
	return at.UTC().Format("2 Jan 2006 15:04 UTC")
}

func cityNewsTitle(in input) string {
	if in.Topic == "" {
		return "news from the city"
	}
	return "news on " + line(in.Topic) + " from the city"
}

// cityNewsResult gives the source once, with the link to the latest item.
func cityNewsResult(in input, out capability.NewsOutput) string {
	lines := []string{"The " + cityNewsTitle(in) + ":"}
	for i, item := range out.Items[:min(len(out.Items), capability.MaxNewsItems)] {
		lines = append(lines, fmt.Sprintf("%d. %s (%s)", i+1, line(item.Title), when(item.PublishedAt)))
	}
	return strings.Join(lines, "\n") + fmt.Sprintf("\nSource: %s, %s", line(out.Items[0].Source), link(out.Items[0].URL))
}
