package tabular

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"souk/internal/model/capability"
	"souk/internal/platform/plaintext"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner/lex"
	"souk/manager/internal/planner/rules"
)

const (
	// maxMentions bounds the columns that one request names, and maxCandidates those that are tried for one of them.
	maxMentions, maxCandidates = 6, 30
	// sentinel is a number that no request has. With a digit after it, it stands for a mention's cell.
	sentinel = "86413"
)

var determiners = lex.Words("each every all of the these those this my our its their any per attached following whole entire")

// rowsAt reads "each review", "all of these", "the comment column" or "this table". It has columns if it names any.
func (r *reader) rowsAt(i int) (m mention, ok bool) {
	at := i
	for r.words.At(at).In(determiners) && (at > i || !r.words[at].Is("of")) && !r.columnAt(at).isExplicit {
		at++
	}
	lead := r.words[min(i, len(r.words)):min(at, len(r.words))]
	isEach, t := lead.Has("each|every|per"), r.words.At(at)
	// In a list of short items, "each" may go with any noun: "each city".
	isItem := isEach && len(r.Columns) == 1 && r.profiles[0].kind != prose && t.Kind == lex.Word &&
		!t.In(filler, limiters, sentiments) && !t.Is("into", "as", "by") && !r.words.At(at+1).In(rowNouns)
	switch m = r.columnAt(at); {
	case len(m.columns) > 0:
		m.start, m.isExplicit = i, m.isExplicit || isEach
		return m, true
	case t.In(rowNouns, tableNouns) && (at > i || isPluralNoun(t) && r.words.At(i-1).Kind != lex.Number), isEach && t.Raw == "one",
		t.Is("column") && len(r.Columns) == 1, isItem:
		return mention{start: i, end: at + 1}, true
	case isEach || lead.Last().Is("these", "those", "this"):
		return mention{start: i, end: at}, true
	}
	return mention{start: i, end: i + 1}, r.words.At(i).Is("them")
}

// wording is a request with places for cells. The words of each mention give way to a sentinel, or to nothing if it has no columns.
type wording struct {
	words    lex.Tokens
	mentions []mention
}

// columnOf gives the column whose cell a sentinel stands for.
func (w wording) columnOf(found string) int {
	return w.mentions[found[len(found)-1]-'0'].columns[0]
}

// wordings gives the ways to read a request as one job, the likeliest first. A column's name may also be a word of the
// request, as in "the price of each item", so at first only those count that are surely columns.
func (r *reader) wordings() []wording {
	r.words = r.words.Drop("individually|separately", "line|row by line|row", "# by #", "overall|average", "in? general")
	var sure, all, general []mention
	for i := 0; i < len(r.words); {
		m, ok := r.rowsAt(i)
		switch {
		case !ok:
			i++
			continue
		case len(m.columns) == 0:
			general = append(general, m)
		case m.isExplicit || len(r.ofKind(m.columns, prose)) > 0:
			sure, all = append(sure, m), append(all, m)
		default:
			all = append(all, m)
		}
		i = m.end
	}
	var wordings []wording
	add := func(mentions ...mention) {
		mentions = slices.Clone(mentions)
		for _, m := range general {
			if !slices.ContainsFunc(mentions, func(other mention) bool { return other.start == m.start }) {
				if r.words.At(m.start-1).Is("for", "of", "in", "on", "from", "across") {
					m.start--
				}
				mentions = append(mentions, m)
			}
		}
		slices.SortFunc(mentions, func(a, b mention) int { return a.start - b.start })
		if len(mentions) <= maxMentions {
			wordings = append(wordings, wording{r.words, mentions})
		}
	}
	if len(sure) > 0 {
		add(sure...)
	}
	if len(all) > len(sure) {
		add(all...)
	}
	if len(sure) == 1 && r.words[max(sure[0].start-1, 0):sure[0].end].Opens("for|of each|every") && !r.words[sure[0].end-1].Is("column", "field") {
		add(mention{start: sure[0].start - 1, end: sure[0].end}) // "For each order" may mean no more than "for each row".
	}
	if len(sure) > 0 {
		return wordings
	}
	add() // A listing may take all that it needs from columns of the same names.
	anyColumn := r.columnsOf(label, prose, number, link)
	if len(general) > 0 {
		add(mention{start: general[0].start, end: general[0].end, columns: anyColumn})
	}
	if verb := len(r.words) - len(r.words.TrimLeft(filler)) + 1; verb <= len(r.words) { // "Translate into French, for each row."
		add(mention{start: verb, end: verb, columns: anyColumn})
	}
	return wordings
}

