package quantity

import (
	_ "embed" // For the table of units.
	"math/big"
	"strings"
	"sync"

	"souk/manager/internal/planner/currency"
)

// The dimensions that the grammar treats apart from the rest.
const (
	dimMoney       = "money"
	dimTime        = "time"
	dimLength      = "length"
	dimArea        = "area"
	dimVolume      = "volume"
	dimMass        = "mass"
	dimData        = "data"
	dimTemperature = "temperature"
	// dimCount is that of things that are counted. Each noun is a unit of its own.
	dimCount = "count"
)

// unit is what an amount is measured in.
type unit struct {
	dim, name string
	// size is in the dimension's base unit, or for cents and sats in their currency.
	size *big.Rat
	note string
	// Mention is the currency, if the unit is money.
	currency.Mention
}

// quoteCode stands for the currency that the answer will be in, which is known only once the whole request is read.
const quoteCode = "*"

var quote = moneyUnit(quoteCode)

func moneyUnit(code string) *unit {
	return &unit{dim: dimMoney, name: code, Mention: currency.Mention{Code: code, Coin: code != quoteCode && currency.IsCoin(code)}}
}

func (u *unit) is(dim string) bool {
	return u != nil && u.dim == dim
}

// measures says whether an amount in one unit can be given in the other without a price.
func (u *unit) measures(other *unit) bool {
	if u == nil || other == nil {
		return u == other
	}
	return u.dim == other.dim && u.Code == other.Code && (u.dim != dimCount || singular(u.name) == singular(other.name))
}

func singular(noun string) string {
	if noun == "people" {
		return "person"
	}
	return strings.TrimSuffix(strings.TrimSuffix(noun, "s"), "e")
}

//go:embed units.txt
var unitTable string

// units holds the units by each of their names.
var units = sync.OnceValue(func() map[string]*unit {
	byName := map[string]*unit{}
	for row := range strings.Lines(unitTable) {
		if strings.HasPrefix(row, "#") {
			continue
		}
		fields := append(strings.Split(strings.TrimSpace(row), "; "), "")
		size, _ := new(big.Rat).SetString(fields[1])
		u := &unit{dim: fields[0], size: size, name: fields[2], note: fields[4]}
		for _, name := range append(strings.Split(fields[3], ", "), strings.ToLower(u.name)) {
			if byName[name] = u; len(name) >= 3 {
				byName[name+"s"] = u
			}
		}
	}
	return byName
})

// Measure gives the one name of a unit of measure that a word spells, or "". It also says whether that is a unit of time.
func Measure(word string) (name string, isTime bool) {
	if u := units()[word]; u != nil {
		return u.name, u.is(dimTime)
	}
	return "", false
}

// rates are the units of one thing per another that have names of their own.
var rates = map[string][2]string{
	"mph": {"miles", "hours"}, "kph": {"km", "hours"}, "kmh": {"km", "hours"}, "kmph": {"km", "hours"},
	"knot": {"nmi", "hours"}, "knots": {"nmi", "hours"}, "mpg": {"miles", "gallon"},
	"kbps": {"kbit", "s"}, "mbps": {"mbit", "s"}, "gbps": {"gbit", "s"},
}

// raised makes a unit of area or volume from one of length.
func (u *unit) raised(power int) *unit {
	size := new(big.Rat).Mul(u.size, u.size)
	if power == 2 {
		return &unit{dim: dimArea, name: "square " + u.name, size: size}
	}
	return &unit{dim: dimVolume, name: "cubic " + u.name, size: size.Mul(size, u.size)}
}

// monthsIn is how many months a unit of time has, or 0 for one of a fixed length.
func (u *unit) monthsIn() int {
	return map[string]int{"months": 1, "years": 12, "decades": 120, "centuries": 1200}[u.name]
}

func (u *unit) isUnderADay() bool {
	return u.is(dimTime) && u.size.Cmp(units()["day"].size) < 0
}

// rescale gives an amount in another unit of its dimension, or nil where the two have no fixed ratio.
func rescale(t *term, from, to *unit) *term {
	switch {
	case !from.measures(to):
		return nil
	case from.name == to.name || from.size == nil || to.size == nil:
		return t
	case from.is(dimTemperature):
		return convertTemperature(t, from.name, to.name)
	case from.is(dimTime) && (from.monthsIn() == 0) != (to.monthsIn() == 0):
		switch {
		case from.name == "months" || to.name == "months":
			return nil
		case from.name == "years" && to.name == "weeks":
			return apply("*", t, literal("52")).noting("A year is taken as 52 weeks.")
		case from.name == "weeks" && to.name == "years":
			return apply("/", t, literal("52")).noting("A year is taken as 52 weeks.")
		}
		t = t.noting("A year is taken as 365 days.")
	}
	return timesRatio(t, from.size, to.size).noting(from.note).noting(to.note)
}

// convertTemperature converts a temperature by way of degrees Celsius.
func convertTemperature(t *term, from, to string) *term {
	switch from {
	case "°F":
		t = apply("/", apply("*", apply("-", t, literal("32")), literal("5")), literal("9"))
	case "K":
		t = apply("-", t, literal("273.15"))
	}
	switch to {
	case "°F":
		return apply("+", apply("/", apply("*", t, literal("9")), literal("5")), literal("32"))
	case "K":
		return apply("+", t, literal("273.15"))
	}
	return t
}

// subunits are the parts of a currency that have names: its code, and how many make one.
var subunits = func() map[string]*unit {
	byName := map[string]*unit{}
	for _, s := range []struct {
		names, code string
		parts       int64
	}{
		{"cents cent ¢", "USD", 100}, {"pence penny p", "GBP", 100}, {"paise paisa", "INR", 100}, {"centimes", "EUR", 100},
		{"sats sat satoshi satoshis", "BTC", 1e8}, {"mBTC mbtc", "BTC", 1e3}, {"gwei", "ETH", 1e9}, {"wei", "ETH", 1e18}, {"stroops stroop", "XLM", 1e7},
	} {
		u := moneyUnit(s.code)
		u.name, u.size = strings.Fields(s.names)[0], big.NewRat(1, s.parts)
		for name := range strings.FieldsSeq(s.names) {
			byName[name] = u
		}
	}
	return byName
}()
