package rules

import (
	"slices"

	"souk/manager/internal/planner/currency"
	"souk/manager/internal/planner/lex"
)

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
		around := clause[max(m.Start-2, 0):min(m.End+1, len(clause))]
		idiom := m.Weak && around.Has("tell|give|show|let|get|help us", "real time|quick|world", "try and|to") ||
			m.Place && around.Opens("pound|pounds of")
		if !repeats && !idiom && !isStray(clause, m, all) {
			kept = append(kept, m)
		}
	}
	return kept
}

// isStray spots an everyday word that nothing ties to the money beside it, such as the "near" of "bitcoin shops near me".
func isStray(clause lex.Tokens, m currency.Mention, all []currency.Mention) bool {
	if !m.Weak || m.Place || m.Amount != "" || len(sureMentions(all)) == 0 {
		return false
	}
	adjoins := slices.ContainsFunc(all, func(o currency.Mention) bool { return o.End == m.Start || o.Start == m.End })
	return !adjoins && !clause.At(m.Start-1).In(moneyLinks, priceCues) && !clause.At(m.End).In(moneyLinks, priceCues)
}

var moneyLinks = lex.Words("to in into vs / - , and or against per many much of for from the above below over under than")

func sureMentions(mentions []currency.Mention) []currency.Mention {
	return slices.DeleteFunc(slices.Clone(mentions), func(m currency.Mention) bool { return m.Weak })
}

func distinct(mentions []currency.Mention) int {
	codes := lex.Set{}
	for _, m := range mentions {
		codes[m.Code] = true
	}
	return len(codes)
}

func namesCoin(ts lex.Tokens) bool {
	return slices.ContainsFunc(currency.Find(ts), func(m currency.Mention) bool { return m.Coin && !m.Weak })
}

// withSubject fills in "its price" and "the price" after a clause about a coin.
func (d *draft) withSubject(clause lex.Tokens) lex.Tokens {
	subject := lex.Scan(d.subject, lex.Speller{})
	if len(d.values) > 0 || !namesCoin(subject) || !clause.Any(priceCues) {
		return clause
	}
	if start, end, ok := clause.Find("its|it"); ok {
		return clause.Replace(start, end, subject...)
	}
	if len(strangers(clause, priceCues)) == 0 {
		return slices.Concat(clause, subject)
	}
	return clause
}

// splitPair parts two codes that are written as one word, such as EURUSD or DOGEUSDT, or as "btc 2 usd".
func splitPair(clause lex.Tokens) lex.Tokens {
	if pair := currency.Find(clause); len(pair) == 2 && pair[0].End == pair[1].Start && clause[pair[1].Start].Raw == "2" {
		return clause.Replace(pair[1].Start, pair[1].Start+1, lex.Token{Kind: lex.Word, Text: "to"})
	}
	for i, t := range clause {
		for _, cut := range []int{3, 4} {
			if rest := len(t.Text) - cut; t.Kind != lex.Word || rest < 3 || rest > 4 || currency.IsName(t.Text) {
				continue
			}
			pair := lex.Tokens{{Kind: lex.Word, Text: t.Text[:cut]}, {Kind: lex.Symbol, Text: "/"}, {Kind: lex.Word, Text: t.Text[cut:], Raw: t.Raw}}
			if len(sureMentions(currency.Find(pair))) == 2 {
				return clause.Replace(i, i+1, pair...)
			}
		}
	}
	return clause
}
