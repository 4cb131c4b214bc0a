package quantity

import (
	"cmp"
	"encoding/json"
	"math/big"
	"slices"
	"strings"
	"time"

	"souk/internal/model/capability"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner/currency"
	"souk/manager/internal/planner/lex"
)

// Result is a figure that a later request may speak of.
type Result struct {
	plan.Figure
	// Number is a decimal, or a piece of a template such as "250 * {{s1}}".
	Number string
	// Price is set if the figure is a plain conversion.
	Price capability.PriceInput
	// isOneOfSeveral says that it was given with others, so that "it" cannot mean it alone.
	isOneOfSeveral bool
}

// Recall gives the figures of an earlier query, as it answered them.
func Recall(earlier plan.Earlier) []Result {
	var results []Result
	for _, figure := range earlier.Plan.Figures {
		result := Result{Figure: figure, isOneOfSeveral: len(earlier.Plan.Figures) > 1}
		at := slices.IndexFunc(earlier.Plan.Steps, func(step plan.Step) bool { return step.ID == figure.Step })
		if sum, err := capability.Decode[capability.MathOutput](earlier.Outputs[figure.Step]); err == nil {
			result.Number = string(sum.Result)
		} else if price, err := capability.Decode[capability.PriceOutput](earlier.Outputs[figure.Step]); err == nil && at >= 0 {
			_ = json.Unmarshal(earlier.Plan.Steps[at].Input, &result.Price) // We wrote it.
			if result.Number = string(price.Price); result.Price.Amount != "" {
				result.Number = string(result.Price.Amount) + " * " + result.Number
			}
		}
		results = append(results, result)
	}
	return results
}

func (r Result) value() value {
	if r.Number == "" || r.Form == plan.FormRemainder {
		return value{}
	}
	v := number(r.Number)
	if count, price, ok := strings.Cut(r.Number, " * "); ok {
		v.t = apply("*", literal(count), literal(price))
	} else if size, ok := strings.CutPrefix(r.Number, "-"); ok {
		v.t = apply(opNegate, literal(size))
	}
	name, per, isRate := strings.Cut(r.Unit, " per ")
	switch {
	case r.Unit == "%":
		return percentOf(v)
	case r.Form == plan.FormDate:
		v.kind = date
	case isRate:
		v.unit, v.per = unitNamed(name), unitNamed(per)
	case subunits[name] != nil:
		v.t, v.unit = timesRatio(v.t, subunits[name].size, big.NewRat(1, 1)), moneyUnit(subunits[name].Code)
	case name != "":
		v.unit = unitNamed(name)
	}
	if r.Price.Symbol != "" {
		source := unitValue(moneyUnit(r.Price.Symbol))
		if r.Price.Amount != "" {
			source.t, source.bare = literal(string(r.Price.Amount)), false
		}
		v.source = &source
		v.sourceDay, _ = time.Parse(time.DateOnly, r.Price.Date)
	}
	return v
}

func unitNamed(name string) *unit {
	if u := units()[strings.ToLower(name)]; u != nil && (u.name == name || u.name == name+"s") {
		return u
	}
	for power, prefix := range map[int]string{2: "square ", 3: "cubic "} {
		if side, ok := strings.CutPrefix(name, prefix); ok && units()[side] != nil {
			return units()[side].raised(power)
		}
	}
	if name == strings.ToUpper(name) {
		return moneyUnit(name)
	}
	return &unit{dim: dimCount, name: name}
}

