// Package rules plans a query without a model.
//
// A query is scanned into tokens, its quoted and pasted text is set aside as data, and the rest is cut into clauses.
// Each clause is offered to one reader per role. A reader takes a clause only if it can account for nearly every word
// in it, which is what keeps "what is my card's interest rate" from buying an exchange rate.
package rules

import (
	"fmt"
	"slices"
	"strings"

	"souk/internal/platform/plaintext"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner/lex"
)

const (
	// maxClauses and maxClauseTokens bound the work. Text that is data counts as one token.
	maxClauses      = 24
	maxClauseTokens = 400
	maxNotedRunes   = 80
)

// reader adds the steps that a clause asks for, or a question about it. If the clause is not for its role it changes
// nothing and returns false.
type reader func(d *draft, clause lex.Tokens) bool

// readers are tried in order. Roles that take another's output come first, and listings last, so that no listing's
// wording can take a request from a standard role.
var readers = []reader{
	readTextJobs, readLoneText, readCity, readNews, readPrice, readMath, readResearch,
	readOrder, readNamedListing, askForMissing, readDescribedListing, askForProduct, askWhosePrice,
}

var echoes = lex.Words("pay owe price cost final sale each person everyone")

// Plan reads a request. The same request always gives the same plan.
func Plan(request plan.Request) plan.Plan {
	d, tokens := &draft{request: request}, lex.Scan(request.Query, speller)
	// "Research this: TEXT" is "research this" with TEXT supplied, if any role has a use for it.
	if instruction, passage := d.cutPassage(tokens); passage != "" {
		trial := &draft{request: request, isPasted: true}
		trial.request.Text = passage
		if result := trial.plan(instruction); trial.usedSupplied {
			return result
		}
	}
	return d.plan(d.setDataAside(tokens))
}

func (d *draft) plan(tokens lex.Tokens) plan.Plan {
	tokens, budget := takeBudget(tokens)
	clauses := d.split(tokens)
	for len(clauses) > 0 {
		clauses = clauses[d.readNext(clauses):]
	}
	result := d.finish()
	result.BudgetCap = budget
	return result
}

// readNext reads the first clause, and returns how many clauses it used.
func (d *draft) readNext(clauses []lex.Tokens) int {
	clause := clauses[0]
	// "I have 20 euros. How much is that in yen?" is one request.
	for n := 2; n <= min(len(clauses), 3) && isPremise(clauses[n-2], clauses[n-1]); n++ {
		if trial := *d; trial.read(slices.Concat(clauses[:n]...), readPrice, readMath) && len(trial.steps) > len(d.steps) {
			*d = trial
			return n
		}
	}
	// "What do I pay?" after a sum asks for nothing new.
	isEcho := len(d.values) > 0 && len(clause.Without(frame, mathWords, echoes)) == 0
	if !d.read(clause, readers...) && len(clause.Without(frame)) > 0 && !isEcho {
		d.unread = append(d.unread, clause)
	}
	return 1
}

// read offers a clause to readers, and keeps what the first taker did if all of it can be bought.
func (d *draft) read(clause lex.Tokens, readers ...reader) bool {
	if len(clause) > maxClauseTokens {
		return d.ask(fmt.Sprintf("A request may have at most %d words and signs. Put a long text in quotes, or give it with --file.", maxClauseTokens))
	}
	if isRefusal(clause) {
		return false
	}
	for _, read := range readers {
		trial := *d
		if !read(&trial, clause) {
			continue
		}
		if trial.obstacle == "" {
			*d = trial
		} else {
			d.ask(fmt.Sprintf("Cannot do %s: %s.", quoted(clause), trial.obstacle))
		}
		return true
	}
	return false
}

// isRefusal spots "don't summarize it" and "no more news".
func isRefusal(clause lex.Tokens) bool {
	return clause.TrimLeft(pleasantries).Opens("i do not want|need", "do not", "never", "no more|need")
}

func (d *draft) finish() plan.Plan {
	for _, job := range d.waiting {
		d.ask(job.question())
	}
	result := plan.Plan{Planner: plan.ByRules, Steps: append([]plan.Step{}, d.steps...)}
	if d.lone != nil {
		d.unread = append(d.unread, d.lone)
	}
	var leftOut []string
	for _, clause := range d.unread {
		leftOut = append(leftOut, quoted(clause))
	}
	switch {
	case len(d.steps) == 0 && len(d.questions) > 0:
		result.Declined = strings.Join(d.questions, "\n")
	case len(d.steps) == 0:
		result.Declined = "No role fits this request. " + d.request.Offer()
	default:
		result.Notes = slices.Concat(d.notes, d.questions)
		result.Partial = len(leftOut)+len(d.questions) > 0
		if len(leftOut) > 0 {
			result.Notes = append(result.Notes, "Left out, since no role fits: "+strings.Join(leftOut, ", ")+".")
		}
		if d.request.Text != "" && !d.usedSupplied {
			result.Notes = append(result.Notes, "No step needed the supplied text.")
		}
	}
	return result
}

func quoted(clause lex.Tokens) string {
	return `"` + plaintext.Line(clause.Trim(punctuation).Raw(), maxNotedRunes) + `"`
}
