// Package rules plans a query without a model.
//
// A query is scanned into tokens, its quoted and pasted text is set aside as data, and the rest is cut into clauses.
// Each clause is offered to one reader per role. The gate then holds the steps against the whole request, and if it
// objects, nothing is bought and the user is offered the readings that could be.
package rules

import (
	"fmt"
	"slices"

	"souk/internal/model/money"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner/gate"
	"souk/manager/internal/planner/lex"
	"souk/manager/internal/planner/listing"
)

const (
	// maxClauses and maxClauseTokens bound the work. Text that is data counts as one token.
	maxClauses      = 24
	maxClauseTokens = 400
	// maxRunClauses bounds how many clauses may be one question and its premises.
	maxRunClauses = 10
)

// reader adds the steps that a clause asks for, or a question about it. If the clause is not for its role it changes
// nothing and returns false.
type reader func(d *draft, clause lex.Tokens) bool

// The readers are tried in order, with readQuantities between the two lists. Roles that take another's output come
// first, and listings last, so that no listing's wording can take a request from a standard role.
var (
	earlyReaders = []reader{readNewSubject, readOrderQuote, readPointedQuestion, readTextJobs, readLoneText, readCity, readNews, readComparison}
	lateReaders  = []reader{
		readResearch, readOrder, readNamedListing, readShareListing, askForMissing, readDescribedListing, readOpenQuestion,
		askForProduct, askWhosePrice,
	}
)

// part is a clause, or a run of them, and what became of it.
type part struct {
	gate.Part
	start, end int
	// understood says that a reader took it, though its steps may come with a later clause.
	understood bool
	// isQuantity says that the grammar of quantities took it, if only to ask about it.
	isQuantity  bool
	questions   []string
	suggestions []plan.Suggestion
}

// reading is a request that has been read to its end.
type reading struct {
	*draft
	// tokens is the query without its budget, and with its corrections made.
	tokens lex.Tokens
	budget *money.Amount
}

// Plan reads a request. The same request always gives the same plan.
func Plan(request plan.Request) plan.Plan {
	return read(request).plan()
}

func (r reading) plan() plan.Plan {
	result, objections := r.conclude()
	if len(result.Steps) == 0 {
		r.explain(&result, objections)
	}
	return result
}

func read(request plan.Request) reading {
	if request.Capability != "" {
		request.Roles = listing.Shortlisted(request)
	}
	d, tokens := &draft{request: request}, speller.Scan(request.Query)
	// "Research this: TEXT" is "research this" with TEXT supplied, if any role has a use for it.
	if instruction, passage := d.cutPassage(tokens); passage != "" {
		trial := &draft{request: request, isPasted: true}
		trial.request.Text = passage
		if r := trial.readAll(instruction); r.usedSupplied {
			return r
		}
	}
	d.recall()
	return d.readAll(d.setDataAside(tokens))
}

func (d *draft) readAll(tokens lex.Tokens) reading {
	r := reading{draft: d}
	r.tokens, r.budget = TakeBudget(correct(tokens))
	whole, unread := clause{words: r.tokens, end: len(r.tokens)}, *d
	if d.readWith(whole, readChosenListing) {
		return r
	}
	clauses := d.split(r.tokens)
	if len(clauses) > maxClauses {
		tooMany := fmt.Sprintf("A query may have at most %d parts. Put a long text in quotes, or attach it.", maxClauses)
		d.parts = []part{{Part: gate.Part{Words: r.tokens}, end: len(r.tokens), questions: []string{tooMany}}}
		return r
	}
	for len(clauses) > 0 {
		clauses = clauses[d.readNext(r.tokens, clauses):]
	}
	if d.isOpenToListings() && unread.readWith(whole, readWholeListing) {
		*d = unread
	}
	return r
}

// readNext reads the first clause, and returns how many clauses it used.
func (d *draft) readNext(tokens lex.Tokens, clauses []clause) int {
	first := clauses[0]
	// "I have 20 euros. How much is that in yen?" is one request.
	for n := min(len(clauses), maxRunClauses); n > 1; n-- {
		run := clause{words: tokens[first.start:clauses[n-1].end], start: first.start, end: clauses[n-1].end}
		if len(run.words) <= maxClauseTokens && d.parse(run) {
			return n
		}
	}
	switch {
	case len(first.words) > maxClauseTokens:
		d.readWith(first, askForLess)
	case !isRefusal(first.words) && (d.readWith(first, earlyReaders...) || d.parse(first) || d.readWith(first, lateReaders...)):
	case len(first.words.Without(requestWords)) > 0:
		d.parts = append(d.parts, part{Part: gate.Part{Words: first.words}, start: first.start, end: first.end})
	}
	return 1
}

// parse offers a clause to the grammar of quantities, which takes all of it or nothing.
func (d *draft) parse(c clause) bool {
	if !d.readWith(c, readQuantities) {
		return false
	}
	last := &d.parts[len(d.parts)-1]
	last.isQuantity, last.Parsed = true, last.understood
	return true
}

// readWith gives a clause to the first reader that takes it, and keeps that reader's steps if all of them can be bought.
func (d *draft) readWith(c clause, readers ...reader) bool {
	for _, read := range readers {
		trial := *d
		trial.used, trial.questions, trial.suggestions, trial.isWhole = nil, nil, nil, false
		if !read(&trial, c.words) {
			continue
		}
		p := part{Part: gate.Part{Words: c.words}, start: c.start, end: c.end, questions: trial.questions, suggestions: trial.suggestions}
		if trial.problem != "" {
			p.questions = append(p.questions, fmt.Sprintf("Cannot do %s: %s.", c.words.Quoted(), trial.problem))
		}
		if p.understood = len(p.questions)+len(p.suggestions) == 0; p.understood {
			*d, p.Steps, p.Parsed = trial, trial.used, trial.isWhole
		}
		d.usedSupplied = trial.usedSupplied
		d.parts = append(slices.Clip(d.parts), p)
		return true
	}
	return false
}

func askForLess(d *draft, _ lex.Tokens) bool {
	return d.ask(fmt.Sprintf("A request may have at most %d words and signs. Put a long text in quotes, or attach it.", maxClauseTokens))
}

// isRefusal spots "don't summarize it" and "no more news".
func isRefusal(clause lex.Tokens) bool {
	return clause.TrimLeft(pleasantries).Opens("i do not want|need", "do not", "never", "no more|need")
}
