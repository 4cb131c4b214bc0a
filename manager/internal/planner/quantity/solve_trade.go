package quantity

import (
	"slices"

	"souk/manager/internal/planner/currency"
)

// lot is a purchase or a sale.
type lot struct {
	// count is how many, which is 1 if the request does not say. coin is what of, if it is a coin.
	count, cost value
	coin        *unit
	isCounted   bool
	byPrice     bool
}

// inCash gives a bare price the currency of the request, if a coin is priced or some currency named.
func (s *problem) inCash(v value) value {
	if v.isNumber() && (s.coin != nil || s.cash != "") {
		v.unit = quote
	}
	return v
}

// readLot reads what was traded and on what terms. A sale takes what it leaves unsaid from the lot that is held.
func (s *problem) readLot(st *statement, held lot) (lot, bool) {
	what, price, cost := st.get("what"), s.inCash(st.get("price")), s.inCash(st.get("cost"))
	l := lot{count: held.count, coin: held.coin, isCounted: held.isCounted, byPrice: price.ok()}
	if what.t.has(opExchange) { // "$100 of ETH" is a cost.
		return l, false
	}
	for _, named := range []value{what, st.get("coin")} {
		if named.unit != nil && (!named.isCoin() || l.coin != nil && !l.coin.measures(named.unit)) {
			return l, false
		} else if named.unit != nil {
			l.coin = named.unit
		}
	}
	if what.ok() && !what.bare {
		l.count, l.isCounted = number("1").with(what.t), true
		if what.isNumber() && what.fraction && held.count.ok() { // "sold half"
			l.count = times(held.count, what)
		}
	}
	if day := st.get("day"); day.ok() && !price.ok() && (!cost.ok() || !l.isCounted && l.coin != nil) {
		if l.coin == nil {
			return l, false
		}
		price = s.priceOn(unitValue(l.coin), day)
	}
	switch {
	case price.ok() && cost.ok():
		l.count, l.cost, l.isCounted = over(cost, price), cost, true
		return l, l.count.ok() && (!what.ok() || what.bare)
	case !l.count.ok():
		l.count = number("1")
	}
	if l.cost = cost; price.ok() {
		l.cost = counting(l.count, price)
	}
	// "I put $1000 in bitcoin" does not say how much that bought.
	return l, l.cost.ok() && (price.ok() || l.isCounted || l.coin == nil || s.says("Sale"))
}

func counting(count, price value) value {
	if count.t.isOne() {
		return price
	}
	return times(count, price)
}

// solveTrade compares what was paid with what it fetched, or is worth.
func solveTrade(s *problem, ask *statement) value {
	var held lot
	purchases := s.takeAll("Purchase")
	for _, st := range purchases { // Only a question about a gain makes "2 ETH at $1800" a purchase.
		if ask != nil && (ask.mentions("profit") || ask.mentions("loss") || ask.mentions("return") || ask.mentions("average")) {
			st.has("implied")
		}
	}
	if s.coin == nil && len(purchases) > 1 && !s.says("Sale") && slices.ContainsFunc(s.mentions, func(m currency.Mention) bool { return m.Coin }) {
		cost, proceeds := s.severalCoins(purchases)
		return s.gain(ask, lot{isCounted: true}, cost, proceeds)
	}
	// "I sold 2 ETH at $4000 that I bought at $1800"
	if sale := s.first("Sale"); sale != nil && sale.mentions("what") && len(purchases) == 1 && !purchases[0].mentions("what") {
		purchases[0].details = append(purchases[0].details, fact{"what", sale.get("what")})
	}
	if len(purchases) == 1 && !purchases[0].mentions("what") && s.says("Value") { // "my 25 SOL, with an entry of $172"
		st := s.take("Value")
		st.has("item")
		purchases[0].details = append(purchases[0].details, fact{"what", st.value})
		if !st.isCoin() {
			return value{}
		}
	}
	for i, st := range purchases {
		l, ok := s.readLot(st, lot{coin: held.coin})
		if !ok || len(purchases) > 1 && (!l.isCounted || l.coin == nil && s.namesSeveralThings()) {
			return value{}
		}
		if i > 0 {
			l.count, l.cost = plus(held.count, l.count), plus(held.cost, l.cost)
		}
		held = l
	}
	if coin := ask.get("coin"); !held.cost.ok() || coin.ok() && !coin.unit.measures(held.coin) {
		return value{}
	}
	if ask.has("selling") {
		margin := s.value("Margin")
		return undo("-")(held.cost, margin).labelled("Selling price").when(margin.ok() && !held.isCounted)
	}
	if ask.has("average") {
		return over(held.cost, held.count).labelled("Average cost").when(held.isCounted)
	}
	cost, proceeds := s.outcome(held)
	if s.take("Short") != nil { // It was sold first, and is bought back.
		return s.gain(ask, held, proceeds, cost).when(len(purchases) == 1 && !s.ts.Has("%|percent|percentage|return|roi|worth|value|margin"))
	}
	return s.gain(ask, held, cost, proceeds)
}

