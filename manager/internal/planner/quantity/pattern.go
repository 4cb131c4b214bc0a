package quantity

import (
	"slices"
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

// sayings makes a rule without a build function of each line.
func sayings(lines string) []rule {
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
	first        *starts
}

type compiled struct {
	start *node
	build func([]value) value
	first starts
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
		return newGrammar(expressions, forms, parts, phrases, questionPhrases, adjustmentPhrases, tradePhrases, growthPhrases, gluePhrases)
	})
}

func newGrammar(tables ...map[string][]rule) *grammar {
	g := &grammar{symbols: map[string]*symbol{}, words: map[string]int{}}
	for name, read := range terminals {
		s := &symbol{id: len(g.symbols), read: read, first: &starts{}}
		s.first.ids.SetBit(&s.first.ids, s.id, 1)
		g.symbols[name], g.readers = s, append(g.readers, s)
	}
	for name, read := range conditions {
		g.symbols[name] = &symbol{id: len(g.symbols), read: read, first: &starts{mayBeEmpty: true}}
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
	g.findStarts()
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

// fact is something that a request says: a role, and for most roles a value.
type fact struct {
	role string
	value
}

// match is one reading of the tokens from some position up to end.
type match struct {
	end   int
	facts []*fact
}

func one(v value, end int) []match {
	if !v.ok() {
		return nil
	}
	return []match{{end, []*fact{{value: v}}}}
}

// maxEffort bounds the states that one request may visit. An ordinary one visits a few thousand.
const maxEffort = 400_000

// chart finds every reading of a symbol at a position, once.
type chart struct {
	*reader
	// known is indexed by position and symbol.
	known []*[]match
	told  map[int][]*telling
	// narration is nil until the request has failed to be read without it.
	narration *narration
	// at lists, for each position, the numbers of the word and the terminals that stand there.
	at [][]int
}

func newChart(r *reader) *chart {
	g := theGrammar()
	c := &chart{reader: r, known: make([]*[]match, len(g.symbols)*(len(r.ts)+1)), told: map[int][]*telling{}, at: make([][]int, len(r.ts)+1)}
	for i, word := range r.words {
		if id := g.words[word]; id > 0 {
			c.at[i] = append(c.at[i], id)
		}
		for _, s := range g.readers {
			if found := s.read(c, i); found != nil {
				c.at[i], c.known[s.id*(len(r.ts)+1)+i] = append(c.at[i], s.id), &found
			}
		}
	}
	return c
}

func (c *chart) parse(s *symbol, at int) []match {
	if at > len(c.ts) || s.read == nil && !c.mayStart(s.first, at) {
		return nil
	}
	key := s.id*(len(c.ts)+1) + at
	if c.known[key] != nil {
		return *c.known[key]
	}
	var found []match
	if s.read != nil && s.first.mayBeEmpty {
		return s.read(c, at)
	} else if s.read != nil {
		return nil
	}
	stack := make([]*fact, 0, min(len(s.rules), 4))
	for i := range s.rules {
		if r := &s.rules[i]; c.mayStart(&r.first, at) {
			c.run(r, r.start, at, stack, &found)
		}
	}
	for i := 0; i < len(found); i++ {
		for j := range s.tails {
			if r := &s.tails[j]; c.mayStart(&r.first, found[i].end) {
				c.run(r, r.start, found[i].end, append(stack, found[i].facts...), &found)
			}
		}
	}
	c.known[key] = &found
	return found
}

func (c *chart) run(r *compiled, n *node, at int, facts []*fact, found *[]match) {
	for ; n != nil; n = n.next {
		if c.effort++; c.effort > maxEffort {
			return
		}
		switch {
		case n.words != nil:
			if at >= len(c.words) || !slices.Contains(n.words, c.words[at]) {
				return
			}
			at++
		case n.symbol != nil:
			for _, m := range c.parse(n.symbol, at) {
				c.run(r, n.next, m.end, withRole(facts, m.facts, n.role), found)
			}
			return
		case n.role != "":
			facts = append(facts, &fact{role: n.role})
		default:
			c.run(r, n.next, at, facts, found)
			c.run(r, n.other, at, facts, found)
			return
		}
	}
	if r.build == nil {
		*found = append(*found, match{at, slices.Clone(facts)})
		return
	}
	// Of the values that span the same tokens, the first stands.
	if !slices.ContainsFunc(*found, func(m match) bool { return m.end == at }) {
		args := make([]value, len(facts))
		for i, f := range facts {
			if args[i] = f.value; f.role != "" {
				args[i].name = f.role
			}
		}
		*found = append(*found, one(r.build(args), at)...)
	}
}

func withRole(facts, more []*fact, role string) []*fact {
	for _, f := range more {
		if role != "" && f.role == "" {
			f = &fact{role, f.value}
		}
		facts = append(facts, f)
	}
	return facts
}
