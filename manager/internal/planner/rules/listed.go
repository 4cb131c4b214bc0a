package rules

import (
	"slices"
	"strings"
	"unicode"

	"souk/internal/model/capability"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner/lex"
)

// mostDescriptionWords keeps a listing from winning requests by stuffing its description.
const mostDescriptionWords = 12

// vague words say nothing about what a listing does.
var vague = union(frame, personal, lex.Words(`or into between using use given return returns text input output service agent worker api
	tool data other another one every all anything everything best fast free`))

func readNamedListing(d *draft, clause lex.Tokens) bool {
	role, ok := d.namedListing(clause)
	return ok && d.addListed(role, clause.Trim(pleasantries, punctuation))
}

func readDescribedListing(d *draft, clause lex.Tokens) bool {
	role, ok := d.describedListing(clause)
	return ok && d.addListed(role, clause.Trim(pleasantries, punctuation))
}

// namedListing finds the role with the longest name that a clause spells out, as "translate" or "word count".
func (d *draft) namedListing(clause lex.Tokens) (best plan.Role, ok bool) {
	longest := 0
	var said []string
	for _, role := range d.request.Roles {
		if role.IsStandard() || capability.IsCityTrade(role.Capability) {
			continue
		}
		if said == nil {
			said = stems(clause)
		}
		if name := stemsOf(role.Capability); len(name) > longest && containsAll(said, name) {
			best, longest = role, len(name)
		}
	}
	return best, longest > 0
}

// describedListing finds the role whose words cover most of a clause. It takes two words in common, or the clause's verb
// or its only noun as the first word of the description.
func (d *draft) describedListing(clause lex.Tokens) (best plan.Role, ok bool) {
	said, most := stems(clause), 0
	for _, role := range d.request.Roles {
		if role.IsStandard() || capability.IsCityTrade(role.Capability) || len(said) == 0 {
			continue
		}
		described := stemsOf(role.Description)
		described = described[:min(len(described), mostDescriptionWords)]
		words := slices.Concat(described, stemsOf(role.Capability), stemsOf(role.Name))
		shared := 0
		for _, word := range said {
			if slices.Contains(words, word) {
				shared++
			}
		}
		if len(described) > 0 && described[0] == said[0] {
			shared++
		}
		if shared >= 2 && 3*shared >= len(said) && shared > most {
			best, most = role, shared
		}
	}
	return best, most > 0
}

// stems lists the stems of the words in a clause that carry meaning, once each.
func stems(clause lex.Tokens) []string {
	var found []string
	for _, t := range clause {
		if t.Kind == lex.Word && !t.In(vague) && !slices.Contains(found, stem(t.Text)) {
			found = append(found, stem(t.Text))
		}
	}
	return found
}

// stemsOf does the same for a description or a name such as word_count or WeatherOracle.
func stemsOf(text string) []string {
	var words lex.Tokens
	var word []rune
	for _, r := range text[:min(len(text), 400)] + " " {
		if len(word) > 0 && (!unicode.IsLetter(r) || unicode.IsUpper(r) && unicode.IsLower(word[len(word)-1])) {
			words, word = append(words, lex.Token{Kind: lex.Word, Text: strings.ToLower(string(word))}), word[:0]
		}
		if unicode.IsLetter(r) {
			word = append(word, r)
		}
	}
	return stems(words)
}

// stem strips endings, so that "translates", "translation" and "translator" meet.
func stem(word string) string {
	for _, endings := range [][]string{{"ies", "s"}, {"ition", "ing", "ion", "ed", "er", "or"}, {"e", "y"}} {
		for _, ending := range endings {
			if root, ok := strings.CutSuffix(word, ending); ok && len(root) >= 3 {
				word = root
				break
			}
		}
	}
	return word
}

func containsAll(words, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(word string) bool { return !slices.Contains(words, word) })
}
