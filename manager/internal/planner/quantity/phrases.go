package quantity

import "strings"

// phrases are the things that a request can state or ask. A role with a capital opens a statement, and the other roles
// after it are its details, or else cues (see problem.go).
var phrases = map[string][]rule{
	"Phrase": patterns(`
		Subject
		Question
		Conversion
		Adjustment
		Trade
		Supposition
		Change
		Interest`),

	"Subject": patterns(`
		Sum:Value
		(my|our|a Fiat:Value | Fiat:Value currency|money)
		Cash:Value Each @unit
		@List (sold|went for | (Periodic:per (Thing | AmountNoun))? are|were)? Listed
		Owner? last? Figure:Size Noun? (Noun | scores|grades|marks|numbers|values|prices|payments)
		Owner? Thing? budget (Copula | of)? Cash:Budget @told
		Cash:Budget budget
		Me? paid|pay|paying (with | using) a? Cash:Tendered bill|note?
		Owner? Noun handed|gave me|us a? Tag:Tendered bill|note?
		Me? (handed|gave (over | them|him|her | Thing)? a? Cash:Tendered bill|note?)
		another Asset:Value @item
		Measure:Value (per|a|each) Noun
		Cash:Value (gross | net @before | Noun)
		Me made Cash:Value (in? profit|gains) @told @receiving
		on Day:Value
		Owner? (pre -? ChargeWord | gross|original|list|full) (Income | Priced | amount) Copula Sum:Value @before @told
		net price Copula Sum:Value @before @told @paying
		Me? (cash|cashing|cashed out) Asset:Value @told @receiving @priced
		Hours:Value
		Stay:Value
		Me? sold Line:Value @told @receiving
		(is|was dated | dated) Day:Value
		Equation:Value @asked
		Holdings
		Me? Has (Sum:Value @item | Stake:Value @item | Holdings) Kept? @told
		(my|our Noun? Account is|has|holds|contains|: | my|our? Account of|with | with|holding|own|hold|have) (Asset:Value @item | Holdings) Kept? @told
		(take|start|starting|begin with? | Me start|started with) Sum:Value
		Owner? Adjective? Priced Copula (Sum:Value @item) Before? @told @paying
		Owner? Adjective? (Thing | Priced) (costs|cost|costing | is|was? priced|listed at | sells|retails for) Sum:Value @item Before? @told @paying
		Owner? Adjective? (Thing | AmountNoun) Copula Sum:Value Before? @told
		(it|they costs|cost | it comes|came to) Sum:Value Before? @told @paying
		it is|was Cash:Value Before? @told
		Owner? Adjective? Income Copula Sum:Value Before? @told @receiving
		(Owner? Adjective? Income of Sum:Value | Owner? Sum:Value Income) @receiving
		Me (earn|make|earned|made|win|won|inherit|inherited|received|receive | get|am|are paid) Sum:Value Before? @told @receiving
		Me paid|pay Sum:Value @item @paid [for Owner? Thing] @told @paying
		Me spent|spend Sum:Value @item [on|for Owner? Thing] @told @paying
		Me? (bought|buy|ordered|order|got|grabbed|buying | picked up | am|are buying) (Sum:Value @item @bought | Holdings) @told @paying
		Me? bought|buy|got|buying Owner? Thing for|at Cash:Value @item @paid @told @paying
		Me? am|are? sell|selling|sold|withdraw|withdrawing|send|sending|transfer|transferring|wiring Asset:Value @told @receiving @priced
		Me? got|scored|get|score|answered Score:Value [right|correct|correctly] [on|in Owner? Noun? Thing] @told
		Me weigh|am|ran|run|walked|walk|drove|drive Measure:Value tall? @told
		(Me need|have|want to pay|send | Me owe Owner? Thing? | Owner Thing owes|sent|paid me|us) Asset:Value @told
		Owner? Thing is|was|are on sale for|at Cash:Value @told @paying
		Owner? gross (price|amount|total)? Copula? Sum:Value @told
		Owner? Priced (with|including|after) ChargeWord Copula Sum:Value @after @told @paying
		Me? save Sum:Value @told
		Me? work|worked Sum:Value @told @receiving
		Me? ran|run|walked|drove|cycled|travelled|traveled? Speed:Value @told
		it is Measure:Value outside? @told
		Owner? Thing (weighs|weighed|measures|says|reads) (Measure:Value | Cash:Value) @told
		Cash:Value (before|pre|excluding|ex|without) ChargeWord @before
		(Owner? Cash:Value Priced | Owner? Priced of Cash:Value) @paying
		Owner Thing (at|worth|for) Cash:Value @paying`),
	"Listed":   patterns("Item:item Comma Item:item {Comma Item:item} | Plain:item Plain:item Plain:item {Comma? Plain:item}"),
	"Holdings": patterns("Holding (Comma | +|plus) Holding {(Comma | +|plus) Holding}"),
	"Holding":  patterns("(Asset:Value | Stake:Value | Entry:Value) @item (in|of? cash)?"),
	"Me":       patterns("i|we|you have|had? also|only|now|still?"),
	"Has":      patterns("have|had|hold|own|got | have got | am|are holding"),
	"Kept":     patterns("in my|our|a Account | saved"),
	"Account":  patterns("crypto? portfolio|wallet|holdings|bag|stack|account|savings|position|stake"),
	"Owner":    patterns("a|an|my|our|this|that|these|those|his|her|their | The"),
	"Copula":   patterns("is|was|are|were|:|= | comes|came to | totals"),
	"Priced": patterns(`
		Thing? (price|bill|check|cost|invoice|subtotal|total|tab) [of|for Owner? Thing]
		dinner|lunch|meal|rent|order|item`),
	"Income":     patterns("salary|income|pay|wage|wages|paycheck|bonus|earnings|prize|winnings"),
	"AmountNoun": patterns("bill|check|tab|price|invoice|budget|amount|balance|purchase|order|item|meal|dinner|lunch|rent|payment|revenue|sales|pot|subtotal|prize"),
	"Adjective":  patterns("new|gross|listed|list|regular|sticker|whole|entire|current"),
	"Thing":      patterns("Noun Noun? | item|product|stock|share|room|something|test|exam|friend|card|gas|delivery|service|rent|dinner|lunch|meal|order | pair of Noun"),
	"Before":     patterns("(before|pre|excluding|ex|without) ChargeWord @before"),
	"Stop":       patterns(",|.|;|qmark then?"),
}

