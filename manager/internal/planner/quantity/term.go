package quantity

import (
	"math/big"
	"slices"
	"strings"
	"time"
)

// term is arithmetic without units: a number, or an operator or function with its arguments.
type term struct {
	// op is empty for a number, a constant or a reference, which text then holds.
	op, text string
	args     []*term
	// exchange is set if the term is its one argument in another currency.
	exchange *exchange
	// note is an assumption that the term rests on.
	note string
	// size counts the nodes, so that a term that uses its parts twice cannot grow without bound.
	size int
}

// exchange is a conversion whose rate is not yet known.
type exchange struct {
	from, to string
	// day is that of the rate. If it is zero, the question decides.
	day time.Time
	// actual says that the market's rate is meant, whatever the question supposes.
	actual bool
}

// The operators that are not written between their arguments or as a call.
const (
	opNegate   = "negate"
	opBrackets = "brackets"
	opExchange = "exchange"
)

func literal(text string) *term {
	return &term{text: text, size: 1}
}

func apply(op string, args ...*term) *term {
	t := &term{op: op, args: args, size: 1}
	for _, arg := range args {
		if arg == nil { // An invalid value has no term, and makes what is built on it invalid.
			return &term{size: maxTermSize + 1}
		}
		t.size = min(t.size+arg.size, maxTermSize+1)
	}
	return t
}

const maxTermSize = 1000

func (t *term) isOne() bool {
	return t != nil && t.op == "" && t.text == "1"
}

// scaled multiplies without writing a factor of 1.
func scaled(t, by *term) *term {
	if t.isOne() {
		return by.noting(t.note)
	}
	return apply("*", t, by)
}

func (t *term) noting(note string) *term {
	if t == nil || note == "" || strings.Contains(t.note, note) {
		return t
	}
	noted := *t
	noted.note = strings.TrimSpace(t.note + "\n" + note)
	return &noted
}

// rewrite copies a term from its leaves up, passing each node through change.
func (t *term) rewrite(change func(*term) *term) *term {
	if t == nil {
		return nil
	}
	copied := *t
	copied.args = make([]*term, len(t.args))
	for i, arg := range t.args {
		copied.args[i] = arg.rewrite(change)
	}
	return change(&copied)
}

func (t *term) has(op string) bool {
	return t != nil && (t.op == op || slices.ContainsFunc(t.args, func(arg *term) bool { return arg.has(op) }))
}

// How tightly each kind of operator binds.
const (
	sumLevel = iota + 1
	productLevel
	signLevel
	powerLevel
	atomLevel
)

var levels = map[string]int{"+": sumLevel, "-": sumLevel, "*": productLevel, "/": productLevel, "mod": productLevel, opNegate: signLevel, "^": powerLevel}

// String writes the term as math workers take it.
func (t *term) String() string {
	switch t.op {
	case "":
		return t.text
	case "+", "-", "*", "/", "mod":
		return t.args[0].within(levels[t.op]) + " " + t.op + " " + t.args[1].within(levels[t.op]+1)
	case "^":
		return t.args[0].within(atomLevel) + "^" + t.args[1].within(powerLevel)
	case opNegate:
		return "-" + t.args[0].within(powerLevel)
	case "%", "!":
		return t.args[0].within(atomLevel) + t.op
	case opExchange: // No worker sees this. It tells readings apart.
		return "(" + t.args[0].String() + " " + t.exchange.from + " in " + t.exchange.to + t.exchange.day.Format(" 2006-01-02)")
	case opBrackets:
		return "(" + t.args[0].String() + ")"
	}
	texts := make([]string, len(t.args))
	for i, arg := range t.args {
		if arg.op == opBrackets {
			arg = arg.args[0]
		}
		texts[i] = arg.String()
	}
	return t.op + "(" + strings.Join(texts, ", ") + ")"
}

func (t *term) within(level int) string {
	if own, ok := levels[t.op]; ok && own < level {
		return "(" + t.String() + ")"
	}
	return t.String()
}

// exact is the term's value if it is a known number or simple arithmetic on such, and else nil.
func (t *term) exact() *big.Rat {
	if t == nil {
		return nil
	}
	if t.op == "" {
		if strings.Trim(t.text, "0123456789.") != "" {
			return nil
		}
		value, _ := new(big.Rat).SetString(t.text)
		return value
	}
	var args []*big.Rat
	for _, arg := range t.args {
		if args = append(args, arg.exact()); args[len(args)-1] == nil {
			return nil
		}
	}
	switch z := new(big.Rat); {
	case t.op == opBrackets:
		return args[0]
	case t.op == opNegate:
		return z.Neg(args[0])
	case t.op == "%":
		return z.Quo(args[0], big.NewRat(100, 1))
	case t.op == "+":
		return z.Add(args[0], args[1])
	case t.op == "-":
		return z.Sub(args[0], args[1])
	case t.op == "*":
		return z.Mul(args[0], args[1])
	case t.op == "/" && args[1].Sign() != 0:
		return z.Quo(args[0], args[1])
	}
	return nil
}

// whole is the term's value if that is a known whole number of a modest size.
func (t *term) whole() (int, bool) {
	value := t.exact()
	if value == nil || !value.IsInt() || value.Num().BitLen() > 20 {
		return 0, false
	}
	return int(value.Num().Int64()), true
}

// decimal writes a fraction as a plain decimal, if it ends.
func decimal(value *big.Rat) (string, bool) {
	if value == nil {
		return "", false
	}
	places, ends := value.FloatPrec()
	return value.FloatString(places), ends
}

// timesRatio multiplies by an exact ratio, in the form that is shortest to read.
func timesRatio(t *term, over, under *big.Rat) *term {
	ratio := new(big.Rat).Quo(over, under)
	factor, ends := decimal(ratio)
	divisor, inverseEnds := decimal(new(big.Rat).Inv(ratio))
	overText, overEnds := decimal(over)
	underText, underEnds := decimal(under)
	switch {
	case factor == "1" && ends:
		return t
	case inverseEnds && (!ends || len(divisor) < len(factor)):
		return apply("/", t, literal(divisor))
	case ends:
		return apply("*", t, literal(factor))
	case !overEnds || !underEnds:
		overText, underText = ratio.Num().String(), ratio.Denom().String()
	}
	return apply("/", apply("*", t, literal(overText)), literal(underText))
}

func (t *term) notes() string {
	notes := t.note
	for _, arg := range t.args {
		if more := arg.notes(); more != "" {
			notes += "\n" + more
		}
	}
	return notes
}
