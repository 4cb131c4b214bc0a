package listing

import (
	"net/mail"
	"strings"

	"souk/manager/internal/planner/lex"
)

// label counts the words of a field's name that stand before position i, as in "interest rate of" or "city:", and gives
// where they start.
func (f *form) label(of *field, i int) (words, start int) {
	start = i
	isMarked := f.at(i-1).Is(":", "=")
	if isMarked || f.at(i-1).Is("of", "is", "at") {
		start--
	}
	// A name such as "to" or "a" is a label only before a colon, but "below" says as much without one.
	isBound := len(of.words) == 1 && of.words[0].Is("below", "above", "under", "over", "before", "after", "until", "since")
	for of.isCalled(f.at(start-1)) && (isMarked || isBound || !isFiller(f.at(start-1))) && words < len(of.words) {
		words, start = words+1, start-1
	}
	for words > 0 && f.at(start-1).Is("with", "the") {
		start--
	}
	return words, start
}

// isIntroduced says whether the word before position i is a preposition that leads to a field.
func (f *form) isIntroduced(to *field, i int) bool {
	return to.follows(f.at(i-1)) || f.at(i-1).Is("and") && f.clause[:i].Has("between") && to.words.Any(targetNames)
}

// introduced finds the one field that the words before position i point to, by a label or a preposition.
func (f *form) introduced(fields []*field, i int) (to *field, start int) {
	most := 0
	for _, o := range fields {
		words, from := f.label(o, i)
		strength := 2 * words
		if words == 0 && f.isIntroduced(o, i) {
			strength, from = 1, i-1
		}
		if strength > most {
			to, start, most = o, from, strength
		} else if strength == most {
			to = nil
		}
	}
	return to, start
}

// give hands a value whose type only these fields take to the one that is introduced, or else to the only one.
func (f *form) give(fields []*field, value any, start, end int) {
	to, from := f.introduced(fields, start)
	if to == nil && len(fields) == 1 {
		to, from = fields[0], start
	}
	if to == nil {
		return
	}
	if !to.isOpen() {
		// A second value must continue a list, or it might be a correction or the end of a range.
		joint := from - 1
		if f.at(joint).In(prepositions) && !f.at(joint).Is("to") {
			joint--
		}
		if !f.at(joint).Is("and", ",") || f.clause.Has("between") {
			return
		}
	}
	f.take(to, value, from, end)
}

// takeAddresses fills the fields for URLs and email addresses.
func (f *form) takeAddresses() {
	urls, emails := f.open((*field).isURL), f.open((*field).isEmail)
	for i := 0; i < len(f.clause); {
		end := f.unspacedEnd(i)
		if f.clause[i].Kind == lex.URL {
			f.give(urls, f.clause[i].Text, i, i+1)
		} else if f.clause[i:end].Has("@") {
			if address, err := mail.ParseAddress(f.clause[i:end].Raw()); err == nil {
				f.give(emails, address.Address, i, end)
			}
		}
		i = end
	}
}

// unspacedEnd is the end of what was typed with no space from position i, such as "BA123" or "example.com".
func (f *form) unspacedEnd(i int) int {
	end := i + 1
	isJoined := func(t lex.Token) bool {
		return t.Kind != 0 && t.Kind != lex.Quote && !t.Is(",", ":", "=", "\n") && strings.Trim(t.Gap, "-") == ""
	}
	for isJoined(f.at(end)) {
		end++
	}
	for end > i+1 && f.clause[end-1].In(lex.Punctuation) {
		end--
	}
	return end
}
