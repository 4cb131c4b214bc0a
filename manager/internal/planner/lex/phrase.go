package lex

import (
	"strings"
)

// Opens says whether one of the phrases fits at the start.
func (ts Tokens) Opens(phrases ...string) bool {
	_, ok := ts.Match(0, phrases...)
	return ok
}

// Match tries phrases at position i, and returns where the first that fits ends.
//
// A phrase is terms with spaces between them. A term lists its alternatives ("divided by|into"), is optional if it
// ends in a question mark ("square root of?"), and matches any number if it is "#".
func (ts Tokens) Match(i int, phrases ...string) (end int, ok bool) {
	for _, phrase := range phrases {
		if end, ok := ts.match(i, phrase); ok {
			return end, true
		}
	}
	return i, false
}

func (ts Tokens) match(i int, phrase string) (int, bool) {
	for phrase != "" {
		term, optional, rest := cutTerm(phrase)
		if phrase = rest; i >= 0 && i < len(ts) && ts[i].fits(term) {
			i++
		} else if !optional {
			return 0, false
		}
	}
	return i, true
}

func cutTerm(phrase string) (term string, optional bool, rest string) {
	term = phrase
	if i := strings.IndexByte(phrase, ' '); i >= 0 {
		term, rest = phrase[:i], phrase[i+1:]
	}
	if optional = term != "" && term[len(term)-1] == '?'; optional {
		term = term[:len(term)-1]
	}
	return term, optional, rest
}

func (t *Token) fits(term string) bool {
	if t.Kind != Word && t.Kind != Symbol {
		return term == "#" && t.Kind == Number
	}
	if !strings.Contains(term, t.Text) { // Nearly all tries end here, far sooner than by cutting.
		return false
	}
	for term != "" {
		var alternative string
		if alternative, term, _ = strings.Cut(term, "|"); alternative == t.Text {
			return t.Text != "#"
		}
	}
	return false
}

// Find returns the span of the first place where one of the phrases fits.
func (ts Tokens) Find(phrases ...string) (start, end int, ok bool) {
	before := len(ts)
	for _, phrase := range phrases {
		first, optional, _ := cutTerm(phrase)
		for i := 0; i < before; i++ {
			if !optional && !ts[i].fits(first) {
				continue
			}
			if after, fits := ts.match(i, phrase); fits && after > i {
				start, end, ok, before = i, after, true, i
			}
		}
	}
	return start, end, ok
}

// Has says whether one of the phrases fits anywhere.
func (ts Tokens) Has(phrases ...string) bool {
	_, _, ok := ts.Find(phrases...)
	return ok
}

// Drop returns the tokens without any of the places where one of the phrases fits.
func (ts Tokens) Drop(phrases ...string) Tokens {
	kept := make(Tokens, 0, len(ts))
	for i := 0; i < len(ts); {
		if end, _ := ts.Match(i, phrases...); end > i {
			i = end
		} else {
			kept = append(kept, ts[i])
			i++
		}
	}
	return kept
}
