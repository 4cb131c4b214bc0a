package quantity

// phrases are the things that a request can state or ask. A role with a capital opens a statement, and the other roles
// after it are its details, or else cues (see story.go).
var phrases = map[string][]rule{
	"Phrase": sayings(`
		Subject
		Question
		Conversion
		Adjustment
		Trade
		Supposition
		Change
		Interest`),

	"Subject": sayings(`
		Sum:Value
		(my|our|a Fiat:Value | Fiat:Value currency|money)
		Cash:Value Each @unit
		@List (sold|went for)? Listed
		(my|our|these|those)? last? Figure:Size Noun? (Noun | scores|grades|marks|numbers|values|prices|payments)
		Owner? Thing? budget (Copula | of)? Cash:Budget @told
		Cash:Budget budget
		Me? paid|pay|paying (with | using) a? Cash:Tendered bill|note?
		Me? (handed|gave (over | them|him|her | Thing)? a? Cash:Tendered bill|note?)
		another Asset:Value @item
		Measure:Value (per|a|each) Noun
		Cash:Value (gross | net @before | Noun)
		Me made Cash:Value (in? profit|gains) @told @receiving
		on Day:Value
		Owner? (pre -? ChargeWord | gross|original|list|full) (Income | Priced | amount) Copula Sum:Value @before @told
		Me? (cash|cashing|cashed out) Asset:Value @told @receiving @priced
		Hours:Value
		(is|was dated | dated) Day:Value
		Equation:Value @asked
		Holdings
		Me? Has (Sum:Value @item | Stake:Value @item | Holdings) Kept? @told
		(my|our Noun? Purse is|has|holds|contains|: | my|our? Purse of|with | with|holding|own|hold|have) (Asset:Value @item | Holdings) Kept? @told
		(take|start|starting|begin with? | Me start|started with) Sum:Value
		Owner? Adjective? Priced Copula (Sum:Value @item) Before? @told @paying
		Owner? Adjective? (Thing | Priced) (costs|cost|costing | is|was? priced|listed at | sells|retails for) Sum:Value @item Before? @told @paying
		Owner? Adjective? (Thing | Sumword) Copula Sum:Value Before? @told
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
		Owner? gross (price|amount|total)? Copula Sum:Value @told
		Me? save Sum:Value @told
		Me work|worked Sum:Value @told @receiving
		it is Measure:Value outside? @told
		Owner? Thing (weighs|weighed|measures|says|reads) (Measure:Value | Cash:Value) @told
		Cash:Value (before|pre|excluding|ex|without) ChargeWord @before
		(Owner? Cash:Value Priced | Owner? Priced of Cash:Value) @paying
		Owner Thing (at|worth|for) Cash:Value @paying`),
	"Listed":   sayings("Item:item Comma Item:item {Comma Item:item} | Plain:item Plain:item Plain:item {Comma? Plain:item}"),
	"Holdings": sayings("Holding (Comma | +|plus) Holding {(Comma | +|plus) Holding}"),
	"Holding":  sayings("(Asset:Value | Stake:Value | Entry:Value) @item (in|of? cash)?"),
	"Me":       sayings("i|we|you have|had? also|only|now|still?"),
	"Has":      sayings("have|had|hold|own|got | have got | am|are holding"),
	"Kept":     sayings("in my|our|a Purse | saved"),
	"Purse":    sayings("crypto? portfolio|wallet|holdings|bag|stack|account|savings|position|stake"),
	"Owner":    sayings("a|an|my|our|this|that|these|those|his|her|their | The"),
	"Copula":   sayings("is|was|are|were|:|= | comes|came to | totals"),
	"Priced": sayings(`
		Thing? (price|bill|check|cost|invoice|subtotal|total|tab) [of|for Owner? Thing]
		dinner|lunch|meal|rent|order|item`),
	"Income":    sayings("salary|income|pay|wage|wages|paycheck|bonus|earnings|prize|winnings"),
	"Sumword":   sayings("bill|check|tab|price|invoice|budget|amount|balance|purchase|order|item|meal|dinner|lunch|rent|payment|revenue|sales|pot|subtotal|prize"),
	"Adjective": sayings("new|gross|listed|list|regular|sticker|whole|entire|current"),
	"Thing":     sayings("Noun Noun? | item|product|stock|share|room|something|test|exam|friend|card|gas|delivery|service|rent|dinner|lunch|meal|order | pair of Noun"),
	"Before":    sayings("(before|pre|excluding|ex|without) ChargeWord @before"),
	"Stop":      sayings(",|.|;|qmark then?"),

	"Conversion": sayings(`
		First (over to|into | in|to|into|as|against|vs|versus | in terms of | (compared|relative | in comparison|relation | with respect) to|with | translate|translates|translated to|into in? | converted|convert|exchanged|expressed Pronoun? to|into|in | - > | = > | →) a|an? Targets
		(how many|much | what? number|amount|quantity of | maximum|most) Target:In Gets? @asked
		how many|much Target:In will? (arrive|arrives|land|lands | Would (they|he|she | Owner Thing) get|receive) @receiving @asked
		what temperature|weight|distance|length|height|speed|size (is | would) Pronoun be? @asked
		Currency:In value|equivalent @priced
		(how many Unit:In (to go | are? left | away is Pronoun | until then | from now|today is Pronoun) | how long (to go | until then)) @Ask @until @asked
		how long (is|was Pronoun | Would Me work)? @Ask @length @asked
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
		how many Unit:In (ago (was|is) Pronoun | has it been [since then] | have passed [since then] | since then) @Ask @since @asked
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
	"Nearest": sayings(`
		@Places @whole (whole number? | integer|dollar|euro|pound)
		@Places @cents cent|penny|hundredth
		@Places Figure:step`),
	"Target":   sayings("Currency currency|money? | Place | Subunit | Unit"),
	"Targets":  sayings("Target:In {(Comma | or) in? Target:In NoSubject}"),
	"Side":     sayings("my|a? Currency currency|money? | Place"),
	"Exchange": sayings("(Current | best)? currency|foreign? (exchange|conversion|fx|forex rate|rates? | rate|rates|ratio [of exchange])"),
	"Would":    sayings("would|will|do|does|did|can|could|should|shall"),
	"Gets": sayings(`
		is|are there? in|to?
		in|to|for|per|make|makes|equal|equals up|to?
		Would Me expect for @receiving
		Would Me (expect to)? get|buy|receive|exchange|have|afford|obtain|purchase (for|with|from | out of | for trading|exchanging|selling)? @receiving
		Me can? get|receive|exchange|buy for|with|from? @receiving
		(Would (Me need | it take|cost) | is|are needed|required) (for | to buy|get|make | to end up with) @paying`),
	"Passed": sayings("is|are there|it? left|remaining? | left|remain|remaining | have|has passed|elapsed | has it been | do i|we have left?"),

	"Question": sayings(`
		@Ask @worth Current? (price|prices|value|worth|valued|quote) [of|for|on] @priced
		@Ask @worth (cost|costs me|us? [of|for | to buy] | to buy) @priced @paying
		@Ask @worth (trading|going|selling|sitting|standing|priced at|for? | doing | at End) @priced
		@Ask @worth where (is | was @past) Coin:Value (at | trading at?) @priced
		@Ask @worth (what | how much) Would Me (expect to | actually)? get|receive back? [for|from|on] @priced @receiving @asked
		@Ask @worth (how much | what) is|are|would|will my|our (Purse | Coin:coin Purse? | position|investment|coins|shares) be? worth @priced @asked
		@Ask @worth my|our Purse? total? (value|worth) @priced
		@Ask @worth total? value of my|our Purse @priced
		@Ask @total (my|our? grand|final|new|overall? total cost|price|amount|bill|value|due? [of|for] | in total|all | altogether|together|combined | all together)
		@Ask @total my|our? (final|new|sale|discounted|gross|end|reduced) (price|cost|amount|bill|value|balance|rent | Again) [of|for] @paying
		@Ask @total Unpriced my|our? gross (pay|amount|total)? End @gross
		@Ask @total my|our? new (Income | Sumword)
		@Ask @total (what | how much) (Would Me be charged | Would Me (have to | end up)? pay|paying|owe|spend | do Me owe) @paying @asked
		@Ask @total (what | how much) Would Me (have | end up with) @asked
		@Ask @worth @rest (rest|remainder | what is left | what remains | what Me have left) is? worth @priced
		@Ask @total (what | how much) Would Me (earn|make | get paid) @receiving @asked
		@Ask @total (what | how much) Would Me (keep|net | take home) @receiving @asked
		@Ask @total my|our? (take -? home pay|amount? | payout | net pay|salary|income) [of|on|for|from] @receiving
		@Ask @total (with|including|after|plus) ChargeWord [and ChargeWord] included? @charged
		@Ask @left (what | how much|many) money? (is|are | Would Me have | Would be) left|remaining over? @receiving @asked
		@Ask @left (what | how much|many) remains|remain @receiving @asked
		how much|many Target:In (is|are | Would Me have) left|remaining @Ask @left @receiving @asked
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
	"Share": sayings(`
		(what|which (PercentWord | share|fraction|portion|proportion|part) | how much) of (my|our? total? Purse value? | it|that|this | my|our? total | value) (is|are in? | does|do) Held (make up | represent)?
		what|which (PercentWord | share) (is in? | does) Held (make up)? [of my|our? (Purse | total)]
		my? Held (share|allocation|weight|weighting | PercentWord) [of|in my|our|a? (Purse | total) of|with?]
		Held share|weight of
		Held is what PercentWord [of my|our? (Purse | total)]
		(PercentWord? share|weight | PercentWord) of|in Held [in my|our|a? Purse of|with?]`),
	"Held": sayings("(not @not in?)? my? (Currency:coin | cash @cash | stablecoins|stables @stable)"),

	"Adjustment": sayings(`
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
		@Charge @fee (Owner? Noun? Changer | they|it) (charge|charges @with | adds @add | (take|takes|keeps|keep|deducts|deduct) @subtract) a? flat? Size [(plus|+|and) Cash:flat] (out|off (of it)? | of|on each|every (Thing | sale|payment|transaction))? first?
		@Charge (adds|add|adding @add | takes|take|keeps|deducts @subtract | charges|charge|charging) Levy
		@Charge @subtract Levy (comes|come off|out | is? (taken out|off | deducted|withheld)) first?
		@Charge @subtract Size goes to|in|on ChargeName:name
		@Charge ChargeName:name here|there? is|was Size
		@Charge (my|our? ChargeName:name rate? is|was|: | there is a? ChargeName:name of | at a? ChargeName:name rate of) Size
		@Charge (there is | Me have|get|got|pay | Me (want|like to)? leave|add | pay|paying | they|it charge|charges|take|takes|add|adds | Thing charges|takes) Levy
		@Charge @tip (Me (want | would like)? to? tip|leave | tipping) Size
		@Charge @discount Way? (is|are|r|was|now | marked | on sale at|for|with?)? an? extra|additional|further|another? Size knocked|taken? off [sale|reduced|discounted price | that]
		@Charge @discount (take|taking|knock | Me get|got) an? extra|additional|further|another? Size off Pronoun?
		@Charge @discount (is|was)? (discounted|reduced | marked down) by? Size
		@Charge @markup is|was? marked up by? Size
		@Charge @markup mark up Sum:Value by Size
		@Charge @tax (it is)? taxed at Percent:size @after @receiving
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
		Figure:Split People are? share|split|splitting|sharing (Sum:Value | it|bill) Evenly?
		Figure:Split ways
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
	"Way": sayings(`
		(plus|+|add|adding|apply | Me add) @add
		(minus|-|less|subtract|deduct|deducting | after deducting | net of) @subtract
		after (paying|adding|applying|using|getting|taking | Noun)? @after
		with|at|using @with
		(including|incl|inc|includes|include | which|that|it includes | inclusive of) .? @including
		(before|excluding|excl|ex|without) .? @before`),
	"Levy": sayings(`
		a|an? extra|additional|further|another|flat? Size (in|for | Noun)? ChargeName:name rate? (included @including | on top @add | added @add)?
		a|an? ChargeName:name rate? of|at? Size [(plus|+|and) Cash:flat]`),
	"Size":       sayings("(Percent:size | Cash:size | Figure:size)"),
	"ChargeWord": sayings("tax|taxes|vat|gst|tip|discount|fee|fees|markup|increase|raise|coupon | sales tax"),
	"Splitting":  sayings("Me? (split|splitting|divide|divided|share|shared|sharing | divvy|divvied up) bill|check|cost|total? | how do|would|should Me split|divide|share"),
	"Evenly":     sayings("evenly|equally"),
	"People":     sayings("people|persons|friends|roommates|guests|diners|partners|kids|children|ways | of us"),
	"Heads":      sayings("(Figure:Split | Party:Split) (People | Noun | equal? parts|shares)? | Figure:Split of my People"),
	"Step": sayings(`
		(plus|+|add|adding) another? Product:plus [to Pronoun]
		(minus|-|less|subtract|deduct | take away|off) another? Product:minus [from Pronoun]
		Me? (spent|spend|sold|sell|lost|lose|used|use|withdrew|sent|send | gave away? | give away) another? Product:minus (of it|them|that)? [on|to Owner? Thing] {Comma Cash:minus on Owner? Thing} @spent
		Me? sold|spent|lost Fraction:minus of it|them|that @spent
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

	"Trade": sayings(`
		@Purchase [that|which? Me had|have?] (bought|purchased|buy|buying|got|acquired|entered|grabbed | picked up | went? long | got|bought in|into) Lot? Terms {Comma then|later? another? @Purchase Lot Terms}
		@Purchase Coins:what (at|@) Price @implied
		@Short @Purchase Me? went|am? short|shorted Lot Terms
		@Purchase my? average|avg? (entry | entry price | cost basis | buy|purchase|entry price) (is|was|of|at|:)? Price [on|for Lot]
		@Purchase my? average|avg cost is|was|of|at|:? Price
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
		@Sale (selling|sale|sell price is|of|:?) Tag:cost
		@Sale Now Tag:now Each? now|today?
		@Sale Now worth|valued at? Tag:worth now|today?
		@Sale Now worth|valued at? Tag:price Each now|today?
		@Sale it|that (grew to | turned into | became) Tag:worth
		@Ask Gain [on|from it|that|this|them? trade|investment|position?] [if Me sell|sold it|them? now|today]
		@Ask Gain on|from|for Asset:Value @item
		how many Currency:In @Ask Would Me (gain|make|earn @profit | lose @loss) [on|from] @asked
		how many Currency:In @Ask (have Me made|gained @profit | am i up @profit | have Me lost @loss | am i down @loss) @asked
		how many Currency:In @Ask @profit profit (is that | have Me made) @asked
		@Ask @average my|our? (average|avg|mean) (cost|price|entry | buy|purchase|entry price | cost basis) [per (Coin:coin | coin|share|unit)]
		@Ask @average my|our? break even price?
		@Ask @margin my|our? gross|profit? margin PercentWord?
		@Ask @return markup PercentWord?`),
	"Lot": sayings(`
		Cash:cost worth? of Coin:what
		Figure:what more? shares|units of Thing
		Figure:what more? (Noun? shares|units|coins|tokens|stocks | Noun)?
		Asset:what
		Coin:what
		Owner Thing`),
	"Terms": sayings("Term Term?"),
	"Term": sayings(`
		(at|@|from) (a? price of)? Price
		for Tag:price Each
		for (a total of)? Tag:cost (in? total)?
		back? when (it | price | Coin:coin) was at|worth? Price
		on|in|at? Date:day`),
	"Price": sayings("Tag:price (Each | per|a|/ Coin:coin)?"),
	"Now": sayings(`
		(it|they|price | its price | stock|shares|investment) (is|are now? at? | is|are now? trading at | trades at)
		now at?
		current price is|of|:?`),
	"Gain": sayings(`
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

	"Supposition": sayings(`
		@Price Mover (is|was|were|= | is|was|were at|worth | costs|hits|hit|reaches|reached|touches|at | trades|trading at | is trading at | Goes to | were to hit|reach) now? at? Price
		@Price (at|@|with) (a? price of)? Price
		@Price at|with a? Coin:coin price of Price
		@Price at Cash:price Coin:coin
		@Price (at | at a? rate of | rate is | using | gives|giving|offers|offering|offered|quoted me|us?) Cash:price (per|/ | to|for a|an?) Fiat:coin
		@Price (AnyOne | a|an)? Fiat:coin (is|=|equals|buys | is worth) Cash:price
		@Price at|with|using a|an? exchange? rate of Figure:rate
		@Price exchange? rate is Figure:rate
		@Move Mover? Movement
		@Move after (rising|growing|increasing|gaining|jumping | going up | (falling|dropping|losing|declining|shrinking | going down) @down) by? Percent:size
		@Move Coin:coin? (up | down @down) (another|further)? Percent:size
		@Move (after|with) a|an? Percent:size (drop|fall|crash|dip|decline @down | rise|gain|rally|pump|jump) [in Coin:coin]`),
	"Mover": sayings(`
		AnyOne? Coin:coin PriceWord?
		price|value of Coin:coin
		both|everything|market | my|our Purse | they all|both
		it|they|price|value | its price|value | my|our? (Again | Sumword | Income)`),
	"Goes": sayings("goes|went|go|gets|got|moves|rises|rose|climbs|jumps|pumps|drops|dropped|falls|fell|crashes|dips up|down|back?"),
	"Movement": sayings(`
		(were to)? (Up | Down @down) by? another|further? (Percent:size | Cash:size | Fraction:size)
		(doubles|doubled|double) (in price|value)? @double
		(triples|tripled|triple) (in price|value)? @triple
		(halves|halved | drops|falls by half | loses half) (in price|value | of? its value)? @halve
		does|goes a? Figure:times x`),
	"Up":   sayings("rises|rose|rise|gains|gained|increases|increased|climbs|climbed|jumps|jumped|grows|grew|pumps|rallies|appreciates | goes|went|go|is|going up"),
	"Down": sayings("drops|dropped|drop|falls|fell|fall|loses|lost|decreases|decreased|declines|declined|crashes|crashed|dips|sinks|tanks|dumps|shrinks|depreciates | goes|went|go|is|going down"),

	"Change": sayings(`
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
		(over|in|during|for)? Date:During
		(over|in|for)? Lately:During
		between|from Date:Since and|to|until Date:On`),
	"Changer": sayings("Owner? (Noun | hourly|weekly|monthly|annual|daily)? (Thing | Sumword | Income | profit|profits|cost|costs|value|score|weight|number|prices | Coin) [of Owner? Thing] | it|they|i|we"),
	"When":    sayings("last|this year|month|week|quarter | now|today|yesterday|before"),
	"Difference": sayings(`
		(PercentWord (change|move|increase|rise|growth|gain|jump|raise) | (yoy|qoq | year -? on|over -? year)? growth rate? | increase|change|growth|hike|rise PercentWord | as a PercentWord increase|rise|change | rate of growth|change|increase) @change
		(PercentWord decrease|drop|decline|fall|reduction|discount|off|saved | decrease|discount|drop PercentWord) @fall
		by? What PercentWord (did|has|have (it|they | Again | Sumword | Income) (change|changed|increase|increased|grow|grown|rise|risen | go|gone up) | (change|increase|growth|raise|rise|jump|hike|gain) is|was that|this|it) @change @asked
		by? What PercentWord (did|has|have (it|they | Again | Sumword | Income) (decrease|decreased|drop|dropped|fall|fallen | go|gone down) | did Me save | (decrease|drop|discount|off) is|was that|this|it) @fall @asked
		what PercentWord (raise|increase|rise|growth|gain|change @change | drop|decrease|discount|off @fall) End
		(by? what PercentWord | how many PercentWord | my? PercentWord score|grade?) @percent
		PercentWord difference @difference
		(cagr | compound? annual|annualized|yearly growth|return rate?) @annual`),

	"Interest": sayings(`
		(Me? invest|invested|deposit|deposited|put|save|investing|depositing Cash:Value (Kept | in|into a|an|my (savings account | fund|cd|bond | index fund))? | Cash:Value invested|deposited|investment|deposit | Owner? (investment|deposit|fd | fixed deposit) of|is? Tag:Value) @grows
		principal amount? (of|is|=|:)? Tag:Value
		interest? rate (of|=|:)? Percent:Rate Yearly?
		time|term|period (of|is|=|:)? Measure:Term
		(Me? borrow|borrowed|owe Cash:Value | (Me take out?)? Owner? Tag:Value Noun? loan|mortgage | Owner? loan|mortgage of|for Tag:Value) @loan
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
		@Ask @total (future|final|ending|maturity value|balance|amount [of|on] | my? balance | grow|grows to | become|becomes | amount to)
		@Ask @principal (how much | what) (Would Me | must Me | Would Me need|have to) (deposit|invest|save | put in|away|aside?) now|today? to (have|get|reach | end up with) @asked
		@Ask @principal present value of
		@Ask @interest how much of (Pronoun | final? balance|amount|total) (is | will be) interest @asked
		@Ask @interest (interest earned? alone|only | only interest)
		@Ask @interest how much interest alone|only? Would Sum:Value earn|make|generate|accrue @asked
		@Ask @payment (my|our? monthly loan|mortgage? payment|payments|repayment|repayments|instalment|installment | emi) [on|for|of]
		@Ask @total total to repay
		Measure:Term of? @Ask @interest (@simple simple | @compound compound)? interest on
		@Ask @interest Percent:Rate Yearly? Method? interest on|of Sum:Value
		Owner Measure:Term loan|mortgage of|for Tag:Value @loan`),
	"Yield":  sayings("interest rate? | rate|apr | return|returns|growth|apy|yield|inflation @grows"),
	"Method": sayings("simple @simple | compound @compound"),
	"Yearly": sayings("annual|annually|yearly|pa | p . a .? | per|a|each|every|/ year|annum | (monthly | per|a|each|every|/ month) @monthly"),
	"Often": sayings(`
		annually|yearly|annual | once a year | every|each year
		(semiannually | semi annually|annual | twice a year | half yearly) @twice
		quarterly @quarterly | monthly @monthly | weekly @weekly | daily @daily | continuously|continuous @continuously`),

	// Glue may stand between phrases. It must never change what is asked.
	"Glue": sayings(`
		,|.|qmark|!|;|:|newline|—|=|and|so|if|when|but|also|now|be|again|there
		Unpaired today
		current|latest|live @priced
		compare price|prices of @priced @asked
		Dash
		then @then
		hey|hi|hello|ok|okay|well|um|uh|oh|yo|thanks|thx|ty|ta|cheers|alexa|siri|olly|souk|bro|dude|mate|lol|rn|atm|quick|quickly|roughly|approximately|approx
		thank you | thanks a lot | thanks in advance | hi|hey|hello there | good morning|afternoon|evening | quick|math|maths question | quick AnyOne | sorry | excuse me
		suppose|assume|assuming|imagine|say|supposing|given that? | let us say | what if
		from here
		at present | these days | as of now | so far | at today|current price|prices|rate|rates | at today|current exchange rate|rates
		(what | how much) money? (Verb Referent? | @asked) @asked
		how many|long|far|tall|heavy|hot|cold is|are Referent? @asked | how is|does @asked | how many NoUnit @asked
		what (is|are|would|will) Pronoun be? @asked
		(what | how much) Would Me get if|when Me? @asked
		if|when Me
		lparen rparen
		these|this|following :
		is|are (Pronoun | Trailing)
		what do Me get @asked
		what about | how about
		(can|could|would|will you|u | can|could|may i | i (want|need|have|got | would like|love) to | i must|gotta | help me) Request? @asked
		i need|want @needed
		i (wonder | am|was wondering|curious) | do you know | any idea | would you mind telling me
		Request @asked
		(equal|equals|equivalent to|of? | makes|make | come|comes to | works|work out to|at?) Pronoun? @asked
		answer|result|solution|outcome to|of|for? @asked @sum
		(this|a|my|following|some)? simple|quick? (math|maths|arithmetic|calculation|equation|expression|problem | this sum | math|maths? problem|question|calculation|equation|operation) (of|for|on)? @asked @sum
		(help|assistance (me|us)? out? (with|on)? | assist me with | perform | run) @asked @sum
		how (do|would|can|should i|you|we | to) @asked @sum
		what number (is|equals | Would Me get from|for|with|if|when?) @asked @sum
		what is left when|if|after Me @asked @sum
		convert|converts|converting|exchange|exchanges|swap|switch|express|write|put (Pronoun | from | at)? @converted @asked
		change|turn Leading @converted @asked
		would|will get|give|fetch me|us @receiving
		Me (convert|exchange|change|swap|trade in? | am converting|exchanging | want to convert|exchange) Pronoun? @converted
		Pronoun is
		convert|converts rest @converted
		Me? have not (checked|touched | looked at) (it|them | my? (Thing | Purse))? (lately | since Trailing)? @narrated
		would|will be
		its @its`),
	"Verb":     sayings("is|are|does|do|would | will @future | was|were|did @past"),
	"Referent": sayings("Pronoun | they|those|these | all of? that|this|it|them | it all | my? Again"),
	"Request": sayings(`
		tell|give|show|get me|us | tell|give|show | let me|us know | know|see|check|get|find|fetch|provide|do|have | find|work|figure Pronoun? out | look up
		calculate|calc|compute|evaluate|solve|determine|simplify|estimate | help me calculate|with|solve?`),
}

// parts are the typed pieces that only phrases use.
var parts = map[string][]rule{
	"Asset": {{"Product", func(a []value) value { return a[0].when(a[0].isMoney() && !a[0].bare && !a[0].open) }}},
	"Stake": {{"Cash invested? in Coin", heldAs}},
	"Entry": {{"Coin :? Figure Scale?", moneyOf}},
	"Hours": {{"from|between? Clock (to|until|till|and|-) Clock", elapsed}, {"starts|start|started at? Clock and|,? ends|end|ended|finish|finishes|finished at? Clock", elapsed}},
	"Days":  {{"Number days?", func(a []value) value { return counted([]value{a[0], unitValue(units()["day"])}) }}},
	"Tenor": {{"Figure -? Unit", counted}},
	"Party": {{"me|myself|i and my? Number other?", func(a []value) value { return plus(a[0], number("1")) }}},
	"Coins": {{"Money", func(a []value) value { return a[0].when(a[0].isCoin()) }}},
	"Cash":  {{"Money", func(a []value) value { return a[0].when(a[0].isCash()) }}},
	"Fiat":  {{"Currency", func(a []value) value { return a[0].when(a[0].isCash()) }}},
	// A Tag is a price, whose currency may go without saying.
	"Tag":   {{"Cash", first}, {"Figure", first}},
	"Score": {{"Figure Noun? (out of | of | /) Figure Noun?", infix(over)}},
	"Day":   {{"Date", func(a []value) value { return a[0].when(a[0].period.Day) }}, {"now Today", first}},
	"Since": {{"Day Today", forwards}},
	"Until": {{"Today Day", forwards}},
	"Later": {{"Today Measure time?", infix(plus)}},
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
		{"(transaction|processing|exchange|conversion|trading|network|service|card|bank|platform|transfer|gas|withdrawal|fx|handling | Noun? transaction|exchange | Noun)? fee|fees|commission|charge|spread", named(fee)},
	},
}

func named(name string) func([]value) value {
	return func([]value) value { return value{kind: word, name: name} }
}
