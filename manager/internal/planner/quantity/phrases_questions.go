package quantity

// questionPhrases name the figure that is wanted, and its unit, day and form.
var questionPhrases = map[string][]rule{
	"Conversion": patterns(`
		First (over to|into | in|to|into|as|against|vs|versus | in terms of | (compared|relative | in comparison|relation | with respect) to|with | translate|translates|translated to|into in? | converted|convert|exchanged|expressed|denominated|quoted|measured Pronoun? to|into|in | - > | = > | →) a|an? Targets
		(how many|much | what? number|amount|quantity of | maximum|most) Target:In Gets? @asked
		how many|much Target:In will? (arrive|arrives|land|lands | Would (they|he|she | Owner Thing) get|receive) @receiving @asked
		what temperature|weight|distance|length|height|speed|size (is | would) Pronoun be? @asked
		Currency:In value|equivalent @priced
		(how many Unit:In (to go | are? left | away is Pronoun | until then | from now|today is Pronoun) | how long (to go | until then)) @Ask @until @asked
		how long (is|was Pronoun | Would Me work)? @Ask @length @asked
		(how many | number of) nights (is Pronoun)? @Ask @nights @asked
		(when is it due | what date is it due | what is? (due|end|expiry|delivery|return date | deadline) | due date | when does it end|expire) @dated @asked
		how many|much Target:In Would Sum:Value (buy|get|make|give|be|equal|fetch | have bought|got|gotten|fetched) me|us? @asked @receiving
		= qmark Target:In @asked
		Exchange between|of|for|from|on? Side:Value (and|to|into|vs|for|against|in|/|with) Side:In @exchange
		Exchange (to go from | for exchanging|converting|changing) Side:Value to|into|for Side:In @exchange
		Side:Value (and|to|vs|/) Side:In Exchange @exchange
		(compare|comparing | comparison of|between | difference (in value|price)? between) Fiat:Value and|to|with|against|vs Fiat:In @exchange
		how does|do|is|are Side:Value (compare | stack|hold up | stand|fare|perform|performing|faring) to|with|against|vs Side:In @exchange
		(how strong|weak|good|much is|are | is|are) Fiat:Value (worth|valued|priced? (more|less|stronger|weaker|higher|lower) than | against|vs) Fiat:In @exchange
		Me? (go|going|travel|travelling|traveling|fly|flying | am|are (going|travelling|traveling|flying|heading) | want to go) to Place:In
		(between Side:Value and | with) Side:In @paired
		(what|which)? rate Would Me get @exchange
		how far Would Sum:Value go @asked
		Exchange in|for|of Place:Value @exchange
		Exchange [of|for|on] @exchange
		Exchange in|to Currency:In for Money:Value @exchange
		Me? (convert|change|exchange|swap|trade|turn|converted|changed|exchanged|swapped|traded|converting|changing|exchanging|trading) in? my? (Money:Value | Fiat:Value) for Targets @converted
		Currency:Value to|into Currency:In for Figure:Times
		Figure:Times of them|those|these
		(how much | what) is|would? it? be|cost? for Figure:Times @Ask @total @asked
		(per|a|an|each PlainUnit:Per | Periodic:Per)
		(in|to|into) hours and minutes @Clock
		difference in Unit:In Span:Value
		(in|to|into) feet and inches @Height
		Currency:Value Currency:In @pair
		Start Measure:Value Unit:In End
		Start Figure:Times Code:Value Code:In End
		Start Unit:In in Measure:Value
		Start Currency:In for Money:Value End
		is|are Currency:Value strong|weak|high|low against|vs Currency:In @priced
		Currency:In price|value|equivalent of (Coin:Value | Asset:Value) @priced
		in Currency:In terms
		Figure:Times from Currency:Value to|into Targets
		Coin:Value @apart Comma Coin:Value @apart {Comma Coin:Value @apart}
		Fiat:Value @apart Comma Fiat:Value @apart {Comma Fiat:Value @apart} in|to|against Targets
		(on|for|at | as of|at | back on)? Date:On
		in|during Date:On
		at Date:On exchange? rate|rates|price|prices
		at that|this rate|price @Rated
		(how big|much is)? @Pick (smaller @smaller | bigger|larger) share|part|portion|amount
		(on? that day|date | back|since then | at that? time) @Then
		how many Unit:In (ago (was|is) Pronoun | old am i | has it been [since then] | have passed [since then] | since then) @Ask @since @asked
		(what | how much) is|was|would (limit|amount|figure|equivalent|weight|distance|temperature|height|speed|size|length) be? Trailing @asked
		is|are Sum:Value still|now? worth|trading|priced? (above|over | more|higher|greater than) Amount:Limit @above yet|still? @priced
		is|are Sum:Value still|now? worth|trading|priced? (below|under | less|lower|cheaper than) Amount:Limit yet|still? @priced
		(how many | number of | count)? Unit:In Passed? Span:Value @asked
		how long Passed? Span:Value @asked
		how many Unit:In (ago was Since:Value | away is Until:Value | old am i if i was born on? Since:Value) @asked
		how long ago was Since:Value @asked
		(what|which day|date | date) (is|was|will|would it? be?)? @dated @asked
		what|which (day of week | weekday | day) is|was|will Day:Weekday be|on? @asked
		(what|which day|date (is it | will it be) | what will date be | date) in Later:Value @asked
		(as|in|to|into a? PercentWord terms? | PercentWord wise) @Percentage
		as|in|to|into a? decimal|decimals|number form? @Decimal
		(round|rounded|rounding Pronoun? off? | correct)? to Figure:Places (decimal places|place|points? | decimals|places|dp)
		round|rounded Pronoun? off? to nearest Nearest
		to nearest Nearest
		round Sum:Value off? to (Figure:Places (decimal places|place? | decimals|places|dp) | nearest Nearest)
		round Sum:Value @Places @whole`),
	"Nearest": patterns(`
		@Places @whole (whole number? | integer|dollar|euro|pound)
		@Places @cents cent|penny|hundredth
		@Places Figure:step`),
	"Target":   patterns("Currency currency|money? | Place | Subunit | Unit"),
	"Targets":  patterns("Target:In {(Comma | or) in? Target:In NoSubject}"),
	"Side":     patterns("my|a? Currency currency|money? | Place"),
	"Exchange": patterns("(Current | best)? currency|foreign? (exchange|conversion|fx|forex rate|rates? | rate|rates|ratio [of exchange])"),
	"Would":    patterns("would|will|do|does|did|can|could|should|shall | Unsaid"),
	"Gets": patterns(`
		is|are there? in|to?
		in|to|for|per|make|makes|equal|equals up|to?
		Would Me expect for @receiving
		Would Me (expect to)? get|buy|receive|exchange|have|afford|obtain|purchase (for|with|from | out of | for trading|exchanging|selling)? @receiving
		Me can? get|receive|exchange|buy for|with|from? @receiving
		(Would (Me need | it take|cost) | is|are needed|required) (for | to buy|get|make | to end up with) @paying`),
	"Passed": patterns("is|are there|it? left|remaining? | left|remain|remaining | have|has passed|elapsed | has it been | do i|we have left?"),

	"Question": patterns(`
		@Ask @worth Current? (price|prices|value|worth|valued|quote) [of|for|on] @priced
		@Ask @worth (cost|costs me|us? [of|for | to buy] | to buy) @priced @paying
		@Ask @worth (trading|going|selling|sitting|standing|priced at|for? | doing | at End) @priced
		@Ask @worth where (is | was @past) Coin:Value (at | trading at?) @priced
		@Ask @worth (what | how much) Would Me (expect to | actually)? get|receive back? [for|from|on] @priced @receiving @asked
		@Ask @worth (how much | what) is|are|would|will my|our (Account | Coin:coin Account? | position|investment|coins|shares) be? worth @priced @asked
		@Ask @worth where Would that|this leave (it | price | value of)? @priced @asked
		@Ask @worth my|our Account? total? (value|worth) @priced
		@Ask @worth total? value of my|our Account @priced
		@Ask @total (my|our? grand|final|new|overall? total cost|price|amount|bill|value|due? [of|for] | in total|all | altogether|together|combined | all together)
		@Ask @total my|our? (final|new|sale|discounted|gross|end|reduced) (price|cost|amount|bill|value|balance|rent | Again) [of|for] @paying
		@Ask @total Unpriced my|our? gross (pay|amount|total)? End @gross
		@Ask @total (my|our? total | my|our) pay|earnings|wages End @receiving
		@Ask @length how long (Would it|that take me|us?) @asked
		what is @Ask @total gross price|amount? @gross @asked
		@Ask @total my|our? new (Income | AmountNoun)
		@Ask @total (what | how much) (Would Me be charged | Would Me (have to | end up)? pay|paying|owe|spend | do Me owe) @paying @asked
		@Ask @total (what | how much) Would Me (have | end up with) [at|in end] @asked
		@Ask @worth @rest (rest|remainder | what is left | what remains | what Me have left) is? worth @priced
		@Ask @worth @rest value|worth of (rest|remainder | what is left | what remains) @priced
		@Ask @total (what | how much) Would Me (earn|make | get paid) @receiving @asked
		@Ask @total (what | how much) Would Me (keep|net | take home) @receiving @asked
		@Ask @total my|our? (take -? home pay|amount? | payout | net pay|salary|income) [of|on|for|from] @receiving
		@Ask @total (with|including|after|plus) ChargeWord [and ChargeWord] included? @charged
		@Ask @left (what | how much|many) money? (is|are | Would Me have | Would be) left|remaining over? @receiving @asked
		@Ask @left (what | how much|many) remains|remain @receiving @asked
		how much|many Target:In (is|are | Would Me have) left|remaining @Ask @left @receiving @asked
		@Ask @speed my|our? average? speed End
		@Ask @owed (what is my? | my | how much)? change [Would Me get back?] End @asked
		@Ask @worth my|our net worth @priced
		@Ask @worth (what | how much) Would Sum:Value Thing? cost me|us? @paying @priced @asked
		how many Unit:In Would Me (get paid for | work) @Ask @length @asked
		@Ask @original what was it (full price | originally | before (sale | ChargeWord)) @asked
		@Ask @total (where | what) Would (it | price) (end up | land | be End) @asked
		@Ask @total (what | how much) (arrives|lands | Would they get|receive) @receiving @asked
		@Ask @total (total Thing? time | how long is (whole|entire Thing | it in total)) @asked
		@Ask (average|mean|avg | arithmetic mean|average) @avg price|value|score|grade|bill|cost|amount? [of|for] [Thing :]
		@Ask (median @median | highest|maximum @max | lowest|minimum @min | range @range) price|value|score|grade|bill|cost|amount? [of|for] [Thing :]
		@Ask @original @Net (what | how much) (Would Me (need|have to)? | to) (invoice|charge|bill|send | ask for) [to|so Me? (keep|get|receive|net|clear | end up with)] @asked
		@Ask @original what (was|were it|they | did it|they (use|used to)? cost) (before|originally) End @asked
		@Ask @original how much (was sent|charged|billed | did they send) @asked
		@Ask @original what did it|they use|used to cost|be @asked
		@Ask @left (rest|remainder | my? remaining balance|amount) @receiving
		@Ask @each (what | how much|many) Would (each (person|friend)? | each Again | each AnyOne | each of us|them | everyone|everybody | we|they each) (pay|owe|get|receive|put|chip) in? @asked
		@Ask @each Unpriced (each | apiece | per|each person|head | a head | for each person? | each person? share | my share|part|cut)
		@Ask @original (original|initial|starting|old|full|regular|list|sticker|base|taxable | pre -? ChargeWord) (price|cost|amount|value|bill|number|total|figure | Income | Again) [of|for]
		@Ask @original net price|cost|amount|value|figure [of|for] @net
		@Ask @worth net? proceeds [of|from|on] @receiving @priced
		EachHeld (PercentWord? share|weight|weights|allocation|split | PercentWord) (of|for|in each AnyOne? | is each | by value of) [by value] @asked
		(Currency:In? per (Again | person|head) | Currency:In each End) @Ask @each
		net Currency:In End @Ask @worth @receiving @priced
		@Ask @original (price|cost|amount|value|total|bill | Income)? (before|without|excluding|ex|excl|pre | net of) (ChargeWord | sale) (was added|applied)? price|amount|cost?
		@Ask @original (originally | price|cost|amount|value? before End | net End @net)
		@Ask @charge ChargeName:name amount|portion|part? due|owed? [on|for|of]
		@Ask @charge @within (how much)? ChargeName:name amount|portion|part? is|was? (included in? | there? in) @asked
		how much of (Pronoun | Sum:Value (gross price|amount?)?) is|was @Ask @charge @within ChargeName:name @asked
		@Ask @charge how much ChargeName:name (is due|there? | Would Me pay|owe|leave|add|give) [on|for] @asked
		@Ask @charge @tip (what | how much) (Would Me | to) tip [on|for] @asked
		@Ask @charge @discount ((what | how much) money? (Would Me save | am i saving | is saved) [on] | my? savings|saving) @asked
		@Ask @charge (how much is)? ChargeName:name (itself|alone | part|portion|component) [on|of] @asked
		@Ask @charge their cut @asked
		@Ask @portion Share @asked`),
	"Share": patterns(`
		(what|which (PercentWord | share|fraction|portion|proportion|part) | how much) of (my|our? total? Account value? | it|that|this | my|our? total | value) (is|are in? | does|do) Held (make up | represent)?
		what|which (PercentWord | share) (is in? | does) Held (make up)? [of my|our? (Account | total)]
		my? Held (share|allocation|weight|weighting | PercentWord) [of|in my|our|a? (Account | total) of|with?]
		Held share|weight of
		Held is what PercentWord [of my|our? (Account | total)]
		(PercentWord? share|weight | PercentWord) of|in Held [in my|our|a? Account of|with?]`),
	"Held": patterns("(not @not in?)? my? (Currency:coin | cash @cash | stablecoins|stables @stable)"),
}
