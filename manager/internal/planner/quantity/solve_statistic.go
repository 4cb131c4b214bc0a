package quantity

import (
	"slices"

	"souk/manager/internal/planner/lex"
)

var statisticLabels = map[string]string{"avg": "Mean", "median": "Median", "max": "Highest", "min": "Lowest", "range": "Range"}

// solveStatistic applies an aggregate to a list that is given apart from it: "My scores were 78, 92 and 85. Median?"
func solveStatistic(s *problem, ask *statement) value {
	name, list := ask.oneOf("avg", "median", "max", "min", "range"), s.take("List")
	if name == "" || list == nil {
		return value{}
	}
	list.has("per") // The average of daily sales is a day's.
	var items []value
	for item := list.get("item"); item.ok(); item = list.get("item") {
		items = append(items, item)
	}
	// "My 5 scores" is used by being checked.
	if count := s.take("Size"); count != nil {
		if n, whole := count.t.whole(); !whole || n != len(items) {
			return value{}
		}
	}
	return aggregate(slices.Insert(items, 0, value{name: name})).labelled(statisticLabels[name])
}

// solveRatio gives one part of "split $4,500 in the ratio 2:3".
func solveRatio(s *problem, ask *statement) value {
	whole, own := s.value("Value"), ask.get("part")
	parts := s.take("Ratio")
	if parts == nil || !own.ok() || whole.kind != amount || whole.bare {
		return value{}
	}
	var all []value
	for part := parts.get("part"); part.ok(); part = parts.get("part") {
		all = append(all, part)
	}
	if pick := s.take("Pick"); pick != nil && len(all) == 2 {
		bySize := func(a, b value) int { return a.t.exact().Cmp(b.t.exact()) }
		if own = slices.MaxFunc(all, bySize); pick.has("smaller") {
			own = slices.MinFunc(all, bySize)
		}
	} else if pick != nil {
		return value{}
	}
	return over(times(whole, own), bracketed([]value{total(all...)})).labelled("Part " + own.t.String())
}

// readRatio reads 2:3:5 or 60/40 as its parts, and a question for each.
func readRatio(c *chart, at int) []match {
	parts, asks, mark, sum := []*fact{{role: "Ratio"}}, []*fact(nil), c.ts.At(at+1).Text, 0
	for ; c.ts.At(at).Kind == lex.Number; at += 2 {
		part := &fact{"part", number(c.ts[at].Text)}
		if part.t.exact() == nil {
			return nil
		}
		n, _ := part.t.whole()
		sum += n
		if parts, asks = append(parts, part), append(asks, &fact{role: "Ask"}, part); !c.ts.At(at+1).Is(mark) || !c.ts.At(at+1).Is(":", "/") {
			break
		}
	}
	if len(parts) < 3 || c.ts.At(at).Kind != lex.Number || mark == "/" && sum != 100 {
		return nil
	}
	return []match{{at + 1, append(parts, asks...)}}
}
