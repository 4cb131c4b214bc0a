package quantity

import (
	"slices"

	"souk/manager/internal/planner/currency"
	"souk/manager/internal/planner/lex"
)

// The kinds of charge, as an answer names them.
const (
	salesTax  = "sales tax"
	incomeTax = "income tax"
	tax       = "tax"
	tip       = "tip"
	discount  = "discount"
	markup    = "markup"
	shipping  = "shipping"
	fee       = "fee"
)

// solveTotal starts from an amount, and applies each charge, step, split and conversion in turn.
func solveTotal(s *problem, ask *statement) value {
	wanted := ask.oneOf("worth", "total", "left", "each", "original", "charge", "percent", "profit", "loss", "length", "until", "since", "owed", "nights", "speed")
	if saved := s.value("Saved"); saved.ok() {
		return beforeSaving(saved, s.charges(ask, wanted, saved)).when(wanted == "original" && !s.ts.Has("and"))
	}
	start, paid := s.subject(ask, wanted)
	// "The rest" needs something that was taken, and a name beside a coin's price may be an exchange's.
	if !start.ok() || !s.suppose(start) || ask.has("rest") && !s.says("Step", "Part") || start.bare && (s.cues[naming] || s.cues[vague]) {
		return value{}
	}
	paid = paid || s.ts.Has("i|we paid") || wanted == "charge" && s.ts.Has("came to", "got it|them for") && s.ts.Has("was|did")
	charges := s.charges(ask, wanted, start)
	switch {
	case wanted == "charge":
		return s.chargeAlone(start, charges, ask, paid)
	case wanted == "worth" && (paid || s.cues["past"]) && start.isCash() && len(charges) > 0: // Before the charge, or after it?
		return value{}
	case ask.has("gross") && slices.ContainsFunc(charges, func(c charge) bool { return c.op == "-" }): // What there was before them.
		return s.original(start, charges).when(!slices.ContainsFunc(charges, func(c charge) bool { return c.way != "after" }))
	case ask.has("net") && !slices.ContainsFunc(charges, func(c charge) bool { return c.name == salesTax || c.way == "including" }):
		return s.run(start, charges, "total").when(!slices.ContainsFunc(charges, func(c charge) bool { return c.op != "-" })) // What is left after them.
	case wanted == "original", wanted != "total" && len(charges) == 1 && charges[0].isUndone(s):
		return s.original(start, charges)
	}
	if wanted != "left" && slices.ContainsFunc(s.statements, func(st *statement) bool { return st.mentions("cost") }) {
		return value{} // "I bought a pen for $2 and a book for $9" takes nothing off.
	}
	v := s.run(start, charges, wanted)
	if v.kind == date && s.it.source != nil && !s.cues["dated"] && s.ts.Has("ago") { // After a price, it is that day's.
		return value{}
	}
	if v.isCoin() && !s.says("In") && s.says("Charge") && s.ts.Has("sell|sold|selling") {
		v = worth(v)
	}
	if wanted == "left" && v.kind == date { // "How many days are left?"
		wanted = "until"
	}
	switch wanted {
	case "worth", "total":
		if v.isCoin() && !s.says("In") && (wanted == "worth" || s.ts.Has("cost|price|value|pay|buy")) {
			v = worth(v)
		}
	case "percent":
		return ratioAsPercent(v).when(v.computed)
	case "profit", "loss":
		return s.gainOnHolding(start, v, wanted)
	case "length":
		return v.when(v.is(dimTime) || v.is(dimLength) && s.says("In"))
	case "nights":
		return v.when(start.name == "dates" && v.t == start.t)
	case "speed":
		return v.when(v.unit.is(dimLength) && v.per.is(dimTime))
	case "until":
		return forwards([]value{dateValue(oneDay(s.today(), 0)), v}).when(v.kind == date)
	case "since":
		return forwards([]value{v, dateValue(oneDay(s.today(), 0))}).when(v.kind == date)
	case "owed":
		return minus(s.value("Tendered"), v).labelled("Change").when(v.isCash() || v.isNumber())
	case "left":
		return v.labelled("Left").when(s.says("Step", "Part", "Charge", "Move", "Budget"))
	case "each":
		return v.when(s.says("Split"))
	}
	if s.cues["shared"] && !s.says("Split") {
		return value{}
	}
	return v
}

