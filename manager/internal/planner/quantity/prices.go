package quantity

import (
	"cmp"
	"fmt"
	"math/big"
	"slices"
	"time"
)

// supposedPrice is what a request takes one unit of a currency to cost.
type supposedPrice struct {
	price value
	used  bool
}

// suppose takes "if ETH is $2000" and "if it drops 20%". With no coin named they speak of the one that is held.
func (s *problem) suppose(held value) bool {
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
			continue // solveTotal applies such a move to its amount.
		}
		known := s.prices[coin.Code]
		if st.taken = true; st.role == "Price" {
			price := s.inCash(st.get("price"))
			if s.prices[coin.Code] = (&supposedPrice{price: price}); known != nil || !price.isCash() {
				return false
			}
			continue
		}
		// "Bitcoin fell 20%" may be news, and then today's price has it already.
		if known == nil && !s.ts.Has("if|suppose|supposing|assume|assuming|imagine|say|after|with|when", "from here", "new price", "end up") {
			return false
		}
		if known == nil {
			known = &supposedPrice{price: worth(unitValue(coin))}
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
func (s *problem) supposeRate(held, rate value) bool {
	at := slices.IndexFunc(s.statements, func(st *statement) bool { return st.role == "In" && st.isCash() })
	size := rate.t.exact()
	if at < 0 || !held.isMoney() || size == nil {
		return false
	}
	rate.unit = s.statements[at].unit
	rate.t = rate.t.noting(fmt.Sprintf("The rate is taken as %s for each %s.", rate.unit.Code, held.unit.Code))
	s.prices[held.unit.Code] = &supposedPrice{price: rate}
	limit := map[string]int64{"USD": 2, "EUR": 2, "GBP": 1}[rate.unit.Code]
	return limit == 0 || held.isCoin() || size.Cmp(big.NewRat(limit, 1)) < 0
}

// pastDay is the day whose price is meant, or zero for today.
func (s *problem) pastDay(v value) time.Time {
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

func (s *problem) priceOn(coin, date value) value {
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

// resolvePrices names the currency of the answer, and puts supposed prices in the place of the market's.
func (s *problem) resolvePrices(v value) value {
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
