package quantity

import (
	"cmp"
	"math/big"
	"slices"
	"strconv"

	"souk/manager/internal/plan"
	"souk/manager/internal/planner/currency"
	"souk/manager/internal/planner/lex"
)

// finish applies what any question may add: a unit, a day, a limit, rounding. It then settles the currency of the answer.
func (s *problem) finish(v value) value {
	figure, target := v.figure, s.value("In")
	if limit := s.take("Limit"); limit != nil {
		return s.compare(v, limit)
	}
	if target.isCash() && target.unit.Code != "USD" && s.hasBarePrice() {
		s.ask("Which currency is that price in? Name it beside the number.")
	}
	if target.isCoin() && v.isCoin() && s.ts.Opens("swap|trade") && !s.ts.Has("what|how") {
		s.ask("souk does not trade coins. It can say what they would fetch.", "what would I get if I "+s.typed.Raw())
	}
	if per := s.value("Per"); per.ok() {
		v = v.each(per.unit)
		v.computed = true
	}
	if clock := s.take("Clock"); clock != nil && !target.ok() {
		target, figure = unitValue(units()["minute"]), &plan.Figure{Form: plan.FormDuration}
		v.computed = true
	}
	if s.take("Height") != nil && !target.ok() {
		target, figure = unitValue(units()["inch"]), &plan.Figure{Form: plan.FormHeight}
	}
	switch {
	case !v.ok():
	case target.ok():
		v = s.convert(v, target)
	case v.isMoney() && !v.computed && v.t.op != opExchange:
		v = s.priceAlone(v)
	}
	if !v.ok() {
		return value{}
	}
	if date := s.value("On"); date.ok() {
		s.take("Then")
		v = onDay(v, s.pastDay(date)).when(v.t.has(opExchange) && !s.ts.Has("ago yesterday|tomorrow"))
	} else if s.cues["past"] && v.t.op == opExchange && !s.says("Purchase") || s.isPastTrade(v) {
		s.ask("Which day's price is wanted?")
	}
	if s.cues["future"] && v.ok() && v.t.op == opExchange && len(s.prices) == 0 && s.ts.Has("be") && s.coin != nil && !s.says("Purchase") {
		s.ask(noForecasts)
	}
	if s.take("Percentage") != nil && v.kind != percent {
		v = ratioAsPercent(v)
	}
	if s.take("Decimal") != nil {
		v = number("1").with(v.t).when(v.isScalar())
	}
	if places := s.take("Places"); places != nil {
		v = rounded(v, places).when(!s.roundsMidway(places))
	}
	if !v.ok() || s.cues["dated"] && v.kind != date || s.cues["exchange"] && !v.t.has(opExchange) {
		return value{}
	}
	v = s.resolvePrices(v)
	v.figure = figure
	return v.when(v.ok() && (v.t.has(opExchange) && s.meansMoney() || !v.t.has(opExchange) && (v.computed || len(s.prices) > 0)))
}

// isPastTrade spots "I bought 2 ETH, what did I pay?", which today's price does not answer.
func (s *problem) isPastTrade(v value) bool {
	isUndated := false
	v.t.rewrite(func(t *term) *term {
		isUndated = isUndated || t.exchange != nil && t.exchange.day.IsZero() && currency.IsCoin(t.exchange.from)
		return t
	})
	return isUndated && s.coin != nil && len(s.prices) == 0 && s.ts.Has("bought|sold") && s.ts.Has("what was|were price|cost", "did i|we|it pay|get|receive|spend|cost")
}

// hasBarePrice spots the 120k of "0.5 BTC at 120k, in euros", which may well be dollars.
func (s *problem) hasBarePrice() bool {
	if s.coin == nil || slices.ContainsFunc(s.mentions, func(m currency.Mention) bool { return !m.Coin && m.Amount != "" }) {
		return false
	}
	for i, t := range s.ts {
		isAmount := slices.ContainsFunc(s.mentions, func(m currency.Mention) bool { return m.Start == i })
		isPrice := s.ts.At(i-1).Is("at", "@") || s.says("Price") && s.ts.At(i-1).Is("is", "was", "were", "to", "hits", "reaches")
		if t.Kind == lex.Number && isPrice && !isAmount && !s.ts.At(i+1).Is("%", "percent") {
			return true
		}
	}
	return false
}

// priceAlone prices money for which no second currency is named.
func (s *problem) priceAlone(v value) value {
	asksPrice := s.cues["priced"] || s.cues["exchange"]
	switch {
	case v.isCoin():
		return worth(v)
	case v.unit.Name == "pounds" && !v.bare && !asksPrice && s.cues["asked"]:
		s.ask("Pounds of money, or of weight?", v.t.String()+" GBP in USD", v.t.String()+" lb in kg")
	case !asksPrice && !s.ts.Has("how much is|are"), s.cues["told"], v.unit.Code == "USD" && (!v.t.isOne() || !v.bare && !asksPrice):
		return value{}
	}
	to := moneyUnit("USD")
	if v.unit.Code == "USD" {
		to = moneyUnit("EUR")
	}
	v = v.in(to)
	v.t = v.t.noting("No second currency was named, so the price is in " + to.Code + ".")
	return v
}

