package quantity

import "math/big"

// starts is the set of words and terminals that a rule can start with. Most rules are passed over by it.
type starts struct {
	ids        big.Int
	mayBeEmpty bool
}

func (c *chart) mayStart(s *starts, at int) bool {
	for _, id := range c.at[at] {
		if s.ids.Bit(id) == 1 {
			return true
		}
	}
	return s.mayBeEmpty
}

func (g *grammar) findStarts() {
	for _, s := range g.symbols {
		g.startsOf(s)
		for i := range s.tails {
			g.addStarts(&s.tails[i].first, s.tails[i].start)
		}
	}
}

func (g *grammar) startsOf(s *symbol) *starts {
	if s.first == nil {
		s.first = &starts{}
		for i := range s.rules {
			first := &s.rules[i].first
			g.addStarts(first, s.rules[i].start)
			s.first.ids.Or(&s.first.ids, &first.ids)
			s.first.mayBeEmpty = s.first.mayBeEmpty || first.mayBeEmpty
		}
	}
	return s.first
}

func (g *grammar) addStarts(to *starts, n *node) {
	for ; n != nil; n = n.next {
		switch {
		case n.words != nil:
			for _, word := range n.words {
				to.ids.SetBit(&to.ids, g.words[word], 1)
			}
			return
		case n.symbol != nil:
			inner := g.startsOf(n.symbol)
			if to.ids.Or(&to.ids, &inner.ids); !inner.mayBeEmpty {
				return
			}
		case n.role == "":
			g.addStarts(to, n.other)
		}
	}
	to.mayBeEmpty = true
}