// run applies the statements in the order of the request, except that a bill is split after its charges.
func (s *problem) run(v value, charges []charge, wanted string) value {
	var heads value
	split := func() {
		if heads.ok() {
			n, whole := heads.t.whole()
			v, heads = over(v, heads).labelled("Each").when(whole && n > 0), value{}
		}
	}
	s.checkOrder(v, charges)
	hasBegun := !s.says("Value")
	for i, st := range s.statements {
		switch st.role {
		case "Value":
			hasBegun = true
		case "Charge":
			if len(charges) == 0 {
				return value{}
			}
			c := charges[0]
			charges = charges[1:]
			if c.way == "including" && !c.isAskedFor && (wanted != "total" && wanted != "worth" || !v.isCoin()) {
				s.askWhich("Is the "+c.name+" already in that amount, or still to be added?", 1,
					c.undoneFrom(v).labelled("Already in it"), c.appliedTo(v).labelled("Added"))
			}
			if !s.isStillToApply(c, wanted) {
				return value{}
			}
			s.checkSign(v, c)
			v = c.appliedTo(v).labelled("After the " + c.name)
		case "Split":
			if !s.takeSplit(st, v, wanted) || heads.ok() {
				return value{}
			}
			heads = st.value
		case "Part": // "I sold a third of my 6 ETH"
			v, st.taken = minus(v, times(v, st.value)), wanted == "left" || s.ts.Has("rest|remainder|left|remains")
		case "Step":
			if !hasBegun || !s.isPlainStep(i, wanted) {
				return value{}
			}
			split()
			v, st.taken = step(v, st), true
		case "Move":
			// After a profit on a coin, "if it drops" means the coin.
			if v.t == s.it.t && v.source == nil && len(currency.Find(lex.Scan(s.results[len(s.results)-1].Request))) > 1 {
				return value{}
			}
			if !st.taken {
				v, st.taken = moved(v, st).labelled("After the change"), true
			}
		case "In":
			if hasBegun && slices.ContainsFunc(s.statements[i:], func(later *statement) bool { return later.role == "Step" }) && !s.ts.Has("how many") {
				v = v.in(st.unit).when(st.unit.size == nil || !st.isMoney())
			}
		}
		if !v.ok() {
			return value{}
		}
	}
	// "the total, split 4 ways" and "the total and each share" cannot be told apart, so the share is named as such.
	if split(); s.cues["charged"] && !s.says("Charge") || wanted == "total" && !v.computed && !v.isCoin() && !s.says("In") {
		return value{}
	}
	return v
}

// takeSplit says whether an amount is surely to be shared among as many as a statement gives.
func (s *problem) takeSplit(split *statement, v value, wanted string) bool {
	switch {
	case v.per.is(dimCount):
	case split.has("unsaid") && wanted != "each" && !s.ts.Has("split|splitting|share|sharing"): // "$100 for 4 people"
	case wanted == "total" && s.ts.Has("total|altogether") && !s.ts.Has("each|per|apiece"): // The share is not what is asked for.
	case s.ts.Has("tip|fee|charge|tax each|per|apiece"): // The charge is not shared.
	case split.t.op != "+" && s.ts.Has(withSpeaker...): // The speaker may be among them, or one more.
	default:
		split.taken = true
	}
	return split.taken
}

var withSpeaker = []string{"me|i|myself|us|we and|with my|our? #", "with my|our? # friends|others|people|other", "and me|myself", "friends|others and i"}

