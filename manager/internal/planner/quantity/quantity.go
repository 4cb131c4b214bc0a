// Package quantity reads sums and prices with one grammar of typed quantities: numbers, percentages, money, measures,
// dates and durations.
//
// A request is cut into phrases (phrases*.go), whose operands are typed expressions (expressions.go, forms.go). A chart
// parser (chart.go) finds each way to cut it (segmentation.go). The phrases of one give the statements of a word problem,
// which a solver turns into one value (problem.go, solve.go and solve_*.go). Every token must belong to a phrase or to a premise's
// narration (narration.go), and every statement be used by the solver, or the request is not read. The value compiles to
// price steps and a math step (compile.go).
package quantity

import (
	"slices"
	"strings"
	"time"

	"souk/manager/internal/plan"
	"souk/manager/internal/planner/currency"
	"souk/manager/internal/planner/lex"
)

// Context is what a request may refer to.
type Context struct {
	Now time.Time
	// Results are the figures before it, in this query or the one that it follows.
	Results []Result
	// Subject is what was last spoken of. If it is a coin, "its price" is that coin's.
	Subject string
}

// Reading is what a request asks for. It has a doubt, or else figures to buy.
type Reading struct {
	Doubt *Doubt
	// Notes are its assumptions.
	Notes   []string
	figures []value
	request string
}

// Doubt is a reason to buy nothing, with the requests that may have been meant.
type Doubt struct {
	Question string
	Readings []plan.Suggestion
}

func queries(texts ...string) []plan.Suggestion {
	readings := make([]plan.Suggestion, len(texts))
	for i, text := range texts {
		readings[i].Query = strings.TrimSpace(text)
	}
	return readings
}

// Read reads every token of a request, or returns false.
func Read(tokens lex.Tokens, context Context) (Reading, bool) {
	if again, ok := repeated(tokens, context); ok {
		return read(again, context)
	}
	// "What about ETH?" that cannot take the earlier coin's place is no question of its own.
	if len(context.Results) > 0 && tokens.Opens("what|how about", "and") && len(tokens) <= 4 && tokens.Count(lex.Number) == 0 && len(currency.Find(tokens)) > 0 &&
		!tokens.Has("in|to|if") {
		return Reading{}, false
	}
	if reading, ok := read(tokens, context); ok {
		return reading, true
	}
	return continued(tokens, context)
}

func read(tokens lex.Tokens, context Context) (Reading, bool) {
	r := newReader(tokens, context)
	if !r.hasQuantity() || r.asksWhatItIs() {
		return Reading{}, false
	}
	c := newChart(r)
	best, found := c.likeliest()
	if !found && (r.ts.Count(lex.Number, lex.Ordinal) > 0 || len(r.mentions) > 1) {
		c.narration, c.segmented = r.narration(), map[int][]*segmentation{}
		best, found = c.likeliest()
	}
	if c.effort > maxEffort { // A reading that was not reached may have been another.
		return Reading{}, false
	}
	if doubt := r.doubtInWriting(); doubt != nil {
		best.Doubt = doubt
	}
	if !found && r.isForecast() {
		return Reading{Doubt: &Doubt{Question: noForecasts}}, true
	}
	best.request = tokens.Raw()
	return best, found
}

// likeliest is the reading of the cheapest segmentation that can be solved. If others as cheap disagree, it is in doubt.
func (c *chart) likeliest() (best Reading, found bool) {
	cost := 0
	for _, t := range c.segmentations(0) {
		if c.effort > maxEffort || found && t.cost > cost {
			break
		}
		reading, ok := c.answer(t)
		switch {
		case !ok:
		case !found, best.Doubt != nil && reading.Doubt == nil && slices.EqualFunc(best.figures, reading.figures, isSame):
			best, cost, found = reading, t.cost, true
		case reading.Doubt == nil && best.Doubt == nil && !slices.EqualFunc(best.figures, reading.figures, isSame):
			best.Doubt = &Doubt{Question: "This can be read in more than one way. Use brackets, or ask one step at a time."}
		}
	}
	return best, found
}

func (r *reader) answer(t *segmentation) (Reading, bool) {
	var reading Reading
	r.notes = nil
	for _, facts := range variants(t.all()) {
		v, doubt := r.solve(facts)
		if !v.ok() {
			return Reading{}, false
		}
		if doubt != nil {
			reading.Doubt = doubt
		}
		if !slices.ContainsFunc(reading.figures, func(other value) bool { return isSame(v, other) }) {
			reading.figures = append(reading.figures, v)
			r.notes = append(r.notes, strings.Split(v.t.notes(), "\n")...)
		}
	}
	reading.Notes = r.notes
	return reading, len(reading.figures) > 0
}

func isSame(a, b value) bool {
	x, y := a.t.exact(), b.t.exact()
	return a.kind == b.kind && (x != nil && y != nil && x.Cmp(y) == 0 || a.t.String() == b.t.String())
}

// IsKeyword says whether the grammar uses a word.
func IsKeyword(word string) bool {
	return theGrammar().words[word] > 0 || word == "the" || units()[word] != nil || subunits[word] != nil || rates[word][0] != "" || isCalendarWord(word)
}

// Unknown lists the words of a stretch that the grammar has no place for.
func Unknown(tokens lex.Tokens) lex.Tokens {
	return slices.DeleteFunc(tokens.Drop(asides...).Of(lex.Word), func(t lex.Token) bool { return IsKeyword(t.Text) || currency.IsName(t.Text) })
}

// Resembles is a cheap guess that a stretch is about a sum or a price.
func Resembles(tokens lex.Tokens) bool {
	return tokens.Has("# +|*|/|^|x|%|plus|minus|times|divided|multiplied|percent|squared|cubed|factorial", "# - #", "sqrt", "root|average|median|sum of #") ||
		slices.ContainsFunc(currency.Find(tokens), func(m currency.Mention) bool { return !m.Weak })
}

// HasFigures is a looser guess than Resembles, fit only to word a refusal.
func HasFigures(tokens lex.Tokens) bool {
	for i, t := range tokens {
		if t.Kind == lex.Number && units()[tokens.At(i+1).Text] != nil && tokens.Has("what|how|convert|in|to") {
			return true
		}
	}
	return Resembles(tokens) || tokens.Has("how many days|weeks|hours|minutes") ||
		tokens.Count(lex.Number) > 0 && tokens.Has("%|percent|percentage|average|mean|median|total|growth|interest|profit|date")
}

var notation = lex.Words(`+ - * / ^ % ! ( ) , mod pi e sqrt cbrt root abs round floor ceil min max avg gcd lcm ln log exp
	sin cos tan asin acos atan deg`)

// IsNotation says whether tokens are a sum as math workers take it, with no words and something to work out.
func IsNotation(tokens lex.Tokens) bool {
	for _, t := range tokens {
		if t.Kind == lex.Number && strings.Trim(t.Raw, "0123456789.") != "" || t.Kind != lex.Number && (!t.In(notation) || strings.ToLower(t.Raw) != t.Text) {
			return false
		}
	}
	c := newChart(newReader(tokens, Context{}))
	return slices.ContainsFunc(c.parse(theGrammar().symbols["Sum"], 0), func(m match) bool {
		return m.end == len(tokens) && (m.facts[0].computed || m.facts[0].kind == percent || tokens.Has("/"))
	})
}
