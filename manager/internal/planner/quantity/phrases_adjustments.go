package quantity

// adjustmentPhrases are the charges, splits and steps that change an amount.
var adjustmentPhrases = map[string][]rule{
	"Adjustment": patterns(`
		@Charge Given Way? Levy
		(what | how much) is|would @Ask @charge @Charge Levy @asked
		lparen @Charge Way? Levy rparen
		@Charge with|including|plus @add Levy on Sum:Value
		@Charge @fee (Owner? (Thing | bank|exchange|platform|card|network) | they|it) charge|charges|take|takes|keeps Size
		@Charge @add (add|adding|apply|put|leave|tip) Levy (to|on|onto | on top of) Sum:Value
		@Charge @add add|adding ChargeName:name to Sum:Value at Percent:size
		@Charge @remove (remove|strip|deduct|subtract|take | back|take out) Levy (from|off | back? out of) Sum:Value gross?
		@Ask @charge @within @Charge Levy in Sum:Value
		@Ask @charge @Charge Levy on|for|of Sum:Value net?
		@Ask @charge @Charge ChargeName:name on|for Sum:Value net? (at | at a? rate of | if it is) Percent:size
		@Ask @charge @Charge @tip tip Percent:size on|for Sum:Value
		@Charge Way? a? Percent:size (plus|+|and) Cash:flat ChargeName:name
		@Ask @charge @Charge a? Percent:size (plus|+|and) Cash:flat ChargeName:name on|for Sum:Value
		@Charge @fee (Owner? Noun? Changer | they|it) (charge|charges @with | adds @add | (take|takes|keeps|keep|deducts|deduct) @subtract) a? flat? Size [(plus|+|and) Cash:flat] ChargeName:name? (on top @add | out|off (of it)? | of|on each|every (Thing | sale|payment|transaction))? first?
		@Charge (adds|add|adding @add | takes|take|keeps|deducts @subtract | charges|charge|charging) Levy [out|off first?]
		@Charge take off @subtract Levy
		@Charge @subtract Levy (comes|come off|out | is? (taken out|off | deducted|withheld)) first?
		@Charge @subtract Size goes to|in|on ChargeName:name
		@Charge ChargeName:name here|there? is|was Size
		@Charge (my|our? ChargeName:name rate? is|was|: | there is a? ChargeName:name of | at a? ChargeName:name rate of) Size
		@Charge (there is | Me have|get|got|pay | Me (want|like to)? leave|add | pay|paying | they|it charge|charges|take|takes|add|adds | Thing charges|takes) Levy
		@Charge @tip (Me (want | would like)? to? tip|leave | tipping) Size
		@Charge @discount Way? (is|are|r|was|now | marked | on sale at|for|with?)? an? extra|additional|further|another? Size knocked|taken? off [sale|reduced|discounted price | that]
		@Charge @discount (take|taking|knock | Me get|got | Me have|got a coupon|voucher for) an? extra|additional|further|another? Size off (Pronoun | sale|reduced|discounted price)?
		@Charge @discount (is|was)? (discounted|reduced | marked down) by? Size
		@Charge @markup is|was? marked up by? Size
		@Charge @markup mark up Sum:Value by Size
		@Charge @tax (it is)? taxed at Percent:size @after @receiving
		Me? saved me|us? Cash:Saved [thanks to]
		at Percent:Rate
		Splitting Pronoun? Evenly? (between|among|amongst|across|by|for|over) Heads Evenly?
		Splitting Pronoun? Evenly? Figure:Split ways
		Splitting Sum:Value Evenly? (between|among|amongst|across|for|over) Heads Evenly?
		Splitting (Sum:Value | Pronoun)? Evenly? in|into Figure:Split (People | equal? parts|shares|payments)
		Splitting Sum:Value Evenly? Figure:Split ways
		split|splitting Sum:Value by|in|into Heads
		Splitting Sum:Value
		(between|among|amongst) Heads
		(for | there are|were | we are|were)? Figure:Split People @unsaid
		Party:Split (People | Noun) are? (split|splitting|share|sharing | will|would split|share) [Sum:Value | it|bill|cost|rent | Owner? Thing] Evenly?
		Splitting Sum:Value in|by|into|at? a? ratio? of? Ratio
		Figure:Split @unsaid of us spent|paid Cash:Value
		Figure:Split People are? share|split|splitting|sharing (Sum:Value | it|bill) Evenly?
		Figure:Split ways
		(Owner team|group|family|party of | we are) Figure:Split @unsaid
		for? Party:Split (People | Noun) @unsaid
		(we are?)? (split|splitting|share|sharing) Pronoun? Evenly? @shared
		@Step (with|minus|less) a? (Measure:minus | Tenor:minus) unpaid? (lunch? break | lunch | for lunch)
		@Step due|payable|expires|ends? in? Measure:plus (later | after that|then)
		@Step due|payable|expires in|within Measure:plus
		@Step terms? net Days:plus
		@Step payment? terms are|of|:? Measure:plus
		@Step plus Figure:plus more @spent
		(how much (is it | Would Me earn|make|get)? | what Would Me earn|make) for|in @Step Measure:times @hours @asked
		@Step Joined Step
		Me? sold|spent|lost Fraction:Part of my|our Coins:Value`),
	"Way": patterns(`
		(plus|+|adding|apply | Me add | add @asked) @add
		(minus|-|less|subtract|deduct|deducting | after deducting | net of) @subtract
		after (paying|adding|applying|using|getting|taking | Noun)? @after
		with|at|using @with
		(including|incl|inc|includes|include | which|that|it includes | inclusive of) .? @including
		(before|excluding|excl|ex|without) .? @before`),
	"Levy": patterns(`
		a|an? extra|additional|further|another|flat? Size (in|for | Noun)? ChargeName:name rate? (included @including | on top @add | added @add)?
		a|an? ChargeName:name rate? of|at? Size [(plus|+|and) Cash:flat]`),
	"Size":       patterns("(Percent:size | Cash:size | Figure:size)"),
	"ChargeWord": patterns("tax|taxes|vat|gst|tip|discount|fee|fees|markup|increase|raise|coupon | sales tax"),
	"Splitting":  patterns("Me? (split|splitting|divide|divided|share|shared|sharing | divvy|divvied up) bill|check|cost|total? | how do|would|should Me split|divide|share"),
	"Evenly":     patterns("evenly|equally"),
	"People":     patterns("people|persons|friends|roommates|guests|diners|partners|kids|children|ways | of us"),
	"Heads":      patterns("(Figure:Split | Party:Split) (People | Noun | equal? parts|shares)? | Figure:Split of my People"),
	"Step": patterns(`
		(plus|+|add|adding) another? Product:plus [to Pronoun]
		(minus|-|less|subtract|deduct | take away|off) another? Product:minus [from Pronoun]
		Me? (spent|spend|spends|sold|sell|sells|lost|lose|loses|used|use|uses|withdrew|sent|send | gave away? | give|gives away) another? Product:minus (of it|them|that)? [on|to Owner? Thing] {Comma Tag:minus on Owner? Thing} @spent
		Me? sold|spent|lost Fraction:minus (of it|them|that | End) @spent
		Me? owe (Owner Thing)? Asset:minus @debt
		Me? (bought|buy|got|get|received|receive|added|gained|earned) (another Product:plus | Product:plus more | Coins:plus | Figure:plus more Coin:coin) @spent
		(times|*|x | multiply|multiplied Pronoun? by) Portion:times
		(/ | divide|divided Pronoun? by) Portion:over
		increase|raise Pronoun by Portion:plus
		decrease|reduce|lower Pronoun by Portion:minus
		Me? work|worked Measure:times @hours
		Me? (bought|buy|paid|pay) (Owner? Thing for|at)? Product:cost [for|on Owner? Thing]
		(double|twice Pronoun | doubled) @double
		(triple Pronoun | tripled) @triple
		(halve Pronoun | AfterNumber half of? Pronoun | halved) @halve
		(square Pronoun | squared) @square
		(square root | take square root) of Pronoun @root
		AfterNumber Part:times of Pronoun`),
}
