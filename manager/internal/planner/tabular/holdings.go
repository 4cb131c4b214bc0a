package tabular

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	"souk/internal/model/capability"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/table"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner/currency"
	"souk/manager/internal/planner/lex"
)

var (
	holdingWords = lex.Words(`portfolio holdings holding worth value valued price prices convert how much total each every per coin coins
		token tokens asset assets crypto currency currencies wallet position positions latest live market at now current currently today`)
	// holdingLine is "0.5 BTC", "BTC 0.5" or "BTC: 0.5".
	holdingLine = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(?:([-\d][\d.,' ]*?) ?(\pL[\pL ]*)|(\pL[\pL ]*?)[ :=,]+([-\d][\d.,' ]*))$`)
	})
	ticker = regexp.MustCompile(`^[A-Za-z][A-Za-z0-9]{1,9}$`)
)

// readHoldings buys a price for each row of "what is my portfolio worth" or "the price of each coin in euros".
func (r *reader) readHoldings(isCued bool) (plan.Plan, *doubt) {
	words, target := r.words, "USD"
	if _, at, ok := words.Find("in|into|to"); ok && isMoney(words, at) {
		m, _ := currency.At(words, at)
		if words, target = words.Replace(at-1, m.End), m.Code; len(m.Rivals) > 0 {
			r.note("%s is taken to be %s.", m.Name, m.Code)
		}
	}
	held := r.holdings()
	coins := held.where(held.isOfCoins)
	isValued := words.Has("portfolio|holdings|holding|worth|value|valued|convert")
	isNamed := words.Has("portfolio|holdings")
	if !words.Has(holdingCues...) || len(coins) == 0 && (!isNamed || r.IsList) {
		return plan.Plan{}, nil
	}
	var unknown lex.Tokens
	for i := 0; i < len(words); i++ {
		trial := reader{source: held, words: words}
		if m := trial.columnAt(i); len(m.columns) > 0 && !words[i].In(holdingWords) && (held.isOfCoins(m.columns[0]) || held.isOfAmounts(m.columns[0])) {
			i = m.end - 1
		} else if !trial.isIgnorable(i) && !words[i].In(holdingWords) && !words[i:].Opens("right now") {
			unknown = append(unknown, words[i])
		}
	}
	hasOwnFigures := len(held.named("value price worth")) > 0
	switch {
	case len(unknown) > 0 && isNamed && !r.IsList && !hasStatistic(unknown):
		return plan.Plan{}, r.unused(unknown)
	case len(unknown) > 0, !isNamed && words.Has("total") && !words.Has("worth") && hasOwnFigures,
		!isNamed && !isCued && len(r.conditions) == 0 && !words.Has("these|those|them|this|my|all|coins"):
		return plan.Plan{}, nil
	}
	return r.priceRows(held, coins, target, isValued)
}

func isMoney(words lex.Tokens, i int) bool {
	m, ok := currency.At(words, i)
	return ok && !m.Place
}

// holdings is the table, with each line of a list cut into its coin and its amount.
func (r *reader) holdings() source {
	if len(r.Columns) > 1 {
		return r.source
	}
	cut, found := table.Table{Columns: []string{"asset", "amount"}, IsList: true}, 0
	for _, row := range r.Rows {
		cells := []string{row[0], ""}
		if parts := holdingLine().FindStringSubmatch(row[0]); parts != nil {
			cells, found = []string{parts[2] + parts[3], parts[1] + parts[4]}, found+1
		}
		cut.Rows = append(cut.Rows, cells)
	}
	if found == 0 {
		return r.source
	}
	return source{Table: cut, profiles: profilesOf(cut)}
}

// codeOf knows "BTC", "bitcoin" and "Bitcoin (BTC)". An everyday word is a currency only if it is typed as a code.
func codeOf(cell string) (string, bool) {
	if len(cell) > maxNameRunes {
		return "", false
	}
	words := lex.Scan(cell)
	m, ok := currency.At(words, 0)
	if rest := words[min(m.End, len(words)):]; ok && rest.Opens("(") {
		inner, _ := currency.At(rest, 1)
		return m.Code, inner.Code == m.Code
	}
	return m.Code, ok && m.End == len(words) && !m.Place && len(m.Rivals) == 0 && (!m.Weak || m.Coin || strings.EqualFold(cell, m.Code))
}

func (s source) isOfCoins(column int) bool {
	known, sample := 0, s.Rows[:min(len(s.Rows), sampleCells)]
	for _, row := range sample {
		if _, ok := codeOf(row[column]); ok {
			known++
		}
	}
	return s.profiles[column].kind == label && (2*known >= len(sample) || s.isNamed(column, "coin token crypto"))
}

func (s source) isOfAmounts(column int) bool {
	return s.profiles[column].kind == number && s.isNamed(column, "amount quantity qty units holding balance held coins position") &&
		!s.isNamed(column, "price cost paid invested usd eur value")
}

func (r *reader) priceRows(held source, coins []int, target string, isValued bool) (plan.Plan, *doubt) {
	role, d := r.roleFor(capability.Price)
	if d != nil {
		return plan.Plan{}, d
	}
	own := r.source
	r.source = held
	defer func() { r.source = own }()
	if len(coins) == 0 && len(r.chosen) == 0 {
		return plan.Plan{}, doubtf("No column holds coins or currencies that souk knows, and it prices nothing else. The columns are %s.", r.names(r.all()))
	}
	named := func(words string) []int {
		return r.where(func(c int) bool { return r.isOfCoins(c) && r.isNamed(c, words) })
	}
	coin, d := r.choose("the coins", preferred(named("symbol ticker"), named("coin token asset crypto"), coins), r.columnsOf(label)...)
	if d != nil {
		return plan.Plan{}, d
	}
	var amounts table.Numbers
	if isValued {
		unnamed := r.where(func(c int) bool { return r.profiles[c].kind == number && strings.HasPrefix(r.Columns[c], "column ") })
		column, d := r.choose("the amounts held", preferred(r.where(r.isOfAmounts), unnamed), r.measures()...)
		if d == nil {
			amounts, d = r.numbers(r.Table, column)
		}
		if d == nil && amounts.Unit != "" {
			d = doubtf("The column %s is in %s, so it does not say how much of each coin is held.", r.name(column), amounts.Unit)
		}
		if d != nil {
			return plan.Plan{}, d
		}
		r.note("Each value is the row's %s times today's price.", r.name(column))
	}
	step := plan.NewStep(plan.StepID(0), role, plaintext.MustJSON(capability.PriceInput{Symbol: r.placeholder(coin), Currency: target}), nil)
	planned := plan.Plan{Steps: []plan.Step{step}, Table: &plan.Table{Shown: min(coin, len(own.Columns)-1)}}
	return planned, r.fillRows(planned.Steps, func(_, i int) plan.Row {
		cell := r.Rows[i][coin]
		code, known := codeOf(cell)
		switch {
		case cell == "" && (!isValued || amounts.Values[i] == nil):
			return plan.Row{Skipped: r.name(coin) + " is empty"}
		case !known && (!ticker.MatchString(cell) || !r.isNamed(coin, "coin token crypto")):
			return plan.Row{Unfit: fmt.Sprintf("souk knows no coin or currency called %q", plaintext.Line(cell, maxNameRunes))}
		case isValued && amounts.Values[i] == nil:
			return plan.Row{Unfit: "its amount is no number"}
		case !known:
			code = strings.ToUpper(cell)
		}
		row := plan.Row{Input: plaintext.MustJSON(capability.PriceInput{Symbol: code, Currency: target})}
		if isValued {
			row.Amount = table.Decimal(amounts.Values[i])
		}
		return row
	})
}