// repeated takes "what about ETH?" or "and at 6%?" for the last request again, with its one piece of that kind replaced.
func repeated(tokens lex.Tokens, context Context) (lex.Tokens, bool) {
	if len(context.Results) == 0 {
		return nil, false
	}
	words := tokens.Trim(lex.Words("and now ok okay so then please instead too next cheers thanks sorry oh oops wait actually no ? . ! ,"))
	if words.Opens("do? the? same thing|amount? in") {
		return words[words.Index(lex.Words("in")):], true
	}
	at, isLed := words.Match(0, "what|how about", "do? the? same for|with", "what? if it is|was|were left|invested?", "make it|that", "i mean|meant", "it is|was actually?", "change it|that to", "do|try", "what? if i had|would? paid")
	at, _ = words.Match(at, "for|at|with|over|of|on a?")
	if words.Last().Is("off") && strings.Contains(context.Results[len(context.Results)-1].Request, "off") {
		words = words[:len(words)-1]
	}
	if pieces := piecesOf(words, context.Now); tokens.Has("sorry|actually|oops|wait") && len(pieces) == 1 && pieces[0].end == len(words) && pieces[0].start > 0 {
		// "Sorry, my entry was actually $2,530" corrects the one figure of its kind.
		lead := words[:pieces[0].start].Drop("actually")
		if !lead.Any(operators, functionWords, relating) && lead.Last().Is("is", "was", "says", "said", "were", "are") && !lead.Has("tax|vat|tip|fee|discount|price|worth") {
			at, isLed = pieces[0].start, true
		}
	}
	fresh := piecesOf(words[at:], context.Now)
	last := context.Results[len(context.Results)-1]
	if last.isOneOfSeveral {
		return eachAgain(words, context.Results)
	}
	if p := last.Price; p.Symbol != "" && p.Date == "" && len(words.Drop("what|how about", "i mean|meant", "the|in", "other way round|around?", "vice versa", "reverse|inverse|opposite")) == 0 && words.Has("other|vice|reverse|inverse|opposite") {
		return lex.Scan(string(cmp.Or(p.Amount, "1"))+" "+p.Currency+" in "+p.Symbol, lex.Speller{}), true
	}
	if p := last.Price; p.Symbol != "" && len(fresh) == 1 && fresh[0].kind == "date" && fresh[0].start == 0 && at+fresh[0].end == len(words) {
		return slices.Concat(lex.Scan("what was "+string(cmp.Or(p.Amount, "1"))+" "+p.Symbol+" in "+p.Currency, lex.Speller{}), words[at:]), true
	}
	if len(fresh) != 1 || fresh[0].start > 0 || at+fresh[0].end != len(words) || !isLed && at == 0 && fresh[0].kind != "coin" && fresh[0].kind != "cash" && !tokens.Opens("now|and") && !tokens.Has("instead") {
		return nil, false
	}
	before := lex.Scan(last.Request, lex.Speller{})
	pieces := piecesOf(before, context.Now)
	switch kind := fresh[0].kind; {
	case kind == "cash" && words.Has("mean|meant") && !currency.IsCoin(last.Price.Symbol): // "I meant Australian dollars"
		pieces = slices.DeleteFunc(pieces, func(p piece) bool { return before[p.end-1].Text != words.Last().Text })
	case kind == "cash" && last.Price.Symbol != "":
		pieces = slices.DeleteFunc(pieces, func(p piece) bool { return p.code != last.Price.Currency })
	case kind == "coin" && last.Price.Symbol != "":
		pieces = slices.DeleteFunc(pieces, func(p piece) bool { return p.code == "" || !currency.IsCoin(p.code) })
	case kind == "number" && len(pieces) == 1 && pieces[0].code == "" && pieces[0].kind != "date":
	default:
		pieces = slices.DeleteFunc(pieces, func(p piece) bool {
			fits := p.kind == kind || kind == "coin" && p.kind == "coins" || kind == "number" && last.Price.Symbol != "" && p.name > p.start
			return !fits
		})
	}
	if len(pieces) != 1 {
		return nil, false
	}
	if fresh[0].kind == "coin" && before.Has("at|for|to|is|hits|reaches $|€|£? #") { // One coin's price is not another's.
		return nil, true
	}
	old := pieces[0]
	switch fresh[0].kind {
	case "coin", "cash": // The amount stays.
		if old.start = old.name; before[old.start].Kind == lex.Symbol {
			return nil, true
		}
	case "number":
		old.end = max(old.name, old.start+1)
	}
	replacement := slices.Clone(words[at:])
	replacement[0].Gap = " "
	return before.Replace(old.start, old.end, replacement...), true
}

// eachAgain takes "and in euros?" after several prices for all of them.
func eachAgain(words lex.Tokens, results []Result) (lex.Tokens, bool) {
	var symbols []string
	for _, result := range results {
		if p := result.Price; p.Symbol == "" || p.Amount != "" || p.Date != "" {
			return nil, false
		} else if !slices.Contains(symbols, p.Symbol) {
			symbols = append(symbols, p.Symbol)
		}
	}
	return slices.Concat(lex.Scan(strings.Join(symbols, ", "), lex.Speller{}), words), words.Opens("in")
}

const maxContinuedTokens = 12

// continued reads "and the total?" as the end of the request before, and gives the figures that it adds.
func continued(tokens lex.Tokens, context Context) (Reading, bool) {
	if len(context.Results) == 0 || len(tokens) > maxContinuedTokens {
		return Reading{}, false
	}
	before := lex.Scan(context.Results[len(context.Results)-1].Request, lex.Speller{})
	context.Results = nil
	old, wasRead := read(before, context)
	reading, ok := read(slices.Concat(before, lex.Scan(" ,", lex.Speller{}), tokens), context)
	reading.figures = slices.DeleteFunc(reading.figures, func(v value) bool {
		return slices.ContainsFunc(old.figures, func(other value) bool { return isSame(v, other) })
	})
	return reading, wasRead && ok && reading.Doubt == nil && len(reading.figures) > 0
}

// piece is a quantity in a request. If it is money, its name starts at name.
type piece struct {
	kind, code       string
	start, name, end int
}

func piecesOf(tokens lex.Tokens, now time.Time) []piece {
	var pieces []piece
	mentions, dates := currency.Find(tokens), Dates(tokens, now)
	for i := 0; i < len(tokens); i++ {
		p := piece{start: i, name: i, end: i + 1}
		m := slices.IndexFunc(mentions, func(m currency.Mention) bool { return m.Start == i && !m.Place })
		d := slices.IndexFunc(dates, func(d Period) bool { return d.From == i })
		switch next := tokens.At(i + 1); {
		case d >= 0:
			p.kind, p.end = "date", dates[d].To
		case m >= 0:
			p.code, p.end = mentions[m].Code, mentions[m].End
			p.kind = map[[2]bool]string{{true, true}: "coin", {true, false}: "coins", {false, true}: "cash", {false, false}: "money"}[[2]bool{mentions[m].Coin, mentions[m].Amount == ""}]
			if tokens[i].Kind == lex.Number {
				p.name++
			} else if mentions[m].Amount != "" && mentions[m].Coin {
				p.kind = "part of a coin"
			}
		case tokens[i].Kind != lex.Number:
			continue
		case next.Is("%", "percent"):
			p.kind, p.end = "percent", i+2
		case next.Kind == lex.Word && units()[next.Text] != nil && !next.Is("in"):
			p.kind, p.end = units()[next.Text].dim, i+2
		case tokens[i+1:].Opens("of us"):
			p.kind, p.end = "heads", i+3
		case next.Is("people", "ways", "friends"):
			p.kind, p.end = "heads", i+2
		default:
			p.kind = "number"
		}
		pieces, i = append(pieces, p), p.end-1
	}
	return pieces
}