// severalCoins is what lots of different coins cost in all, and what they are worth.
func (s *problem) severalCoins(purchases []*statement) (cost, proceeds value) {
	var costs, worths []value
	for _, st := range purchases {
		l, ok := s.readLot(st, lot{})
		if !ok || !l.isCounted || l.coin == nil {
			return value{}, value{}
		}
		costs, worths = append(costs, l.cost), append(worths, worth(value{kind: amount, t: l.count.t, unit: l.coin}))
	}
	return total(costs...), total(worths...).when(!s.says("Move") && s.suppose(value{}))
}

// gain is the comparison of a cost and its proceeds that was asked for.
func (s *problem) gain(ask *statement, held lot, cost, proceeds value) value {
	isLoss := ask.has("loss")
	gain, label := minus(proceeds, cost), "Profit"
	if isLoss {
		gain, label = minus(cost, proceeds), "Loss"
	}
	switch wanted := ask.oneOf("return", "change", "percent", "margin", "profit", "worth", "total"); {
	case wanted == "return", wanted == "change", wanted == "percent", (wanted == "profit" || isLoss) && s.take("Percentage") != nil:
		return share(gain, cost).labelled(label + " on cost")
	case wanted == "margin":
		s.take("Percentage")
		return share(gain, proceeds).labelled("Margin")
	case wanted == "profit", isLoss:
		if !held.isCounted && held.byPrice && held.coin != nil {
			label += " on each " + held.coin.Code
		}
		return gain.labelled(label)
	case wanted == "worth" && !s.cues["paying"], wanted == "total" && s.ts.Has("have"):
		return proceeds.labelled("Worth").when(held.isCounted && !s.ts.Has("sold") && !s.cues["past"])
	}
	return value{}
}

// outcome is what the part that was sold had cost, and what it fetched. With no sale, it is all at today's price.
func (s *problem) outcome(held lot) (cost, proceeds value) {
	sale := s.take("Sale")
	if sale == nil {
		if held.coin == nil || !held.isCounted && !held.byPrice {
			return value{}, value{}
		}
		coins := value{kind: amount, t: held.count.t, unit: held.coin}
		// A move with nothing to start from could be since the purchase, or from today.
		return held.cost, worth(coins).when(!s.says("Move") && s.suppose(coins))
	}
	// "It is now 3000" is a price if the purchase gave one, and "it is worth 3000" a total if the purchase gave that.
	isSingle := held.count.t.isOne()
	if now := sale.get("now"); now.ok() {
		return held.cost, counting(held.count, s.inCash(now)).when(held.byPrice || isSingle)
	}
	if all := sale.get("worth"); all.ok() {
		return held.cost, s.inCash(all).when(!held.byPrice || isSingle)
	}
	sold, ok := s.readLot(sale, held)
	switch {
	case !ok, !held.isCounted && (sold.isCounted || held.coin != nil && sold.byPrice && !held.byPrice),
		held.byPrice && !sold.byPrice && !isSingle && s.isNear(sold.cost, over(held.cost, held.count)):
		return value{}, value{}
	case sold.count.t != held.count.t:
		left := minus(held.count, sold.count).t.exact()
		return times(over(held.cost, held.count), sold.count).when(left != nil && left.Sign() >= 0), sold.cost
	}
	return held.cost, sold.cost
}

// isNear spots "bought 10 at $50 and sold for $60", where the total is so near the price that it may be one too.
func (s *problem) isNear(total, price value) bool {
	ratio := over(total, price).t.exact()
	if ratio == nil {
		return true
	}
	size, _ := ratio.Float64()
	return size < 2
}

func (r *reader) namesSeveralThings() bool {
	thing := ""
	for at, word := range r.words {
		if r.isNoun(at) && thing != "" && singular(word) != thing {
			return true
		} else if r.isNoun(at) {
			thing = singular(word)
		}
	}
	return false
}
