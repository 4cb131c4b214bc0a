package capability

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
)

// Bounds on inputs.
const (
	maxSymbolBytes     = 40
	MaxTopicBytes      = 300
	maxExpressionBytes = 10_000
	MaxNewsItems       = 50
	MaxExclusions      = 20
	MaxSentences       = 50
	maxSummaryWords    = 2000
	MaxQuestionBytes   = 500
)

// Decimal is a number in plain notation. It is written as a JSON string, and read from a string or a number.
type Decimal string

// UnmarshalJSON implements json.Unmarshaler.
func (d *Decimal) UnmarshalJSON(data []byte) error {
	if len(data) > 0 && (data[0] == '"' || data[0] == 'n') {
		return json.Unmarshal(data, (*string)(d))
	}
	*d = Decimal(data)
	return nil
}

var plainDecimal = regexp.MustCompile(`^-?[0-9]+(\.[0-9]+)?$`)

func (d Decimal) isPositive() bool {
	return plainDecimal.MatchString(string(d)) && d[0] != '-' && strings.Trim(string(d), "0.") != ""
}

// PriceInput asks what a coin or a currency costs.
type PriceInput struct {
	Symbol   string  `json:"symbol" jsonschema:"ticker of a coin or code of a currency, such as BTC or EUR"`
	Currency string  `json:"currency,omitempty" jsonschema:"ticker or code to price it in; USD unless given"`
	Amount   Decimal `json:"amount,omitempty" jsonschema:"how many to convert, as a plain decimal"`
	Date     string  `json:"date,omitempty" jsonschema:"the day whose price is wanted, as YYYY-MM-DD; the present price unless given"`
}

// Check implements Checked.
func (in PriceInput) Check() error {
	if in.Amount != "" && (len(in.Amount) > 60 || !in.Amount.isPositive()) {
		return fmt.Errorf(`"amount" must be a plain decimal above zero, not %.40q`, in.Amount)
	}
	return cmp.Or(needText("symbol", in.Symbol, maxSymbolBytes), limitText("currency", in.Currency, maxSymbolBytes), checkDay(in.Date))
}

func checkDay(date string) error {
	if date == "" {
		return nil
	}
	day, err := time.Parse(time.DateOnly, date)
	if err != nil {
		return fmt.Errorf(`"date" must be a real day, as YYYY-MM-DD, not %.40q`, date)
	}
	if day.After(time.Now()) {
		return fmt.Errorf(`"date" is in the future: %s has not begun in UTC, and prices are not forecast`, date)
	}
	return nil
}

// NewsInput asks for headlines.
type NewsInput struct {
	Topic  string `json:"topic" jsonschema:"what the headlines are about; 'top stories' for any"`
	Outlet string `json:"outlet,omitempty" jsonschema:"only this outlet, by name or domain"`
	Limit  int    `json:"limit,omitempty" jsonschema:"the most items to give"`
	// Exclude, Since, Until and Tone narrow the search.
	Exclude []string `json:"exclude,omitempty" jsonschema:"leave out headlines about any of these"`
	Since   string   `json:"since,omitempty" jsonschema:"only headlines published at or after this time, in RFC 3339"`
	Until   string   `json:"until,omitempty" jsonschema:"only headlines published before this time, in RFC 3339"`
	Tone    string   `json:"tone,omitempty" jsonschema:"positive for good news only, or negative for bad news only"`
}

// TopStories is the topic that asks for the news at large.
const TopStories = "top stories"

// Check implements Checked.
func (in NewsInput) Check() error {
	if in.Tone != "" && in.Tone != Positive && in.Tone != Negative {
		return fmt.Errorf(`"tone" must be positive or negative, not %.40q`, in.Tone)
	}
	if len(in.Exclude) > MaxExclusions {
		return fmt.Errorf(`"exclude" has %d entries; the limit is %d`, len(in.Exclude), MaxExclusions)
	}
	for _, name := range in.Exclude {
		if strings.TrimSpace(name) == "" || len(name) > MaxTopicBytes {
			return fmt.Errorf(`each entry of "exclude" must be a text of 1 to %d bytes`, MaxTopicBytes)
		}
	}
	_, err := in.Period()
	return cmp.Or(
		err,
		needText("topic", in.Topic, MaxTopicBytes),
		limitText("outlet", in.Outlet, MaxTopicBytes),
		limitCount("limit", in.Limit, MaxNewsItems),
	)
}

// Period runs from Since up to, and without, Until. A zero time leaves its end open.
type Period struct {
	Since, Until time.Time
}

