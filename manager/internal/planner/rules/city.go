package rules

import (
	"slices"

	"souk/internal/model/capability"
	"souk/manager/internal/planner/lex"
	"souk/manager/internal/planner/quantity"
)

var (
	// cityFillers may stand around a product or a topic in any question about the city.
	cityFillers = lex.Union(requestWords, lex.Words("city city's simulated market markets economy firms businesses suppliers products goods"))
	// cityNouns are what "the city" may go on with. With any other it is some real city's hall, centre or council.
	cityNouns = lex.Words("news headlines price prices market markets economy research report")

	cityPriceWords = lex.Union(priceCues, measures, lex.Words("going go goes sell sells selling sold charge charges cheapest lowest best one each per latest"))
	cityPriceCues  = []string{"price|prices|priced|cost|costs|worth", "how much is|are|for", "how much does|do", "sell|sells|selling|going|go|goes for"}
	cityNewsCues   = []string{"news|headlines|happening|happened|stories", "going on", "is new", "the latest", "recent|latest events"}
	cityReportCues = slices.Concat(researchOrders, researchQuestions, []string{
		"report|analyze|analyse|analysis|study|overview", "who sells|makes|produces|supplies|offers", "for sale", "on offer|sale",
		"what can i|we buy",
	})
	cityReportWords = lex.Union(researchWords, lex.Words("report supply chain state price prices"))
)

// withoutCity removes the words that place a clause in the simulated city, and says whether it had them. "New York city"
// and "the city of Bath" are elsewhere.
func withoutCity(clause lex.Tokens) (lex.Tokens, bool) {
	for i, t := range clause {
		if !t.Is("city", "city's") {
			continue
		}
		start := i
		if clause.At(start - 1).Is("simulated") {
			start--
		}
		before, after := clause.At(start-1), clause.At(i+1)
		isNamed := before.Kind == lex.Word && (!before.In(requestWords, newsWords) || before.Is("a", "this", "that", "which", "what", "big", "major"))
		goesOn := after.Kind == lex.Word && (after.Is("of") || !after.In(requestWords, cityNouns, newsWords))
		if !isNamed && !goesOn && (before.Is("the") || after.In(cityNouns, newsWords) || t.Is("city's")) {
			return clause.Replace(start, i+1), true
		}
	}
	return clause, false
}

// citySource names the source that a clause asks, if it is about the city and that source is listed.
func (d *draft) citySource(clause lex.Tokens) (name string, rest lex.Tokens) {
	rest, inCity := withoutCity(clause)
	switch {
	case !inCity || rest.Any(lex.Words("my our your")) || rest.Count(lex.URL) > 0:
		return "", nil
	case rest.Has(researchOrders...):
		name = capability.CityResearch
	case rest.Has(cityNewsCues...):
		name = capability.CityNews
	case rest.Has(cityPriceCues...):
		name = capability.CityPrice
	case rest.Has(cityReportCues...):
		name = capability.CityResearch
	}
	if _, listed := d.request.Role(name); !listed {
		return "", nil
	}
	return name, rest
}

// readCity asks the city's own sources: "price of bread in the city", "city news", "research flour in the city".
func readCity(d *draft, clause lex.Tokens) bool {
	switch name, rest := d.citySource(clause); name {
	case capability.CityPrice:
		return d.addCityPrices(rest)
	case capability.CityNews:
		rest, limit := takeLimit(rest.Drop("is|anything new", "recent|latest events"))
		topic := topicIn(rest).Trim(cityFillers)
		if len(topic) > mostLeadingWords || isCommand(clause) || rest.Has(occasions...) {
			return false
		}
		d.setProse(d.add(name, capability.CityNewsInput{Topic: topic.Name(), Limit: limit}).Text())
		return true
	case capability.CityResearch:
		return d.addCityReport(rest.Drop(cityReportCues...).Trim(cityFillers, cityReportWords))
	}
	return false
}

func (d *draft) addCityReport(topic lex.Tokens) bool {
	if len(topic) > mostLeadingWords {
		return false
	}
	d.setProse(d.add(capability.CityResearch, capability.CityResearchInput{Topic: topic.Name()}).Text())
	return true
}

// addCityPrices prices each product of "bread and flour". With none named, the report on the economy has them all.
func (d *draft) addCityPrices(rest lex.Tokens) bool {
	var products []lex.Tokens
	for _, item := range rest.Split(conjunctions) {
		product := item.Drop("hire|buy|order|book").Trim(cityFillers, cityPriceWords)
		if len(product) > mostLeadingWords {
			return false
		} else if len(product) > 0 {
			products = append(products, product)
		}
	}
	if len(products) == 0 {
		return d.addCityReport(nil)
	}
	for _, product := range products {
		price := d.add(capability.CityPrice, capability.CityPriceInput{Product: product.Name()})
		d.results = append(d.results, quantity.Result{Number: price.Template()})
	}
	return true
}

// askWhosePrice points the way for "the price of flour". It buys nothing, since a player can list a product called gold.
func askWhosePrice(d *draft, clause lex.Tokens) bool {
	role, from, to := d.spelledProduct(clause)
	if _, open := d.request.Role(capability.CityPrice); !open || from == to || !clause.Has(cityPriceCues...) {
		return false
	}
	if len(unknownWords(clause.Replace(from, to), cityPriceWords)) > 0 {
		return false
	}
	return d.ask(`Only the simulated city has a price for that. To get it, ask "price of ` + role.ProductName() + ` in the city".`)
}
