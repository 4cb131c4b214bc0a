package quantity

import (
	"slices"
	"strings"

	"souk/manager/internal/planner/currency"
	"souk/manager/internal/planner/lex"
)

// reader holds a request's tokens, and what is known of it as a whole.
type reader struct {
	// calendar has the tokens that the grammar reads: those that were typed, without asides and "the".
	calendar
	typed   lex.Tokens
	results []Result
	// words has the text of each word and symbol, and is empty for other tokens.
	words []string
	// definite marks the tokens that had "the" before them, and inDate the numbers that are part of a date or a range.
	definite, inDate []bool
	mentions         []currency.Mention
	// cash is the first currency named that is no coin, and coin the only coin.
	cash string
	coin *unit
	// it is what "it" stands for, and topic the coin that was last spoken of.
	it, topic   value
	poundsWeigh bool
	notes       []string
	effort      int
}

// asides may stand anywhere, and change nothing.
var asides = []string{"please|kindly|just|currently|really|exactly", "right now", "at the moment"}

func newReader(tokens lex.Tokens, context Context) *reader {
	r := &reader{typed: tokens, results: context.Results}
	r.now = context.Now.UTC()
	hasThe, asides := false, asides
	if !tokens.Has("for me and") {
		asides = append(slices.Clip(asides), "for me")
	}
	for _, t := range splitMetres(splitScales(splitPairs(tokens.Drop(asides...)))) {
		if t.Is(".") && r.ts.Last().Is("rs") {
			continue
		}
		if t.Is("the") {
			hasThe = true
			continue
		}
		word := ""
		if t.Kind == lex.Word || t.Kind == lex.Symbol {
			word = t.Text
		} else if strings.EqualFold(t.Raw, "first") {
			word = "first"
		}
		r.ts, r.words, r.definite, hasThe = append(r.ts, t), append(r.words, word), append(r.definite, hasThe), false
		if u := units()[word]; u.is(dimMass) && !strings.HasPrefix(word, "pound") || strings.HasPrefix(word, "weigh") {
			r.poundsWeigh = true
		}
	}
	r.definite, r.inDate = append(r.definite, false), make([]bool, len(r.ts)+1)
	r.markDates()
	r.markRanges()
	r.mentions = currency.Find(r.ts)
	coins := lex.Set{}
	for _, m := range r.mentions {
		if m.Coin && (!m.Weak || len(coins) == 0) {
			coins[m.Code], r.coin = true, moneyUnit(m.Code)
		} else if r.cash == "" && !m.Weak {
			r.cash = m.Code
		}
	}
	if len(coins) != 1 {
		r.coin = nil
	}
	if len(r.results) > 0 && !r.results[len(r.results)-1].isOneOfSeveral {
		r.it = r.results[len(r.results)-1].value()
	}
	subject := lex.Scan(context.Subject)
	if m, ok := currency.At(subject, 0); ok && m.Coin && m.End == len(subject) {
		r.topic = unitValue(moneyUnit(m.Code))
	}
	return r
}

// markDates keeps the numbers of 2026-01-15 from being read as a sum, even if there is no such day.
func (r *reader) markDates() {
	for i, t := range r.ts {
		p, ok := r.inDigits(i)
		if end, shaped := r.ts.Match(i, "# - # - #", "# / # / #"); !ok && shaped && !strings.Contains(r.ts[i:end].Raw(), " ") {
			_, leads := r.year(i)
			_, ends := r.year(i + 4)
			p.To, ok = end, len(r.ts[i+2].Raw) == 2 && (leads && len(r.ts[i+4].Raw) == 2 || ends && len(t.Raw) <= 2) && r.ts[i+2].Raw < "32"
		}
		for at := i; ok && at < p.To; at++ {
			r.inDate[at] = true
		}
	}
}

// markRanges keeps "10-20 dollars" and "5-10%" from being read as a subtraction.
func (r *reader) markRanges() {
	hasUnit := func(at int) bool {
		_, isMoney := currency.At(r.ts, at)
		return isMoney || r.ts.At(at).Is("%", "percent") || r.ts.At(at).Kind == lex.Word && units()[r.ts[at].Text] != nil
	}
	for i := range r.ts {
		end, ok := r.ts.Match(i, "# - $|€|£? #")
		if ok && strings.HasSuffix(r.ts[i].Raw, "ty") && r.ts[end-1].Raw > "9" { // "fifty - two" may be 52.
			r.inDate[i] = true
		}
		if !ok || r.ts[i+1].Gap+r.ts[i+2].Gap != "" || !hasUnit(end) && !hasUnit(i-1) {
			continue
		}
		if low, high := literal(r.ts[i].Text).exact(), literal(r.ts[end-1].Text).exact(); low != nil && high != nil && low.Cmp(high) < 0 {
			r.inDate[i] = true
		}
	}
}

