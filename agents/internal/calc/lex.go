package calc

import (
	"fmt"
	"regexp"
	"strings"
)

type tokenKind int

const (
	endToken tokenKind = iota
	numberToken
	nameToken
	signToken
)

type token struct {
	kind tokenKind
	text string
}

func (t token) String() string {
	if t.kind == endToken {
		return "the end"
	}
	return fmt.Sprintf("%.20q", t.text)
}

// spellings maps what people type onto the grammar.
var spellings = strings.NewReplacer(
	"**", "^", "×", "*", "·", "*", "⋅", "*", "∗", "*", "÷", "/", "∕", "/", "⁄", "/", "−", "-", "–", "-",
	"[", "(", "]", ")", "{", "(", "}", ")", "π", " pi ", "√", " sqrt ", "∛", " cbrt ",
	"$", "", "€", "", "£", "", "¥", "",
)

var (
	superscripts      = regexp.MustCompile(`⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]+`)
	superscriptDigits = strings.NewReplacer("⁻", "-", "⁰", "0", "¹", "1", "²", "2", "³", "3", "⁴", "4", "⁵", "5", "⁶", "6", "⁷", "7", "⁸", "8", "⁹", "9")

	groupedNumber = regexp.MustCompile(`^[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]+)?`)
	plainNumber   = regexp.MustCompile(`^([0-9]+\.?[0-9]*|\.[0-9]+)(e[+-]?[0-9]+)?`)
	word          = regexp.MustCompile(`^(log10\(|log2\(|[a-z]+)`)
)

var synonyms = map[string]token{
	"x": {signToken, "*"}, "times": {signToken, "*"}, "of": {signToken, "*"},
	"plus": {signToken, "+"}, "minus": {signToken, "-"}, "percent": {signToken, "%"},
	"mod": {signToken, "mod"}, "modulo": {signToken, "mod"}, "degrees": {signToken, "°"},
	"log10": {nameToken, "log"}, "mean": {nameToken, "avg"}, "average": {nameToken, "avg"},
	"arcsin": {nameToken, "asin"}, "arccos": {nameToken, "acos"}, "arctan": {nameToken, "atan"},
}

func lex(expression string) ([]token, error) {
	text := spellings.Replace(strings.ToLower(strings.Join(strings.Fields(expression), " ")))
	text = superscripts.ReplaceAllStringFunc(text, func(power string) string {
		return "^(" + superscriptDigits.Replace(power) + ")"
	})
	text = strings.TrimRight(text, "=? ")

	// In max(1,234) the comma parts two arguments, unless the writer parts arguments with ", " elsewhere.
	spacedArguments := strings.Contains(text, ", ")
	var inList []bool // For each open bracket: may it hold several arguments?
	var tokens []token
	for text = strings.TrimSpace(text); text != ""; text = strings.TrimSpace(text) {
		next, size, err := nextToken(text, spacedArguments || len(inList) == 0 || !inList[len(inList)-1])
		if err != nil {
			return nil, err
		}
		switch {
		case next.text == "(":
			inList = append(inList, len(tokens) > 0 && arities[tokens[len(tokens)-1].text].most > 1)
		case next.text == ")" && len(inList) > 0:
			inList = inList[:len(inList)-1]
		case next.text == "," && strings.HasPrefix(text, ",00"):
			return nil, fmt.Errorf("the comma in %.12q may part thousands or arguments; leave thousands unmarked", text)
		}
		tokens, text = append(tokens, next), text[size:]
	}
	return append(tokens, token{kind: endToken}), nil
}

func nextToken(text string, thousands bool) (next token, size int, err error) {
	if match := groupedNumber.FindString(text); match != "" && thousands {
		return token{numberToken, strings.ReplaceAll(match, ",", "")}, len(match), nil
	}
	if match := plainNumber.FindString(text); match != "" {
		return token{numberToken, match}, len(match), nil
	}
	if match := strings.TrimSuffix(word.FindString(text), "("); match != "" {
		if synonym, ok := synonyms[match]; ok {
			return synonym, len(match), nil
		}
		return token{nameToken, match}, len(match), nil
	}
	for _, sign := range "+-*/^()%!,°" {
		if strings.HasPrefix(text, string(sign)) {
			return token{signToken, string(sign)}, len(string(sign)), nil
		}
	}
	return token{}, 0, fmt.Errorf("%.1q is not part of arithmetic", text)
}
