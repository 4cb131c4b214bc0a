// Package listing finds which of the operators' listings a request is for, and fills in its input.
package listing

import (
	"slices"
	"sync/atomic"

	"souk/internal/model/capability"
	"souk/manager/internal/plan"
)

// exampleWeight is what a term of an example counts for, beside one of a name or a description.
const exampleWeight = 0.5

// Index is an inverted index of the operators' listings in one catalog. It never changes.
type Index struct {
	documents []*document
	// postings lists, for each term, the documents that have it.
	postings map[string][]int
}

// document is a listing's words.
type document struct {
	role plan.Role
	// name holds the stems of the capability, and lead those and the first of the description.
	name, lead []string
	// examples holds what each example request asks for.
	examples []subject
	// pairs holds the stems that stand next to each other.
	pairs map[[2]string]bool
	// frequency is BM25F's weighted count of each term, corrected for the length of the text that has it.
	frequency map[string]float64
}

// latest spares each query the indexing of a catalog, which seldom changes.
var latest atomic.Pointer[Index]

// Is says whether a role is an operator's own, and not one of souk's or of the city's.
func Is(role plan.Role) bool {
	return !role.IsStandard() && !capability.IsCityTrade(role.Capability)
}

// For gives the index of the listings among the roles.
func For(roles []plan.Role) *Index {
	last := latest.Load()
	if last != nil && last.isOf(roles) {
		return last
	}
	known := map[string]*document{}
	if last != nil {
		for _, doc := range last.documents {
			known[doc.role.Capability] = doc
		}
	}
	index := &Index{postings: map[string][]int{}}
	for _, role := range roles {
		if !Is(role) {
			continue
		}
		doc := known[role.Capability]
		if doc == nil || !doc.isOf(role) {
			doc = newDocument(role)
		}
		for term := range doc.frequency {
			index.postings[term] = append(index.postings[term], len(index.documents))
		}
		index.documents = append(index.documents, doc)
	}
	if len(index.documents) > 1 || last == nil { // A chosen listing is planned alone, and must not displace the catalog.
		latest.Store(index)
	}
	return index
}

func (x *Index) isOf(roles []plan.Role) bool {
	rest := x.documents
	for _, role := range roles {
		if len(rest) > 0 && rest[0].isOf(role) {
			rest = rest[1:]
		} else if Is(role) {
			return false
		}
	}
	return len(rest) == 0
}

func (d *document) isOf(role plan.Role) bool {
	return d.role.Capability == role.Capability && d.role.Name == role.Name && d.role.Description == role.Description &&
		slices.Equal(d.role.InputSchema, role.InputSchema) && slices.Equal(d.role.Examples, role.Examples)
}

func newDocument(role plan.Role) *document {
	name := termsOf(scanName(role.Capability))
	doc := &document{role: role, name: stemsOf(name), frequency: map[string]float64{}, pairs: map[[2]string]bool{}}
	doc.add(append(name, termsOf(scanName(role.Name))...), 1, 3)
	described := termsOf(scan(role.Description))
	doc.add(described, 1, 8)
	doc.lead = stemsOf(slices.Concat(name, described[:min(len(described), 1)]))
	for _, example := range role.Examples {
		words := scan(example)
		doc.add(termsOf(words), exampleWeight, 8)
		doc.examples = append(doc.examples, subjectOf(words))
	}
	return doc
}

// add counts a text's terms once each, and for less the longer the text is, so that neither repeating a word nor
// piling up others gains much. The usual length is fixed, since a stranger could move the market's average.
func (d *document) add(terms []term, weight, usualLength float64) {
	stems := stemsOf(terms)
	for _, stem := range stems {
		d.frequency[stem] += weight / (1 - b + b*float64(len(stems))/usualLength)
	}
	for _, t := range terms {
		if t.after != "" {
			d.pairs[[2]string{t.after, t.stem}] = true
		}
	}
}

func (d *document) has(term string) bool {
	return d.frequency[term] > 0
}

func (d *document) hasAll(terms []string) bool {
	return !slices.ContainsFunc(terms, func(term string) bool { return !d.has(term) })
}

func (d *document) isNamedIn(terms []string) bool {
	return len(d.name) > 0 && containsAll(terms, d.name)
}

func containsAll(terms, wanted []string) bool {
	return !slices.ContainsFunc(wanted, func(term string) bool { return !slices.Contains(terms, term) })
}
