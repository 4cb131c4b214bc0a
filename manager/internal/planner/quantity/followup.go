package quantity

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"souk/manager/internal/planner/currency"
	"souk/manager/internal/planner/lex"
)

// followUpLeads open a follow-up that changes one piece of the request before it.
var followUpLeads = []string{
	"what|how about", "do? the? same for|with", "what? if it is|was|were left|invested?", "make it|that", "i mean|meant",
	"it is|was actually?", "change it|that to", "do|try", "what? if i had|would? paid",
}

// repeated takes "what about ETH?" or "and at 6%?" for the last request again, with its one piece of that kind replaced.
// It gives true and no tokens for a follow-up that must not be read as a request of its own either.
func repeated(tokens lex.Tokens, context Context) (lex.Tokens, bool) {
	if len(context.Results) == 0 {
		return nil, false
	}
	last := context.Results[len(context.Results)-1]
	words := tokens.Trim(lex.Words("and now ok okay so then please instead too next cheers thanks sorry oh oops wait actually no ? . ! ,"))
	if words.Opens("do? the? same thing|amount? in") {
		return words[words.Index(lex.Words("in")):], true
	}
	at, isLed := words.Match(0, followUpLeads...)
	at, _ = words.Match(at, "for|at|with|over|of|on a?")
	if words.Last().Is("off") && strings.Contains(last.Request, "off") {
		words = words[:len(words)-1]
	}
	if start, ok := correctedFigure(words, context.Now); ok && tokens.Has("sorry|actually|oops|wait") {
		at, isLed = start, true
	}
	price, amount := last.Price, string(cmp.Or(last.Price.Amount, "1"))
	switch {
	case last.isOneOfSeveral:
		return eachAgain(words, context.Results)
	case price.Symbol != "" && price.Date == "" && asksForInverse(words):
		return lex.Scan(amount + " " + price.Currency + " in " + price.Symbol), true
	case words.Opens("in|to|into") && tokens.Has("instead|too") && len(currency.Find(words)) == 1:
		return words, true
	}
	pieces := piecesOf(words[at:], context.Now)
	if len(pieces) != 1 || pieces[0].start > 0 || at+pieces[0].end != len(words) {
		return nil, false
	}
	kind := pieces[0].kind
	switch {
	case price.Symbol != "" && kind == datePiece:
		return slices.Concat(lex.Scan("what was "+amount+" "+price.Symbol+" in "+price.Currency), words[at:]), true
	case !isLed && at == 0 && kind != coinName && kind != cashName && !tokens.Opens("now|and") && !tokens.Has("instead") && !last.isRecalled:
		// In the same query, a figure by itself may be a part of the request before it.
		return nil, false
	}
	return last.askedWith(words[at:], kind, words.Has("mean|meant"), context.Now)
}

// correctedFigure finds where the figure of "sorry, my entry was actually $2,530" starts.
func correctedFigure(words lex.Tokens, now time.Time) (start int, ok bool) {
	pieces := piecesOf(words, now)
	if len(pieces) != 1 || pieces[0].end != len(words) {
		return 0, false
	}
	lead := words[:pieces[0].start].Drop("actually")
	return pieces[0].start, lead.Last().Is("is", "was", "says", "said", "were", "are") &&
		!lead.Any(operators, nonNouns, relating) && !lead.Has("tax|vat|tip|fee|discount|price|worth")
}

func asksForInverse(words lex.Tokens) bool {
	rest := words.Drop("what|how about", "i mean|meant", "the|in", "other way round|around?", "vice versa", "reverse|inverse|opposite")
	return len(rest) == 0 && words.Has("other|vice|reverse|inverse|opposite")
}

// askedWith is the result's request with a replacement for its one piece of a kind. It returns as repeated does.
func (r Result) askedWith(replacement lex.Tokens, kind string, isCorrection bool, now time.Time) (lex.Tokens, bool) {
	request, isPrice := lex.Scan(r.Request), r.Price.Symbol != ""
	pieces := piecesOf(request, now)
	isReplaced := func(p piece) bool {
		switch {
		case kind == cashName && isCorrection && !currency.IsCoin(r.Price.Symbol): // "I meant Australian dollars"
			return len(replacement) > 1 && replacement.Last().Is("dollar", "dollars") && slices.Contains(dollars, p.code)
		case kind == cashName && isPrice:
			return p.code == r.Price.Currency
		case kind == coinName && isPrice:
			return p.code != "" && currency.IsCoin(p.code)
		case kind == numberPiece && len(pieces) == 1 && p.code == "" && p.kind != datePiece:
			return true
		}
		return p.kind == kind || kind == coinName && p.kind == coinAmount || kind == numberPiece && isPrice && p.name > p.start
	}
	replaced := slices.DeleteFunc(slices.Clone(pieces), func(p piece) bool { return !isReplaced(p) })
	if len(replaced) != 1 {
		return nil, false
	}
	if kind == coinName && request.Has("at|for|to|is|hits|reaches $|€|£? #") { // One coin's price is not another's.
		return nil, true
	}
	old := replaced[0]
	switch kind {
	case coinName, cashName: // The amount stays.
		if old.start = old.name; request[old.start].Kind == lex.Symbol {
			return nil, true
		}
	case numberPiece:
		old.end = max(old.name, old.start+1)
	}
	replacement = slices.Clone(replacement)
	replacement[0].Gap = " "
	return request.Replace(old.start, old.end, replacement...), true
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
	return slices.Concat(lex.Scan(strings.Join(symbols, ", ")), words), words.Opens("in")
}

const maxContinuedTokens = 12

// continued reads "and the total?" as the end of the request before, and gives the figures that it adds.
func continued(tokens lex.Tokens, context Context) (Reading, bool) {
	if len(context.Results) == 0 || len(tokens) > maxContinuedTokens {
		return Reading{}, false
	}
	before := lex.Scan(context.Results[len(context.Results)-1].Request)
	context.Results = nil
	old, wasRead := read(before, context)
	reading, ok := read(slices.Concat(before, lex.Scan(" ,"), tokens), context)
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

// The kinds of piece. That of a measure is its dimension.
const (
	numberPiece  = "number"
	percentPiece = "percent"
	datePiece    = "date"
	peoplePiece  = "people"
	coinName     = "coin"
	coinAmount   = "amount of a coin"
	coinInWords  = "amount of a coin, in words"
	cashName     = "currency"
	cashAmount   = "amount of a currency"
)

func moneyKind(m currency.Mention, first lex.Token) string {
	switch {
	case m.Coin && m.Amount == "":
		return coinName
	case m.Coin && first.Kind == lex.Number:
		return coinAmount
	case m.Coin:
		return coinInWords
	case m.Amount == "":
		return cashName
	}
	return cashAmount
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
			p.kind, p.end = datePiece, dates[d].To
		case m >= 0:
			p.kind, p.code, p.end = moneyKind(mentions[m], tokens[i]), mentions[m].Code, mentions[m].End
			if tokens[i].Kind == lex.Number {
				p.name++
			}
		case tokens[i].Kind != lex.Number:
			continue
		case next.Is("%", "percent"):
			p.kind, p.end = percentPiece, i+2
		case next.Kind == lex.Word && units()[next.Text] != nil && !next.Is("in"):
			p.kind, p.end = units()[next.Text].dim, i+2
		case tokens[i+1:].Opens("of us"):
			p.kind, p.end = peoplePiece, i+3
		case next.Is("people", "ways", "friends"):
			p.kind, p.end = peoplePiece, i+2
		default:
			p.kind = numberPiece
		}
		pieces, i = append(pieces, p), p.end-1
	}
	return pieces
}
