package quantity

import (
	"slices"

	"souk/manager/internal/plan"
)

// forms are the operations that lead with their names.
var forms = map[string][]rule{
	"List": patterns(`
		numbers|values|figures? :? Items
		these|those|my|following|this? test|exam? (numbers|values|figures|scores|grades|marks|prices|list|set | Noun) :|,|of? Items
		these|following : Items
		lparen Items rparen
		(them|both|those | both|those|these? results|prices|answers | both of them) Them`),
	"Items": patterns("Item Comma Item {Comma Item} | Plain Plain {Comma? Plain}"),
	"Plain": {{"Number", func(a []value) value { return a[0].when(!a[0].unsure) }}},
	"Comma": patterns(",|; and? | and"),
	"Item":  {{"Portion", func(a []value) value { return a[0].when(!a[0].unsure && !a[0].open) }}},
	"Call": {
		{"sqrt lparen Sum rparen", function("sqrt")},
		{"cbrt lparen Sum rparen", function("cbrt")},
		{"root lparen Sum , Sum rparen", function("root")},
		{"abs lparen Sum rparen", typed("abs")},
		{"floor lparen Sum rparen", typed("floor")},
		{"ceil lparen Sum rparen", typed("ceil")},
		{"round lparen Sum [, Sum] rparen", function("round")},
		{"log lparen Sum [, Sum] rparen", function("log")},
		{"log Touches Number lparen Sum rparen", swapped(logarithm)},
		{"ln lparen Sum rparen", function("ln")},
		{"exp lparen Sum rparen", function("exp")},
		{"deg lparen Sum rparen", function("deg")},
		{"Angular lparen Sum rparen", angular},
		{"Aggregate lparen Sum {, Sum} rparen", aggregate},
	},
	"Function": {
		{"(square|squared|sq root|route|roots | sqrt|root) of|for? Signed", function("sqrt")},
		{"(cube|cubed|cubic root | cbrt) of? Signed", function("cbrt")},
		{"Ordinal root of? Signed", swapped(func(x, n value) value { return call("root", x, n) })},
		{"Ordinal power of Signed", swapped(raise)},
		{"square of? Signed", with(raise, "2")},
		{"cube of? Signed", with(raise, "3")},
		{"factorial of? Signed", function("!")},
		{"(abs | absolute value) of? Signed", typed("abs")},
		{"reciprocal|inverse of Signed", func(a []value) value { return over(number("1"), a[0]) }},
		{"(ln | natural log|logarithm) of? Signed", function("ln")},
		{"log|logarithm to? base Postfix of Signed", swapped(logarithm)},
		{"log|logarithm Touches Number of? Signed", swapped(logarithm)},
		{"log|logarithm of? Signed to|in|with? base Postfix", function("log")},
		{"log|logarithm of? Signed", function("log")},
		{"antilog|antilogarithm of? Signed", func(a []value) value { return raise(number("10"), a[0]) }},
		{"exp of? Signed", function("exp")},
		{"floor of Signed", typed("floor")},
		{"ceil|ceiling of Signed", typed("ceil")},
		{"Angular of? Signed", angular},
	},
	"Angular": patterns(`sin|sine @sin | cos|cosine @cos | tan|tangent @tan
		asin|arcsin|arcsine @asin | acos|arccos|arccosine @acos | atan|arctan|arctangent @atan`),
	"Aggregate": patterns(`(average|mean|avg | arithmetic mean) value|score|price? @avg | median value|score|price? @median
		max|maximum|largest|biggest|greatest|highest @max | min|minimum|smallest|lowest @min | range @range
		(gcd|gcf|hcf | greatest|highest common divisor|factor|denominator) @gcd | (lcm | least|lowest common multiple) @lcm
		sum|total @+ | product @* | sum total @+`),
	"Form": {
		{"Aggregate of|for|between|:? List", aggregate},
		{"(add|adding|addition|tally | sum|total up | add up|together) of|:? List together|up?", func(a []value) value { return total(a...) }},
		{"sum|total of Two numbers :|,? Item and Item", func(a []value) value { return total(a[1:]...) }},
		{"sum|total of Sum", func(a []value) value { return a[0].when(a[0].computed && a[0].t.op == "+") }},
		{"add|adding Product to|onto|with Item", swapped(plus)},
		{"take|knock Fraction off of? Item", swapped(changeBy("-"))},
		{"subtract|take|deduct|remove|minus|subtracting|knock away? Product away? from|off of? Item", swapped(minus)},
		{"(subtract Item by | subtraction of Item and) Item", infix(minus)},
		{"subtraction of Item from Item", swapped(minus)},
		{"difference between|of Sum and Item", difference},
		{"difference between|of Them", difference},
		{"increase|raise Sum by (Item | Fraction)", infix(changeBy("+"))},
		{"decrease|reduce|discount|lower|cut Sum by (Item | Fraction)", infix(changeBy("-"))},
		{"multiply|multiplying|times Sum by|with|to Item", infix(times)},
		{"multiply|multiplication together? of? List together?", func(a []value) value { return aggregate(slices.Insert(a, 0, value{name: "*"})) }},
		{"remainder of|when|if|from|for|after? you|i|we? divide|dividing? Portion is? (divided? by | /) Item", function("mod")},
		{"divide|dividing Sum by Item", infix(over)},
		{"quotient|ratio|division of Sum and|to|by Item", infix(over)},
		{"raise Sum to (power of? Signed | Ordinal power?)", infix(raise)},
		{"area|footage of|for? Rectangle", first},
		{"square footage of|for? Rectangle", func(a []value) value { return asArea(a[0], unitValue(units()["sqft"])) }},
		{"area of a? circle with|of a? radius of? Item", func(a []value) value { return times(number("pi"), times(a[0], a[0])).labelled("Area") }},
		{"circumference of a? circle with|of a? radius of? Item", func(a []value) value {
			return times(times(number("2"), number("pi")), a[0]).labelled("Circumference")
		}},
	},
	"Rectangle": {
		{"a|an|my? [Shape that|which? is|of|measuring?] (Measure | Figure) by|x|* (Measure | Figure) Shape?", rectangle},
		{"a|an|my? Shape that|which? is? (Measure | Figure) long|wide and|by (Measure | Figure) long|wide", rectangle},
	},
	"Shape": patterns("room|rectangle|floor|wall|garden|plot|field|rug|lot|area"),
	// Equation is a whole question, whose unknown may stand anywhere.
	"Equation": {
		{"What PercentWord of Sum is|are|equals|makes Sum", swapped(share)},
		{"What PercentWord is|are|does? Sum make|represent? (out? of | from) Sum", infix(share)},
		{"Sum is|are|equals|makes What PercentWord out? of Sum", infix(share)},
		{"Number of Number as|in a? PercentWord", infix(share)},
		{"Sum as a? PercentWord of Sum", infix(share)},
		{"What PercentWord of Sum (does|do Sum make up? | does|do Sum represent)", swapped(share)},
		{"PercentWord of|for? Sum out of Sum", infix(share)},
		{"PercentWord of Sum that is Sum", swapped(share)},
		{"Part of Unknown is|equals|gives|=|makes Sum", swapped(over)},
		{"Sum is|equals Part of Unknown", infix(over)},
		{"if? Part of (a|some? number|amount|value|price|total | something|x) is|equals|= Sum Stop? (what is | find) (it | that? number|amount|value|price|total|whole|x)", swapped(over)},
		{"Sum ,? which? is|was Part of Owner? Whole Stop? (what | how much) is|was Owner? full|total|whole? (Again | AmountNoun | total|value|cost|goal|target) price|value|cost|amount?", infix(over)},
		{"if? Percent is|equals|= Sum Stop? (what is | find) (total|whole | whole|full amount)", swapped(over)},
		{"Sum is What PercentWord more|higher|greater|bigger|larger than Sum", swapped(increase)},
		{"Sum is What PercentWord less|lower|smaller|cheaper than Sum", swapped(decrease)},
		{"by? (What PercentWord | how much) more|higher|greater|bigger|larger is Sum than Sum ,? in|as a? PercentWord", swapped(increase)},
		{"by? What PercentWord (more|higher|greater|bigger|larger is Sum | is Sum more|higher|greater|bigger|larger) than Sum", swapped(increase)},
		{"by? What PercentWord (less|lower|smaller|cheaper is Sum | is Sum less|lower|smaller|cheaper) than Sum", swapped(decrease)},
		{"how much more|higher|greater|bigger|larger is Sum than Sum", infix(minus)},
		{"how much less|lower|smaller|cheaper is Sum than Sum", swapped(minus)},
		{"if? Sum is Part of (a|some? number|amount|value|price|total | something|x) Stop? (what is | find) (it | that? number|amount|value|price|total|whole|x)", infix(over)},
		{"which|what number? is bigger|larger|greater|higher|largest|biggest ,|:? Item {, Item} ,? or Item", typed("max")},
		{"which|what number? is smaller|lower|less|smallest|lowest ,|:? Item {, Item} ,? or Item", typed("min")},
		{"by? (how much|far | What PercentWord) does|would|must Coin (need|have to)? (rise|gain|climb|grow|increase | go up) to (reach|hit | get to)? Tag", towards(increase)},
		{"by? (how much|far | What PercentWord) does|would|must Coin (need|have to)? (fall|drop | go down) to (reach|hit | get to)? Tag", towards(decrease)},
		{"how far is Coin away? from Tag", towards(func(price, goal value) value { return minus(goal, price) })},
		{"if? a number (increased|raised by | plus) Percent is|equals|gives|becomes Sum Stop? (what is | find) (it | original|that? number)", swapped(undo("+"))},
		{"if? a number (decreased|reduced by | minus) Percent is|equals|gives|becomes Sum Stop? (what is | find) (it | original|that? number)", swapped(undo("-"))},
		{"if? Offer Stop? (how much | what) (is|does|do|are|for)? (price|cost)? (each|apiece | (each|per | AnyOne) (Again | AnyOne | item|unit)?) cost?", func(a []value) value {
			return a[0].when(a[0].per == nil)
		}},
		{"if? Offer Stop? (how much | what) (is|do|are|for|would|will) (Number Again? | Measure [of Again]) cost|be?", func(a []value) value {
			return times(a[0], a[1]).when(a[0].per == nil && a[1].isNumber() || a[0].per.measures(a[1].unit))
		}},
		{"Sum is Percent more|higher|greater than Unknown", infix(undo("+"))},
		{"Sum is Percent less|lower|smaller than Unknown", infix(undo("-"))},
		{"if? Data :? Items Stop? (what is | find|calculate|give me?) my|their? Aggregate grade|mark? [of them|these|those]", func(a []value) value {
			return aggregate(slices.Concat(a[len(a)-1:], a[:len(a)-1]))
		}},
		{"if? Me earn|make|have Sum [a|per month] Stop? and? Me? spend|spent|pay|save|saved Sum [on|for|in (Thing | AmountNoun)] Stop? What PercentWord [of my (Income | money)] is that|this", func(a []value) value {
			if a[1].per == nil {
				a[1].per = a[0].per
			}
			return share(a[1], a[0])
		}},
		{"Unknown (times|*|x | multiplied by) Item is|equals|=|gives|makes Sum", swapped(over)},
		{"Item (times|*|x | multiplied by) Unknown is|equals|=|gives|makes Sum", swapped(over)},
		{"Unknown plus|+ Item is|equals|=|gives|makes Sum", swapped(undo("+"))},
		{"Unknown minus|- Item is|equals|=|gives|makes Sum", swapped(undo("-"))},
		{"Item plus|+ Unknown is|equals|=|gives|makes Sum", swapped(minus)},
		{"how many times does|can|will|would|do? Sum go|goes|fit|fits into|in Sum", swapped(over)},
		{"how many Number s? are? there? in Sum", func(a []value) value { return over(a[1], a[0]).when(a[1].isNumber()) }},
		{"is Sum evenly? divisible by Sum", func(a []value) value {
			v := call("mod", a...)
			v.figure = &plan.Figure{Form: plan.FormRemainder}
			return v
		}},
		{"Items (added together|up? | summed)", func(a []value) value { return total(a...) }},
		{"what (is|are Number and Number | do|does Number and Number make|equal)", infix(plus)},
		{"how (many|much PlainUnit is|are|in | big|large is) Rectangle", func(a []value) value { return asArea(a[len(a)-1], a[0]) }},
	},
	"Data": patterns("Me scored|got|have | my|these? test|exam? (numbers|values|scores|grades|marks|prices | Noun) are|were? | given|for | Start"),
	// An Offer is the price of one of several.
	"Offer": {
		{"(it costs|is | Me paid|pay)? Tag for Goods", infix(over)},
		{"(a Noun of)? Goods (for|cost|costs) Tag", swapped(over)},
	},
	"Goods":   patterns("Measure [of Thing] | Number Noun?"),
	"Whole":   patterns("full|total|whole? (Thing AmountNoun? | AmountNoun | total|value|cost|goal|target)"),
	"What":    patterns("what|which | how many|much"),
	"Unknown": patterns("what number|amount|value|price? | which number"),
	"Part":    {{"Percent", first}, {"Fraction", first}},
}
