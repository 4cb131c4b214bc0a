package tabular

import (
	"slices"
	"strings"

	"souk/manager/internal/planner/lex"
)

var (
	// distributives ask for a result for each row, and rowCues show that a request is about rows.
	distributives = []string{"each", "every", "per", "individually|separately", "line|row by line|row", "# by #"}
	rowCues       = append([]string{"row|rows|column|columns"}, distributives...)
	// otherParts are parts of a text that are no rows.
	otherParts = []string{"each|every|per of? the|these|my? word|words|section|sections|chapter|chapters|page|pages|file|files|document|documents"}

	countCues   = []string{"how many", "count", "number of"}
	shareCues   = []string{"what|which %|percent|percentage|share|fraction|proportion", "percentage|share|fraction|proportion|percent of"}
	whichCues   = []string{"which", "list|show|find me? the|all|only"}
	holdingCues = []string{"portfolio|holdings|holding|worth|value|valued|price|prices|convert"}

	// filler never names a column or a value. Whether it may be passed over is for isIgnorable to say.
	filler = marked(`please kindly thanks can could would will you i we me us my our what is are was were be there do does did have has
		tell give show get find calculate compute work out know want need like to the a an of in for on across over from all and
		this these those them they it its their that here attached supplied following below given whole entire overall altogether
		together now currently current today right up with`)
	// people may name the rows.
	people = lex.Words("people employees staff respondents participants")
	// persons are words of the columns that answer "who".
	persons = "name person employee student customer client user member player rep salesperson agent assignee owner author manager"
	// measureNouns say only that a column holds numbers.
	measureNouns = plurals("score grade mark figure amount")
	// recorded say only that a row is in the table.
	recorded = lex.Words("logged recorded")
	// tableNouns name the table, and rowNouns a row of any table.
	tableNouns = lex.Words("table list file sheet spreadsheet csv data dataset workbook")
	rowNouns   = plurals(`row line item entry entries one record review comment tweet post message response answer text sentence paragraph
		feedback email note headline quote phrase statement value number cell complaint testimonial remark point bullet question ticket title description`)
	kindsOfText = plurals("text review comment feedback message tweet post email letter article report essay paper story memo")
	// connectives lead into a condition, and go with it.
	connectives = lex.Words("only just but where whose with that who have has having had for in from about at if when and are is were a an the ,")
	// limiters say which rows, so no worker may be left to make sense of them.
	limiters = lex.Words(`only except excluding exclude skip skipping ignore ignoring omit where whose unless if not without but first last
		top bottom above below under between before after since until random sample half other others odd even sort sorted rank
		ranked duplicate duplicates unique distinct rows row column columns`)
)

func marked(words string) lex.Set {
	set := lex.Words(words + " , . ? ! ; : - — ( )")
	set["\n"] = true
	return set
}

func plurals(words string) lex.Set {
	set := lex.Words(words)
	for word := range strings.FieldsSeq(words) {
		set[word+"s"] = true
	}
	return set
}

// isPlural spots "these" and "the reviews", by which a list's items are meant and not its whole text.
func (r *reader) isPlural() bool {
	return !r.words.Has("overall|general|together|combined") && slices.ContainsFunc(r.words, func(t lex.Token) bool {
		return t.Is("these", "those", "them") || isPluralNoun(t)
	})
}

// isPluralNoun leaves out the notes that are one text, and the headlines that are a job.
func isPluralNoun(t lex.Token) bool {
	return t.In(rowNouns) && strings.HasSuffix(t.Text, "s") && !t.Is("notes", "headlines")
}

// limiterIn finds the first word that says which rows, as "German" does in "each German review". It gives -1 for none.
func limiterIn(words lex.Tokens) int {
	for i, t := range words {
		isAdjective := t.Kind == lex.Word && !t.In(filler) && words.At(i+1).In(kindsOfText)
		if isAdjective || t.In(limiters) || t.Kind == lex.Ordinal || t.IsYear() {
			return i
		}
	}
	return -1
}
