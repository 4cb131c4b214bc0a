package listing

import (
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"souk/manager/internal/plan"
	"souk/manager/internal/planner/lex"
	"souk/manager/internal/planner/quantity"
)

// takeDates fills the fields for days, and holds every other date back from the fields for numbers and names.
func (f *form) takeDates() {
	fields := f.open((*field).isDate)
	for _, p := range quantity.Dates(f.clause, f.Now) {
		words := f.clause[p.From:p.To]
		if slices.Contains(f.taken[p.From:p.To], true) {
			continue
		}
		isPresent := words.Last().Is("today", "now") && words.TrimLeft(prepositions).Opens("right? today|now")
		for i := p.From; i < p.To; i++ {
			f.reserved[i] = !isPresent
		}
		if len(fields) > 0 {
			f.takePeriod(fields, p)
		}
	}
}

// CheckNames refuses an input whose field for a place holds more than that: {"city": "Oslo on 1 January 2024"}.
func CheckNames(role plan.Role, input json.RawMessage, now time.Time) error {
	var values map[string]json.RawMessage
	_ = json.Unmarshal(input, &values) // The schema's check has been passed.
	for _, o := range fieldsOf(role.Schema()) {
		var value string
		if !o.isName() || !o.words.Any(placeNames) || json.Unmarshal(values[o.name], &value) != nil {
			continue
		}
		words := scan(value)
		qualifies := func(t lex.Token) bool { return t.In(negations, qualifiers) && !t.IsCapitalized() }
		isDate := func(p quantity.Period) bool { return p.From > 0 && !words[p.From].IsCapitalized() } // not "Christmas Island"
		if slices.ContainsFunc(words, qualifies) || slices.ContainsFunc(quantity.Dates(words, now), isDate) {
			return fmt.Errorf("%.40q takes a place alone, and %.60q says more", o.name, value)
		}
	}
	return nil
}

func (f *form) takePeriod(fields []*field, p quantity.Period) {
	words := f.clause[p.From:p.To]
	named := func(names lex.Set) int {
		return slices.IndexFunc(fields, func(o *field) bool { return o.isOpen() && o.words.Any(names) })
	}
	first, last := named(sourceNames), named(targetNames)
	switch {
	case p.Ambiguous:
		f.ask("needs to know which is the day and which the month in %s. Write it as YYYY-MM-DD.", words.Quoted())
	case p.Assumed: // A forecast would mean the next such day, and a record the last.
		f.ask("needs the whole date of %s, with its year.", words.Quoted())
	case p.Day:
		f.give(fields, p.Start.Format(time.DateOnly), p.From, p.To)
	case first >= 0 && last >= 0:
		f.take(fields[first], p.Start.Format(time.DateOnly), p.From, p.To)
		f.take(fields[last], p.End.Add(-time.Nanosecond).Format(time.DateOnly), p.From, p.To)
	}
}
