package rules

import (
	"fmt"
	"slices"
	"strings"

	"souk/internal/model/capability"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner/currency"
	"souk/manager/internal/planner/lex"
	"souk/manager/internal/planner/listing"
)

// leastShare is how many of a clause's terms a listing must have, to be hired for that clause alone. A sentence out of a
// longer request says less of what is wanted than the whole does.
const leastShare = 0.5

func readNamedListing(d *draft, clause lex.Tokens) bool {
	role, ok := d.namedListing(clause)
	// One word of the user's own affairs is no call for a stranger, unless the rest fills its fields.
	isOwn := ok && clause.Has("my|your") && len(listing.NameWords(role.Capability)) == 1 && listing.TakesRequests(role)
	return ok && !isOwn && d.addListedClause(role, clause)
}

func readDescribedListing(d *draft, clause lex.Tokens) bool {
	index, words := listing.For(d.request.Roles), withoutPricing(clause)
	role, share, ok := index.Leader(words)
	if !ok || share < leastShare {
		role, ok = index.Described(words)
		ok = ok && !clause.Has("my|your")
	}
	if !ok {
		role, ok = index.Exemplified(words)
	}
	// What users say of themselves is background, and counts only as part of the whole request.
	isBackground := ok && clause.TrimLeft(pleasantries).Opens("i|we") && len(d.steps) == 0 && listing.TakesRequests(role)
	return ok && !isBackground && d.addListedClause(role, clause)
}

// readShareListing comes before the price role says that it quotes no shares.
func readShareListing(d *draft, clause lex.Tokens) bool {
	return isAboutShares(clause) && readDescribedListing(d, clause)
}

func (d *draft) namedListing(clause lex.Tokens) (plan.Role, bool) {
	index := listing.For(d.request.Roles)
	if _, ok := index.Named(clause); !ok {
		return plan.Role{}, false
	}
	return index.Named(withoutPricing(clause))
}

// withoutPricing drops the words that ask for a currency's price. A listing that has them must not win each such request
// that the grammar could not read.
func withoutPricing(words lex.Tokens) lex.Tokens {
	mentions := slices.DeleteFunc(currency.Find(words), func(m currency.Mention) bool { return m.Weak || m.Place })
	if len(mentions) == 0 {
		return words.Drop("exchange rate|rates")
	}
	for _, m := range slices.Backward(mentions) {
		words = words.Replace(m.Start, m.End)
	}
	return words.Drop("price|prices|worth|value|convert|exchange rate?")
}

// addListedClause hires no listing for a remark, and none twice for two sentences of one request.
func (d *draft) addListedClause(role plan.Role, clause lex.Tokens) bool {
	isHired := slices.ContainsFunc(d.steps, func(s plan.Step) bool { return s.Capability == role.Capability })
	isRemark := clause.TrimLeft(pleasantries).Opens("i|we am|are|was|were|have|had")
	if (isRemark || isHired && clause.Count(lex.Quote, lex.URL) == 0) && listing.TakesRequests(role) {
		return false
	}
	words := clause.TrimLeft(pleasantries, lex.Punctuation)
	// A greeting closes no request, so it is part of the input: "a QR code of hello".
	for words.Last().In(pleasantries, lex.Punctuation) && !words.Last().Is("hello", "hi", "hey") {
		words = words[:len(words)-1]
	}
	return d.addListed(role, words)
}

// readWholeListing gives a whole request to the listing that has a clear lead.
func readWholeListing(d *draft, request lex.Tokens) bool {
	index, words := listing.For(d.request.Roles), withoutPricing(request)
	role, _, ok := index.Leader(words)
	if !ok {
		role, ok = index.Exemplified(words)
	}
	return ok && d.addListed(role, request)
}

// readChosenListing gives a whole request to the listing that the user chose.
func readChosenListing(d *draft, request lex.Tokens) bool {
	role, ok := d.request.Role(d.request.Capability)
	if d.request.Capability != "" && !ok {
		return d.ask(fmt.Sprintf("No worker is listed for %.48q right now.", d.request.Capability))
	}
	return ok && listing.Is(role) && d.addListed(role, request)
}

// askWhoseTopic lets the user choose, if a standard role was asked for only loosely and a listing knows the topic. It
// never hires the listing, so that no seller gains a job by copying a request.
func (d *draft) askWhoseTopic(standard string, clause, topic lex.Tokens) bool {
	if d.request.Capability != "" || !listing.For(d.request.Roles).Contests(topic) {
		return false
	}
	d.suggest(plan.Suggestion{Text: "Ask " + standard + " about " + topic.Quoted(), Query: clause.Raw(), Capability: standard})
	return d.ask(fmt.Sprintf("A listed worker may know more of %s than the %s role does.", topic.Quoted(), standard))
}

// isOpenToListings says whether some part was not understood, and none was a standard role's or raised a question.
func (d *draft) isOpenToListings() bool {
	isStandard := func(step plan.Step) bool {
		role, _ := d.request.Role(step.Capability)
		return !listing.Is(role)
	}
	return slices.ContainsFunc(d.parts, func(p part) bool { return !p.understood }) && !slices.ContainsFunc(d.steps, isStandard) &&
		!slices.ContainsFunc(d.parts, func(p part) bool { return len(p.questions)+len(p.suggestions) > 0 })
}

// namesText spots "the news on Mars" and "my letter", which are not texts themselves.
func (d *draft) namesText(words lex.Tokens) bool {
	return words.Opens("the|a|an|my|our|this|that|today|today's|latest") && (words.Last().In(wholeTexts) || d.guessRole(words) != "")
}

// addListed adds a listing's steps, or asks what its input lacks.
func (d *draft) addListed(role plan.Role, words lex.Tokens) bool {
	filled := listing.Fill(role, words, listing.Context{
		Now: d.request.Now, Earlier: d.latestText, File: d.latestFile(), NamesText: d.namesText, Chosen: d.request.Capability != "",
	})
	if filled.Instead != "" {
		d.suggest(plan.Suggestion{Query: filled.Instead})
	}
	if filled.Question != "" {
		return d.ask(filled.Question)
	}
	d.note(filled.Notes...)
	var outputs []string
	for _, input := range filled.Inputs {
		outputs = append(outputs, d.add(role.Capability, input, filled.Templates...).Template())
	}
	d.setProse(plan.Text{Value: strings.Join(outputs, "\n\n"), IsTemplate: true})
	return true
}

// latestFile is what "it" means to a role that takes a file. Only an operator's worker gives one.
func (d *draft) latestFile() plan.Reference {
	if n := len(d.steps); n > 0 && !capability.IsStandard(d.steps[n-1].Capability) {
		return plan.Reference(d.steps[n-1].ID)
	} else if n == 0 && d.request.Text == "" && d.request.Earlier != nil && d.request.Earlier.GaveFile {
		return plan.EarlierFile
	}
	return ""
}

// latestText is what "it" means to a role that carries on from the step before: a summary, if one was just made.
func (d *draft) latestText(words lex.Tokens) plan.Text {
	d.hasUnusedText = false
	if len(d.steps) > 0 && !words.Has("file|document") {
		if last := plan.Reference(d.steps[len(d.steps)-1].ID).Text(); last == d.summary || d.prose.Value == "" {
			return last
		}
	}
	if texts := d.earlierText(words); len(texts) > 0 {
		return texts[0]
	}
	return plan.Text{}
}
