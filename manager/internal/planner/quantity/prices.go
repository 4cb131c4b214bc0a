package quantity

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"strconv"
	"time"

	"souk/manager/internal/plan"
	"souk/manager/internal/planner/currency"
	"souk/manager/internal/planner/lex"
)

// supposed is what a request takes one unit of a currency to cost.
type supposed struct {
	price value
	used  bool
}

// suppose takes "if ETH is $2000" and "if it drops 20%". With no coin named they speak of the one that is held.
func (s *story) suppose(held value) bool {
	for _, st := range s.statements {
		if st.role != "Price" && st.role != "Move" {
			continue
		}
		coin := st.get("coin").unit
		if again := st.get("coin"); again.ok() && !again.unit.measures(coin) {
			return false
		}
		if coin == nil && (held.isCoin() || st.role == "Price") {
			if coin = s.coin; held.isCoin() {
				coin = held.unit
			}
		}
		if rate := st.get("rate"); rate.ok() {
			if !s.supposeRate(held, rate) {
				return false
			}
			st.taken = true
			continue
		}
		if coin == nil {
			continue // The ledger applies such a move to its amount.
		}
		known := s.prices[coin.Code]
		if st.taken = true; st.role == "Price" {
			price := s.inCash(st.get("price"))
			if s.prices[coin.Code] = (&supposed{price: price}); known != nil || !price.isCash() {
				return false
			}
			continue
		}
		// "Bitcoin fell 20%" may be news, and then today's price has it already.
		if known == nil && !s.ts.Has("if|suppose|supposing|assume|assuming|imagine|say|after|with|when", "from here", "new price", "end up") {
			return false
		}
		if known == nil {
			known = &supposed{price: worth(unitValue(coin))}
			known.price.t.exchange.actual = true
		}
		known.price = moved(known.price, st)
		if s.prices[coin.Code] = known; !known.price.ok() {
			return false
		}
	}
	return true
}

// supposeRate reads "at a rate of 0.92" as so much of the target for each unit. Rates to the big currencies are often
// quoted the other way round, so a high one is refused.
func (s *story) supposeRate(held, rate value) bool {
	at := slices.IndexFunc(s.statements, func(st *statement) bool { return st.role == "In" && st.isCash() })
	size := rate.t.exact()
	if at < 0 || !held.isMoney() || size == nil {
		return false
	}
	rate.unit = s.statements[at].unit
	rate.t = rate.t.noting(fmt.Sprintf("The rate is taken as %s for each %s.", rate.unit.Code, held.unit.Code))
	s.prices[held.unit.Code] = &supposed{price: rate}
	limit := map[string]int64{"USD": 2, "EUR": 2, "GBP": 1}[rate.unit.Code]
	return limit == 0 || held.isCoin() || size.Cmp(big.NewRat(limit, 1)) < 0
}

// pastDay is the day whose price is meant, or zero for today.
func (s *story) pastDay(v value) time.Time {
	p := *v.period
	reworded := func(days ...time.Time) (readings []string) {
		for _, d := range days {
			if lead := s.ts[:p.From]; d.Before(s.today()) {
				if lead.Last().Is("in", "on", "during") {
					lead = lead[:len(lead)-1]
				}
				readings = append(readings, lead.Raw()+" on "+d.Format(longDayLayout)+" "+s.ts[p.To:].Raw())
			}
		}
		return readings
	}
	switch {
	case p.Start.After(s.now):
		s.ask(noForecasts)
	case !p.Day:
		s.ask("Which day's price is wanted? The price role has one for each day.", reworded(p.Start.Truncate(day), p.End.Add(-day).Truncate(day))...)
	case p.Start.Equal(s.today()) && (!p.Assumed || !s.cues["past"]):
		return time.Time{}
	case p.Assumed && (p.Start.Equal(s.today()) || !s.ts.Has("was|were|did|since|last|bought|invested|put|had|has|between|from")):
		s.ask("Which date is meant? souk has past prices, and makes no forecasts.", reworded(p.Start)...)
	case p.Assumed:
		s.notes = append(s.notes, assumption(v))
	}
	return p.Start
}

