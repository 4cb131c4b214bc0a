package plan

import (
	"encoding/json"
	"maps"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"souk/internal/model/capability"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/table"
)

// The new columns that an answer adds up.
const (
	LabelColumn = "sentiment"
	scoreColumn = "score"
	// ValueColumn has the currency after it.
	ValueColumn = "value "
)

// MaxDecimalBytes bounds the arithmetic that a worker's number can cause.
const MaxDecimalBytes = 200

// Cell is a value under a new column.
type Cell struct {
	Column, Value string
}

// CellsOf gives what one row's output adds to the table. The amount is the row's.
func CellsOf(name string, output json.RawMessage, amount string) []Cell {
	switch name { // A standard output has been checked before it was paid for.
	case capability.Sentiment:
		if out, err := capability.Decode[capability.SentimentOutput](output); err == nil {
			return []Cell{{LabelColumn, out.Label}, {scoreColumn, strconv.FormatFloat(*out.Score, 'f', -1, 64)}}
		}
	case capability.Price:
		if out, err := capability.Decode[capability.PriceOutput](output); err == nil {
			return priceCells(out, amount)
		}
	case capability.Math:
		return []Cell{{"result", asText(output)}}
	case capability.Summarize:
		return []Cell{{"summary", asText(output)}}
	case capability.News, capability.CityNews, capability.Research, capability.CityResearch:
		return []Cell{{name, asText(output)}}
	}
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(output, &fields) // Every output is an object.
	var cells []Cell
	for _, field := range slices.Sorted(maps.Keys(fields)) {
		cell := Cell{Column: plaintext.Line(field, 60)}
		if json.Unmarshal(fields[field], &cell.Value) != nil {
			cell.Value = string(fields[field])
		}
		if field == "text" {
			cell.Column = name
		}
		cells = append(cells, cell)
	}
	return cells
}

func priceCells(out capability.PriceOutput, amount string) []Cell {
	currency := plaintext.Line(out.Currency, 40)
	cells := []Cell{{"price " + currency, string(out.Price)}}
	if amount == "" {
		amount = string(out.Amount)
	}
	if count, ok := ParseDecimal(amount); ok {
		if price, ok := ParseDecimal(out.Price); ok {
			cells = append(cells, Cell{ValueColumn + currency, table.Decimal(price.Mul(price, count))})
		}
	}
	return append(cells, Cell{"as of", plaintext.Line(out.AsOf, 40)})
}

// ParseDecimal reads a plain decimal of a bounded length.
func ParseDecimal[Text ~string](text Text) (*big.Rat, bool) {
	if len(text) > MaxDecimalBytes || strings.Trim(string(text), "-0123456789.") != "" {
		return nil, false
	}
	return new(big.Rat).SetString(string(text))
}