// sentinelFor is what the rules see in place of a cell: the same kind of token.
func (r *reader) sentinelFor(n, column int) string {
	switch r.profiles[column].kind {
	case number:
		numbers, _ := r.Numbers(column, r.mark) // Its doubt comes when the rows are filled in.
		if strings.ContainsAny(numbers.Unit, "$€£¥") {
			return fmt.Sprint(numbers.Unit, sentinel, n)
		}
		return strings.TrimSpace(fmt.Sprint(sentinel, n, " ", numbers.Unit))
	case link:
		return fmt.Sprint("https://cell.invalid/", sentinel, n)
	}
	return fmt.Sprint(`"Cell`, sentinel, n, `"`)
}

// try plans one job by the rules, with each mention's first column. It also gives the words that are not mentions.
func (r *reader) try(w wording) (planned plan.Plan, rest lex.Tokens) {
	var pieces []string
	from := 0
	for n, m := range w.mentions {
		between := w.words[min(from, m.start):m.start]
		pieces, rest, from = append(pieces, between.Raw()), append(rest, between...), max(from, m.end)
		if len(m.columns) > 0 {
			pieces = append(pieces, r.sentinelFor(n, m.columns[0]))
		}
	}
	rest = append(rest, w.words[from:]...)
	query := strings.Trim(strings.Join(append(pieces, w.words[from:].Raw()), " "), " ,;")
	if role, listed := r.request.Role(capability.Math); listed && len(w.mentions) == 1 && len(w.mentions[0].columns) > 0 &&
		rest.Has("calculate|evaluate|solve|compute", "work out") && len(rest.Without(filler).Drop("evaluate|solve")) == 0 {
		input := plaintext.MustJSON(capability.MathInput{Expression: "Cell" + sentinel + "0"})
		return plan.Plan{Steps: []plan.Step{plan.NewStep(plan.StepID(0), role, input, nil)}}, rest
	}
	planned = rules.Plan(plan.Request{Query: query, Roles: r.relaxedRoles(), Now: r.request.Now, Capability: r.request.Capability})
	if len(planned.Steps) > 0 && !r.isOfRows(planned, w) {
		return plan.Plan{}, rest
	}
	return planned, rest
}

// isOfRows says whether each step works on a row, and each mention is used.
func (r *reader) isOfRows(planned plan.Plan, w wording) bool {
	for n, m := range w.mentions {
		if len(m.columns) > 0 && !slices.ContainsFunc(planned.Steps, func(s plan.Step) bool { return bytes.Contains(s.Input, fmt.Append(nil, sentinel, n)) }) {
			return false
		}
	}
	isOdd := func(f plan.Figure) bool { return f.Form != "" && f.Form != plan.FormCash }
	return planned.QuoteFor == "" && !slices.ContainsFunc(planned.Figures, isOdd) && !slices.ContainsFunc(planned.Steps, func(s plan.Step) bool {
		if text, _ := fieldsOf(s)["text"].(string); sentinels.MatchString(text) {
			return sentinels.FindString(text) != strings.Trim(text, "{}") // Other words have been taken for a part of the text.
		}
		// A topic goes to outside sources, so a cell is one only if the request says so.
		if topic, _ := fieldsOf(s)["topic"].(string); capability.IsStandard(s.Capability) && sentinels.MatchString(topic) {
			return sentinels.FindString(topic) != topic || !w.words.Has("news|headlines|research", "tell me about", "look up")
		}
		return len(s.Needs) == 0 && !bytes.Contains(s.Input, []byte(sentinel)) && len(r.boundFields(s)) == 0
	})
}

// readJobs plans a job for each row.
func (r *reader) readJobs(isCued bool) (plan.Plan, *doubt) {
	isEach, isOfItems, refusal := r.words.Has(distributives...), !r.IsList || r.isPlural(), ""
	for _, w := range r.wordings() {
		planned, rest, d := r.chooseColumns(w)
		isOnly := func(name string) bool {
			return len(planned.Steps) > 0 && !slices.ContainsFunc(planned.Steps, func(s plan.Step) bool { return s.Capability != name })
		}
		isNamed := slices.ContainsFunc(w.mentions, func(m mention) bool {
			isAsked := len(r.conditions) > 0 || len(r.columnAt(m.end-1).columns) > 0
			return m.end > m.start && isAsked && len(r.ofKind(m.columns, number)) == 0
		})
		stray := r.strayIn(w, slices.ContainsFunc(planned.Steps, func(s plan.Step) bool { return fieldsOf(s)["text"] != nil }))
		switch isMeant := isCued || isOfItems && isOnly(capability.Sentiment) || !r.IsList && isNamed; {
		case len(planned.Steps) == 0:
			if refusal == "" && isMeant {
				refusal = r.withNames(planned.Declined, w)
			}
			continue
		case !isMeant:
			continue
		case limiterIn(rest) >= 0:
			return plan.Plan{}, r.unused(rest[limiterIn(rest):])
		case len(stray) > 0:
			return plan.Plan{}, r.unused(stray)
		case d != nil:
			return plan.Plan{}, d
		}
		for i, note := range planned.Notes {
			planned.Notes[i] = r.withNames(note, w)
		}
		if planned.Figures = nil; isOnly(capability.Summarize) && len(planned.Steps[0].Templates) == 0 && !isEach {
			return r.summarizeColumn(planned, w)
		}
		return r.forEachRow(planned, w)
	}
	if !isCued && (r.IsList || !r.isPlural() && !r.words.Has("sentiment of|in this")) {
		return plan.Plan{}, nil
	}
	if r.words.Drop("row|rows|column|columns").Any(limiters) || refusal == "" || strings.HasPrefix(refusal, "No role fits") {
		return plan.Plan{}, doubtf(`souk cannot tell what to do with which rows. Name a job and a column, as in "the sentiment of each %s", `+
			`and any condition as in "where %s is …". The columns are %s.`, r.example(prose), r.example(label, number), r.names(r.all()))
	}
	return plan.Plan{}, &doubt{question: refusal}
}

