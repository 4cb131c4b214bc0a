package quantity

// growthPhrases are changes between figures or days, and interest.
var growthPhrases = map[string][]rule{
	"Change": patterns(`
		Changer? (Up | Down | went|goes|go|changed|changes|moved|moves|going | has|have gone|risen|grown|fallen up|down? | was|is? (raised|cut|reduced|discounted | marked up|down))? from Sum:From When? up|down? to Sum:To When?
		up|down from Sum:From to Sum:To
		Sum:From (to | - > | →) Sum:To
		(original|old|regular|initial|starting|previous price|value|cost Copula? Sum:From) Stop? and? new|sale|final|current|discounted|ending price|value|cost Copula? Sum:To
		Changer is|are|was|were Sum:To When? ,? up|down from Sum:From When?
		between Sum:From and Sum:To
		(was|were | used to be|cost) Sum:From When?
		(now is|are|costs|at? | is|are|costs now) Sum:To
		(up|down | Up | Down)? to Sum:To from Sum:From
		Sum:To (this year|month|week|quarter | now|today) ,? (vs|versus|against | compared to|with | up|down from | and|but? was|were?) Sum:From (last year|month|week|quarter | before)
		Sum:From (last year|month|week|quarter | before) Stop? and|but? (Sum:To (this year|month|week|quarter | now|today|after) | now Sum:To)
		Sum:From in Date:period (Stop? and? | to|vs|versus) Sum:To in Date:period
		Sum:To in Date:period ,? (vs|versus | up|down from | compared to|with) Sum:From in Date:period
		Sum:To this year|month|week|quarter Stop? last year|month|week|quarter it was Sum:From
		(Changer was|were|cost | Changer used to be|cost | was) Sum:From When? Stop? and|but? (now (it|they is|are|costs|cost)? | it|they? is|are|costs now? | this year|month|week it is) Sum:To When?
		in|on|for? Moment:When
		@Ask Difference [of|in|for]
		@Ask @change (by? how much|far | how | what | by? What PercentWord) has|have|did|is Sum:Value (changed|change|moved|move|performed|perform|done|do|gained|gain|risen|rise|grown|increased|increase|up | gone|go up | up or down) @asked
		@Ask @change (by? how much | how | what | by? What PercentWord) has|have|did|is Sum:Value (dropped|drop|fallen|fall|lost|decreased|down | gone|go down) @asked
		how many Currency:In @Ask @change @amount more|less is|are (Sum:Value | it|they) worth now|today? than Date:Since @asked
		by? how many Currency:In @Ask @change @amount has|have|did Sum:Value (changed|change|moved|move|gained|gain|risen|rise|lost|fallen|dropped | gone|go up|down) @asked
		@Ask @change @amount how much more|less is|are Sum:Value worth now|today? than Date:Since @asked
		@Ask @change is? Coin:Value up or down [on Date:Since] @asked
		and? by how much End @asked
		@Ask @change is|has|did Sum:Value gone|go? (up|down | up or down) @asked
		@Ask @change (price? change|move|movement|performance) [of|in|for]
		(since | compared to|with | vs|from) Date:Since
		(over|in|during|for)? this? Date:During
		(over|in|for)? Lately:During
		between|from Date:Since and|to|until Date:On`),
	"Changer": patterns("Owner? (Noun | hourly|weekly|monthly|annual|daily)? (Thing | AmountNoun | Income | profit|profits|cost|costs|value|score|weight|number|prices | Coin) [of Owner? Thing] | it|they|i|we"),
	"When":    patterns("last|this year|month|week|quarter | now|today|yesterday|before"),
	"Difference": patterns(`
		(PercentWord (change|move|increase|rise|growth|gain|jump|raise) | (yoy | year -? on|over -? year) change | (yoy|qoq | year -? on|over -? year)? growth rate? | increase|change|growth|hike|rise PercentWord | as a PercentWord increase|rise|change | rate of growth|change|increase) @change
		(PercentWord decrease|drop|decline|fall|reduction|discount|off|saved | decrease|discount|drop (in | as a)? PercentWord) @fall
		by? What PercentWord (did|has|have (it|they | Again | AmountNoun | Income) (change|changed|increase|increased|grow|grown|rise|risen | go|gone up) | (change|increase|growth|raise|rise|jump|hike|gain) is|was that|this|it) @change @asked
		by? What PercentWord (did|has|have (it|they | Again | AmountNoun | Income) (decrease|decreased|drop|dropped|fall|fallen | go|gone down) | did Me save | (decrease|drop|discount|off) is|was that|this|it) @fall @asked
		what PercentWord (raise|increase|rise|growth|gain|change @change | drop|decrease|discount|off @fall) End
		what (raise|increase|rise|growth @change | drop|decrease|discount @fall) is|was that|this|it (in | as a) PercentWord @asked
		(by? what PercentWord | how many PercentWord | my? PercentWord score|grade?) @percent
		PercentWord difference @difference
		(cagr | compound? annual|annualized|yearly growth|return rate?) @annual`),

	"Interest": patterns(`
		(Me? invest|invested|deposit|deposited|put|save|investing|depositing|putting Cash:Value (Kept | in|into a|an|my (savings account | fund|cd|bond | index fund | fixed|term (deposit | Noun)))? | Cash:Value invested|deposited|investment|deposit | Owner? (investment|deposit|fd | fixed deposit) of|is? Tag:Value) @grows
		principal amount? (of|is|=|:)? Tag:Value
		interest? rate (of|=|:)? Percent:Rate Yearly?
		time|term|period (of|is|=|:)? Measure:Term
		(Me? borrow|borrowed|owe Cash:Value | (Me take out?)? Owner? Tag:Value Noun? loan|mortgage | Owner? loan|mortgage of|for Tag:Value)
		(at|@|with|earning|paying|earns|pays|yielding | that|which earns|pays)? a|an? Percent:Rate Yearly? Method? Yearly? Yield Yearly?
		(at|@|with|earning|paying|pays|earns)? Percent:Rate Yearly
		paying|pays|earning|earns Percent:Rate
		Owner Tenor:Term (cd|bond|fd | fixed|term deposit)
		Percent:Rate apr
		(at|with)? a|an? Yearly? interest? rate of|is Percent:Rate Yearly?
		it? (growing|grows|grow|increasing|increases|rising|rises|appreciates) at|by? Percent:Rate Yearly @grows
		it? (depreciates|depreciating|loses|losing|shrinks|declines|falls) at|by? Percent:Rate @down Yearly @grows
		@Method (compounded|compounding|compound|compounds) Often?
		@Method with? Often compounding
		@Method (with|at|using)? @simple simple interest?
		@Method with|using compound interest
		Me (pay nothing | make no payments | leave it alone|untouched?) for Measure:Term
		@Ask @total what Would my? balance be @asked
		(for|over|after|in|, | left|invested for) Measure:Term
		@Ask @interest (how much)? total? (@simple simple | @compound compound)? interest (earned|paid|due | Would Me earn|pay|get|make|owe | Would it earn | Would Me earned|made | is earned|paid)? [on|for|of] @asked
		@Ask @total ((future @grows | final|ending|maturity) value|balance|amount [of|on] | my? balance | grow|grows to @grows | become|becomes | amount to)
		@Ask @principal (how much | what) (Would Me | must Me | Would Me need|have to) (deposit|invest|save | put in|away|aside?) now|today? to (have|get|reach | end up with) @asked
		@Ask @principal present value of
		@Ask @interest how much of (Pronoun | final? balance|amount|total) (is | will be) interest @asked
		@Ask @interest (interest earned? alone|only | only interest)
		@Ask @interest how much interest alone|only? Would Sum:Value earn|make|generate|accrue @asked
		@Ask @payment (my|our? monthly loan|mortgage? payment|payments|repayment|repayments|instalment|installment | emi) [on|for|of]
		@Ask @total total to repay
		Measure:Term of? @Ask @interest (@simple simple | @compound compound)? interest on
		@Ask @interest Percent:Rate Yearly? Method? interest on|of Sum:Value
		Owner Measure:Term loan|mortgage of|for Tag:Value`),
	"Yield":  patterns("interest rate? | rate|apr | return|returns|growth|apy|yield|inflation @grows"),
	"Method": patterns("simple @simple | compound @compound"),
	"Yearly": patterns("annual|annually|yearly|pa | p . a .? | per|a|each|every|/ year|annum | (monthly | per|a|each|every|/ month) @monthly"),
	"Often": patterns(`
		annually|yearly|annual | once a year | every|each year
		(semiannually | semi annually|annual | twice a year | half yearly) @twice
		quarterly @quarterly | monthly @monthly | weekly @weekly | daily @daily | continuously|continuous @continuously`),
}
