package arith

import (
	"strings"

	"souk/manager/internal/planner/lex"
)

// maxEffort bounds the values that one parser tries. Forms backtrack, and nested ones would do so exponentially.
const maxEffort = 5000

// parser reads by precedence climbing. Each method returns a term and the position after it, or false.
type parser struct {
	tokens lex.Tokens
	effort int
}

func (p *parser) expression(at, level int) (term, int, bool) {
	left, at, ok := p.operand(at)
	for ok {
		joined, next, more := p.extend(left, at, level)
		if !more {
			break
		}
		left, at = joined, next
	}
	return left, at, ok
}

// extend applies the operator at a position to the term before it, if that operator binds at least at level.
func (p *parser) extend(left term, at, level int) (term, int, bool) {
	ts := p.tokens
	for _, op := range suffixes {
		if next, ok := ts.Match(at, op.phrase); ok && !p.isModulo(at) {
			return op.build(left, term{}), next, true
		}
	}
	// "2 to the 10th", with or without "power".
	if next, ok := ts.Match(at, "raised? to"); ok && level <= power &&
		(ts.At(next).Kind == lex.Ordinal || ts.At(next).Kind == lex.Number && ts.At(next+1).Is("power")) {
		end, _ := ts.Match(next+1, "power")
		return raise(left, number(ts[next].Text)), end, true
	}
	for _, op := range p.operatorsAfter(left, at) {
		next, ok := ts.Match(at, op.phrase)
		if !ok || op.level < level {
			continue
		}
		rightLevel := op.level + 1
		if op.level == power || op.level == portion {
			rightLevel = op.level
		}
		if right, end, ok := p.expression(next, rightLevel); ok {
			return op.build(left, right), end, true
		}
	}
	return left, at, false
}

// isModulo tells "10 % 3" from "10% - 3".
func (p *parser) isModulo(at int) bool {
	return p.tokens.At(at).Is("%") && p.tokens.At(at+1).Kind == lex.Number && (p.tokens[at].Gap == "") == (p.tokens[at+1].Gap == "")
}

// operatorsAfter adds to the usual operators those that only some terms can be followed by.
func (p *parser) operatorsAfter(left term, at int) []operator {
	next := p.tokens.At(at)
	switch {
	case p.isModulo(at):
		return []operator{{"%", product, mod}}
	case left.percent && next.Is("off", "discount"):
		return []operator{{"off|discount of|on|from?", portion, swapped(minus)}}
	case left.percent && next.Is("increase", "markup"):
		return []operator{{"increase|markup of|on|to|from", portion, swapped(plus)}}
	case next.Is("of") && (left.percent || left.fraction || strings.Contains(left.text, "/") || strings.HasPrefix(left.text, "0.")):
		return []operator{{"of", p.portionLevel(left), times}}
	case next.Is("(", "pi", "sqrt") && next.Gap == "": // 2(3 + 4), 2pi
		return []operator{{"", product, times}}
	}
	return infixes
}

// portionLevel lets "2/3 of 90" take the whole of 2/3, which the parser has read as a product.
func (p *parser) portionLevel(left term) int {
	if left.percent || left.fraction {
		return portion
	}
	return product
}

