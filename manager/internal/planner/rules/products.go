package rules

import (
	"fmt"
	"hash/crc32"
	"regexp"
	"slices"
	"strings"

	"github.com/jinzhu/inflection"

	"souk/internal/model/capability"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner/lex"
	"souk/manager/internal/planner/listing"
)

const maxProductID = 40

var (
	betweenWords = regexp.MustCompile(`(?:[^a-z0-9\x{80}-\x{10FFFF}]|[\p{Z}\x{85}])+`)
	beyondASCII  = regexp.MustCompile(`[^\x00-\x7F]`)
)

// productID is how a product's name is written in its bucket. What does not fit is stood for by a checksum. The manager
// imports nothing of the city's, so a test holds this to the city's own rule.
func productID(name string) string {
	whole := strings.Trim(betweenWords.ReplaceAllString(strings.ToLower(name), "_"), "_")
	id := beyondASCII.ReplaceAllString(whole, "")
	if whole == "" || id == whole && len(id) <= maxProductID && id[0] >= 'a' {
		return id
	}
	if id == "" || id[0] < 'a' {
		id = "x" + id
	}
	return productID(fmt.Sprintf("%.*s_%08x", maxProductID-9, id, crc32.ChecksumIEEE([]byte(whole))))
}

// productsByID has the city's buckets under their own ids, and under those of their products' names. A name takes no
// bucket's id, and one that two products share leads to neither.
func productsByID(roles []plan.Role) map[string]plan.Role {
	products, sharing := map[string]plan.Role{}, map[string]int{}
	for _, role := range roles {
		if id := productID(role.Product); id != "" {
			if products[id], sharing[id] = role, sharing[id]+1; sharing[id] > 1 {
				delete(products, id)
			}
		}
	}
	for _, role := range roles {
		if capability.IsCityTrade(role.Capability) {
			_, id, _ := strings.Cut(role.Capability, "_")
			products[id] = role
		}
	}
	return products
}

// mostProductWords bounds the names that are matched letter for letter.
const mostProductWords = 10

// spelledProduct finds the longest name of a product that stands as it is listed. Players name products, so a name may
// have digits, or words that mean something else to the planner.
func (d *draft) spelledProduct(item lex.Tokens) (role plan.Role, from, to int) {
	products := productsByID(d.request.Roles)
	for start := 0; start < min(len(item), mostProductWords) && len(products) > 0; start++ {
		for end := start + 1; end <= min(len(item), start+mostProductWords); end++ {
			if end-start <= to-from || item[start].In(lex.Punctuation) || item[end-1].In(lex.Punctuation) || item[start:end].Count(lex.Quote, lex.URL) > 0 {
				continue
			}
			said := strings.ToLower(item[start:end].Raw())
			for _, name := range []string{said, inflection.Singular(said), strings.TrimSuffix(said, "s"), inflection.Plural(said)} {
				if found, ok := products[productID(name)]; ok {
					role, from, to = found, start, end
					break
				}
			}
		}
	}
	return role, from, to
}

// stemmedProduct allows for other endings and another order of words. It gives what is left of the item.
func (d *draft) stemmedProduct(item lex.Tokens) (best plan.Role, rest lex.Tokens) {
	var matched []string
	said := stems(item)
	for _, role := range d.request.Roles {
		if !capability.IsCityTrade(role.Capability) {
			continue
		}
		name := stems(listing.NameWords(capability.ProductOf(role.Capability)))
		if len(name) > len(matched) && !slices.ContainsFunc(name, func(word string) bool { return !slices.Contains(said, word) }) {
			best, matched = role, name
		}
	}
	return best, slices.DeleteFunc(slices.Clone(item), func(t lex.Token) bool { return t.Kind == lex.Word && slices.Contains(matched, lex.Stem(t.Text)) })
}

func stems(words lex.Tokens) []string {
	return words.Without(requestWords).Of(lex.Word).Stems()
}
