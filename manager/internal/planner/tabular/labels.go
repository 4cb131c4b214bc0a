package tabular

import (
	"slices"

	"souk/internal/model/capability"
	"souk/internal/platform/plaintext"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner/lex"
)

var (
	sentiments = lex.Words("positive negative neutral")
	// countWords may stand around them in a count, and labelWords in a request for each row's label.
	countWords = lex.Words("which or vs versus / sentiment tone sound sounds")
	labelWords = lex.Words(`which each every or vs versus / as into whether if mostly more sentiment tone sound sounds label classify tag mark
		say add new column ones`)
)

// readLabels buys each row's sentiment for "how many are negative?" and "label each review as positive or negative".
func (r *reader) readLabels(bool) (plan.Plan, *doubt) {
	isCounted := r.words.Has(countCues...) || r.words.Has(shareCues...) || r.words.Opens(whichCues...)
	isAdded := r.words.Has("add") && r.words.Has("sentiment")
	isOfWhole := r.IsList && !isCounted && !r.isPlural() && !r.words.Has(distributives...)
	if !r.words.Any(sentiments) && !isAdded || isOfWhole {
		return plan.Plan{}, nil
	}
	var labels []string
	texts := preferred(r.columnsOf(prose), r.columnsOf(label))
	for i := 0; i < len(r.words); i++ {
		if end, isCue := r.words.Match(i, slices.Concat(countCues, shareCues)...); isCue {
			i = end - 1
			continue
		}
		switch m, t := r.columnAt(i), r.words[i]; {
		case t.In(sentiments):
			labels = append(labels, t.Text)
		case len(m.columns) > 0 && !t.In(labelWords):
			// "How many products have negative reviews" and "a positive rating" are not about each row's text.
			isRows := slices.ContainsFunc(m.columns, func(c int) bool {
				return r.isRowsColumn(c) || slices.Contains(r.tested, c)
			})
			if isCounted && !isRows && !m.isExplicit && len(r.columnsOf(prose)) > 0 {
				return plan.Plan{}, r.unused(r.words[i:m.end])
			}
			texts, i = preferred(r.ofKind(m.columns, prose), r.columnsOf(prose), m.columns), m.end-1
			if m.isExplicit {
				texts = m.columns
			}
		case isCounted && (r.isIgnorable(i) || t.In(countWords) || t.In(anyRows, textRows) || t.In(rowNouns) && len(r.Columns) == 1):
		case !isCounted && (t.In(filler, rowNouns, tableNouns, labelWords) || t.Raw == "one"):
		case isCounted:
			return plan.Plan{}, r.unused(r.words[i:])
		default:
			return plan.Plan{}, nil
		}
	}
	column, d := r.choose("the texts to judge", texts, r.columnsOf(prose, label)...)
	role, unlisted := r.roleFor(capability.Sentiment)
	if d != nil {
		return plan.Plan{}, d
	} else if unlisted != nil {
		return plan.Plan{}, unlisted
	}
	step := plan.NewStep(plan.StepID(0), role, plaintext.MustJSON(capability.SentimentInput{Text: "Cell" + sentinel + "0"}), nil)
	planned, d := r.forEachRow(plan.Plan{Steps: []plan.Step{step}}, wording{mentions: []mention{{columns: []int{column}}}})
	if d == nil && (isCounted || len(labels) == 1) {
		planned.Table.Labels = labels
	}
	return planned, d
}
