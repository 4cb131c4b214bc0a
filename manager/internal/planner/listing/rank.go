package listing

import (
	"cmp"
	"math"
	"slices"

	"souk/manager/internal/plan"
	"souk/manager/internal/planner/lex"
)

const (
	// k1 and b are BM25's: how fast a term's count saturates, and how much a text's length counts.
	k1, b = 1.2, 0.5
	// usualMarket is the least size that a market is taken to have. Among a few listings, IDF would call every word common.
	usualMarket = 100
	// maxSuggested bounds the suggestions, and a model's shortlist.
	maxSuggested = 5
)

// A score of 1 is one word of a description that no other listing has.
const (
	// capitalWeight favours a request's names, and pairScore is added for two words that stand together in both.
	capitalWeight, pairScore = 1.4, 0.5
	// A lead is clear if the best score is clearLead times the second, and times what some listing would score by chance,
	// which grows with the request's length. The three were chosen by cross-validation over listings.
	clearLead, chance, chancePerTerm = 1.5, 1.2, 0.06
)

// match is how well a listing fits a request.
type match struct {
	*document
	score float64
	// shared counts the request's terms that it has.
	shared int
}

// rank lists the listings that have any of the terms, the best first.
func (x *Index) rank(terms []term) []match {
	matches, counted := make([]match, len(x.documents)), map[[2]string]bool{}
	for _, t := range terms {
		word, pair := [2]string{"", t.stem}, [2]string{t.after, t.stem}
		having, isNewWord, isNewPair := x.postings[t.stem], !counted[word], !counted[pair]
		weight := x.idf(len(having)) / x.idf(1)
		if t.isCapital {
			weight *= capitalWeight
		}
		for _, i := range having {
			m := &matches[i]
			if m.document = x.documents[i]; isNewWord {
				frequency := m.frequency[t.stem]
				m.score += weight * frequency * (k1 + 1) / (frequency + k1)
				m.shared++
			}
			if isNewPair && m.pairs[pair] {
				m.score += pairScore
			}
		}
		counted[word], counted[pair] = true, true
	}
	matches = slices.DeleteFunc(matches, func(m match) bool { return m.document == nil })
	slices.SortStableFunc(matches, func(a, b match) int { return cmp.Compare(b.score, a.score) })
	return matches
}

func (x *Index) idf(having int) float64 {
	size := float64(max(len(x.documents), usualMarket))
	return math.Log(1 + (size-float64(having)+0.5)/(float64(having)+0.5))
}

// Shortlist gives the few listings that fit a request best, in order.
func (x *Index) Shortlist(request lex.Tokens) []plan.Role {
	matches := x.rank(termsOf(request))
	roles := make([]plan.Role, min(len(matches), maxSuggested))
	for i := range roles {
		roles[i] = matches[i].role
	}
	return roles
}

// Shortlisted gives the roles among which a model may choose: souk's own, the city's, and the shortlist. A role that the
// user chose stands alone.
func Shortlisted(request plan.Request) []plan.Role {
	if request.Capability != "" {
		return slices.DeleteFunc(slices.Clone(request.Roles), func(role plan.Role) bool { return role.Capability != request.Capability })
	}
	index := For(request.Roles)
	if len(index.documents) <= maxSuggested { // A model can match a request that shares no word with its listing.
		return request.Roles
	}
	shortlist := index.Shortlist(lex.Scan(request.Query))
	return append(slices.DeleteFunc(slices.Clone(request.Roles), Is), shortlist...)
}

// Leader finds the listing that has a clear lead, and the share of the request's terms that it has.
func (x *Index) Leader(request lex.Tokens) (role plan.Role, share float64, ok bool) {
	if len(x.documents) == 0 {
		return plan.Role{}, 0, false
	}
	terms := termsOf(request)
	matches, length := x.rank(terms), float64(len(stemsOf(terms)))
	if len(matches) == 0 || matches[0].shared < 2 {
		return plan.Role{}, 0, false
	}
	rival := chance + chancePerTerm*length
	if len(matches) > 1 {
		rival = max(rival, matches[1].score)
	}
	return matches[0].role, float64(matches[0].shared) / length, matches[0].score >= clearLead*rival
}

