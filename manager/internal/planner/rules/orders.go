package rules

import (
	"fmt"
	"strconv"
	"strings"

	"souk/internal/model/capability"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner/lex"
)

var (
	orderVerbs = []string{"buy|order|purchase|hire|book|procure|restock|supply", "get me|us", "i|we need|want", "i|we would like"}
	orderWords = lex.Words("buy order purchase hire service services city city's supplier firm market")
	measures   = lex.Words("unit units x of more some bag bags sack sacks box boxes crate crates loaf loaves piece pieces batch batches job jobs")
)

// readOrder buys the city's goods and services: "buy 10 flour and 2 eggs".
func readOrder(d *draft, clause lex.Tokens) bool {
	start, end, ok := clause.Find(orderVerbs...)
	lead := clause[:start]
	if !ok || len(unknownWords(lead)) > 0 || lead.Has("how|what|should|did|do|does|is|are|was|shall|might|wonder|wondering|if") {
		return false
	}
	return d.orderItems(clause[end:])
}

// readOrderQuote takes "how much would it cost to buy 10 flour", which buys nothing.
func readOrderQuote(d *draft, clause lex.Tokens) bool {
	words := clause.Trim(pleasantries, lex.Punctuation)
	start, ok := words.Match(0, "how much would|will|does it cost me|us? to", "how much to", "what would|will|does it cost me|us? to",
		"how much would|will|do i|we pay|need for|to", "what is the cost|price of|to buying|ordering|hiring?", "give|get? me? a? quote me? for|on?",
		"how much would|will|do|does|is|are|for", "what would|will|do|does")
	items := words[start:].Drop("buy|order|purchase|hire|book|buying|ordering|hiring", "cost me|us?")
	// "How much is flour in the city" asks the city's records. An order has a quantity or a verb.
	isOrder := items.Count(lex.Number) > 0 || words.Has("buy|order|purchase|buying|ordering|quote")
	if !ok || !isOrder || len(d.steps) > 0 || len(items) == len(words[start:]) && words.Opens("what") && !words.Has("cost|price") || !d.orderItems(items) {
		return false
	}
	d.quoteFor = "buy " + items.Raw()
	return true
}

// orderItems orders each item of a list. It returns false if none is a product of the city's.
func (d *draft) orderItems(items lex.Tokens) bool {
	items, firm := d.takeFirm(items)
	var unknown lex.Tokens
	ordered := false
	for len(items) > 0 {
		item := items.Until(conjunctions)
		if _, from, to := d.spelledProduct(items); from < len(item) && to > len(item) { // "salt and pepper"
			item = items[:to+len(items[to:].Until(conjunctions))]
		}
		items = items[len(item):].TrimLeft(conjunctions)
		if d.orderItem(item, firm) {
			ordered = true
		} else if len(unknownWords(item)) > 0 {
			unknown = append(unknown, item...)
		}
	}
	if ordered && len(unknown) > 0 {
		d.ask(fmt.Sprintf("souk did not understand %s as something that the city's firms sell. %s", unknown.Quoted(), d.request.CityOffer()))
	}
	return ordered
}

// takeFirm removes the closing "from House Mill 1" of an order, and gives the firm's name.
func (d *draft) takeFirm(items lex.Tokens) (rest, firm lex.Tokens) {
	from := items.Index(lex.Set{"from": true})
	if _, _, to := d.spelledProduct(items); from < to {
		return items, nil
	}
	firm = items[from+1:].Drop("in the city").Trim(lex.Punctuation, pleasantries)
	if len(unknownWords(firm, orderWords)) == 0 { // "from the city"
		return items, nil
	}
	return items[:from], firm
}

// sellerNamed finds a firm among those that sell a product, or asks. Players name their firms, so two may share a name.
func (d *draft) sellerNamed(role plan.Role, firm lex.Tokens) *plan.Seller {
	var named []plan.Seller
	var names []string
	for _, seller := range role.Sellers {
		if id := productID(seller.Name); id == productID(firm.Name()) || id == productID(firm.TrimLeft(determiners).Name()) {
			named = append(named, seller)
		}
		names = append(names, strconv.Quote(seller.Name))
	}
	product := role.ProductName()
	switch len(named) {
	case 0:
		d.ask(fmt.Sprintf("No firm called %s sells %s now. These do: %s.", firm.Quoted(), product, strings.Join(names[:min(len(names), maxSuggestions)], ", ")))
	case 1:
		return &named[0]
	default:
		d.ask(fmt.Sprintf("Several firms called %s sell %s. Pin one by its id, such as %s.", firm.Quoted(), product, named[0].Agent))
	}
	return nil
}

func (d *draft) orderItem(item, firm lex.Tokens) bool {
	role, from, to := d.spelledProduct(item)
	rest := item.Replace(from, to)
	if len(unknownWords(rest, measures, orderWords)) > 0 || from == to {
		role, rest = d.stemmedProduct(item)
	}
	numbers := rest.Of(lex.Number)
	if role.Capability == "" || len(unknownWords(rest, measures, orderWords)) > 0 || len(numbers) > 1 {
		return false
	}
	quantity := int64(1)
	if len(numbers) == 1 {
		var err error
		if quantity, err = strconv.ParseInt(numbers[0].Text, 10, 64); err != nil || quantity < 1 || rest.Has("-|minus|negative #") {
			return d.ask("How many units of " + role.ProductName() + "? Give a whole number of at least 1.")
		}
	} else if strings.HasPrefix(role.Capability, capability.SupplyPrefix) && !rest.Has("a|an") {
		d.note("No quantity was given for " + role.ProductName() + ", so it is 1.")
	}
	d.add(role.Capability, capability.OrderInput{Quantity: quantity})
	if d.problem == "" {
		d.steps[len(d.steps)-1].Product, d.used[len(d.used)-1].Product = role.Product, role.Product
	}
	if len(firm) > 0 && d.problem == "" {
		seller := d.sellerNamed(role, firm)
		d.steps[len(d.steps)-1].Seller, d.used[len(d.used)-1].Seller = seller, seller
	}
	return true
}

// askForProduct answers an order that no firm can fill, as when all have sold out.
func askForProduct(d *draft, clause lex.Tokens) bool {
	_, open := d.request.Role(capability.CityPrice)
	rest, inCity := withoutCity(clause)
	start, ok := rest.TrimLeft(pleasantries).Match(0, "buy|order|purchase|hire")
	item := rest.TrimLeft(pleasantries)[start:]
	product := unknownWords(item, measures, orderWords)
	if !open || !ok || !inCity && item.At(0).Kind != lex.Number && !item.At(0).Is("a", "an", "some") || len(product) == 0 || len(product) > mostDefinedWords {
		return false
	}
	return d.ask(fmt.Sprintf("No firm in the city has %s on offer now. %s", product.Quoted(), d.request.CityOffer()))
}
