package rules

import (
	"regexp"

	"strconv"
	"strings"

	"souk/internal/model/capability"
	"souk/manager/internal/planner/lex"
)

const (
	paragraphSentences = 5
	mostSectionWords   = 6

	textParts = "page|pages|paragraph|paragraphs|section|sections|chapter|chapters|part"
)

// shapeAt reads a summary's length or format into its input: "in two sentences", "50-word", "as bullet points".
func shapeAt(clause lex.Tokens, i int, in *capability.SummarizeInput) (end int, ok bool) {
	start, hasPreposition := clause.Match(i, "in|to|into|within|as|with|using")
	if !hasPreposition {
		start = i
	}
	at, isBounded := clause.Match(start, "at most", "no|not more than", "less|fewer than", "up to", "under|about|around|roughly|just|max|maximum of?")
	if !isBounded {
		at = start
	}
	count := 0
	if end, ok = clause.Match(at, "a? #", "a single", "a"); ok {
		count, at = 1, end
		if number := clause[end-1]; number.Kind == lex.Number {
			count, _ = strconv.Atoi(number.Text) // What is not a whole number sets no length.
		}
	}
	if clause.At(at).Is("-") {
		at++
	}
	if end, ok = clause.Match(at, "short? sentence|sentences|line|lines|word|words|paragraph|point|points", "bullet|bullets|bulleted point|points|list?", "list"); !ok {
		return i, false
	}
	unit := clause[at:end]
	isList := unit.Has("bullet|bullets|bulleted|list")
	switch {
	case !hasPreposition && !isBounded && !clause[end:].Opens("summary|recap|synopsis|tldr|max|maximum", "or less|fewer"), count == 0 && !isList:
		return i, false
	case unit.Has("word|words") && count > 1:
		if in.Words = count; clause[start:].Opens("under", "less|fewer than") {
			in.Words--
		}
	case unit.Has("paragraph") && count == 1:
		in.Sentences = paragraphSentences
	case unit.Has("word|words|paragraph"):
		return i, false
	case !unit.Has("list"):
		if in.Sentences = count; count > 1 && clause[start:].Opens("under", "less|fewer than") {
			in.Sentences--
		}
	}
	if isList {
		in.Format = capability.Bullets
	}
	if after, ok := clause.Match(end, "or less|fewer", "max|maximum", "at most"); ok {
		end = after
	}
	return end, true
}

// shorten gives "make it shorter" half the words of the earlier summary, which would otherwise be bought again.
func (d *draft) shorten(in *capability.SummarizeInput, clause lex.Tokens) {
	isOfEarlier := !d.summary.IsTemplate && clause.Count(lex.Quote, lex.URL) == 0
	if isOfEarlier && in.Words == 0 && in.Sentences == 0 && clause.Has("shorter|shorten|condense") {
		in.Words = len(strings.Fields(d.summary.Value)) / 2
	}
}

// takeSection takes the words that name a part of a document out of a request for its summary.
func (d *draft) takeSection(words lex.Tokens) (section string, rest lex.Tokens) {
	if d.request.Text == "" && d.prose.Value == "" && words.Count(lex.URL) == 0 {
		return "", words
	}
	file, words := d.takeFileName(words)
	start, end, section := findSection(words)
	if section == "" && d.document() != "" { // "Summarize the risks", where the text has such a heading.
		start = len(words) - len(words.TrimLeft(requestWords, textWords))
		end = start + len(words[start:].Until(requestWords))
		heading := regexp.MustCompile(`(?im)^[#\d. \f]*` + regexp.QuoteMeta(words[start:end].Raw()) + `:? *$`)
		if end > start && !words[start:end].Any(documents) && heading.MatchString(d.document()) {
			section = words[start:end].Raw()
		}
	}
	if section == "" || file != "" { // A job has one part, so a second is left to be refused.
		return file, words
	}
	return section, words.Replace(start, end)
}

func findSection(words lex.Tokens) (start, end int, section string) {
	name := func(ts lex.Tokens) string {
		if len(ts) == 1 && ts[0].Kind == lex.Quote {
			return ts[0].Text
		} else if len(ts) > mostSectionWords || ts.Count(lex.Word, lex.Number) < len(ts) || ts.Has(distributives...) || ts.Any(pronouns) {
			return ""
		}
		return ts.Raw()
	}
	if start, end, ok := words.Find(textParts+" # -|–|to|through #", textParts+" #"); ok {
		section = words[start].Text + " " + words[start+1].Text
		if end > start+2 {
			section += " to " + words[end-1].Text
		}
		return start, end, section
	}
	if start, end, ok := words.Find("section|part|chapter on|about|called|titled|headed|named the?"); ok {
		title := words[end:].Until(lex.Punctuation, lex.Words("in from please"))
		if of, _, ok := title.Find("of this|the"); ok {
			title = title[:of]
		} else if title.Last().Kind == lex.URL {
			title = title[:len(title)-1].Trim(requestWords)
		}
		return start, end + len(title), name(title)
	}
	if noun, end, ok := words.Find("page|paragraph|section|chapter|part"); ok {
		for start = noun; start > 0 && !words[start-1].In(requestWords) && !words[start-1].Is("only") && words[start-1].Kind != lex.URL; {
			start--
		}
		title := words[start:noun]
		if len(title) == 1 && (title[0].Kind == lex.Ordinal || title[0].Is("last", "final", "opening", "closing")) {
			return start, end, title[0].Raw + " " + words[noun].Text
		} else if words[noun].Is("section", "chapter", "part") && !title.Any(textWords) && !title.Has("next|previous|longest|shortest|best|worst") {
			return start, end, name(title)
		}
	}
	start, end, _ = words.Find("the introduction|conclusion|conclusions|appendix")
	return start, end, words[start:end].TrimLeft(requestWords).Raw()
}

// takeFileName takes out the name of a supplied file. It gives the name if there are other files to tell it from.
func (d *draft) takeFileName(words lex.Tokens) (name string, rest lex.Tokens) {
	for _, file := range d.request.Files {
		length := len(lex.Scan(file.Name))
		for i := 0; i+length <= len(words) && strings.Contains(file.Name, "."); i++ {
			if strings.EqualFold(words[i:i+length].Raw(), file.Name) {
				if words = words.Replace(i, i+length, lex.Scan("this file")...); len(d.request.Files) > 1 {
					name = file.Name
				}
				return name, words
			}
		}
	}
	return "", words
}