const noForecasts = "souk makes no forecasts. It can give today's price, a past one, or what follows from a price that you suppose."

func (s *story) priceOn(coin, date value) value {
	return onDay(worth(coin), s.pastDay(date))
}

// onDay has every rate in a value be that of a day.
func onDay(v value, day time.Time) value {
	v.t = v.t.rewrite(func(t *term) *term {
		if t.exchange != nil && t.exchange.day.IsZero() {
			t.exchange = &exchange{from: t.exchange.from, to: t.exchange.to, day: day}
		}
		return t
	})
	return v
}

// finish applies what any question may add: a unit, a day, a limit, rounding. It then settles the currency of the answer.
func (s *story) finish(v value) value {
	figure, target := v.figure, s.value("In")
	if limit := s.take("Limit"); limit != nil {
		return s.compare(v, limit)
	}
	if target.isCash() && target.unit.Code != "USD" && s.hasBarePrice() {
		s.ask("Which currency is that price in? Name it beside the number.")
	}
	if per := s.value("Per"); per.ok() {
		v = v.each(per.unit)
		v.worked = true
	}
	if clock := s.take("Clock"); clock != nil && !target.ok() {
		target, figure = unitValue(units()["minute"]), &plan.Figure{Form: plan.FormDuration}
		v.worked = true
	}
	if s.take("Height") != nil && !target.ok() {
		target, figure = unitValue(units()["inch"]), &plan.Figure{Form: plan.FormHeight}
	}
	switch {
	case !v.ok():
	case target.ok():
		v = s.convert(v, target)
	case v.isMoney() && !v.worked && v.t.op != opExchange:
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
	v = s.settle(v)
	v.figure = figure
	return v.when(v.ok() && (v.t.has(opExchange) && s.meansMoney() || !v.t.has(opExchange) && (v.worked || len(s.prices) > 0)))
}

// isPastTrade spots "I bought 2 ETH, what did I pay?", which today's price does not answer.
func (s *story) isPastTrade(v value) bool {
	isUndated := false
	v.t.rewrite(func(t *term) *term {
		isUndated = isUndated || t.exchange != nil && t.exchange.day.IsZero() && currency.IsCoin(t.exchange.from)
		return t
	})
	return isUndated && s.coin != nil && len(s.prices) == 0 && s.ts.Has("bought|sold") && s.ts.Has("what was|were price|cost", "did i|we|it pay|get|receive|spend|cost")
}

// hasBarePrice spots the 120k of "0.5 BTC at 120k, in euros", which may well be dollars.
func (s *story) hasBarePrice() bool {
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
func (s *story) priceAlone(v value) value {
	switch {
	case v.isCoin():
		return worth(v)
	case v.unit.Name == "pounds" && !v.bare && !s.cues["priced"] && !s.cues["exchange"] && s.cues["asked"]:
		s.ask("Pounds of money, or of weight?", v.t.String()+" GBP in USD", v.t.String()+" lb in kg")
	case !s.cues["priced"] && !s.cues["exchange"] && !s.ts.Has("how much is|are"), s.cues["told"], v.unit.Code == "USD" && (!v.t.isOne() || !v.bare && !s.cues["priced"] && !s.cues["exchange"]):
		return value{}
	}
	to := moneyUnit(map[bool]string{true: "EUR", false: "USD"}[v.unit.Code == "USD"])
	v = v.in(to)
	v.t = v.t.noting("No second currency was named, so the price is in " + to.Code + ".")
	return v
}

func (s *story) convert(v, target value) value {
	to := target.unit
	if v.source != nil && to.is(dimMoney) && (v.source.unit.Code != v.unit.Code || to.Code == v.unit.Code) {
		if v.sourceDay.IsZero() {
			v = *v.source
		} else {
			v = onDay(v.source.in(moneyUnit(to.Code)), v.sourceDay)
		}
	}
	switch {
	case v.is(dimTemperature) && (v.worked || s.ts.Has("up|down|by|rise|rose|drop|dropped|fell|warmer|colder|hotter|cooler|change|difference")): // A difference of temperatures has no offset, and a sum has no meaning.
		return value{}
	case to.Coin && v.isCash() && s.ts.Has("have|hold|own|got|put|invested $|€|£? # dollars|euros|pounds? in"): // It is held in that coin.
		return value{}
	case v.degrees && to.is(dimTemperature) && to.name != "K": // "70 degrees in celsius" is on the other scale.
		v.unit = units()[map[string]string{"°C": "f", "°F": "c"}[to.name]]
	case v.name == "dates" && to.name != "days" && to.name != "weeks":
		return value{}
	case to.name == "cents" && v.isCash():
		to = &unit{dim: dimMoney, name: to.name, size: to.size, Mention: v.unit.Mention}
	case to.is(dimMoney) && v.isCash() && v.unit.Code == to.Code && !v.worked && to.size == nil && v.t.op != opExchange:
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
	v.worked, v.converted, v.t = v.worked || v.t != before || v.t.op == "+", true, v.t.noting(to.note)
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
func (s *story) compare(v value, limit *statement) value {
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
	if v = s.settle(v); v.t.op != opExchange || v.t.args[0].op != "" || limit.unit != nil && limit.unit.Code != v.unit.Code {
		return value{}
	}
	v.figure = &plan.Figure{Label: v.t.args[0].text + " " + v.t.exchange.from, Form: plan.FormBelow, Limit: text}
	if limit.has("above") {
		v.figure.Form = plan.FormAbove
	}
	return v
}

// settle names the currency of the answer, and puts supposed prices in the place of the market's.
func (s *story) settle(v value) value {
	code := cmp.Or(s.cash, "USD")
	for _, st := range s.statements {
		if st.role == "In" && st.isCash() && !slices.ContainsFunc(s.statements, (*statement).hasTerms) {
			code = st.unit.Code
		}
	}
	named := func(c string) string {
		if c == quoteCode {
			return code
		}
		return c
	}
	var visit func(t *term) *term
	change := func(t *term, from, to string) *term {
		return value{kind: amount, t: t, unit: moneyUnit(named(from))}.in(moneyUnit(named(to))).t
	}
	visit = func(t *term) *term {
		if t.exchange == nil {
			return t
		}
		e := exchange{from: named(t.exchange.from), to: named(t.exchange.to), day: t.exchange.day}
		from, to, arg := s.prices[e.from], s.prices[e.to], t.args[0]
		if inner := arg.exchange; inner != nil && inner.from == e.to && inner.day.Equal(e.day) && from == nil && to == nil { // There and back.
			return arg.args[0]
		}
		switch {
		case e.from == e.to:
			return arg.noting(t.note)
		case t.exchange.actual || !e.day.IsZero():
		case from != nil && to != nil:
			from.used, to.used = true, true
			return apply("/", change(scaled(arg, from.price.t.rewrite(visit)), from.price.unit.Code, to.price.unit.Code), to.price.t.rewrite(visit))
		case from != nil:
			from.used = true
			return change(scaled(arg, from.price.t.rewrite(visit)), from.price.unit.Code, e.to)
		case to != nil:
			to.used = true
			return apply("/", change(arg, e.from, to.price.unit.Code), to.price.t.rewrite(visit))
		}
		t.exchange = &e
		return t
	}
	if v.t = v.t.rewrite(visit); v.unit.is(dimMoney) && v.unit.Code == quoteCode {
		v.unit = moneyUnit(code)
	}
	return v
}

// hasTerms says whether a statement may hold a bare price, which is in the request's first currency.
func (s *statement) hasTerms() bool {
	return s.role == "Purchase" || s.role == "Price"
}

// roundsMidway says whether more work follows the rounding, as in "17/23, round it, then double it". A story rounds
// only its answer, so such a request must be read as several.
func (s *story) roundsMidway(places *statement) bool {
	at := slices.Index(s.statements, places)
	if !slices.ContainsFunc(s.statements[:at], func(st *statement) bool { return st.role != "Ask" }) {
		return false
	}
	return slices.ContainsFunc(s.statements[at+1:], func(st *statement) bool {
		onlyPresents := slices.Contains([]string{"Ask", "In", "On", "Percentage", "Decimal"}, st.role)
		return !onlyPresents || s.ts.Has("then")
	})
}