// splitScales gives the scale of "1/2 million" to the whole fraction, and not to its denominator.
func splitScales(tokens lex.Tokens) lex.Tokens {
	for i := len(tokens) - 3; i >= 0; i-- {
		if _, ok := tokens.Match(i, "# / #"); ok && len(tokens[i].Raw) == 1 && tokens[i+1].Gap+tokens[i+2].Gap == "" {
			if parts, scale, _ := strings.Cut(tokens[i+2].Raw, " "); len(parts) == 1 && scale > "9" && !strings.Contains(scale, " ") {
				tokens = tokens.Replace(i+2, i+3, lex.Token{Kind: lex.Number, Text: parts, Raw: parts}, lex.Token{Kind: lex.Word, Text: strings.ToLower(scale), Raw: scale, Gap: " "})
			}
		}
	}
	return tokens
}

// splitMetres reads the m of "5m" as metres or minutes, and not as million, beside other lengths or hours.
func splitMetres(tokens lex.Tokens) lex.Tokens {
	if !tokens.Has("feet|ft|km|cm|mm|miles|yards|inches|h|hr|hrs|hours|minutes|seconds") || len(currency.Find(tokens)) > 0 {
		return tokens
	}
	for i, t := range slices.Backward(tokens) {
		if digits, ok := strings.CutSuffix(t.Raw, "m"); ok && t.Kind == lex.Number && strings.Trim(digits, "0123456789.") == "" {
			tokens = tokens.Replace(i, i+1, lex.Token{Kind: lex.Number, Text: lex.Shift(t.Text, -6), Raw: digits, Gap: t.Gap}, lex.Token{Kind: lex.Word, Text: "m", Raw: "m"})
		}
	}
	return tokens
}

// splitPairs parts two codes that are written as one word, such as EURUSD, and reads the 2 of "btc 2 usd" as "to".
func splitPairs(tokens lex.Tokens) lex.Tokens {
	isCode := func(word string) bool {
		m, ok := currency.At(lex.Tokens{{Kind: lex.Word, Text: word}}, 0)
		return ok && !m.Weak && strings.EqualFold(m.Code, word)
	}
	if len(tokens) == 3 && tokens[1].Raw == "2" && isCode(tokens[0].Text) && isCode(tokens[2].Text) {
		return tokens.Replace(1, 2, lex.Token{Kind: lex.Word, Text: "to"})
	}
	for i, t := range tokens {
		for cut := 3; cut <= 4 && t.Kind == lex.Word && len(t.Text) >= cut+3 && len(t.Text) <= 8; cut++ {
			if base, counter := t.Text[:cut], t.Text[cut:]; currency.IsName(base) && isCode(base) && isCode(counter) {
				return tokens.Replace(i, i+1, lex.Token{Kind: lex.Word, Text: base, Raw: base, Gap: t.Gap},
					lex.Token{Kind: lex.Symbol, Text: "/", Raw: "/"}, lex.Token{Kind: lex.Word, Text: counter, Raw: counter})
			}
		}
	}
	return tokens
}

// hasQuantity spares the parser the requests that have nothing for it.
func (r *reader) hasQuantity() bool {
	return r.ts.Count(lex.Quote, lex.URL) == 0 && (r.ts.Count(lex.Number, lex.Ordinal) > 0 || len(r.mentions) > 0 || r.it.ok() || r.topic.ok() ||
		r.ts.Has("how many|long", "pi|days|weeks|half|quarter|week|month|year"))
}

// asksWhatItIs leaves "what is bitcoin" to research. "What is BTC" asks for the price.
func (r *reader) asksWhatItIs() bool {
	if len(r.mentions) != 1 {
		return false
	}
	m := r.mentions[0]
	start, _, ok := r.typed.Find("what is|are")
	return ok && m.Amount == "" && m.Name != "" && !strings.EqualFold(m.Name, m.Code) && r.ts.At(m.Start-2).Is("what") &&
		len(r.typed[start:].Of(lex.Word, lex.Number).Drop("please|the")) == 2+m.End-m.Start
}

// meansMoney rules out a request whose only currencies are everyday words, such as "link" and "won".
func (s *problem) meansMoney() bool {
	isSure := func(m currency.Mention) bool { return !m.Weak }
	return len(s.mentions) == 0 || slices.ContainsFunc(s.mentions, isSure) || s.cues["exchange"] ||
		s.coin != nil && (s.cues["priced"] || s.says("Move", "Price", "Since", "During") || s.ts.Has("how much is")) || s.says("In") && !s.mentions[0].Place
}