// chooseColumns leaves each mention with one column: the only one that the job can use, or the one that the request chose.
// With a doubt it still gives the plan for some column.
func (r *reader) chooseColumns(w wording) (plan.Plan, lex.Tokens, *doubt) {
	for n, m := range w.mentions {
		if len(m.columns) == 0 {
			continue
		}
		var usable []int
		var planned plan.Plan
		var rest lex.Tokens
		for _, column := range m.columns[:min(len(m.columns), maxCandidates)] {
			w.mentions[n].columns = []int{column}
			if trial, words := r.try(w); len(trial.Steps) > 0 {
				planned, rest, usable = trial, words, append(usable, column)
			} else if len(usable) == 0 {
				planned = trial
			}
		}
		if len(usable) == 0 {
			return planned, nil, nil
		}
		likely, others := usable, usable
		if isText := takesText(planned, n); isText && (len(m.columns) > 1 || !w.words[m.start:m.end].Has("column|field")) {
			others = r.columnsOf(prose, label, link)
			likely = preferred(r.ofKind(usable, prose), r.ofKind(usable, link), r.ofKind(usable, label))
			// "The sentiment for each customer" is not that of the customer's name.
			if texts := r.columnsOf(prose); len(m.columns) == 1 && len(r.ofKind(usable, label, number)) == 1 && len(texts) > 0 &&
				capability.IsStandard(planned.Steps[0].Capability) {
				likely = append(texts, usable...)
			}
		}
		if len(m.columns) > 1 && len(r.ofKind(likely, number)) == len(likely) && len(r.columnAt(m.end-1).columns) == 0 {
			likely = nil // That a number fits a field does not show that it is the one meant.
		}
		if named, ok := r.displaced(planned, n, usable); ok && !w.words[m.start:m.end].Has("column|field") {
			// In "a quote for each order", the order names the row, and the field "country" has a column of its own.
			if likely = []int{named}; len(usable) > 1 || !r.namesRows(usable[0]) {
				likely = append(likely, usable...)
			}
			others = r.all()
		}
		column, d := r.choose("the input for "+planned.Steps[0].Capability, likely, others...)
		if d != nil {
			return planned, rest, d
		}
		w.mentions[n].columns = []int{column}
	}
	planned, rest := r.try(w)
	return planned, rest, nil
}

func takesText(planned plan.Plan, n int) bool {
	return slices.ContainsFunc(planned.Steps, func(s plan.Step) bool {
		fields := fieldsOf(s)
		return strings.Contains(fmt.Sprint(fields["text"], fields["query"], fields["content"]), fmt.Sprint(sentinel, n))
	})
}

// withNames puts columns' names where the rules repeat a sentinel.
func (r *reader) withNames(text string, w wording) string {
	return sentinels.ReplaceAllStringFunc(text, func(found string) string {
		if n := int(found[len(found)-1] - '0'); n < len(w.mentions) && len(w.mentions[n].columns) > 0 {
			return r.placeholder(w.mentions[n].columns[0])
		}
		return found
	})
}

// summarizeColumn makes one text of the cells, since "summarize the reviews" asks for one summary.
func (r *reader) summarizeColumn(planned plan.Plan, w wording) (plan.Plan, *doubt) {
	if _, d := r.keptCount(); d != nil {
		return plan.Plan{}, d
	}
	for i, step := range planned.Steps {
		in, _ := capability.Decode[capability.SummarizeInput](step.Input) // The rules have checked it.
		column := w.columnOf(in.Text)
		var cells []string
		for row, cell := range r.Column(column) {
			if r.kept[row] && cell != "" {
				cells = append(cells, cell)
			}
		}
		in.Text = strings.Join(cells, "\n\n")
		if err := in.Check(); err != nil {
			return plan.Plan{}, doubtf("The column %s cannot be summarized as one text: %v.", r.name(column), err)
		}
		planned.Steps[i].Input = plaintext.MustJSON(in)
		r.note(`The column %s is summarized as one text. Say "each" for a summary of each row.`, r.name(column))
	}
	return planned, nil
}
