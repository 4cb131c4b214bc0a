package quantity

import (
	"strings"
	"sync"
	"unicode"
)

// rule is one way to say something. Its pattern is terms with spaces between them:
//
//	by|into    one of these words; lparen, rparen and qmark stand for ( ) and ?
//	Sum        whatever the rules of that name match; Sum:x gives the value the role x
//	@total     no word, but a fact with that role
//	of?        an optional term
//	[a b]      an optional group, as is (a b)?; (a b | c) is a choice, and {a b} repeats any number of times
//
// A rule with a build function makes one value of those that it matched, or an invalid one if their types do not fit.
// One without passes its facts on.
type rule struct {
	pattern string
	build   func(args []value) value
}

// patterns makes a rule without a build function of each line.
func patterns(lines string) []rule {
	var rules []rule
	for line := range strings.Lines(lines) {
		if line = strings.TrimSpace(line); line != "" {
			rules = append(rules, rule{pattern: line})
		}
	}
	return rules
}

// symbol is a name that patterns refer to: some rules, or a function that reads tokens itself.
type symbol struct {
	id   int
	read func(c *chart, at int) []match
	// rules are tried in order. tails are those that start with the symbol itself, without that start.
	rules, tails []compiled
	first        *firstSet
}

type compiled struct {
	start *node
	build func([]value) value
	first firstSet
}

// node is a state of a pattern. It takes a word, takes a symbol, states a fact, or else is a fork. Nil is the end.
type node struct {
	words       []string
	symbol      *symbol
	role        string
	next, other *node
}

type grammar struct {
	symbols map[string]*symbol
	// words numbers each word of the patterns, after the symbols.
	words map[string]int
	// readers are the symbols that take a token themselves.
	readers []*symbol
}

// theGrammar is set in init, since the functions that read tokens consult it in turn.
var theGrammar func() *grammar

func init() {
	theGrammar = sync.OnceValue(func() *grammar {
		return newGrammar(expressions, forms, parts, phrases, questionPhrases, adjustmentPhrases, tradePhrases, growthPhrases, fillerPhrases)
	})
}

func newGrammar(tables ...map[string][]rule) *grammar {
	g := &grammar{symbols: map[string]*symbol{}, words: map[string]int{}}
	for name, read := range terminals {
		s := &symbol{id: len(g.symbols), read: read, first: &firstSet{}}
		s.first.ids.SetBit(&s.first.ids, s.id, 1)
		g.symbols[name], g.readers = s, append(g.readers, s)
	}
	for name, read := range lookaheads {
		g.symbols[name] = &symbol{id: len(g.symbols), read: read, first: &firstSet{mayBeEmpty: true}}
	}
	for _, table := range tables {
		for name := range table {
			g.symbols[name] = &symbol{id: len(g.symbols)}
		}
	}
	spaced := strings.NewReplacer("(", " ( ", ")?", " )? ", ")", " ) ", "[", " [ ", "]", " ] ", "{", " { ", "}", " } ")
	for _, table := range tables {
		for name, rules := range table {
			s := g.symbols[name]
			for _, r := range rules {
				if terms := strings.Fields(spaced.Replace(r.pattern)); terms[0] == name {
					s.tails = append(s.tails, compiled{start: g.choice(terms[1:], nil), build: r.build})
				} else {
					s.rules = append(s.rules, compiled{start: g.choice(terms, nil), build: r.build})
				}
			}
		}
	}
	g.findFirstSets()
	return g
}

var nesting = map[string]int{"(": 1, "[": 1, "{": 1, ")": -1, ")?": -1, "]": -1, "}": -1}

// choice compiles alternatives, each of which goes on to next.
func (g *grammar) choice(terms []string, next *node) *node {
	depth := 0
	for i, term := range terms {
		if depth += nesting[term]; depth == 0 && term == "|" {
			return &node{next: g.sequence(terms[:i], next), other: g.choice(terms[i+1:], next)}
		}
	}
	return g.sequence(terms, next)
}

var spelledMarks = strings.NewReplacer("lparen", "(", "rparen", ")", "qmark", "?", "newline", "\n")

func (g *grammar) sequence(terms []string, next *node) *node {
	if len(terms) == 0 {
		return next
	}
	end := 1
	for depth := nesting[terms[0]]; depth > 0; end++ {
		depth += nesting[terms[end]]
	}
	next = g.sequence(terms[end:], next)
	switch terms[end-1] {
	case ")":
		return g.choice(terms[1:end-1], next)
	case "]", ")?":
		return &node{next: g.choice(terms[1:end-1], next), other: next}
	case "}":
		loop := &node{other: next}
		loop.next = g.choice(terms[1:end-1], loop)
		return loop
	}
	term, optional := strings.CutSuffix(terms[0], "?")
	n := &node{next: next}
	switch {
	case term[0] == '@':
		n.role = term[1:]
	case unicode.IsUpper(rune(term[0])):
		term, n.role, _ = strings.Cut(term, ":")
		if n.symbol = g.symbols[term]; n.symbol == nil {
			panic("the grammar has no symbol " + term)
		}
	default:
		n.words = strings.Split(spelledMarks.Replace(term), "|")
		for _, word := range n.words {
			if g.words[word] == 0 {
				g.words[word] = len(g.symbols) + len(g.words)
			}
		}
	}
	if optional {
		return &node{next: n, other: next}
	}
	return n
}
