package quantity

import "souk/manager/internal/planner/lex"

var stablecoins = lex.Words("USDC USDT DAI EURC PYUSD USDE")

// solvePortfolio gives one holding's share of all.
func solvePortfolio(s *problem, ask *statement) value {
	coin := ask.get("coin")
	isCash, isStable, isRest := ask.has("cash"), ask.has("stable"), ask.has("not")
	var all, own []value
	for _, st := range s.takeAll("Value") {
		if !st.has("item") && s.cues[vague] || !st.isMoney() || st.bare || st.t.op == "+" {
			return value{}
		}
		// "$3000 of BTC" is held as BTC, and is worth what it says.
		v := worth(st.value)
		if e := st.t.exchange; e != nil && st.isCoin() {
			v = worth(value{kind: amount, t: st.t.args[0], unit: moneyUnit(e.from)})
		}
		if all = append(all, v); isRest != (isCash && st.isCash() || isStable && stablecoins[st.unit.Code] || st.unit.measures(coin.unit)) {
			own = append(own, v)
		}
	}
	s.take("Percentage")
	if !ask.has("portion") || len(own) == 0 || len(all) < 2 || !s.suppose(value{}) {
		return value{}
	}
	name := "cash"
	if isStable {
		name = "stablecoins"
	} else if !isCash {
		name = coin.unit.Code
	}
	if isRest {
		name = "all but " + name
	}
	return share(total(own...), total(all...)).labelled("Share of " + name)
}
