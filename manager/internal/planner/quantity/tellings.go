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
	// cost counts the statements, and far more each word that was passed over. The cheapest telling is the likeliest.
	cost int
	gist
}

// gist is the same for tellings that say the same.
type gist struct {
	facts uint64
	cues  uint32
}

// maxTellings bounds the tellings that are kept for each position.
const maxTellings = 200

const passingCost = 100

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
	add := func(facts []*fact, end, cost int) {
		for _, rest := range c.tellings(end) {
			c.effort += 1 + len(facts)
			t := rest.after(facts)
			t.cost += cost
			found = append(found, &t)
		}
	}
	for _, name := range []string{"Phrase", "Glue"} {
		for _, m := range c.parse(theGrammar().symbols[name], at) {
			if m.end > at && !c.narration.forbids(at, c.ts[at:m.end], m.facts) && c.effort <= maxEffort {
				add(m.facts, m.end, 0)
			}
		}
	}
	if c.narration != nil && c.narration.cues[at] != nil && c.effort <= maxEffort {
		add(c.narration.cues[at], at+1, passingCost)
	}
	slices.SortStableFunc(found, func(a, b *telling) int { return a.cost - b.cost })
	seen := map[gist]bool{}
	found = slices.DeleteFunc(found, func(t *telling) bool {
		isRepeat := seen[t.gist]
		seen[t.gist] = true
		return isRepeat
	})
	c.told[at] = found[:min(len(found), maxTellings)]
	return c.told[at]
}

func (t *telling) after(facts []*fact) telling {
	longer := telling{first: facts, rest: t, cost: t.cost, gist: t.gist}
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
			longer.cost++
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