// IsSet says whether the period has an end.
func (p Period) IsSet() bool {
	return !p.Since.IsZero() || !p.Until.IsZero()
}

// Holds says whether a time is in the period. The zero time, which is unknown, is in no period that is set.
func (p Period) Holds(at time.Time) bool {
	return !p.IsSet() || !at.IsZero() && !at.Before(p.Since) && (p.Until.IsZero() || at.Before(p.Until))
}

// Period reads Since and Until.
func (in NewsInput) Period() (Period, error) {
	since, sinceErr := readTime("since", in.Since)
	until, untilErr := readTime("until", in.Until)
	switch err := cmp.Or(sinceErr, untilErr); {
	case err != nil:
		return Period{}, err
	case since.After(time.Now()):
		return Period{}, errors.New(`"since" is in the future`)
	case in.Until != "" && !until.After(since):
		return Period{}, errors.New(`"until" must be later than "since"`)
	}
	return Period{Since: since, Until: until}, nil
}

func readTime(field, text string) (time.Time, error) {
	at, err := time.Parse(time.RFC3339, text)
	if err != nil && text != "" {
		return at, fmt.Errorf("%q must be a time in RFC 3339, such as 2026-01-31T00:00:00Z, not %.40q", field, text)
	}
	return at, nil
}

// FileHeading, at the start of a line and before a name, opens each file of a text that was made of several.
const FileHeading = "# File: "

// Bullets is the format of a summary that has a line for each sentence.
const Bullets = "bullets"

// SummarizeInput asks for a summary, or for the passages that answer a question.
type SummarizeInput struct {
	Text      string `json:"text" jsonschema:"the text to summarize"`
	Sentences int    `json:"sentences,omitempty" jsonschema:"the most sentences to give"`
	Words     int    `json:"words,omitempty" jsonschema:"the most words to give"`
	Format    string `json:"format,omitempty" jsonschema:"bullets, for a list"`
	Section   string `json:"section,omitempty" jsonschema:"the only part to read: a heading, page 3, or last paragraph"`
	Question  string `json:"question,omitempty" jsonschema:"in place of a summary, quote the passages that answer this"`
}

// Check implements Checked.
func (in SummarizeInput) Check() error {
	switch {
	case in.Format != "" && in.Format != Bullets:
		return fmt.Errorf(`"format" can only be %q`, Bullets)
	case in.Question != "" && (in.Sentences != 0 || in.Words != 0 || in.Format != ""):
		return errors.New(`the passages for a "question" have no length or format`)
	}
	return cmp.Or(
		needText("text", in.Text, MaxTextBytes), limitCount("sentences", in.Sentences, MaxSentences), limitCount("words", in.Words, maxSummaryWords),
		limitText("section", in.Section, MaxTopicBytes), limitText("question", in.Question, MaxQuestionBytes),
	)
}

// SentimentInput asks for a text's mood.
type SentimentInput struct {
	Text string `json:"text" jsonschema:"the text to judge"`
}

// Check implements Checked.
func (in SentimentInput) Check() error {
	return needText("text", in.Text, MaxTextBytes)
}

// MathInput asks for the value of an expression.
type MathInput struct {
	Expression string `json:"expression" jsonschema:"arithmetic, such as (2 + 3) * 4^2 or sqrt(2)"`
}

// Check implements Checked.
func (in MathInput) Check() error {
	return needText("expression", in.Expression, maxExpressionBytes)
}

// ThisDocument is the topic that keeps a report to its supplied text. Any other is looked up in outside sources.
const ThisDocument = "this document"

// ResearchInput asks for a report.
type ResearchInput struct {
	Topic string `json:"topic" jsonschema:"what to report on"`
	Text  string `json:"text,omitempty" jsonschema:"a document to draw on"`
}

// Check implements Checked.
func (in ResearchInput) Check() error {
	return cmp.Or(needText("topic", in.Topic, MaxTopicBytes), limitText("text", in.Text, MaxTextBytes))
}

func needText(field, value string, maxBytes int) error {
	if strings.TrimSpace(value) == "" {
		return fmt.Errorf("%q is missing or empty", field)
	}
	return limitText(field, value, maxBytes)
}

func limitText(field, value string, maxBytes int) error {
	if len(value) > maxBytes {
		return fmt.Errorf("%q has %d bytes; the limit is %d", field, len(value), maxBytes)
	}
	return nil
}

func limitCount(field string, value, most int) error {
	if value < 0 || value > most {
		return fmt.Errorf("%q must be between 1 and %d", field, most)
	}
	return nil
}
