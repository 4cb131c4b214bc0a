package answer

import (
	"cmp"
	"fmt"
	"math"
	"math/big"
	"slices"
	"strings"
	"time"

	"souk/internal/model/capability"
	"souk/internal/model/session"
	"souk/internal/platform/plaintext"
	"souk/manager/internal/plan"
)

// headlines tells each figure that was asked for. A lone sum or conversion needs none, as its one line says it all.
// It also gives the steps with those results rounded, so that the working ends in the figure that was told.
func headlines(steps []session.Step, figures []plan.Figure) (string, []session.Step) {
	var lines []string
	steps = slices.Clone(steps)
	for _, figure := range figures {
		at := slices.IndexFunc(steps, func(step session.Step) bool { return step.ID == figure.Step && step.Status == session.StepDone })
		if at < 0 {
			continue
		}
		step := &steps[at]
		if price, err := capability.Decode[capability.PriceOutput](step.Output); err == nil && figure.Limit != "" {
			lines = append(lines, verdict(figure, cmp.Or(inputOf(*step).Amount, "1"), price.Price))
		}
		out, err := capability.Decode[capability.MathOutput](step.Output)
		value, ok := plan.ParseDecimal(out.Result)
		if err != nil || !ok || figure.Label+figure.Unit+string(figure.Form) == "" && len(step.Needs) == 0 {
			continue
		}
		text, exact := readable(value)
		if strings.Contains(text, ".") {
			text = strings.TrimSuffix(strings.TrimRight(text, "0"), ".")
		}
		if isLarge := new(big.Rat).Abs(value).Cmp(big.NewRat(1, 1)) >= 0; (figure.Form == plan.FormCash || figure.Unit == "%" && out.Rounded) && isLarge && !value.IsInt() {
			places, _ := value.FloatPrec()
			text, exact = value.FloatString(2), places <= 2
		} else if places, _ := value.FloatPrec(); !out.Rounded && places <= exactPlaces {
			text, exact = value.FloatString(places), true
		}
		out.Result, out.Rounded = capability.Decimal(text), out.Rounded || !exact
		step.Output = plaintext.MustJSON(out)
		lines = append(lines, headline(figure, value, out))
	}
	return strings.Join(slices.DeleteFunc(lines, func(line string) bool { return line == "" }), "\n"), steps
}

// exactPlaces is how many decimals an exact figure keeps: those of a satoshi.
const exactPlaces = 8

func headline(figure plan.Figure, value *big.Rat, out capability.MathOutput) string {
	text := strings.TrimSpace(string(out.Result) + " " + line(figure.Unit))
	isSmallWhole := value.IsInt() && value.Num().BitLen() < 32
	switch {
	case figure.Unit == "%":
		text = string(out.Result) + "%"
	case figure.Form == plan.FormRemainder && value.Sign() == 0:
		return "Yes: it divides with no remainder."
	case figure.Form == plan.FormRemainder:
		return "No: the remainder is " + text + "."
	case figure.Form == plan.FormDate && isSmallWhole:
		return time.Unix(0, 0).UTC().AddDate(0, 0, int(value.Num().Int64())).Format("Monday 2 January 2006") + "\n(Days are counted from 1 January 1970 below.)"
	case figure.Form == plan.FormHeight && value.Sign() > 0:
		inches, _ := value.Float64()
		tenths := int64(math.Round(inches * 10))
		text = fmt.Sprintf("%d ft %g in (%s)", tenths/120, float64(tenths%120)/10, text)
	case figure.Form == plan.FormDuration && isSmallWhole && value.Num().Int64() > 60:
		if larger := map[string]string{"seconds": "min %d s", "minutes": "h %d min"}[figure.Unit]; larger != "" {
			text += fmt.Sprintf(" (%d "+larger+")", value.Num().Int64()/60, value.Num().Int64()%60)
		}
	}
	if out.Rounded {
		text = "≈ " + text
	}
	if figure.Label != "" {
		text += " (" + line(figure.Label) + ")"
	}
	return text
}

// verdict answers "is BTC above $90000".
func verdict(figure plan.Figure, amount, price capability.Decimal) string {
	count, okCount := plan.ParseDecimal(amount)
	each, okPrice := plan.ParseDecimal(price)
	limit, okLimit := plan.ParseDecimal(figure.Limit)
	if !okCount || !okPrice || !okLimit {
		return ""
	}
	relation := [...]plan.Form{plan.FormBelow, "exactly", plan.FormAbove}[count.Mul(count, each).Cmp(limit)+1]
	word := "No"
	if relation == figure.Form {
		word = "Yes"
	}
	return fmt.Sprintf("%s: %s is %s %s %s.", word, figure.Label, relation, figure.Limit, figure.Unit)
}
