package listing

import (
	"fmt"
	"slices"

	"souk/manager/internal/planner/lex"
)

// takeChoices fills the fields that list their values, and the switches.
func (f *form) takeChoices() {
	fields := f.open(func(o *field) bool { return len(o.Enum) > 0 || o.hasType("boolean") })
	spelled := map[*field][]lex.Tokens{}
	for _, o := range fields {
		for _, choice := range o.Enum {
			spelled[o] = append(spelled[o], scan(fmt.Sprint(choice)))
		}
	}
	for i := range f.clause {
		var having []*field
		values, end := map[*field]any{}, i
		for _, o := range fields {
			for c, words := range spelled[o] {
				if after := i + len(words); after >= end && f.spells(i, words) && f.isMeant(o, i, after) {
					if after > end {
						having, end = nil, after
					}
					having, values[o] = append(having, o), o.Enum[c]
				}
			}
		}
		having = slices.Compact(having)
		if to, _ := f.introduced(having, i); to != nil {
			having = []*field{to}
		}
		if len(having) == 1 {
			f.give(having, values[having[0]], i, end)
		}
	}
	for _, o := range f.open(func(o *field) bool { return o.hasType("boolean") }) {
		f.takeSwitch(o)
	}
}

func (f *form) spells(i int, words lex.Tokens) bool {
	for n, word := range words {
		if t := f.at(i + n); t.Text != word.Text || t.Kind != word.Kind {
			return false
		}
	}
	return len(words) > 0
}

// isMeant keeps the language code "it" from "translate it", a number from a count, and "French" from "my French friend".
func (f *form) isMeant(choice *field, start, end int) bool {
	if to, _ := f.introduced([]*field{choice}, start); to != nil {
		return true
	}
	t := f.clause[start]
	isInText := f.clause.Count(lex.Quote) == 0 && !f.at(start-1).Is("in", "as", "and") && !f.clause.Has(references...) &&
		len(f.open((*field).isText)) > 0
	return !isInText && !f.reserved[start] && (end > start+1 || t.Kind == lex.Word && !isFiller(t) && !t.In(negations))
}

// takeSwitch sets a boolean whose name is said: "hourly", "with alerts", "without alerts" for include_alerts.
func (f *form) takeSwitch(to *field) {
	name := to.words.TrimLeft(lex.Words("include with show is use"))
	for i := range f.clause {
		if !f.spells(i, name) {
			continue
		}
		end := i + len(name)
		if after, stated := f.clause.Match(end, ":|=|is? true|yes|on|false|no|off"); stated && !f.clause[after-1].Is("on") {
			f.take(to, f.clause[after-1].Is("true", "yes"), i, after)
		} else if f.at(i-1).Is("no", "not", "without") {
			f.take(to, false, i-1, end)
		} else {
			f.take(to, true, i, end)
		}
		return
	}
}
