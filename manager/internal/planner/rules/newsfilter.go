package rules

import (
	"fmt"
	"slices"
	"time"

	"souk/internal/model/capability"
	"souk/manager/internal/planner/lex"
	"souk/manager/internal/planner/quantity"
)

var (
	// exclusions lead into what the headlines must not be about.
	exclusions = []string{
		"but|and? not|no|nothing|none", "but|and? without|except|excepting|excluding|exclude|minus|besides for?",
		"but|and? leave|leaving|filter|filtering out", "but|and? skip|skipping|ignore|ignoring|omit|omitting|avoid|avoiding",
		"but|and? do not include|show|give|mention me?", "but|and? i do not want", "other than", "apart|aside from",
		"that|which do|does|is|are not", "unrelated to", "free of", "but|and? i do|am not care|interested",
	}
	excludedLeads = lex.Words(`the any anything a an about on regarding involving mention mentions mentioning with in it them related
		relating to stories story news headlines articles ones`)
	// qualities are not words to look for in a headline.
	qualities       = lex.Words("old older new recent stale fake boring long short links duplicates repeats ads paywalls paywalled clickbait")
	topicSeparators = lex.Words(", and or nor also")
	tones           = map[string]string{
		"good": capability.Positive, "positive": capability.Positive, "bullish": capability.Positive,
		"bad": capability.Negative, "negative": capability.Negative, "bearish": capability.Negative,
	}
)

// newsFilter is what narrows a request for news, beside its topics.
type newsFilter struct {
	capability.NewsInput
	// question is set if the filter cannot be used as it stands.
	question string
}

func (f newsFilter) isEmpty() bool {
	return f.Since+f.Until+f.Tone == "" && len(f.Exclude) == 0
}

// takeFilters removes a period, a tone and exclusions from a clause. What it cannot use stays, for the gate to find.
func takeFilters(clause lex.Tokens, now time.Time) (lex.Tokens, newsFilter) {
	var f newsFilter
	return f.takeExclusions(f.takeTone(f.takePeriod(clause, now))), f
}

func (f *newsFilter) takePeriod(clause lex.Tokens, now time.Time) lex.Tokens {
	periods := slices.DeleteFunc(quantity.Dates(clause, now), func(p quantity.Period) bool { return isTopic(clause, p) })
	if len(periods) != 1 {
		return clause
	}
	p := periods[0]
	switch words := clause[p.From:p.To].Quoted(); {
	case p.Future:
		f.question = fmt.Sprintf("There is no news yet for %s.", words)
	case p.Ambiguous:
		f.question = fmt.Sprintf("Does %s mean %s or %s? Write the month's name.", words, p.Start.Format("2 January"), p.Other.Format("2 January"))
	case p.Day && p.End.After(now): // The user's day may have begun before UTC's.
		p.Start = now.Add(-24 * time.Hour)
	}
	if lead := clause.At(p.From - 1); lead.Is("before") {
		p.From, p.Start, p.End = p.From-1, time.Time{}, p.Start
	} else if lead.Is("after") {
		p.From, p.Start, p.End = p.From-1, p.End, now
	}
	if !p.Start.IsZero() {
		f.Since = p.Start.UTC().Format(time.RFC3339)
	}
	if p.End.Before(now) {
		f.Until = p.End.UTC().Format(time.RFC3339)
	}
	return clause.Replace(p.From, p.To)
}

// isTopic spots a date that is a name: "about Christmas", "Black Friday", "USA Today", "the Sunday Times".
func isTopic(clause lex.Tokens, p quantity.Period) bool {
	first, before, after := clause[p.From], clause.At(p.From-1), clause.At(p.To)
	isName := first.IsCapitalized() && p.From > 1 && before.IsCapitalized() || clause[p.To-1].IsCapitalized() && after.IsCapitalized() && !after.In(newsWords)
	return isName || before.Is("about", "regarding", "usa", "black") || after.In(outletEndings)
}

// takeTone reads "any bad news about Solana", but not "that's good news".
func (f *newsFilter) takeTone(clause lex.Tokens) lex.Tokens {
	for i, t := range clause {
		if tones[t.Text] != "" && t.Kind == lex.Word && asksForTone(clause, i) {
			f.Tone = tones[t.Text]
			return clause.Replace(i, i+1).Drop("only")
		}
	}
	return clause
}

// asksForTone says whether the word for a tone at position i chooses among the news.
func asksForTone(clause lex.Tokens, i int) bool {
	before, after := clause[:i], clause[i+1:]
	if !after.Until(requestWords).Has("news|headlines|stories") || before.Has("that|this is") {
		return false
	}
	followsTopic := i > 0 && (before.Last().IsCapitalized() && !before.Last().In(requestWords) || namesCoin(before[i-1:]))
	leadsTopic := i == 0 && !clause[i].Is("good", "bad") && after[0].IsCapitalized() && !after[0].In(newsWords)
	return followsTopic || leadsTopic || before.Last().Is("any", "some", "me", "only", "just") || before.Has("only|just the") ||
		after.Opens("news|headlines|stories about|on|regarding|for|from|of")
}

func (f *newsFilter) takeExclusions(clause lex.Tokens) lex.Tokens {
	start, end, ok := clause.Find(exclusions...)
	if !ok || !clause[:start].Has(newsCues...) || clause[end-1].IsProper() || clause.At(end).Gap == "-" {
		return clause
	}
	if clause[end:].Has(", and") && clause[end:].Count(lex.Symbol) == 1 { // "news on Tesla, not Musk, and Nvidia"
		return clause
	}
	var excluded []string
	for _, thing := range clause[end:].Drop("not|no").Split(topicSeparators) {
		thing = thing.TrimLeft(excludedLeads).Trim(lex.Punctuation, pleasantries, excludedLeads, lex.Words("( ) stuff talk"))
		if _, _, isOutlet := findOutlet(thing); len(thing) == 0 || len(thing) > mostLeadingWords || thing.Any(requestWords) || isOutlet ||
			len(thing) == 1 && (tones[thing[0].Text] != "" || thing[0].In(qualities)) {
			return clause
		}
		excluded = append(excluded, thing.Name())
	}
	if f.Exclude = excluded; len(excluded) == 0 {
		return clause
	}
	return clause[:start].Trim(lex.Words(", ( -"))
}

// topicsOf parts "Tesla and Nvidia" into a topic each, so that the busier one cannot crowd out the other.
func topicsOf(topic lex.Tokens) []string {
	topic = slices.Clone(topic)
	for i, t := range topic {
		if t.Is("+") && t.Gap != "" {
			topic[i].Text = ","
		}
	}
	isOne := topic.Has("between") || slices.ContainsFunc(topic, func(t lex.Token) bool { return t.Raw == "&" })
	if at := topic.Index(lex.Words(",")); at > 0 && topic[:at].Has("in") && !topic.Has("and|or") { // "flu in Austin, Texas"
		isOne = true
	}
	if isOne || !topic.Any(topicSeparators) {
		return []string{nameOf(topic)}
	}
	var names []string
	for _, piece := range topic.Split(topicSeparators) {
		if name := nameOf(topicIn(piece)); name != "" {
			names = append(names, name)
		}
	}
	if len(names) == 2 && names[0] == names[1] { // "Johnson and Johnson"
		return []string{nameOf(topic)}
	}
	return names
}