// isPlainStep says whether the statement at an index has only one reading, as an operation on the running total.
func (s *problem) isPlainStep(at int, wanted string) bool {
	st, before := s.statements[at], ""
	if at > 0 {
		before = s.statements[at-1].role
	}
	switch {
	case before == "Charge" && s.ts.Has("%|percent plus|+|and") && s.ts.Has("fee|fees|commission"): // It may be part of the fee.
	case st.has("debt") && !s.ts.Has("net|left"):
	case st.mentions("spent") && st.mentions("minus") && !s.asksForRest(wanted):
	case st.mentions("spent") && s.cues["paying"] && wanted != "left": // "I spent $20 and spent $30" adds up.
	case st.has("joined") && (before == "Value" || before == "Step"): // "the sum of 3 and 4 divided by 2"
	default:
		return true
	}
	return false
}

// asksForRest says whether the question is about what remains of a holding, and not about the part that went.
func (s *problem) asksForRest(wanted string) bool {
	question, _, _ := s.ts.Find("what|how")
	isAlreadyLess := s.ts[:question].Has("left|still|remaining")
	isAnothers := s.ts[question:].Has("does|he|she|they") || s.ts[:question].Has("has") && s.ts[question:].Has("i|we") && !s.ts[:question].Has("i|we|my|our")
	return !isAlreadyLess && !isAnothers && (wanted == "left" || !s.ts[question:].Has("get|got|receive|received|make|made|proceeds|fetch|that") || s.ts.Has("rest|remainder"))
}

func step(v value, st *statement) value {
	isSpent := st.has("spent")
	if coin := st.get("coin"); st.has("hours") && v.per == nil || coin.ok() && !coin.unit.measures(v.unit) {
		return value{}
	}
	if cost := st.get("cost"); cost.ok() {
		return minus(v, cost).when(v.isCash() && cost.isCash())
	}
	for minuses := slices.DeleteFunc(slices.Clone(st.details), func(f fact) bool { return f.role != "minus" }); len(minuses) > 1; minuses = minuses[1:] {
		v = minus(v, st.get("minus")) // "I spent $20 on stamps and $9 on milk"
	}
	for role, op := range map[string]func(a, b value) value{"plus": plus, "minus": minus, "times": times, "over": over} {
		by := st.get(role)
		switch {
		case !by.ok():
			continue
		case isSpent && by.fraction && by.isNumber(): // "sold half"
			by = times(v, by)
		case isSpent && by.isNumber():
			by.unit = v.unit
		}
		// Buying a coin with what one has is an exchange, and no gain.
		return op(v, by).when(!isSpent || by.kind == percent || role == "minus" && by.isCash() && v.isCash() || by.unit.measures(v.unit))
	}
	switch st.oneOf("double", "triple", "halve", "square", "root") {
	case "double":
		return multiple(v, number("2"))
	case "triple":
		return multiple(v, number("3"))
	case "halve":
		return over(v, number("2"))
	case "square":
		return raise(v, number("2"))
	case "root":
		return call("sqrt", v)
	}
	return value{}
}

// moved is a value after "rises 5%", "drops by $20" or "doubles".
func moved(v value, move *statement) value {
	if size := move.get("size"); size.ok() {
		return changeBy(move.sign())(v, size)
	}
	return step(v, move)
}

// gainOnHolding is what a supposed change would add to a holding, or take from it.
func (s *problem) gainOnHolding(start, end value, wanted string) value {
	if len(s.prices) > 0 && !s.says("Step", "Charge", "Split") {
		if s.ts.Has("sold|bought|paid") { // The price of a past trade is no supposition.
			return value{}
		}
		if start.isCoin() {
			start = worth(start)
		}
		end = start
		start.t = start.t.rewrite(func(t *term) *term {
			if t.exchange != nil {
				t.exchange = &exchange{from: t.exchange.from, to: t.exchange.to, actual: true}
			}
			return t
		})
	} else if !s.says("Move") {
		return value{}
	}
	if wanted == "loss" {
		return minus(start, end).labelled("Loss")
	}
	return minus(end, start).labelled("Gain")
}
