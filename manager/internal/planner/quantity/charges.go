package quantity

import (
	"cmp"
	"slices"
	"strings"
)

// charge is a tax, tip, fee or discount.
type charge struct {
	name string
	// size is a percentage or an amount. flat is the 30 cents of "2.9% plus 30 cents".
	size, flat value
	// way is the word that led it: "after", "including" and so on.
	way string
	// op adds it or takes it off. isGuess says that the request does not show which.
	op      string
	isGuess bool
	// isAskedFor says that it is part of the question, and not of what is given.
	isAskedFor bool
}

func (s *problem) charges(ask *statement, wanted string, start value) []charge {
	var all []charge
	for _, st := range s.takeAll("Charge") {
		c := charge{name: cmp.Or(st.get("name").name, st.oneOf(tip, discount, markup, tax, fee)), size: st.get("size"), flat: st.get("flat")}
		c.way = st.oneOf("add", "subtract", "remove", "including", "before", "after", "with")
		if c.way == "including" || c.way == "add" {
			st.has("with") // "with 20% VAT included", "with 6% tax on top"
		}
		at := slices.Index(s.statements, st)
		c.isAskedFor = at > 0 && s.statements[at-1] == ask
		all = append(all, c)
	}
	// The question may name the charge, and leave its rate to stand alone: "the VAT on 50 at 20%".
	if len(all) == 0 && wanted == "charge" {
		c := charge{name: cmp.Or(ask.get("name").name, ask.oneOf(tip)), size: s.value("Rate")}
		if !c.size.ok() && c.name == tip && !s.ts.Has("%|percent") {
			c.size = percentOf(number("18"))
			c.size.t = c.size.t.noting("No rate was given, so a tip of 18% is assumed.")
		}
		all = append(all, c)
	}
	for i := range all {
		all[i].op, all[i].isGuess = s.direction(all[i], start)
	}
	return all
}

// direction says whether a charge adds to an amount. A tax or a fee adds to what one pays, and comes off what one gets.
func (s *problem) direction(c charge, start value) (op string, isGuess bool) {
	isPrice := s.cues["priced"] && !start.isCoin() || start.t.op == "*"
	pays := s.cues["paying"] || s.ts.Has("cost|costs|owe", "i|we need|want $|€|£? #") && !s.cues["receiving"] || c.name == tax && isPrice
	receives := s.cues["receiving"] || c.name == fee && (s.says("In") || s.cues["converted"]) && !pays
	switch {
	case c.name == discount:
		return "-", false
	case c.way == "add":
		return "+", false
	case c.way == "subtract":
		return "-", c.name == salesTax || c.name == tip
	case c.name == incomeTax, c.way == "remove" && c.name == fee:
		return "-", false
	case c.way == "remove":
		return "+", c.name != salesTax
	case c.name != tax && c.name != fee, pays && !receives:
		return "+", false
	case receives && !pays:
		return "-", false
	case c.name == tax && c.way != "after", c.way == "including":
		return "+", receives
	}
	return "-", c.name == tax || c.way != "after" || pays || s.ts.Has("price")
}

func (c charge) appliedTo(v value) value {
	if c.size.kind == percent && v.kind != amount {
		return value{}
	}
	if v = add(v, c.op, c.size); c.flat.ok() {
		return add(v, c.op, c.flat)
	}
	return v
}

func (c charge) undoneFrom(v value) value {
	if c.flat.ok() {
		v = undo(c.op)(v, c.flat)
	}
	return undo(c.op)(v, c.size)
}

// isUndone spots "remove 20% VAT from 120" and "what is 120 without 20% VAT".
func (c charge) isUndone(s *problem) bool {
	isAsked := c.isAskedFor || !s.cues["told"] && !s.says("Ask") && (s.ts.Opens("what|how") || s.ts.Has("without"))
	return c.way == "remove" && c.name == salesTax || c.way == "before" && isAsked && (c.name == salesTax || !s.says("In"))
}

// isStillToApply rules out a charge that the amount has had, as in "I paid $80 after 20% off, what did I pay?", and one
// that is not asked for.
func (s *problem) isStillToApply(c charge, wanted string) bool {
	after, _, hasAfter := s.ts.Find("after")
	question, _, hasQuestion := s.ts.Find("what|how")
	switch {
	case c.way == "after" && hasAfter && hasQuestion && 0 < after && after < question && !s.ts[after-1].In(clauseEnds):
		return false
	case c.name == salesTax && s.ts.Has("# gross", "gross price|amount|total? of|is|was|:|=? $|€|£? #"):
		return false
	case c.way == "before":
		return wanted != "" || s.cues["told"]
	}
	// "$1000 plus a 2% fee" buys no more than $1000 does.
	return c.name != fee || c.op != "+" || !s.says("In") || !s.ts.Has("can|could i|we buy|get")
}