// Contests says whether a listing may be what a question about a topic is for: "the tides at Brest". A bare name, such as
// "the Roman empire", is for an encyclopedia whatever is listed.
func (x *Index) Contests(topic lex.Tokens) bool {
	if len(x.documents) == 0 {
		return false
	}
	terms := termsOf(topic)
	if len(terms) <= 2 && !topic.Has("in|at|near|for|from|to") {
		return false
	}
	stems := stemsOf(terms)
	return slices.ContainsFunc(x.rank(terms), func(m match) bool { return m.shared >= 2 || m.isNamedIn(stems) })
}

// Named finds the listing whose name is what a request asks for: "translate this into French", "Paris weather".
func (x *Index) Named(request lex.Tokens) (plan.Role, bool) {
	if len(x.documents) == 0 {
		return plan.Role{}, false
	}
	asked := subjectOf(request)
	subject, head := stemsOf(asked.terms), asked.head
	if !slices.ContainsFunc(x.documents, func(d *document) bool { return d.isNamedIn(subject) }) {
		return plan.Role{}, false
	}
	matches := x.rank(asked.terms)
	named := slices.DeleteFunc(slices.Clone(matches), func(m match) bool {
		opens := m.isNamedIn(subject[:min(len(subject), len(m.name))])
		closes := len(head) == len(m.name)+1 && m.isNamedIn(head[1:])
		return !opens && !closes && (!m.isNamedIn(head) || !m.hasAll(head))
	})
	if len(named) == 0 {
		return plan.Role{}, false
	}
	best := slices.MaxFunc(named, func(a, b match) int { return cmp.Compare(len(a.name), len(b.name)) })
	// What follows the name is input, and other listings have such words by chance. Filling the fields will test it.
	if best.hasRival(matches, subject) && best.isNamedIn(subject[:min(len(subject), len(best.name))]) && !TakesRequests(best.role) {
		best.shared++
	}
	return best.role, !best.hasRival(matches, subject)
}

// Described finds the only listing whose name or first word is all that a request asks for: "the forecast for Oslo".
func (x *Index) Described(request lex.Tokens) (plan.Role, bool) {
	asked := subjectOf(request)
	matches, subject, head := x.rank(asked.terms), stemsOf(asked.terms), asked.head
	covering := slices.DeleteFunc(slices.Clone(matches), func(m match) bool { return !m.hasAll(head) })
	if len(covering) != 1 || !containsAll(covering[0].lead, head) {
		return plan.Role{}, false
	}
	return covering[0].role, !covering[0].hasRival(matches, subject)
}

// Exemplified finds the only listing with an example request that differs from this one in its values alone.
func (x *Index) Exemplified(request lex.Tokens) (plan.Role, bool) {
	asked := subjectOf(request)
	if len(asked.head) == 0 {
		return plan.Role{}, false
	}
	var found []plan.Role
	for _, i := range x.postings[asked.head[0]] {
		doc := x.documents[i]
		isAlike := func(example subject) bool {
			// Words after the head may be values in lower case, if there are fields to test that.
			return slices.Equal(example.head, asked.head) && (doc.hasAll(stemsOf(asked.terms)) || !TakesRequests(doc.role))
		}
		if slices.ContainsFunc(doc.examples, isAlike) {
			found = append(found, doc.role)
		}
	}
	if len(found) != 1 {
		return plan.Role{}, false
	}
	return found[0], true
}

// hasRival says whether another listing has the same name, or as many of the terms and one that this one lacks.
func (m match) hasRival(matches []match, terms []string) bool {
	return slices.ContainsFunc(matches, func(other match) bool {
		hasOther := slices.ContainsFunc(terms, func(term string) bool { return other.has(term) && !m.has(term) })
		isNamesake := other.document != m.document && len(other.name) == len(m.name) && other.isNamedIn(m.name)
		return hasOther && other.shared >= m.shared || isNamesake
	})
}

// subject is the terms that say what is wanted, without proper names.
type subject struct {
	terms []term
	// head holds the stems before any preposition.
	head []string
}

func subjectOf(request lex.Tokens) subject {
	var s subject
	var common lex.Tokens
	for i, t := range request {
		if t.In(prepositions) && s.head == nil {
			s.head = stemsOf(termsOf(common))
		}
		if i == 0 || !t.IsProper() {
			common = append(common, t)
		}
	}
	if s.terms = termsOf(common); s.head == nil {
		s.head = stemsOf(s.terms)
	}
	return s
}
