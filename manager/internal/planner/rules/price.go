package rules

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"souk/internal/capability"
	"souk/manager/internal/planner/arith"
	"souk/manager/internal/planner/currency"
	"souk/manager/internal/planner/lex"
)

const askCurrencies = `Which coins or currencies should the price role compare? Try "100 dollars in euros" or "the price of bitcoin".`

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
		running sitting performing update info information morning far portfolio cents`))
	// otherTimes ask for a price that no feed has: one in the past or the future.
	otherTimes = []string{"yesterday|tomorrow|ago|predict|prediction|forecast|history|historical", "last|next week|month|year", "all time"}
)

// tolerance is how many unknown words may stand in a clause, given how surely its mentions make it one about prices.
func tolerance(clause lex.Tokens, mentions []currency.Mention) int {
	sure := distinct(slices.DeleteFunc(slices.Clone(mentions), func(m currency.Mention) bool { return m.Weak }))
	switch {
	case distinct(mentions) >= 2 && clause.Any(exchangeCues):
		return 8
	case sure >= 2 && (clause.Any(priceCues) || clause.Has("how much|many")):
		return 5
	case sure >= 2, sure == 1 && clause.Has("exchange rate|rates"):
		return 2
	case sure == 1 && (mentions[0].Coin && clause.Any(priceCues) || clause.Any(exchangeCues)):
		return 1
	}
	return 0
}

func distinct(mentions []currency.Mention) int {
	codes := lex.Set{}
	for _, m := range mentions {
		codes[m.Code] = true
	}
	return len(codes)
}

func readPrice(d *draft, clause lex.Tokens) bool {
	clause = d.withSubject(withTickers(clause))
	mentions := realMentions(clause)
	if len(mentions) == 0 {
		return false
	}
	rest := outside(clause, mentions)
	others := slices.DeleteFunc(strangers(rest, priceWords), func(t lex.Token) bool { return arith.IsKeyword(t.Text) })
	hasAmount := slices.ContainsFunc(mentions, func(m currency.Mention) bool { return m.Amount != "" })
	if hasAmount || distinct(mentions) > 1 {
		others = others.Without(personal)
	}
	elsewhen := rest.Has(otherTimes...) || slices.ContainsFunc(rest, isYear) && rest.Has("in|by|since|during #")
	if elsewhen && (rest.Any(priceCues) || rest.Has("how much")) && (mentions[0].Coin || distinct(mentions) > 1) && !rest.Has("research|about") {
		return d.ask("The price role knows only current prices, not past or future ones.")
	}
	if len(others) > tolerance(clause, mentions) || len(others.Of(lex.Quote, lex.URL)) > 0 || rest.Has(researchOrders...) || rest.Has("fee|fees|card|account|commission") ||
		isCommand(clause) && !verb(clause).Is("change", "turn") || !hasAmount && rest.Has("do i|we have|own|hold") {
		return false
	}
	q := arrange(clause, mentions)
	if !d.isAboutPrice(q, clause, rest) {
		return false
	}
	if !d.complete(&q, clause, others) {
		return d.ask(askCurrencies)
	}
	return d.addPrices(q, clause, mentions)
}

// withSubject fills in "its price" after a clause about a coin.
func (d *draft) withSubject(clause lex.Tokens) lex.Tokens {
	subject := lex.Scan(d.subject, lex.Speller{})
	if start, end, ok := clause.Find("its|it"); ok && len(d.values) == 0 && isCoin(subject) && clause.Any(priceCues) {
		return clause.Replace(start, end, subject...)
	}
	return clause
}

func isYear(t lex.Token) bool {
	return t.Kind == lex.Number && len(t.Raw) == 4 && t.Raw >= "1900" && t.Raw <= "2099"
}

// withTickers splits a pair that is written as one word, such as EURUSD.
func withTickers(clause lex.Tokens) lex.Tokens {
	for i, t := range clause {
		for cut := 3; t.Kind == lex.Word && cut <= 4 && len(t.Text)-cut >= 3 && len(t.Text)-cut <= 4; cut++ {
			pair := lex.Tokens{{Kind: lex.Word, Text: t.Text[:cut]}, {Kind: lex.Symbol, Text: "/"}, {Kind: lex.Word, Text: t.Text[cut:], Raw: t.Raw}}
			if found := currency.Find(pair); len(found) == 2 && !found[0].Weak && !found[1].Weak && !currency.IsName(t.Text) {
				return clause.Replace(i, i+1, pair...)
			}
		}
	}
	return clause
}

// realMentions drops the mentions that add nothing, and lets a country settle an ambiguous name: "pesos in Chile".
func realMentions(clause lex.Tokens) []currency.Mention {
	all := currency.Find(clause)
	var kept []currency.Mention
	for _, m := range all {
		for _, place := range all {
			if place.Place && slices.Contains(m.Rivals, place.Code) {
				m.Code, m.Rivals = place.Code, nil
			}
		}
		repeats := m.Place && slices.ContainsFunc(all, func(o currency.Mention) bool {
			return !o.Place && (o.Code == m.Code || slices.Contains(o.Rivals, m.Code))
		})
		pronoun := clause[m.Start].Is("us") && m.Place && clause.At(m.Start-1).Is("tell", "give", "show", "let", "get", "help")
		adjective := m.Weak && clause.At(m.End).Is("time", "quick", "world", "and") && clause[m.Start].Is("real", "try")
		if !repeats && !pronoun && !adjective {
			kept = append(kept, m)
		}
	}
	return kept
}

func outside(clause lex.Tokens, mentions []currency.Mention) lex.Tokens {
	for _, m := range slices.Backward(mentions) {
		clause = clause.Replace(m.Start, m.End)
	}
	return clause
}

// isAboutPrice rules out clauses that only happen to name money: "20 dollars plus 5 dollars", "what is bitcoin".
func (d *draft) isAboutPrice(q conversion, clause, rest lex.Tokens) bool {
	all := slices.Concat(q.from, q.to)
	only := all[0]
	switch {
	case !slices.ContainsFunc(all, func(m currency.Mention) bool { return !m.Weak }):
		// "Convert this from English to Spanish" names two countries too.
		return rest.Drop("convert").Any(exchangeCues) && (len(all) > 1 || rest.Has("rate|rates")) || only.Amount != "" && rest.Has("convert") || only.Coin && rest.Any(priceCues) ||
			len(all) > 1 && !only.Place && isConversion(clause)
	case distinct(all) > 1:
		return true
	case only.Coin:
		_, named := clause.TrimLeft(pleasantries).Match(0, "what|who is|are")
		bare := len(rest.Without(frame)) == 0 && !rest.Has("how", "at|today|now|currently") && only.Amount == ""
		return !bare || !rest.Has("about") && (!named || strings.EqualFold(only.Name, only.Code))
	}
	if _, isMath := arith.Read(clause); isMath {
		return false
	}
	followsUp := len(d.values) > 0 && len(q.from) == 0
	return followsUp || rest.Any(exchangeCues) || rest.Has("worth|value|rate|rates|price|strong|weak|doing|trading") ||
		only.Code != "USD" && rest.Has("how much is|are")
}

// complete fills in the side that a clause leaves unsaid, and says whether it could.
func (d *draft) complete(q *conversion, clause, others lex.Tokens) bool {
	var last value
	if len(d.values) > 0 && (clause.Has("it|that|result|total") || len(q.from) == 0) {
		last = d.values[len(d.values)-1]
	}
	switch {
	case len(q.from) == 0 && last.symbol != "":
		q.from = []currency.Mention{{Code: last.symbol, Amount: last.amount}}
	case len(q.from) == 0 && (len(q.to) > 1 || len(clause.Of(lex.Number)) > 0 || last.expression != ""):
		return false
	case len(q.from) == 0:
		q.from, q.to = q.to, nil
	case last.expression != "" && last.symbol == "" && len(q.from) == 1 && q.from[0].Amount == "" && !q.from[0].Coin:
		q.from[0].Amount = last.expression
	}
	if len(q.to) > 0 {
		return true
	}
	for i, t := range clause { // "in doubloons" names a currency that we do not know.
		if (t.Is("in", "to", "into", "many") || t.Is("and") && clause.Has("between")) && slices.Contains(others, clause[i+1:].TrimLeft(lex.Words("the a")).At(0)) {
			return false
		}
	}
	quote := "USD"
	if q.from[0].Code == quote {
		if q.from[0].Amount != "" && q.from[0].Amount != "1" {
			return false
		}
		quote = "EUR"
	}
	if !q.from[0].Coin {
		d.note(fmt.Sprintf("No second currency was named, so the price is in %s.", quote))
	}
	q.to = []currency.Mention{{Code: quote}}
	return true
}

// addPrices adds a step for each pair, and the arithmetic around them.
func (d *draft) addPrices(q conversion, clause lex.Tokens, mentions []currency.Mention) bool {
	start, end := mentions[0].Start, mentions[len(mentions)-1].End
	// In "15% of 200 dollars in euros" the amount is itself a sum.
	if only := &q.from[0]; len(q.from) == 1 && only.Amount != "" && only.End > 0 {
		amount := lex.Token{Kind: lex.Number, Text: only.Amount}
		if problem, ok := arith.Read(clause[:only.End].Replace(only.Start, only.End, amount)); ok {
			only.Amount, start = d.addMath(problem).expression, 0
		}
	}
	for _, m := range slices.Concat(q.from, q.to) {
		if len(m.Rivals) > 0 {
			d.note(fmt.Sprintf("%q is taken as %s. For another, name its country or its code (%s).", m.Name, m.Code, strings.Join(m.Rivals, ", ")))
		}
	}
	for _, to := range q.to {
		var parts []string
		for _, from := range q.from {
			parts = append(parts, d.addPrice(from, to))
		}
		if q.joiner != "" {
			d.addMath(arith.Problem{Expression: strings.Join(parts, q.joiner)})
		}
	}
	if len(d.values) == 0 {
		return d.ask(askCurrencies)
	}
	// In "half the price of bitcoin" the price is part of a sum.
	around := clause.Replace(start, end, d.values[len(d.values)-1].token()).Drop("current? price|value|cost|worth|rate of?")
	if problem, ok := arith.Read(around); ok && len(q.to) == 1 && (len(q.from) == 1 || q.joiner != "") {
		d.addMath(problem)
	}
	return true
}

// addPrice adds one conversion, and returns its value as a piece of an expression.
func (d *draft) addPrice(from, to currency.Mention) string {
	if from.Code == to.Code {
		return cmp.Or(from.Amount, "1")
	}
	input := capability.PriceInput{Symbol: from.Code, Currency: to.Code}
	var templates []string
	factor := ""
	if from.Amount != "" && from.Amount != "1" {
		input.Amount, factor = capability.Decimal(from.Amount), from.Amount+" * "
	}
	if strings.Contains(from.Amount, "{{") {
		templates = []string{"amount"}
	}
	expression := factor + d.add(capability.Price, input, templates...).Template()
	d.values = append(d.values, value{expression: expression, symbol: from.Code, amount: from.Amount})
	d.subject = from.Code
	if from.Coin && len(from.Name) > len(from.Code) {
		d.subject = from.Name
	}
	return expression
}
