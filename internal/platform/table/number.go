package table

import (
	"fmt"
	"math/big"
	"regexp"
	"strings"
	"sync"

	"golang.org/x/text/unicode/norm"
)

// Mark is a decimal mark.
type Mark byte

// The decimal marks. The zero Mark is unknown.
const (
	Point Mark = '.'
	Comma Mark = ','
)

const maxNumberBytes = 60

var (
	// numberParts are a sign, a unit before, a sign, digits, an exponent, a unit after, and a sign.
	numberParts = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^([-+]?) ?([A-Z]{0,2}\p{Sc}|[A-Z]{3} )? ?(-?)([.,]?\d(?:[\d.,' ]*\d)?)(?:[eE]([-+]?\d{1,2}))? ?([\p{Sc}%]|°?\pL{1,6}|°)?(-?)$`)
	})
	digitsUnder = map[Mark]*regexp.Regexp{
		Point: regexp.MustCompile(`^(\d*|[1-9]\d{0,2}([,' ]\d{3})+|[1-9]\d?(,\d\d)+,\d{3})(\.\d+)?$`),
		Comma: regexp.MustCompile(`^(\d*|[1-9]\d{0,2}([.' ]\d{3})+)(,\d+)?$`),
	}
	// scale is a unit that a bare number in the same column cannot be taken to share.
	scale = regexp.MustCompile(`(?i)^(%|k|m|mn|mio|b|bn|c|cents?|sats?)$`)
	signs = strings.NewReplacer("−", "-", "–", "-", "’", "'")
)

// written is a cell's number under each decimal mark. It is nil under a mark that does not fit.
type written struct {
	point, comma *big.Rat
	unit         string
}

func parse(cell string) (w written) {
	if len(cell) > maxNumberBytes || !strings.ContainsFunc(cell, func(r rune) bool { return r >= '0' && r <= '9' || r >= '０' && r <= '９' }) {
		return w
	}
	cell = strings.TrimSpace(signs.Replace(norm.NFKC.String(cell)))
	if inner, ok := strings.CutPrefix(cell, "("); ok && strings.HasSuffix(inner, ")") {
		cell = "-" + inner[:len(inner)-1]
	}
	parts := numberParts().FindStringSubmatch(cell)
	if parts == nil || len(parts[1]+parts[3]+parts[7]) > 1 || parts[2] != "" && parts[6] != "" {
		return w
	}
	under := func(mark Mark) *big.Rat {
		if !digitsUnder[mark].MatchString(parts[4]) {
			return nil
		}
		whole, fraction, _ := strings.Cut(parts[4], string(mark))
		whole = strings.NewReplacer(",", "", ".", "", "'", "", " ", "").Replace(whole)
		plain := parts[1] + parts[3] + parts[7] + "0" + whole + "." + fraction + "0"
		if parts[5] != "" {
			plain += "e" + parts[5]
		}
		value, _ := new(big.Rat).SetString(plain)
		return value
	}
	return written{point: under(Point), comma: under(Comma), unit: strings.TrimSpace(parts[2] + parts[6])}
}

// IsNumber says whether a cell is a number under either decimal mark, with or without a unit.
func IsNumber(cell string) bool {
	w := parse(cell)
	return w.point != nil || w.comma != nil
}

func isBareNumber(cell string) bool {
	return IsNumber(cell) && !strings.ContainsFunc(cell, func(r rune) bool { return r >= 'a' && r <= 'z' })
}

// Numbers is a column read as numbers.
type Numbers struct {
	// Values has nil for a cell that is empty, or is no number.
	Values []*big.Rat
	// Unit is the sign or word that the cells carry, such as "$" or "kg".
	Unit string
	// Assumed is a cell whose point was taken for a decimal point only because commas separate the cells.
	Assumed string
}

// AmbiguousError reports a number that has two readings, where nothing in the table shows which is meant.
type AmbiguousError struct {
	Row                int
	Cell, Point, Comma string
}

func (e *AmbiguousError) Error() string {
	return fmt.Sprintf("%q in row %d may be %s or %s", e.Cell, e.Row, e.Point, e.Comma)
}

// Numbers reads a column. If no mark is given, its own cells decide, and then those of the other columns.
func (t Table) Numbers(column int, mark Mark) (Numbers, error) {
	isMixed := false
	if mark == 0 {
		if mark, isMixed = t.markIn(column, column+1); mark == 0 && !isMixed {
			mark, _ = t.markIn(0, len(t.Columns))
		}
	}
	n, hasBare := Numbers{Values: make([]*big.Rat, len(t.Rows))}, false
	for i, row := range t.Rows {
		w := parse(row[column])
		switch {
		case w.point == nil && w.comma == nil:
			continue
		case w.point == nil || w.comma != nil && mark == Comma:
			n.Values[i] = w.comma
		case w.comma == nil || mark == Point || w.point.Cmp(w.comma) == 0:
			n.Values[i] = w.point
		case t.Separator == ',' && !t.IsList && len(t.Columns) > 1 && !isMixed && !strings.Contains(row[column], ","):
			n.Values[i], n.Assumed = w.point, row[column]
		default:
			return n, &AmbiguousError{Row: i + 1, Cell: row[column], Point: Decimal(w.point), Comma: Decimal(w.comma)}
		}
		if n.Unit == "" {
			n.Unit = w.unit
		} else if w.unit != "" && !strings.EqualFold(strings.TrimSuffix(w.unit, "s"), strings.TrimSuffix(n.Unit, "s")) {
			return n, fmt.Errorf("%q in row %d is in %s, and earlier rows are in %s", row[column], i+1, w.unit, n.Unit)
		}
		if hasBare = hasBare || w.unit == "" && n.Values[i].Sign() != 0; hasBare && scale.MatchString(n.Unit) {
			return n, fmt.Errorf("by row %d, some numbers are in %s and some have no unit", i+1, n.Unit)
		}
	}
	return n, nil
}

// markIn gives the decimal mark that the cells of some columns prove, unless they prove both.
func (t Table) markIn(from, to int) (mark Mark, isMixed bool) {
	var point, comma bool
	for _, row := range t.Rows {
		for _, cell := range row[from:to] {
			if strings.ContainsAny(cell, ".,") {
				w := parse(cell)
				point, comma = point || w.point != nil && w.comma == nil, comma || w.comma != nil && w.point == nil
			}
		}
	}
	switch {
	case point == comma:
		return 0, point
	case point:
		return Point, false
	}
	return Comma, false
}

// Decimal writes a number that has a finite decimal form, exactly.
func Decimal(value *big.Rat) string {
	places, _ := value.FloatPrec()
	return value.FloatString(places)
}
