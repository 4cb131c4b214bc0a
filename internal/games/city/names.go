package city

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
)

var (
	// checksummed matches an id that could not spell its name.
	checksummed = regexp.MustCompile(`_[0-9a-f]{8}$`)
	buyerName   = regexp.MustCompile(`^buyer_[gc][a-z2-7]{7}$`)
	idInText    = regexp.MustCompile(`[a-z][a-z0-9_]*`)
)

// isReserved says that a character's name would pass for someone whom the log and the books name.
func (s *State) isReserved(name string) bool {
	id := Slug(name)
	if s.v1() {
		return slices.Contains([]string{"mayor", "the_mayor", CityHall}, id)
	}
	return buyerName.MatchString(id) || slices.Contains([]string{"mayor", CityHall, "keeper", residents}, strings.TrimPrefix(id, "the_"))
}

// keepSpelling gives a product the name that a player wrote, if all it has is an id that cannot spell it.
func (s *State) keepSpelling(id, name string) {
	if product := s.Products[id]; !s.v1() && product != nil && product.Name == title(id) && checksummed.MatchString(id) {
		product.Name = tidy(strings.TrimSpace(name), maxName)
	}
}

// keepRecipeSpellings takes a recipe as it was written.
func (s *State) keepRecipeSpellings(written *ProductionPlan) {
	s.keepSpelling(Slug(written.OutputProduct), cmp.Or(strings.TrimSpace(written.OutputName), written.OutputProduct))
	for _, input := range written.Inputs {
		s.keepSpelling(Slug(input.Product), input.Product)
	}
}

// namedAfterType gives the name of what a business sells, if its id was made from a type that it cannot spell. Else "".
func (t Trade) namedAfterType() string {
	if checksum := checksummed.FindString(t.Category); checksum == "" || !strings.Contains(t.Product, checksum) {
		return ""
	}
	return strings.Join(slices.DeleteFunc(strings.Fields(t.Type), func(word string) bool { return slices.Contains(fillerWords, Slug(word)) }), " ")
}

// Names has, by id, the products and services whose ids do not spell the names that players gave them.
type Names map[string]string

// Names gives a copy.
func (s *State) Names() Names {
	names := Names{}
	for _, f := range s.Firms {
		if name := f.namedAfterType(); name != "" {
			names[f.Product] = name
		}
	}
	for id, product := range s.Products {
		if product.Name != title(id) && product.Name != id {
			names[id] = product.Name
		}
	}
	return names
}

// Of gives the name of a product or a service.
func (n Names) Of(id string) string {
	return cmp.Or(n[id], strings.ReplaceAll(id, "_", " "))
}

// Spell puts names in place of the ids in a piece of news. A plain word is taken for an id only if the news is about it.
func (n Names) Spell(news News) News {
	news.Text = idInText.ReplaceAllStringFunc(news.Text, func(word string) string {
		if word == news.Product || n[word] != "" && strings.Contains(word, "_") {
			return n.Of(word)
		}
		return word
	})
	return news
}
