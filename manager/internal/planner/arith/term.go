package arith

import "strings"

// term is a piece of an expression, in the notation that math workers take.
type term struct {
	text string
	// level is that of the term's loosest operator, which decides where it needs brackets.
	level int
	// worked says that the term has an operation in it, and so is something to work out.
	worked bool
	// percent, fraction and degrees say what a bare number was followed by.
	percent, fraction, degrees bool
}

func number(text string) term {
	return term{text: text, level: atom}
}

// within writes the term for a place that binds at the given level.
func (t term) within(level int) string {
	if t.level < level {
		return "(" + t.text + ")"
	}
	return t.text
}

func binary(a term, symbol string, b term, level int) term {
	return term{text: a.within(level) + symbol + b.within(level+1), level: level, worked: true}
}

func percent(a term) term {
	return term{text: a.within(atom) + "%", level: atom, worked: a.worked, percent: true}
}

func factorial(a term) term {
	return term{text: a.within(atom) + "!", level: atom, worked: true}
}

func fraction(numerator term, denominator string) term {
	return term{text: numerator.text + " / " + denominator, level: product, fraction: true}
}

func call(name string, args ...term) term {
	texts := make([]string, len(args))
	for i, arg := range args {
		texts[i] = arg.bare()
	}
	return term{text: name + "(" + strings.Join(texts, ", ") + ")", level: atom, worked: true}
}

// bare writes the term without brackets that enclose the whole of it.
func (t term) bare() string {
	depth := 0
	for i, r := range t.text {
		switch r {
		case '(':
			depth++
		case ')':
			depth--
		}
		if depth == 0 && (i == 0 || i < len(t.text)-1) {
			return t.text
		}
	}
	return t.text[1 : len(t.text)-1]
}
