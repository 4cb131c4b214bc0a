package quantity

import (
	"hash/maphash"
	"slices"
	"unicode"
)

// telling is one way to cut the rest of a request into phrases: the facts of the first, and a telling of what follows.
type telling struct {
	first []*fact
	rest  *telling
	// statements counts the facts that open one. The telling with the fewest is the likeliest.
	statements int
	gist
}

// gist is the same for tellings that say the same.
type gist struct {
	facts uint64
	cues  uint32
}

// maxTellings bounds the tellings that are kept for each position.
const maxTellings = 200

var seed = maphash.MakeSeed()

func opens(role string) bool {
	return role != "" && unicode.IsUpper(rune(role[0]))
}

// tellings lists the ways to read every token from a position on, the likeliest first.
func (c *chart) tellings(at int) []*telling {
	if at == len(c.ts) {
		return []*telling{{}}
	}
	if found, seen := c.told[at]; seen {
		return found
	}
	var found []*telling
	seen := map[gist]bool{}
	for _, name := range []string{"Phrase", "Glue"} {
		for _, m := range c.parse(theGrammar().symbols[name], at) {
			if m.end == at || c.effort > maxEffort {
				continue
			}
			for _, rest := range c.tellings(m.end) {
				c.effort += 1 + len(m.facts)
				if t := rest.after(m.facts); !seen[t.gist] {
					seen[t.gist], found = true, append(found, new(t))
				}
			}
		}
	}
	slices.SortStableFunc(found, func(a, b *telling) int { return a.statements - b.statements })
	c.told[at] = found[:min(len(found), maxTellings)]
	return c.told[at]
}

func (t *telling) after(facts []*fact) telling {
	longer := telling{first: facts, rest: t, statements: t.statements, gist: t.gist}
	type link struct {
		role string
		t    *term
		rest uint64
	}
	for _, f := range slices.Backward(facts) {
		if cue := slices.Index(cues, f.role); cue >= 0 && f.role != "apart" { // That one is counted.
			longer.cues |= 1 << cue
			continue
		}
		if longer.facts = maphash.Comparable(seed, link{f.role, f.t, longer.facts}); opens(f.role) {
			longer.statements++
		}
	}
	return longer
}

func (t *telling) all() (facts []*fact) {
	for ; t != nil; t = t.rest {
		facts = append(facts, t.first...)
	}
	return facts
}