func (s *problem) checkSign(v value, c charge) {
	added, taken := c, c
	added.op, taken.op = "+", "-"
	switch {
	case !c.isGuess:
	case c.way == "subtract" || c.way == "remove":
		s.askWhich("Is the "+c.name+" already in that amount, or a share of it to take off?", 1, added.undoneFrom(v).labelled("Already in it"), taken.appliedTo(v).labelled("Taken off"))
	default:
		s.askWhich("Is the "+c.name+" added to that amount, or taken from it?", 1, added.appliedTo(v).labelled("Added"), taken.appliedTo(v).labelled("Taken off"))
	}
}

// checkOrder asks where a percentage may or may not be meant to cover an earlier charge, as a tip may the tax.
func (s *problem) checkOrder(v value, charges []charge) {
	for i := 1; i < len(charges) && !s.cues["then"]; i++ {
		a, b := charges[i-1], charges[i]
		if b.size.kind == percent && a.name != discount && a.name != markup && (b.name != discount || a.size.kind != percent) {
			s.askWhich("Is the "+b.name+" worked out before the "+a.name+", or after it?", 2,
				add(a.appliedTo(v), b.op, times(b.size, v)).labelled("Before it"), b.appliedTo(a.appliedTo(v)).labelled("After it"))
		}
	}
}

// original is the amount before its charges and changes.
func (s *problem) original(v value, charges []charge) value {
	s.checkOrder(v, charges)
	for _, c := range slices.Backward(charges) {
		if c.way == "add" || c.way == "subtract" || c.way == "before" && !c.isUndone(s) {
			return value{}
		}
		if s.take("Net") != nil && c.name != salesTax {
			c.op, c.isGuess = "-", false
		}
		if c.isGuess && c.name == fee {
			s.ask("Was the fee added to the original amount, or taken from it? Say what was paid, or what was received.")
		} else if c.isGuess {
			c.op = "+"
		}
		v = c.undoneFrom(v).labelled("Before the " + c.name)
	}
	if move := s.take("Move"); move != nil && len(charges) == 0 {
		return undo(move.sign())(v, move.get("size")).labelled("Before the change")
	}
	return v.when(len(charges) > 0 && !s.says("Move"))
}

// beforeSaving is the full price in "I saved $27 with a 12% coupon".
func beforeSaving(saved value, charges []charge) value {
	if len(charges) != 1 || charges[0].name != discount || charges[0].size.kind != percent {
		return value{}
	}
	return over(saved, charges[0].size).labelled("Before the discount")
}

// chargeAlone is the amount of the one charge.
func (s *problem) chargeAlone(v value, charges []charge, ask *statement, paid bool) value {
	if len(charges) != 1 || charges[0].size.kind != percent || charges[0].name == "" {
		return value{}
	}
	c := charges[0]
	if name := cmp.Or(ask.get("name").name, ask.oneOf(tip, discount), c.name); name != c.name && (!strings.HasSuffix(name, tax) || !strings.HasSuffix(c.name, tax)) {
		return value{}
	}
	if c.isGuess {
		c.op = "+"
	}
	part, within := times(c.size, v), times(c.size, c.undoneFrom(v))
	wasDiscounted := c.name == discount && (paid || s.ts.Has("paid", "sale|discounted|reduced|final price"))
	switch {
	case ask.has("within"), c.name == salesTax && s.ts.Has("gross"), c.way == "including", c.way == "after", wasDiscounted:
		part = within.when(!c.flat.ok())
	case c.way == "with" && (c.name == salesTax || paid):
		s.askWhich("Is the "+c.name+" already in that amount?", 1, within.labelled("Already in it"), part.labelled("On top of it"))
	case c.flat.ok():
		part = plus(part, c.flat)
	}
	// "a 20% tip on $80, split 4 ways" is asked by someone who has to pay it all.
	if heads := s.value("Split"); heads.ok() {
		return over(c.appliedTo(v), heads).labelled("Each, with the " + c.name).when(c.way == "" && s.statements[len(s.statements)-1].role == "Split")
	}
	// "a 20% discount on $80" may ask for the price, so the label says which it is.
	return part.labelled(strings.ToUpper(c.name[:1]) + c.name[1:])
}
