package quantity

import "math/big"

// firstSet is the set of words and terminals that a rule can start with. Most rules are passed over by it.
type firstSet struct {
	ids        big.Int
	mayBeEmpty bool
}

func (c *chart) mayStart(s *firstSet, at int) bool {
	for _, id := range c.at[at] {
		if s.ids.Bit(id) == 1 {
			return true
		}
	}
	return s.mayBeEmpty
}

func (g *grammar) findFirstSets() {
	for _, s := range g.symbols {
		g.firstSetOf(s)
		for i := range s.tails {
			g.addFirsts(&s.tails[i].first, s.tails[i].start)
		}
	}
}

func (g *grammar) firstSetOf(s *symbol) *firstSet {
	if s.first == nil {
		s.first = &firstSet{}
		for i := range s.rules {
			first := &s.rules[i].first
			g.addFirsts(first, s.rules[i].start)
			s.first.ids.Or(&s.first.ids, &first.ids)
			s.first.mayBeEmpty = s.first.mayBeEmpty || first.mayBeEmpty
		}
	}
	return s.first
}

func (g *grammar) addFirsts(to *firstSet, n *node) {
	for ; n != nil; n = n.next {
		switch {
		case n.words != nil:
			for _, word := range n.words {
				to.ids.SetBit(&to.ids, g.words[word], 1)
			}
			return
		case n.symbol != nil:
			inner := g.firstSetOf(n.symbol)
			if to.ids.Or(&to.ids, &inner.ids); !inner.mayBeEmpty {
				return
			}
		case n.role == "":
			g.addFirsts(to, n.other)
		}
	}
	to.mayBeEmpty = true
}
