package quantity

import (
	"slices"
	"strconv"
	"strings"

	"souk/manager/internal/planner/currency"
	"souk/manager/internal/planner/lex"
)

func (r *reader) isForecast() bool {
	if r.coin == nil || r.ts.Has("news|headlines|research|sentiment|summarize|report|about") {
		return false
	}
	isPriced := r.ts.Has("price|worth|cost|value|reach|hit|up|down|rise|fall", "how much|high|low")
	return r.ts.Has("predict|prediction|predictions|forecast") || isPriced && !r.ts.Has("if|suppose|supposing|assume|assuming|say") &&
		(r.ts.Opens("will") || slices.ContainsFunc(Dates(r.ts, r.now), func(p Period) bool { return p.Future }))
}

// doubtInWriting finds a number or a date that has two readings.
func (r *reader) doubtInWriting() *Doubt {
	reworded := func(start, end int, text string) string {
		return r.typed.Replace(start, end, lex.Token{Raw: text, Gap: r.typed[start].Gap}).Raw()
	}
	for i, t := range r.typed {
		if t.Other != "" && r.mayGroup(i) {
			// A fourth decimal is never a group of thousands.
			decimal := lex.Shift(t.Text, 0)
			if _, fraction, _ := strings.Cut(decimal, "."); len(fraction) == 3 {
				decimal += "0"
			}
			return &Doubt{"Is " + t.Raw + " meant as " + t.Other + ", or as " + lex.Shift(t.Text, 0) + "?", queries(reworded(i, i+1, t.Other), reworded(i, i+1, decimal))}
		}
		if scale := r.sharedScale(i); scale != "" {
			return &Doubt{"Is " + t.Raw + " meant as " + t.Raw + " " + scale + "?", queries(reworded(i, i+1, t.Raw+" "+scale))}
		}
		if p, ok := (calendar{r.typed, r.now}).inDigits(i); ok && p.Ambiguous {
			one, other := p.Start.Format(longDayLayout), p.Other.Format(longDayLayout)
			return &Doubt{"Is " + r.typed[i:p.To].Raw() + " meant as " + one + ", or as " + other + "?", queries(reworded(i, p.To, one), reworded(i, p.To, other))}
		}
	}
	return nil
}

// sharedScale gives the scale that a small number may share with a later one, as in "from 80 to 100 million".
func (r *reader) sharedScale(i int) string {
	t := r.typed[i]
	end, ok := r.typed.Match(i, "# to|and|or|, and? $|€|£? #")
	if !ok || strings.Trim(t.Raw, "0123456789.") != "" || len(strings.Split(t.Raw, ".")[0]) > 3 {
		return ""
	}
	later := r.typed[end-1].Raw
	scale := strings.TrimLeft(later, "0123456789., ")
	own, _ := strconv.ParseFloat(t.Raw, 64)
	other, _ := strconv.ParseFloat(strings.TrimSpace(strings.TrimSuffix(later, scale)), 64)
	if isAlike := own < 20*other; isAlike && len(r.typed[end-1].Text) > 3 && !strings.ContainsAny(scale, "0123456789") {
		return scale
	}
	return ""
}

// mayGroup says whether the point of a number such as 1.500 may well mark thousands. Money seldom has three decimals,
// and nothing else is often written with idle zeros.
func (r *reader) mayGroup(i int) bool {
	isCash := func(at int) bool {
		m, ok := currency.At(r.typed, at)
		return ok && !m.Coin && !m.Weak
	}
	isRate := r.typed.At(i+1).Is("per", "/", "a") || r.typed.At(i+2).Is("per", "/")
	return strings.HasSuffix(r.typed[i].Raw, "00") || (isCash(i-1) || isCash(i+1)) && !isRate
}
