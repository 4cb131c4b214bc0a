// Package acceptance decides whether an output answers its input, and so may be paid for. Buyers and paywalls share it.
//
// It checks what the two show by themselves. Whether an answer is true is for the trials to find. A failure costs a
// worker its fee, so where an honest worker could be in doubt, the output passes.
package acceptance

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"souk/internal/model/capability"
)

var checks = map[string]func(input, output []byte) error{
	capability.Price:     typed(checkPrice),
	capability.News:      typed(checkNews),
	capability.Summarize: typed(checkSummary),
	capability.Sentiment: typed(checkSentiment),
	capability.Math:      typed(checkSum),
	capability.Research:  typed(checkReport),
	capability.CityNews: typed(func(in capability.CityNewsInput, out capability.NewsOutput) error {
		return checkCount(in.Limit, len(out.Items))
	}),
}

// Check says why an output is not to be paid for: it has the wrong form, or answers another input.
func Check(name string, input, output []byte) error {
	if err := capability.CheckOutput(name, output); err != nil {
		return err
	}
	if capability.IsCityTrade(name) {
		return checkDelivery(name, input, output)
	}
	if check, ok := checks[name]; ok {
		return check(input, output)
	}
	return nil
}

func typed[In capability.Checked, Out any](check func(In, Out) error) func(input, output []byte) error {
	return func(input, output []byte) error {
		in, err := capability.Decode[In](input)
		if err != nil {
			return fmt.Errorf("it answers an input that is not valid: %w", err)
		}
		var out Out
		if err := json.Unmarshal(output, &out); err != nil {
			return err
		}
		return check(in, out)
	}
}

// textOf reads a field that is not standard, and so may be missing or of any type.
func textOf(field json.RawMessage) (text string) {
	_ = json.Unmarshal(field, &text)
	return text
}

// strongestNeutral is far outside any usual neutral band, since each worker chooses its own.
const strongestNeutral = 0.5

func checkSentiment(_ capability.SentimentInput, out capability.SentimentOutput) error {
	switch score := *out.Score; {
	case out.Label == capability.Positive && score <= 0, out.Label == capability.Negative && score >= 0,
		out.Label == capability.Neutral && max(score, -score) > strongestNeutral:
		return fmt.Errorf("the label %s does not go with the score %g", out.Label, score)
	}
	return nil
}

// notation drops what differs between two writings of one expression.
var notation = strings.NewReplacer("**", "^", "×", "*", "·", "*", "x", "*", "÷", "/", "−", "-", "(", "", ")", "", ",", "", "=", "")

// echo is what a math worker may add to its result.
type echo struct {
	Expression json.RawMessage `json:"expression"`
}

func checkSum(in capability.MathInput, out echo) error {
	plain := func(expression string) string {
		return notation.Replace(strings.ToLower(strings.Join(strings.Fields(expression), "")))
	}
	if echoed := textOf(out.Expression); echoed != "" && plain(echoed) != plain(in.Expression) {
		return errors.New(`its "expression" is not the one that was asked`)
	}
	return nil
}

func checkDelivery(name string, input, output []byte) error {
	units, err := capability.Units(name, input)
	if err != nil {
		return fmt.Errorf("it answers an order that is not valid: %w", err)
	}
	var delivered struct {
		Product  string `json:"product"`
		Quantity int64  `json:"quantity"`
	}
	if json.Unmarshal(output, &delivered) != nil {
		return errors.New(`"product" must be a text, and "quantity" a whole number`)
	}
	if _, product, _ := strings.Cut(name, "_"); delivered.Product != product || delivered.Quantity != units {
		return fmt.Errorf("it delivers %d of %.60q, and the order was for %d of %q", delivered.Quantity, delivered.Product, units, product)
	}
	return nil
}
