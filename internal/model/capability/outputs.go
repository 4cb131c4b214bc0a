package capability

import (
	"cmp"
	"errors"
	"fmt"

	"souk/internal/model/session"
)

// PriceOutput is the price of one Symbol in Currency.
type PriceOutput struct {
	Symbol   string  `json:"symbol"`
	Currency string  `json:"currency"`
	Price    Decimal `json:"price"`
	Source   string  `json:"source"`
	AsOf     string  `json:"asOf"`
	// Date answers an input that had one. It is the day that the price is for: the day asked, or the last one before it
	// that has a rate, as on a weekend between currencies.
	Date string `json:"date,omitempty"`
	// Amount and Value, which is Amount × Price, answer an input that had an amount.
	Amount Decimal `json:"amount,omitempty"`
	Value  Decimal `json:"value,omitempty"`
	// Notes name sources that were left out, and why.
	Notes []string `json:"notes,omitempty"`
}

// MaxCarriedDays is how long a day's rate stands for the days after it that have none.
const MaxCarriedDays = 14

// Check implements Checked.
func (out PriceOutput) Check() error {
	if !out.Price.isPositive() {
		return fmt.Errorf(`"price" must be a plain decimal above zero, not %.40q`, out.Price)
	}
	return cmp.Or(
		needText("symbol", out.Symbol, maxSymbolBytes),
		needText("currency", out.Currency, maxSymbolBytes),
		needText("source", out.Source, MaxOutputBytes),
		needText("asOf", out.AsOf, MaxOutputBytes),
	)
}

// NewsOutput is a list of headlines.
type NewsOutput struct {
	Items []NewsItem `json:"items"`
	// Tone answers an input that had one: it says that the items were chosen by it.
	Tone string `json:"tone,omitempty"`
	// Via credits the services through which the headlines were found.
	Via string `json:"via,omitempty"`
	// Notes name sources that were left out, and why.
	Notes []string `json:"notes,omitempty"`
}

// NewsItem is one headline.
type NewsItem struct {
	Title       string `json:"title"`
	URL         string `json:"url"`
	Source      string `json:"source"`
	PublishedAt string `json:"publishedAt"`
	// Topic is set where the story names the topic and its title does not.
	Topic string `json:"topic,omitempty"`
}

// Check implements Checked. A worker that finds nothing declines; it is not paid for an empty list.
func (out NewsOutput) Check() error {
	if len(out.Items) == 0 {
		return errors.New(`"items" is missing or empty`)
	}
	for i, item := range out.Items {
		if err := cmp.Or(needText("title", item.Title, MaxOutputBytes), needText("url", item.URL, MaxOutputBytes)); err != nil {
			return fmt.Errorf("item %d: %w", i+1, err)
		}
	}
	return nil
}

// SummarizeOutput is a summary.
type SummarizeOutput struct {
	Summary string `json:"summary"`
	// Section answers an input that had one: it says that no other part was read.
	Section string `json:"section,omitempty"`
	// Passages answer a question.
	Passages []Passage `json:"passages,omitempty"`
}

// Passage is a quotation from a text.
type Passage struct {
	Text string `json:"text"`
	// Place is its file, page, heading or paragraph, in words.
	Place string `json:"place"`
}

// Check implements Checked.
func (out SummarizeOutput) Check() error {
	return needText("summary", out.Summary, MaxOutputBytes)
}

// The labels of SentimentOutput.
const (
	Positive = "positive"
	Neutral  = "neutral"
	Negative = "negative"
)

// SentimentOutput is a text's mood.
type SentimentOutput struct {
	Label string `json:"label"`
	// Score runs from −1 to 1. It is a pointer so that a missing score is not read as 0.
	Score *float64 `json:"score"`
}

// Check implements Checked.
func (out SentimentOutput) Check() error {
	if out.Label != Positive && out.Label != Neutral && out.Label != Negative {
		return fmt.Errorf(`"label" must be positive, neutral or negative, not %.40q`, out.Label)
	}
	if out.Score == nil || *out.Score < -1 || *out.Score > 1 {
		return errors.New(`"score" must be a number from -1 to 1`)
	}
	return nil
}

// MathOutput is the value of an expression.
type MathOutput struct {
	Result Decimal `json:"result"`
	// Rounded says that Result is not the exact value.
	Rounded bool `json:"rounded,omitempty"`
	// Fraction is the exact value of a rounded result, where one is known.
	Fraction string `json:"fraction,omitempty"`
}

// Check implements Checked.
func (out MathOutput) Check() error {
	if !plainDecimal.MatchString(string(out.Result)) {
		return fmt.Errorf(`"result" must be a plain decimal, not %.40q`, out.Result)
	}
	return nil
}

// ResearchOutput is a report.
type ResearchOutput struct {
	Report  string   `json:"report"`
	Sources []Source `json:"sources"`
	// Hires is the worker's own account of whom it paid.
	Hires []session.Hire `json:"hires"`
	// Missing names the parts of the report that could not be had, and why.
	Missing []string `json:"missing,omitempty"`
}

// Source is something that a report cites.
type Source struct {
	Title string `json:"title"`
	URL   string `json:"url,omitempty"`
}

// Check implements Checked.
func (out ResearchOutput) Check() error {
	return needText("report", out.Report, MaxOutputBytes)
}
