package listing

import (
	"slices"
	"strings"

	"github.com/kljensen/snowball/english"

	"souk/manager/internal/planner/lex"
)

var (
	// requestWords frame a request, as stop words do.
	requestWords = lex.Words(`please kindly hey hi hello ok okay thanks thank could would shall may might must us let tell give gives
		show shows get gets got find finds know need want like love wish wonder wondering see look looking fetch provide provides
		providing help helps assist assistance use uses using used take takes make makes able possible also really currently
		current today right well much many information info details`)
	// salesWords may describe any service. In a small market, their frequency among the listings would not show that.
	salesWords = lex.Words(`offer offers allow allows way ways one every another anything everything something good best great new easy
		easily quick quickly fast free specific specifically detailed various including given return returns input output
		service services agent worker api tool tools assistant powered`)

	prepositions = lex.Words("in into to from for at near of on with about")
	negations    = lex.Words("not no nor never neither without except excluding but instead unless")
	// qualifiers change what is asked for, though most are stop words.
	qualifiers = lex.Words(`if when while whether provided only or than more most less few over under above below before after until
		since during between against again each same other off twice last next ago tonight weekend`)
)

// isFiller says whether a word only frames a request.
func isFiller(t lex.Token) bool {
	return t.Kind == lex.Word && (requestWords[t.Text] || english.IsStopWord(t.Text))
}

// isGeneral says whether a token tells no listing from another.
func isGeneral(t lex.Token) bool {
	return t.Kind != lex.Word || len(t.Text) == 1 || salesWords[t.Text] || isFiller(t)
}

// term is a word that carries meaning.
type term struct {
	stem string
	// after is the stem of the term before it, if any.
	after     string
	isCapital bool
}

// termsOf lists the terms of some words in order. Quoted text is data and has none, and a number is one only as part of
// a name, such as mp3.
func termsOf(words lex.Tokens) []term {
	var terms []term
	last := ""
	for i, t := range words {
		before := words.At(i - 1)
		isPart := t.Kind == lex.Number && t.Gap == "" && (before.Kind == lex.Word || before.Is("_"))
		if isGeneral(t) && !isPart {
			continue
		}
		found := term{stem: lex.Stem(t.Text), after: last, isCapital: t.IsCapitalized() && i > 0 && !before.Is(".", "?", "!", "\n")}
		terms, last = append(terms, found), found.stem
	}
	return terms
}

// stemsOf lists the stems of terms, once each.
func stemsOf(terms []term) []string {
	var stems []string
	for _, t := range terms {
		if !slices.Contains(stems, t.stem) {
			stems = append(stems, t.stem)
		}
	}
	return stems
}

var noMarks = strings.NewReplacer(`"`, " ", "“", " ", "”", " ")

// maxTextBytes bounds what is read of one text that a seller wrote.
const maxTextBytes = 400

// scan reads a seller's text.
func scan(text string) lex.Tokens {
	return lex.Scan(noMarks.Replace(strings.ToValidUTF8(text[:min(len(text), maxTextBytes)], "")))
}

// scanName splits a name such as word_count or WeatherOracle.
func scanName(name string) lex.Tokens {
	return scan(lex.SplitCamelCase(name))
}

// NameWords lists the words of such a name.
func NameWords(name string) lex.Tokens {
	return scanName(name).Of(lex.Word)
}
