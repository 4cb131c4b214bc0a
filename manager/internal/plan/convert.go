package plan

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"souk/internal/model/capability"
)

// asText is the prose in an output. The output's own shape decides, so an operator's worker can feed a standard one.
func asText(output json.RawMessage) string {
	if news, err := capability.Decode[capability.NewsOutput](output); err == nil {
		lines := make([]string, len(news.Items))
		for i, item := range news.Items {
			lines[i] = sentence(item.Title)
		}
		return strings.Join(lines, "\n")
	}
	if price, err := capability.Decode[capability.PriceOutput](output); err == nil {
		return fmt.Sprintf("1 %s costs %s %s.", price.Symbol, price.Price, price.Currency)
	}
	var prose struct {
		Summary, Report, Text, Label string
		Result                       capability.Decimal
	}
	_ = json.Unmarshal(output, &prose) // A field of another type is one that we cannot use.
	return cmp.Or(prose.Summary, prose.Report, prose.Text, prose.Label, string(prose.Result), listedProse(output))
}

// sentence ends a headline with a stop, so that a summarizer sees where it ends.
func sentence(title string) string {
	title = strings.Join(strings.Fields(title), " ")
	if strings.TrimRight(title, ".!?") == title {
		return title + "."
	}
	return title
}

// asNumber is the number in an output: a result, or the price of one unit. It is always a plain decimal, so a worker
// cannot write an expression of its own into a later step.
func asNumber(output json.RawMessage) (string, error) {
	if price, err := capability.Decode[capability.PriceOutput](output); err == nil {
		return string(price.Price), nil
	}
	if math, err := capability.Decode[capability.MathOutput](output); err == nil {
		return string(math.Result), nil
	}
	return "", errors.New("its output holds no number")
}
