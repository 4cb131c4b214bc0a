package quantity

import (
	"hash/maphash"
	"slices"
	"unicode"
)

// segmentation is one way to cut the rest of a request into phrases: the facts of the first, and a segmentation of what follows.
type segmentation struct {
	first []*fact
	rest  *segmentation
	// cost counts the statements, and far more each word that was passed over. The cheapest segmentation is the likeliest.
	cost int
	signature
}

// signature is the same for segmentations that say the same.
type signature struct {
	facts uint64
	cues  uint32
}

// maxSegmentations bounds the segmentations that are kept for each position.
const maxSegmentations = 200

const skippedWordCost = 100

var seed = maphash.MakeSeed()

func opensStatement(role string) bool {
	return role != "" && unicode.IsUpper(rune(role[0]))
}

// segmentations lists the ways to read every token from a position on, the likeliest first.
func (c *chart) segmentations(at int) []*segmentation {
	if at == len(c.ts) {
		return []*segmentation{{}}
	}
	if found, seen := c.segmented[at]; seen {
		return found
	}
	var found []*segmentation
	add := func(facts []*fact, end, cost int) {
		for _, rest := range c.segmentations(end) {
			c.effort += 1 + len(facts)
			t := rest.after(facts)
			t.cost += cost
			found = append(found, &t)
		}
	}
	for _, name := range []string{"Phrase", "Filler"} {
		for _, m := range c.parse(theGrammar().symbols[name], at) {
			if m.end > at && !c.narration.forbids(at, c.ts[at:m.end], m.facts) && c.effort <= maxEffort {
				add(m.facts, m.end, 0)
			}
		}
	}
	if c.narration != nil && c.narration.cues[at] != nil && c.effort <= maxEffort {
		add(c.narration.cues[at], at+1, skippedWordCost)
	}
	slices.SortStableFunc(found, func(a, b *segmentation) int { return a.cost - b.cost })
	seen := map[signature]bool{}
	found = slices.DeleteFunc(found, func(t *segmentation) bool {
		isRepeat := seen[t.signature]
		seen[t.signature] = true
		return isRepeat
	})
	c.segmented[at] = found[:min(len(found), maxSegmentations)]
	return c.segmented[at]
}

func (t *segmentation) after(facts []*fact) segmentation {
	longer := segmentation{first: facts, rest: t, cost: t.cost, signature: t.signature}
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
		if longer.facts = maphash.Comparable(seed, link{f.role, f.t, longer.facts}); opensStatement(f.role) {
			longer.cost++
		}
	}
	return longer
}

func (t *segmentation) all() (facts []*fact) {
	for ; t != nil; t = t.rest {
		facts = append(facts, t.first...)
	}
	return facts
}
