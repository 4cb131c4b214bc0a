// Package calc evaluates arithmetic in two ways: in exact fractions, and in long decimals with scientific functions.
package calc

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

const (
	// maxDepth bounds nesting, and so the parser's stack.
	maxDepth = 200
	// maxDigits bounds every number on the way to a result, and so the time and memory of each step.
	maxDigits = 20_000
)

// node is a number, or an operator, function or constant with its arguments.
type node struct {
	number string
	op     string
	args   []*node
}

func apply(op string, args ...*node) *node {
	return &node{op: op, args: args}
}

var arities = map[string]struct{ least, most int }{
	"sqrt": {1, 1}, "cbrt": {1, 1}, "root": {2, 2}, "abs": {1, 1},
	"round": {1, 2}, "floor": {1, 1}, "ceil": {1, 1},
	"min": {1, math.MaxInt}, "max": {1, math.MaxInt}, "avg": {1, math.MaxInt},
	"gcd": {2, math.MaxInt}, "lcm": {2, math.MaxInt},
	"ln": {1, 1}, "log": {1, 2}, "log2": {1, 1}, "exp": {1, 1},
	"sin": {1, 1}, "cos": {1, 1}, "tan": {1, 1}, "asin": {1, 1}, "acos": {1, 1}, "atan": {1, 1}, "deg": {1, 1},
}

type parser struct {
	tokens []token
	depth  int
}

func parse(expression string) (*node, error) {
	tokens, err := lex(expression)
	if err != nil {
		return nil, err
	}
	p := parser{tokens: tokens}
	tree, err := p.sum()
	if err == nil && p.peek().kind != endToken {
		return nil, fmt.Errorf("expected an operator before %s", p.peek())
	}
	return tree, err
}

func (p *parser) peek() token {
	return p.tokens[0]
}

func (p *parser) next() token {
	next := p.peek()
	if next.kind != endToken {
		p.tokens = p.tokens[1:]
	}
	return next
}

func (p *parser) take(sign string) bool {
	if p.peek() != (token{signToken, sign}) {
		return false
	}
	p.next()
	return true
}

func (p *parser) sum() (*node, error) {
	left, err := p.product()
	for err == nil && (p.peek().text == "+" || p.peek().text == "-") {
		op := p.next().text
		var right *node
		right, err = p.product()
		left = apply(op, left, right)
	}
	return left, err
}

func (p *parser) product() (*node, error) {
	left, err := p.signed()
	for err == nil {
		op := "*"
		switch {
		case p.take("*"), p.peek().kind == nameToken, p.peek().text == "(": // 2pi and 2(3) are products too.
		case p.take("/"):
			op = "/"
		case p.take("mod"), p.take("%"):
			op = "mod"
		default:
			return left, nil
		}
		var right *node
		right, err = p.signed()
		left = apply(op, left, right)
	}
	return nil, err
}

// signed binds looser than a power, so -2^2 is -4. Every recursion passes through here.
func (p *parser) signed() (*node, error) {
	if p.depth++; p.depth > maxDepth {
		return nil, fmt.Errorf("the expression nests more than %d deep", maxDepth)
	}
	defer func() { p.depth-- }()
	if p.take("+") {
		return p.signed()
	}
	if p.take("-") {
		operand, err := p.signed()
		return apply("-", &node{number: "0"}, operand), err
	}
	base, err := p.postfixed()
	if err != nil || !p.take("^") {
		return base, err
	}
	exponent, err := p.signed()
	return apply("^", base, exponent), err
}

func (p *parser) postfixed() (*node, error) {
	operand, err := p.atom()
	for err == nil {
		switch {
		case p.peek().text == "%" && p.tokens[1].kind == numberToken: // 10 % 3 is a remainder.
			return operand, nil
		case p.peek().text == "%" && p.tokens[1].text == "(":
			return nil, errors.New(`"%" before a bracket is ambiguous; write "% of" or "mod"`)
		case p.take("%"):
			operand = apply("/", operand, &node{number: "100"})
		case p.take("°"):
			operand = apply("deg", operand)
		case p.take("!"):
			if p.peek().text == "!" {
				return nil, errors.New(`"!!" is ambiguous; write (n!)! for the factorial of a factorial`)
			}
			operand = apply("!", operand)
		default:
			return operand, nil
		}
	}
	return nil, err
}

func (p *parser) atom() (*node, error) {
	switch next := p.next(); {
	case next.kind == numberToken:
		return literal(next.text)
	case next.text == "pi", next.text == "e":
		return apply(next.text), nil
	case next.kind == nameToken:
		return p.call(next.text)
	case next.text == "(":
		inner, err := p.sum()
		if err != nil {
			return nil, err
		}
		return inner, p.close()
	default:
		return nil, fmt.Errorf("expected a number before %s", next)
	}
}

func (p *parser) close() error {
	if !p.take(")") {
		return fmt.Errorf("expected a closing bracket before %s", p.peek())
	}
	return nil
}

func literal(text string) (*node, error) {
	if _, exponent, ok := strings.Cut(text, "e"); ok {
		if n, err := strconv.Atoi(exponent); err != nil || n > maxDigits || n < -maxDigits {
			return nil, errTooLarge
		}
	}
	return &node{number: text}, nil
}

func (p *parser) call(name string) (*node, error) {
	arity, ok := arities[name]
	if !ok {
		return nil, fmt.Errorf("%.20q is no known function or constant, and unknowns are not solved for", name)
	}
	args, err := p.arguments()
	if err != nil {
		return nil, err
	}
	if len(args) < arity.least || len(args) > arity.most {
		return nil, fmt.Errorf("%s cannot take %d argument(s)", name, len(args))
	}
	switch {
	case name == "sqrt":
		return apply("root", args[0], &node{number: "2"}), nil
	case name == "cbrt":
		return apply("root", args[0], &node{number: "3"}), nil
	case name == "log2":
		return apply("log", args[0], &node{number: "2"}), nil
	case name == "log" && len(args) == 1:
		return apply("log", args[0], &node{number: "10"}), nil
	case name == "round" && len(args) == 1:
		return apply("round", args[0], &node{number: "0"}), nil
	}
	return apply(name, args...), nil
}

func (p *parser) arguments() ([]*node, error) {
	if !p.take("(") { // sqrt 16
		arg, err := p.signed()
		return []*node{arg}, err
	}
	var args []*node
	for {
		arg, err := p.sum()
		if err != nil {
			return nil, err
		}
		if args = append(args, arg); !p.take(",") {
			return args, p.close()
		}
	}
}