// parts are the typed pieces that only phrases use.
var parts = map[string][]rule{
	"Asset":  {{"Product", func(a []value) value { return a[0].when(a[0].isMoney() && !a[0].bare && !a[0].open) }}},
	"Stake":  {{"Cash invested? in Coin", heldAs}},
	"Quoted": {{"Fiat (is|was|=|at | is at) Figure", moneyOf}},
	"Entry":  {{"Coin :? Figure Scale?", moneyOf}},
	"Hours":  {{"from|between? Clock (to|until|till|and|-) Clock", elapsed}, {"(starts|start|started | clocked? in) at? Clock and|,? (ends|end|ended|finish|finishes|finished|left | clocked? out) at? Clock", elapsed}},
	"Stay":   {{"Me? (arrive|arriving | check in) on? Day and|,? Me? (leave|leaving|depart | check? out) on? Day", forwards}},
	"Speed":  {{"Measure in Measure", func(a []value) value { return over(a[0], a[1]).when(a[0].is(dimLength) && a[1].is(dimTime)) }}},
	"Days":   {{"Number days?", func(a []value) value { return counted([]value{a[0], unitValue(units()["day"])}) }}},
	"Tenor":  {{"Figure -? Unit", counted}},
	"Party":  {{"me|myself|i and my? Number other?", func(a []value) value { return plus(a[0], number("1")) }}},
	"Coins":  {{"Money", func(a []value) value { return a[0].when(a[0].isCoin()) }}},
	"Cash":   {{"Money", func(a []value) value { return a[0].when(a[0].isCash()) }}},
	"Code":   {{"Currency", func(a []value) value { return a[0].when(strings.EqualFold(a[0].unit.Name, a[0].unit.Code)) }}},
	"Fiat":   {{"Currency", func(a []value) value { return a[0].when(a[0].isCash()) }}},
	// A Tag is a price, whose currency may go without saying.
	"Tag":    {{"Cash", first}, {"Figure", first}},
	"Score":  {{"Figure Noun? (out of | of | /) Figure Noun?", infix(over)}},
	"Day":    {{"Date", func(a []value) value { return a[0].when(a[0].period.Day) }}, {"now Today", first}},
	"Moment": {{"Date", first}, {"now Today", first}, {"q Touches Number", quarter}},
	"Since":  {{"Day Today", forwards}},
	"Until":  {{"Today Day", forwards}},
	"Later":  {{"Today Measure time?", infix(plus)}},
	"Span": {
		{"between Day and Day", eitherWay},
		{"from? Day to|until|till Day", eitherWay},
		{"until|till|til|to|before Until", first},
		{"since Since", first},
		{"in Date", func(a []value) value { return daysIn(a[0]) }},
	},
	"Lately": {{"Today Measure", lately}, {"Today Periodic", lately}},
	"ChargeName": {
		{"(vat|gst|hst | sales tax | value added tax)", named(salesTax)},
		{"(income|withholding tax|taxes | capital gains tax)", named(incomeTax)},
		{"tax|taxes", named(tax)},
		{"(tip|gratuity | service charge?)", named(tip)},
		{"(discount|coupon|voucher|rebate|markdown|reduction|cut|decrease | pay|price cut)", named(discount)},
		{"(markup|raise|increase|surcharge|hike | mark up | pay|price raise|rise|increase|hike)", named(markup)},
		{"shipping|delivery|postage fee|charge|cost?", named(shipping)},
		{"(transaction|processing|exchange|conversion|trading|network|service|card|bank|platform|transfer|gas|withdrawal|fx|handling | (Noun | foreign)? transaction|exchange | Noun)? fee|fees|commission|charge|spread", named(fee)},
	},
}

func named(name string) func([]value) value {
	return func([]value) value { return value{kind: word, name: name} }
}
