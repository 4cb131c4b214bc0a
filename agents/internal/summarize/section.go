package summarize

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"souk/internal/model/capability"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/prose"
)

var (
	// counted is "page 3" or "pages 2 to 4", and placed is "the last paragraph".
	counted  = regexp.MustCompile(`^(page|paragraph|section|chapter|part)s? ([0-9]+)(?: ?(?:-|–|to|through) ?([0-9]+))?$`)
	placed   = regexp.MustCompile(`^(\w+) (page|paragraph|section|chapter|part)$`)
	ordinals = map[string]int{
		"first": 1, "opening": 1, "second": 2, "third": 3, "fourth": 4, "fifth": 5, "sixth": 6, "seventh": 7, "eighth": 8,
		"ninth": 9, "tenth": 10, "last": -1, "final": -1, "closing": -1,
	}
	// numbering is a heading's own number: "3. Risks", "Chapter 3".
	numbering  = regexp.MustCompile(`(?i)^(?:(?:section|chapter|part|article|§) ?)?([0-9]{1,3}(?:\.[0-9]+)*)(?:[.):]? |\.?$)`)
	partNumber = regexp.MustCompile(`^(?:section|chapter|part) ([0-9.]+)$`)
	partNouns  = prose.Set("section chapter part")
)

// within keeps the sentences of the part of a text that is named, or declines.
func within(all []sentence, name string) ([]sentence, error) {
	part := strings.TrimPrefix(strings.ToLower(plaintext.Line(name, capability.MaxTopicBytes)), "the ")
	isIn := byHeading(all, part)
	if m := counted.FindStringSubmatch(part); isIn == nil && m != nil {
		from, _ := strconv.Atoi(m[2])
		to, _ := strconv.Atoi(cmp.Or(m[3], m[2]))
		isNumbered := func(s *section) bool { return numbering.MatchString(s.title) }
		if from != to || !partNouns[m[1]] || !slices.ContainsFunc(mainSections(all), isNumbered) { // Else the text's own numbers count.
			isIn = byCount(all, m[1], from, to)
		}
	} else if m := placed.FindStringSubmatch(part); isIn == nil && m != nil && ordinals[m[1]] != 0 {
		isIn = byCount(all, m[2], ordinals[m[1]], ordinals[m[1]])
	}
	if isIn != nil && slices.ContainsFunc(all, isIn) {
		return slices.DeleteFunc(all, func(s sentence) bool { return !isIn(s) }), nil
	}
	var titles []string
	for _, s := range mainSections(all) {
		titles = append(titles, s.title)
	}
	if len(titles) == 0 {
		return nil, capability.Decline("not found: the text has no %s", part)
	}
	return nil, capability.Decline("not found: the text has no %s; its sections are %s", part, plaintext.Line(strings.Join(titles, ", "), 200))
}

// byHeading goes by a heading's words or its own number, and gives nil if none has them.
func byHeading(all []sentence, part string) func(sentence) bool {
	wanted := slices.DeleteFunc(prose.Terms(part), func(term string) bool { return partNouns[term] })
	number := partNumber.FindStringSubmatch(part)
	isCount := counted.MatchString(part)
	// A heading with no other words is preferred, so that a title that has them too does not bring in the whole text.
	extra, fewest := map[*section]int{}, -1
	for _, s := range all {
		for _, outer := range s.section.path() {
			if _, seen := extra[outer]; seen {
				continue
			}
			terms, own := prose.Terms(outer.title), numbering.FindStringSubmatch(outer.title)
			switch extra[outer] = -1; {
			case number != nil && own != nil && own[1] == number[1]:
				extra[outer] = 0
			case number == nil && !isCount && len(wanted) > 0 && !slices.ContainsFunc(wanted, func(term string) bool { return !slices.Contains(terms, term) }):
				extra[outer] = len(terms) - len(wanted)
			}
			if extra[outer] >= 0 && (fewest < 0 || extra[outer] < fewest) {
				fewest = extra[outer]
			}
		}
	}
	if fewest < 0 {
		return nil
	}
	return func(s sentence) bool {
		return slices.ContainsFunc(s.section.path(), func(outer *section) bool { return extra[outer] == fewest })
	}
}

// byCount takes the pages, paragraphs or main sections from one number to another. The last is -1.
func byCount(all []sentence, unit string, from, to int) func(sentence) bool {
	numbers := map[*section]int{}
	for i, s := range mainSections(all) {
		numbers[s] = i + 1
	}
	numberOf := func(s sentence) (number int) {
		switch unit {
		case "page":
			return s.page
		case "paragraph":
			return s.paragraph
		}
		for _, outer := range s.section.path() {
			number = max(number, numbers[outer])
		}
		return number
	}
	if from < 0 && len(all) > 0 {
		from = numberOf(all[len(all)-1])
		to = from
	}
	return func(s sentence) bool { return numberOf(s) >= max(from, 1) && numberOf(s) <= to }
}

// mainSections are those of the highest level that has more than one.
func mainSections(all []sentence) []*section {
	var byLevel [leadInLevel + 1][]*section
	for _, s := range all {
		for _, outer := range s.section.path() {
			if known := byLevel[outer.level]; len(known) == 0 || known[len(known)-1] != outer {
				byLevel[outer.level] = append(known, outer)
			}
		}
	}
	for _, sections := range byLevel[fileLevel+1:] {
		if len(sections) > 1 {
			return sections
		}
	}
	return nil
}