func (p *parser) operand(at int) (term, int, bool) {
	if p.effort++; p.effort > maxEffort {
		return term{}, at, false
	}
	ts := p.tokens
	t := ts.At(at)
	switch {
	case t.Kind == lex.Number:
		return p.numberOrFraction(at)
	case t.Kind == lex.Result && strings.Contains(t.Text, " "):
		return term{text: t.Text, level: product}, at + 1, true
	case t.Kind == lex.Result || t.Is("pi", "e"):
		return number(t.Text), at + 1, true
	case t.Kind == lex.Ordinal && ts.At(at+1).Is("root", "power"):
		next, _ := ts.Match(at+2, "of")
		x, end, ok := p.expression(next, sign)
		if ok && ts[at+1].Is("power") {
			return raise(x, number(t.Text)), end, true
		}
		if ok {
			return call("root", x, number(t.Text)), end, true
		}
	case t.Is("("):
		inner, end, ok := p.expression(at+1, sum)
		if ok && ts.At(end).Is(")") {
			inner.text, inner.level = "("+inner.text+")", atom
			return inner, end + 1, true
		}
	case t.Is("+"):
		return p.expression(at+1, sign)
	}
	if denominator, ok := lex.Denominator(t); ok && ts.At(at+1).Is("of") {
		return fraction(number("1"), denominator), at + 1, true
	}
	if t.Is("half") {
		x, end, ok := p.expression(at+1, sign)
		return over(x, number("2")), end, ok
	}
	for _, f := range formsByWord()[t.Text] {
		if args, end, ok := p.fill(f, at); ok && t.Kind != lex.Quote {
			return f.build(args), end, true
		}
	}
	if t.Is("-", "minus", "negative") {
		x, end, ok := p.expression(at+1, sign)
		return term{text: "-" + x.within(power), level: sign, worked: x.worked, degrees: x.degrees}, end, ok
	}
	return term{}, at, false
}

// numberOrFraction reads 5, "three quarters", and the mixed number "1 1/2".
func (p *parser) numberOrFraction(at int) (term, int, bool) {
	ts := p.tokens
	n := number(ts[at].Text)
	if denominator, ok := lex.Denominator(ts.At(at + 1)); ok && !ts.At(at+2).Is("root", "power") {
		return fraction(n, denominator), at + 2, true
	}
	if end, ok := ts.Match(at+1, "# / #"); ok && ts[end-1].Gap == "" {
		return term{text: n.text + " + " + ts[at+1].Text + " / " + ts[end-1].Text, level: sum}, end, true
	}
	if end, ok := ts.Match(at+1, "/ #"); ok && ts[at+1].Gap+ts[end-1].Gap == "" && p.isSpokenOperand(at, end) {
		return fraction(n, ts[end-1].Text), end, true
	}
	return n, at + 1, true
}

// isSpokenOperand says whether the 3/4 between start and end is one value, as in "1/2 divided by 3/4". Among symbols
// it is not: 6/2/3 and 2^3/4 keep their usual meaning.
func (p *parser) isSpokenOperand(start, end int) bool {
	before, after := p.tokens.At(start-1), p.tokens.At(end)
	return before.Kind == lex.Word && before.Is("by", "over", "of") && after.Kind != lex.Symbol
}

// fill matches a form's pattern, and returns the values in its slots.
func (p *parser) fill(f form, at int) (args []term, end int, ok bool) {
	for pattern := f.pattern; pattern != ""; {
		phrase, slot := pattern, ""
		pattern = ""
		if i := strings.IndexAny(phrase, "_…"); i >= 0 {
			slot, pattern, _ = strings.Cut(phrase[i:], " ")
			phrase = phrase[:i]
		}
		if at, ok = p.tokens.Match(at, phrase); !ok {
			return nil, at, false
		}
		switch slot {
		case "_":
			var arg term
			arg, at, ok = p.slot(at, f.level, phrase)
			args = append(args, arg)
		case "…":
			args, at, ok = p.list(at)
		}
		if !ok {
			return nil, at, false
		}
	}
	return args, at, true
}

func (p *parser) slot(at, level int, after string) (term, int, bool) {
	switch {
	case strings.HasSuffix(after, "( "):
		return p.expression(at, sum)
	case level == sign && p.tokens.At(at).Is("("): // sqrt(2)^2 squares the root.
		return p.operand(at)
	}
	return p.expression(at, level)
}

// list reads "3, 7 and 24", "3 7 24" or "(3, 7)".
func (p *parser) list(at int) ([]term, int, bool) {
	if p.tokens.At(at).Is("(") {
		if items, end, ok := p.list(at + 1); ok && p.tokens.At(end).Is(")") {
			return items, end + 1, true
		}
	}
	var items []term
	for next := at; ; {
		item, end, ok := p.expression(next, sum)
		if !ok {
			return items, at, len(items) >= 2
		}
		items, at = append(items, item), end
		next, _ = p.tokens.Match(end, ",? and?")
	}
}
