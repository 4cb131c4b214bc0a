package quantity

// tradePhrases are purchases, sales, gains and supposed prices.
var tradePhrases = map[string][]rule{
	"Trade": patterns(`
		@Purchase [that|which? Me had|have?] (bought|purchased|buy|buying|got|acquired|entered|grabbed | picked up | went? long | got|bought in|into) Lot? Terms {Comma then|later? another? @Purchase Lot Terms}
		@Purchase Coins:what (at|@) Price @implied
		@Short @Purchase Me? went|am? short|shorted Lot Terms
		@Purchase my? average|avg? (entry | entry price | cost basis | buy|purchase|entry price) (is|was|of|at|:)? Price [on|for Lot]
		@Purchase my? average|avg cost [on|for Lot] is|was|of|at|:? Price
		@Purchase Lot with|at an|a? average? (entry | cost basis | cost | buy|purchase|entry price) of? Price
		@Purchase [Me had|have?] (invested|put|invest|spent|putting|investing|threw) Cash:cost [of my Noun? Noun? money|savings] in|into|on Coin:what Terms?
		@Purchase Me had|have? (invested|put|invest) in? Cash:cost [in|into Owner? Thing]
		@Purchase Cash:cost (invested in | of | in | worth of) Coin:what bought? Terms
		@Purchase Me? paid Cash:cost (in? total)? for Lot
		@Purchase Me? paid Cash:price Each for Lot
		@Purchase (Me Has | my)? Lot (that|which? Me? bought|purchased) Terms
		@Purchase Me Has Lot (at|with an|a? average? cost|price|entry basis|price? of Price | at Price)
		@Purchase (cost price? is|of|:? | it costs|cost me? | Owner? Thing costs|cost me?) Tag:cost [to make]
		@Sale (Me? | it) (sold|sell|selling|sells | cashed out) (Lot | it|them | it|them? all | everything)? Terms
		@Purchase costs|expenses Copula? Tag:cost
		@Sale revenue|turnover Copula? Tag:cost
		@Sale (selling|sale|sell price is|of|:?) Tag:cost
		@Sale Now Tag:now Each? now|today?
		@Sale Now worth|valued at? Tag:worth now|today?
		@Sale Now worth|valued at? Tag:price Each now|today?
		@Ask Gain on @Purchase Cash:cost that|which @Sale (grew to | turned into | became | is now worth) Tag:worth
		@Sale it|that (grew to | turned into | became) Tag:worth
		@Ask Gain [on|from it|that|this|them? trade|investment|position?] [if Me sell|sold it|them? now|today]
		@Ask Gain on|from|for Asset:Value @item
		how many Currency:In @Ask Would Me (gain|make|earn @profit | lose @loss) [on|from] @asked
		how many Currency:In @Ask (have Me made|gained @profit | am i up @profit | have Me lost @loss | am i down @loss) @asked
		how many Currency:In @Ask @profit profit (is that | have Me made) @asked
		@Ask @average my|our? (average|avg|mean) (cost|price|entry | buy|purchase|entry price | cost basis) [per (Coin:coin | coin|share|unit)]
		@Ask @average my|our? break even price?
		@Ask @margin my|our? gross|profit? margin PercentWord?
		(Me want|need | for|at|with)? a? Percent:Margin profit|gross? margin
		@Ask @selling ((what | how much) Would Me (charge | sell it|them for|at) | selling price) @asked
		@Ask @return markup PercentWord?`),
	"Lot": patterns(`
		Cash:cost worth? of Coin:what
		Figure:what more? shares|units of Thing
		Figure:what more? (Noun? shares|units|coins|tokens|stocks | Noun)?
		Asset:what
		Coin:what
		Owner Thing
		Noun`),
	"Terms": patterns("Term Term?"),
	"Term": patterns(`
		(at|@|from) (a? price of)? Price
		for Tag:price Each
		for (a total of)? Tag:cost (in? total)?
		back? when (it | price | Coin:coin) was at|worth? Price
		on|in|at? Date:day`),
	"Price": patterns("Tag:price (Each | per|a|/ Coin:coin)?"),
	"Now": patterns(`
		(it|they|price | its price | stock|shares|investment) (is|are now? at? | is|are now? trading at | trades at)
		now at?
		current price is|of|:?`),
	"Gain": patterns(`
		my|our? total|net|overall|unrealized|unrealised|current? (profit|gain|gains|pnl|p&l | p / l | profit|gain or|and|/ loss) @profit
		my|our? total|net? loss|losses @loss
		(what | how much) (profit|money)? (Would Me | have Me) (make|made|gain|gained|earn|earned|profit) (or lose|lost)? @profit @asked
		(what | how much) money? (Would Me | have Me) lose|lost @loss @asked
		(how much am i up [or down] | am i up or down [and by? how much] | am i in profit | (what | how much) profit (am i (sitting on | making) | is that)?) @profit @asked
		how much am i down @loss @asked
		my|our? total? (roi | return [on investment] | rate of return | PercentWord return|gain|profit | return|gain|profit PercentWord) @return
		what PercentWord (did|have Me gain|gained|make|made | am i up) @return @asked
		my|our? (PercentWord loss | loss PercentWord) @loss @return
		what PercentWord (did|have Me lose|lost | am i down) @loss @return @asked`),

	"Supposition": patterns(`
		@Price Mover (is|was|were|= | is|was|were at|worth | costs|hits|hit|reaches|reached|touches|at | trades|trading at | is trading at | Goes to | were to hit|reach) now? at? Price
		@Price (at|@|with) (a? price of)? Price
		@Price at|with a? Coin:coin price of Price
		@Price at Cash:price Coin:coin
		@Price Fiat:coin / Quoted:price
		@Price (at | at a? rate of | rate is | using | gives|giving|offers|offering|offered|quoted me|us?) Cash:price (per|/ | to|for a|an?) Fiat:coin
		@Price (AnyOne | a|an)? Fiat:coin (is|=|equals|buys | is worth) Cash:price
		@Price at|with|using a|an? exchange? rate of Figure:rate
		@Price exchange? rate is Figure:rate
		@Move Mover? Movement
		@Move after (rising|growing|increasing|gaining|jumping | going up | (falling|dropping|losing|declining|shrinking | going down) @down) by? Percent:size
		@Move Coin:coin? (up | down @down) (another|further)? Percent:size
		@Move (after|with) a|an? Percent:size (drop|fall|crash|dip|decline @down | rise|gain|rally|pump|jump) [in Coin:coin]`),
	"Mover": patterns(`
		AnyOne? Coin:coin PriceWord?
		price|value of Coin:coin
		both|everything|market | my|our Account | they all|both
		it|they|price|value | its price|value | my|our? (Again | AmountNoun | Income)`),
	"Goes": patterns("goes|went|go|gets|got|moves|rises|rose|climbs|jumps|pumps|drops|dropped|falls|fell|crashes|dips up|down|back?"),
	"Movement": patterns(`
		(were to)? (Up | Down @down) by? another|further? (Percent:size | Cash:size | Fraction:size)
		(doubles|doubled|double) (in price|value)? @double
		(triples|tripled|triple) (in price|value)? @triple
		(halves|halved | drops|falls by half | loses half) (in price|value | of? its value)? @halve
		does|goes a? Figure:times x`),
	"Up":   patterns("rises|rose|rise|gains|gained|increases|increased|climbs|climbed|jumps|jumped|grows|grew|pumps|rallies|appreciates | goes|went|go|is|going up"),
	"Down": patterns("drops|dropped|drop|falls|fell|fall|loses|lost|decreases|decreased|declines|declined|crashes|crashed|dips|sinks|tanks|dumps|shrinks|depreciates | goes|went|go|is|going down"),
}
