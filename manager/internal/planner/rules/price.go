package rules

import (
	"slices"
	"strings"

	"souk/manager/internal/planner/arith"
	"souk/manager/internal/planner/currency"
	"souk/manager/internal/planner/lex"
)

var (
	// exchangeCues speak of currencies and nothing else, so they vouch for a country or an everyday word.
	exchangeCues = lex.Words("exchange exchanges exchanging exchanged convert converts converted converting conversion currency currencies forex fx")
	priceCues    = union(exchangeCues, lex.Words("price prices priced worth value valued cost costs rate rates trading quote"))
	priceWords   = union(priceCues, lex.Words(`into between against vs per / equal equals equivalent same going go goes trade trades
		swap buy buys sell selling receive make makes compare compared comparison ratio difference relative relation
		strong stronger weak weaker high low doing stand stands standing down latest live spot market moment present
		days these amount number money each one single calculate compute figure work come comes or crypto cryptocurrency
		coin token foreign country when change turn than more less above below over under hit reached higher lower yet
		still own hold holding expect together total combined altogether sum plus add + both all terms cheaper greater
		running sitting performing update info information morning far portfolio cents expensive cheap break broke
		cross crossed looking ticker whole`))
)

// priceClause is a clause that names money.
type priceClause struct {
	lex.Tokens
	mentions []currency.Mention
	// rest is the clause without its mentions, and unknown is the part of that which no vocabulary accounts for.
	rest, unknown lex.Tokens
}

func readPrice(d *draft, clause lex.Tokens) bool {
	c := newPriceClause(d.withSubject(splitPair(clause.Drop("where is"))))
	switch {
	case len(c.mentions) == 0, c.rest.Has(researchOrders...):
		return false
	case c.mentions[0].Coin && c.rest.Has("market cap|capitalization", "volume|supply|dominance|gas|hashrate|apy"):
		return d.ask("The price role knows only what a coin costs, not its market cap, volume, supply or fees.")
	case c.isAboutAnotherTime():
		return d.ask("The price role knows only current prices, not past or future ones.")
	case len(c.unknown) > c.tolerance(), c.unknown.Count(lex.Quote, lex.URL) > 0, c.isBanking():
		return false
	}
	q := arrange(c)
	followsUp := len(d.values) > 0 && len(q.from) == 0 // "… and in euros?"
	if !c.asksForPrice(followsUp) {
		return false
	}
	if !d.completeFrom(&q, c) || !d.completeTo(&q, c) {
		return d.ask(askCurrencies)
	}
	return d.addPrices(q, c)
}

func newPriceClause(clause lex.Tokens) priceClause {
	c := priceClause{Tokens: clause, mentions: realMentions(clause), rest: clause}
	for _, m := range slices.Backward(c.mentions) {
		c.rest = c.rest.Replace(m.Start, m.End)
	}
	c.unknown = slices.DeleteFunc(strangers(c.rest, priceWords), func(t lex.Token) bool { return arith.IsKeyword(t.Text) })
	if c.hasAmount() || distinct(c.mentions) > 1 {
		c.unknown = c.unknown.Without(personal)
	}
	return c
}

func (c priceClause) hasAmount() bool {
	return slices.ContainsFunc(c.mentions, func(m currency.Mention) bool { return m.Amount != "" })
}

// tolerance is how many unknown words may stand in the clause: the surer its mentions and cues, the more.
func (c priceClause) tolerance() int {
	sure := distinct(sureMentions(c.mentions))
	switch {
	case distinct(c.mentions) >= 2 && c.Any(exchangeCues):
		return 8
	case sure >= 2 && (c.Any(priceCues) || c.Has("how much|many")):
		return 5
	case sure >= 2, sure == 1 && c.Has("exchange rate|rates"):
		return 2
	case sure == 1 && c.Any(exchangeCues), sure == 1 && c.mentions[0].Coin && c.Any(priceCues):
		return 1
	}
	return 0
}

// isAboutAnotherTime spots a price that no feed has: one in the past or the future.
func (c priceClause) isAboutAnotherTime() bool {
	dated := c.rest.Has("yesterday|tomorrow|ago|predict|prediction|forecast|history|historical", "last|next week|month|year", "all time") ||
		c.rest.Has("in|by|since|during #") && slices.ContainsFunc(c.rest, isYear)
	priced := c.rest.Any(priceCues) || c.rest.Has("how much")
	return dated && priced && (c.mentions[0].Coin || distinct(c.mentions) > 1) && !c.rest.Has("about")
}

// isBanking spots the user's own money: "buy bitcoin", "how much bitcoin do I have", "the fee to convert".
func (c priceClause) isBanking() bool {
	return isCommand(c.Tokens) && !verb(c.Tokens).Is("change", "turn") ||
		c.rest.Has("fee|fees|card|account|commission|accept|accepts|accepted", "where can|do|to|should", "do you|they take") ||
		c.rest.Has("do i|we have|own|hold") && !c.hasAmount()
}

// asksForPrice rules out clauses that only happen to name money.
func (c priceClause) asksForPrice(followsUp bool) bool {
	first := c.mentions[0]
	switch {
	case len(sureMentions(c.mentions)) == 0:
		return c.vouchesForWeakMentions()
	case distinct(c.mentions) > 1:
		return true
	case first.Coin: // but not "I love dogecoin"
		rest := c.rest.Trim(pleasantries, punctuation)
		isRemark := first.Amount == "" && rest.Opens("i|we") && rest.Last().Is("love", "like", "want", "need", "have", "got")
		return !isRemark && !c.asksWhatItIs()
	}
	if _, isMath := arith.Read(c.Tokens); isMath { // "20 dollars plus 5 dollars"
		return false
	}
	return followsUp || c.rest.Any(exchangeCues) || c.rest.Has("worth|value|rate|rates|price|strong|weak|doing|trading") ||
		first.Code != "USD" && c.rest.Has("how much is|are")
}

// vouchesForWeakMentions says whether countries or everyday words mean money here. "Convert" is not enough for two
// countries: it also goes "from English to Spanish".
func (c priceClause) vouchesForWeakMentions() bool {
	first, several := c.mentions[0], len(c.mentions) > 1
	switch {
	case first.Coin && (c.rest.Any(priceCues) || c.rest.Has("how much is") && c.At(first.Start-1).Is("is") && !c.At(first.Start).Is("a")), first.Amount != "" && c.rest.Has("convert"):
		return true
	case c.rest.Drop("convert").Any(exchangeCues):
		return several || c.rest.Has("rate|rates")
	}
	return several && !first.Place && isConversion(c.Tokens)
}

// asksWhatItIs leaves "what is bitcoin" and "tell me about bitcoin" to research. "What is BTC" asks for the price.
func (c priceClause) asksWhatItIs() bool {
	coin := c.mentions[0]
	if coin.Amount != "" || len(c.rest.Without(frame)) > 0 || c.rest.Has("how|at|today|now|currently") {
		return false
	}
	return c.rest.Has("about") || c.TrimLeft(pleasantries).Opens("what|who is|are") && !strings.EqualFold(coin.Name, coin.Code)
}