func (s *problem) convert(v, target value) value {
	to := target.unit
	if v.source != nil && to.is(dimMoney) && (v.source.unit.Code != v.unit.Code || to.Code == v.unit.Code) {
		if v.sourceDay.IsZero() {
			v = *v.source
		} else {
			v = onDay(v.source.in(moneyUnit(to.Code)), v.sourceDay)
		}
	}
	switch {
	case v.is(dimTemperature) && (v.computed || s.ts.Has("up|down|by|rise|rose|drop|dropped|fell|warmer|colder|hotter|cooler|change|difference")):
		return value{} // A difference of temperatures has no offset, and a sum has no meaning.
	case to.Coin && v.isCash() && s.ts.Has("have|hold|own|got|put|invested $|€|£? # dollars|euros|pounds? in"): // It is held in that coin.
		return value{}
	case v.degrees && to.is(dimTemperature) && to.name != "K": // "70 degrees in celsius" is on the other scale.
		v.unit = units()[map[string]string{"°C": "f", "°F": "c"}[to.name]]
	case v.name == "dates" && to.name != "days" && to.name != "weeks":
		return value{}
	case to.name == "cents" && v.isCash():
		to = &unit{dim: dimMoney, name: to.name, size: to.size, Mention: v.unit.Mention}
	case to.is(dimMoney) && v.isCash() && v.unit.Code == to.Code && !v.computed && to.size == nil && v.t.op != opExchange:
		return value{}
	}
	if v.bare && !v.isMoney() && !s.ts.Has("how many") || s.cues["pair"] && !v.isCoin() && to.Coin {
		return value{}
	}
	if v.t.op == opExchange && v.t.exchange.to == quoteCode && to.is(dimMoney) { // "the price of BTC in ETH"
		day := v.t.exchange.day
		v.t, v.unit = v.t.args[0], moneyUnit(v.t.exchange.from)
		v = onDay(v.in(moneyUnit(to.Code)), day)
	}
	before := v.t
	if v = v.in(to); target.per != nil {
		v = v.each(target.per)
	} else if v.per != nil && !to.is(dimMoney) {
		return value{}
	}
	if !v.ok() {
		return value{}
	}
	if to.is(dimMoney) && to.size != nil {
		v.t = timesRatio(v.t, big.NewRat(1, 1), to.size)
	}
	v.computed, v.converted, v.t = v.computed || v.t != before || v.t.op == "+", true, v.t.noting(to.note)
	return v
}

// ratioAsPercent refuses "the difference of 40 and 50 in percent", which is not 1000%.
func ratioAsPercent(v value) value {
	size := v.t.exact()
	return asPercent(v).when(v.isNumber() && (v.t.op == "/" || v.t.op == "" || size != nil && size.Num().CmpAbs(size.Denom()) <= 0))
}

func rounded(v value, places *statement) value {
	if v.kind != amount && v.kind != percent {
		return value{}
	}
	t := v.t
	if v.kind == percent {
		t = hundredfold(t)
	}
	switch step := places.get("step"); {
	case step.ok():
		t = apply("*", apply("round", apply("/", t, step.t)), step.t)
	case places.has("whole"):
		t = apply("round", t)
	case places.has("cents"):
		t = apply("round", t, literal("2"))
	default:
		n, whole := places.t.whole()
		if t = apply("round", t, literal(strconv.Itoa(n))); !whole {
			return value{}
		}
	}
	if v.kind == percent {
		t = apply("%", t)
	}
	return v.with(t)
}

// compare is "is BTC above $90000": the price, with a yes or a no.
func (s *problem) compare(v value, limit *statement) value {
	text, ends := decimal(limit.t.exact())
	if !v.isMoney() || !ends || v.t.op == opExchange && v.t.exchange.to != quoteCode {
		return value{}
	}
	if v.t.op != opExchange {
		v = v.in(cmp.Or(limit.unit, quote))
	}
	if !v.ok() {
		return value{}
	}
	if v = s.resolvePrices(v); v.t.op != opExchange || v.t.args[0].op != "" || limit.unit != nil && limit.unit.Code != v.unit.Code {
		return value{}
	}
	v.figure = &plan.Figure{Label: v.t.args[0].text + " " + v.t.exchange.from, Form: plan.FormBelow, Limit: text}
	if limit.has("above") {
		v.figure.Form = plan.FormAbove
	}
	return v
}

// roundsMidway says whether more work follows the rounding, as in "17/23, round it, then double it". A problem rounds
// only its answer, so such a request must be read as several.
func (s *problem) roundsMidway(places *statement) bool {
	at := slices.Index(s.statements, places)
	if !slices.ContainsFunc(s.statements[:at], func(st *statement) bool { return st.role != "Ask" }) {
		return false
	}
	return slices.ContainsFunc(s.statements[at+1:], func(st *statement) bool {
		onlyPresents := slices.Contains([]string{"Ask", "In", "On", "Percentage", "Decimal"}, st.role)
		return !onlyPresents || s.ts.Has("then")
	})
}
