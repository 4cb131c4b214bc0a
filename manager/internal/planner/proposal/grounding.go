package proposal

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"souk/internal/model/capability"
	"souk/internal/platform/prose"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner/currency"
	"souk/manager/internal/planner/lex"
	"souk/manager/internal/planner/listing"
	"souk/manager/internal/planner/quantity"
)

// checkGrounded refuses an input that is well formed but has nothing to do with the request. Small models copy the
// prompt's examples, send words to the math role, and write the text that they were asked to judge.
func checkGrounded(step plan.Step, request plan.Request) error {
	var in struct {
		Expression, Symbol, Currency, Topic, Text string
		Amount                                    capability.Decimal
		Quantity                                  json.Number
	}
	role, _ := request.Role(step.Capability)
	if err := json.Unmarshal(step.Input, &in); err != nil && role.IsStandard() {
		return err
	}
	query := lex.Scan(request.Query)
	switch step.Capability {
	case capability.Math:
		return checkExpression(in.Expression, query, len(step.Needs) > 0)
	case capability.Price:
		return cmp.Or(checkPair(in.Symbol, in.Currency, query), checkAmount(string(in.Amount), query))
	case capability.Summarize, capability.Sentiment:
		if len(urlsIn(in.Text)) == 1 && urlsIn(in.Text)[0] == in.Text {
			return fmt.Errorf("write the URL as {{%.80s}} to get the page's text", in.Text)
		}
		if own := plan.Mask(in.Text, " "); !strings.Contains(wordsOf(request.Query), wordsOf(own)) {
			return errors.New(`"text" must be a reference, or be copied from the request`)
		}
	case capability.News, capability.Research:
		if len(step.Needs) == 0 && in.Topic != capability.TopStories && request.Text == "" && !sharesWord(in.Topic, request.Query) {
			return fmt.Errorf("the topic %.60q is not in the request", in.Topic)
		}
	default:
		// A quantity multiplies the price.
		if in.Quantity != "" && in.Quantity != "1" && !hasNumber(query, in.Quantity.String()) {
			return fmt.Errorf("the quantity %.20s is not in the request", in.Quantity)
		}
		return listing.CheckNames(role, step.Input, request.Now)
	}
	return nil
}

func checkExpression(expression string, query lex.Tokens, usesSteps bool) error {
	tokens := lex.Scan(plan.Mask(expression, "(1)"))
	if !quantity.IsNotation(tokens) {
		return fmt.Errorf("%.60q is not an arithmetic expression", expression)
	}
	// Constants such as the 100 of a percentage are the model's to add, but some figure must be the user's.
	numbers := tokens.Of(lex.Number)
	if !usesSteps && len(numbers) > 0 && !slices.ContainsFunc(numbers, func(t lex.Token) bool { return hasNumber(query, t.Text) }) {
		return fmt.Errorf("no number of %.60q is in the request", expression)
	}
	return nil
}

func checkPair(symbol, quote string, query lex.Tokens) error {
	if symbol == quote {
		return errors.New(`"symbol" and "currency" are the same`)
	}
	for _, code := range []string{symbol, quote} {
		if len(code) > 10 || strings.Trim(code, "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789") != "" {
			return fmt.Errorf("%.40q is not a ticker or a currency code", code)
		}
	}
	// Our tables hold only the common names, so a code that they lack is taken on trust. Dollars go without saying,
	// and so do euros as the price of a dollar.
	for _, code := range []string{symbol, quote} {
		named := slices.ContainsFunc(currency.Find(query), func(m currency.Mention) bool { return m.Code == code || slices.Contains(m.Rivals, code) })
		assumed := code == "USD" || code == "EUR" && symbol == "USD"
		if !named && !assumed && currency.IsName(strings.ToLower(code)) && !sharesWord(currency.NameOf(code), query.Raw()) {
			return fmt.Errorf("the request does not name %s", code)
		}
	}
	return nil
}

func checkAmount(amount string, query lex.Tokens) error {
	if amount == "" || amount == "1" || plan.Mask(amount, "") != amount {
		return nil
	}
	amount = lex.Shift(amount, 0)
	if hasNumber(query, amount) || slices.ContainsFunc(currency.Find(query), func(m currency.Mention) bool { return lex.Shift(m.Amount, 0) == amount }) {
		return nil
	}
	return fmt.Errorf("the amount %.20s is not in the request", amount)
}

func hasNumber(query lex.Tokens, number string) bool {
	return slices.ContainsFunc(query, func(t lex.Token) bool {
		return (t.Kind == lex.Number || t.Kind == lex.Ordinal) && t.Text == number || t.Kind == lex.Quote && strings.Contains(t.Text, number)
	})
}

// sharesWord compares the starts of words, which lets a model mend a typo or change an ending.
func sharesWord(text, query string) bool {
	return slices.ContainsFunc(strings.Fields(wordsOf(text)), func(word string) bool {
		return strings.Contains(" "+wordsOf(query), " "+word[:min(len(word), 3)])
	})
}

// wordsOf reduces a text to its words, with one space between them.
func wordsOf(text string) string {
	return strings.Join(prose.Words(text), " ")
}

func urlsIn(text string) []string {
	var urls []string
	for _, t := range lex.Scan(strings.NewReplacer(`"`, " ", "“", " ", "”", " ", " '", " ").Replace(text)).Of(lex.URL) {
		urls = append(urls, t.Text)
	}
	return urls
}
