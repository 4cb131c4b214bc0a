package lex

import (
	"maps"
	"strings"

	"github.com/kljensen/snowball/english"

	"souk/internal/platform/prose"
)

// Set is a vocabulary.
type Set map[string]bool

// Words makes a set of the words in a text.
func Words(text string) Set {
	return prose.Set(text)
}

// Union makes one set of several.
func Union(sets ...Set) Set {
	all := Set{}
	for _, set := range sets {
		maps.Copy(all, set)
	}
	return all
}

// Punctuation is the marks that stand between words and say nothing themselves.
var Punctuation = Union(Words(". , ; : ? ! — - ="), Set{"\n": true})

// These are terms of a phrase (see Tokens.Match), in their usual order.
const (
	Weekdays  = "sunday|monday|tuesday|wednesday|thursday|friday|saturday"
	Months    = "january|february|march|april|may|june|july|august|september|october|november|december"
	Languages = "english|french|german|spanish|italian|portuguese|dutch|russian|ukrainian|polish|czech|swedish|norwegian|danish|" +
		"finnish|icelandic|irish|welsh|greek|turkish|arabic|hebrew|persian|farsi|hindi|bengali|urdu|tamil|nepali|chinese|mandarin|" +
		"cantonese|japanese|korean|vietnamese|thai|indonesian|malay|tagalog|filipino|swahili|latin|hungarian|romanian|serbian|" +
		"georgian|kazakh"
)

// Alternatives lists the words of such a term.
func Alternatives(term string) []string {
	return strings.Split(term, "|")
}

// Stem is the same for "translates", "translation" and "translator".
func Stem(word string) string {
	return english.Stem(word, true)
}

// Stems lists the stem of each token.
func (ts Tokens) Stems() (stems []string) {
	for _, t := range ts {
		stems = append(stems, Stem(t.Text))
	}
	return stems
}
