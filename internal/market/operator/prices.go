package operator

import (
	"errors"
	"fmt"
	"strings"

	"github.com/goccy/go-yaml"

	"souk/internal/model/money"
	"souk/internal/platform/plaintext"
)

// writtenPrice is a price as its file has it, so that it never passes through a float.
type writtenPrice string

func (p *writtenPrice) UnmarshalYAML(source []byte) error {
	text, _, _ := strings.Cut(string(source), "#")
	*p = writtenPrice(strings.Trim(strings.TrimSpace(text), `"'`))
	return nil
}

// ReadPrices reads each operation's price from YAML or JSON.
func ReadPrices(data []byte) (map[string]money.Amount, error) {
	text, err := plaintext.Decode(data)
	if err != nil {
		return nil, err
	}
	var written map[string]writtenPrice
	if err := yaml.Unmarshal([]byte(text), &written); err != nil {
		cause, _, _ := strings.Cut(err.Error(), "\n")
		return nil, fmt.Errorf("want one line for each operation, such as 'paint_needed: 0.005': %s", cause)
	}
	prices := map[string]money.Amount{}
	for name, price := range written {
		if prices[name], err = money.Parse(string(price)); err == nil && prices[name] == 0 {
			err = errors.New("it must be above zero")
		}
		if err != nil {
			return nil, fmt.Errorf("the price of %.60q: %w", name, err)
		}
	}
	return prices, nil
}
