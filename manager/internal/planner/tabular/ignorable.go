package tabular

import (
	"slices"

	"souk/manager/internal/planner/lex"
)

// A word that no plan uses is passed over for its place in the request, and never for being on a list: "show" opens
// "show me the total", but in "how many show" it says which rows.
var (
	// functionWords have no content wherever they stand.
	functionWords = marked(`please kindly thanks you i we me us my our what is are was were be there do does did have has had been got get gets the a an of in
		for on across from all and this these those them they it its their that here overall altogether together with`)
	// anyRows name the rows of any table, and textRows those of a table that has a text in each.
	anyRows  = plurals("row line item entry entries one record")
	textRows = plurals("review comment response text feedback")
	// layouts may say how a job is to write, as in "in two bullet points".
	layouts = plurals("sentence paragraph point bullet")
	// leads stand directly before a condition, and go with it: "said yes", "work in sales".
	leads = map[kind][]string{
		label: {
			"said|say|answered|would", "work|works|worked in|at|on? the?", "came|come|comes from the?", "went|go|goes on|to|into? the?", "still", "by|via",
		},
		number: {"gave|took|scored|would"},
		date:   {"placed|written in"},
	}
	// openings are the parts of "please can you tell me", with which a clause may start.
	openings = []string{
		"please|kindly|now|also", "can|could|would|will you|i|we", "i|we would? want|need|like to?", "do you", "work|find out", "break down",
		"tell|give|show|get|find|calculate|compute|know|list me|us?",
	}
)

// isIgnorable says that a word tells nothing about which rows, or what of them.
func (r *reader) isIgnorable(i int) bool {
	t := r.words[i]
	switch {
	case t.In(functionWords), r.isOpening(i), t.Is("now", "currently") && len(r.dated()) == 0:
		return true
	case t.Is("attached", "supplied", "following", "whole", "entire", "over"):
		next, _ := r.words.Match(i+1, "all? the?")
		return r.words.At(next).In(tableNouns, rowNouns)
	case t.Is("below"):
		return (r.words.At(i-1).In(tableNouns) || r.IsList) && len(r.words[i+1:].Without(functionWords)) == 0
	case t.In(tableNouns):
		return r.words.At(i-1).Is("the", "this", "my", "our", "attached", "supplied", "following", "whole", "entire")
	}
	isRows := t.In(anyRows) || t.In(textRows) && len(r.columnsOf(prose)) > 0 || t.In(rowNouns) && len(r.Columns) == 1 ||
		len(r.where(func(c int) bool { return r.isNamed(c, t.Text) && r.isNamed(c, "id") && r.isUnique(c) })) > 0 // "Trips", by "Trip ID".
	return isRows && (r.isCountedAt(i) || r.words.At(i-1).In(determiners) ||
		r.words.At(i-1).Is("for", "in", "across", "which", "most", "fewest", "single", "attached", "supplied"))
}

func (r *reader) isOpening(i int) bool {
	at := i
	for at > 0 && !r.words[at-1].Is(",", ".", "?", ":", ";", "and", "then") {
		at--
	}
	for ok := true; ok && at <= i; {
		var end int
		if end, ok = r.words.Match(at, openings...); ok {
			at = end
		}
	}
	return at > i
}

// strayIn gives the words of a job for each row that the rules would pass over, though they may say which rows.
func (r *reader) strayIn(w wording, isOfText bool) (stray lex.Tokens) {
	for i, t := range r.words {
		at := slices.IndexFunc(w.mentions, func(m mention) bool { return m.start <= i && i < m.end })
		isPresent := !isOfText && (t.Is("current", "currently", "now", "today") || r.words[i:].Opens("right now"))
		switch {
		case at < 0 && t.In(filler) && !t.Is("to", "over", "up") && !isPresent && !r.isIgnorable(i):
			stray = append(stray, t)
		case at >= 0 && t.In(rowNouns) && !t.In(anyRows, textRows, layouts) && len(r.columnAt(i).columns) == 0 && !w.mentions[at].isExplicit &&
			(len(w.mentions) > 1 && !r.words.At(i-1).In(determiners) || r.isNounAt(i+1) || r.words.At(i+1).In(determiners)): // A second word for the rows.
			stray = append(stray, t)
		}
	}
	return stray
}

// isRowsColumn says that a column's name is also a word for the rows, since each has a value of its own there.
func (s source) isRowsColumn(column int) bool {
	return s.isRecord(column) || s.profiles[column].kind == label && s.isUnique(column)
}

func (s source) isUnique(column int) bool {
	return len(groupsOf(s.Column(column))) == len(s.Rows)
}
