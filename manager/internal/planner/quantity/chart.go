package quantity

import (
	"slices"
)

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
	known     []*[]match
	segmented map[int][]*segmentation
	// narration is nil until the request has failed to be read without it.
	narration *narration
	// at lists, for each position, the numbers of the word and the terminals that stand there.
	at [][]int
}

func newChart(r *reader) *chart {
	g := theGrammar()
	c := &chart{reader: r, known: make([]*[]match, len(g.symbols)*(len(r.ts)+1)), segmented: map[int][]*segmentation{}, at: make([][]int, len(r.ts)+1)}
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
