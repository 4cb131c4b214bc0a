package tabular

import (
	"fmt"
	"regexp"
	"strings"

	"souk/internal/platform/document"
	"souk/internal/platform/table"
	"souk/manager/internal/plan"
)

// sheetsOf gives the tables of the workbook that a request is about, if it has several.
func sheetsOf(request plan.Request) []table.Sheet {
	if earlier := request.Earlier; request.Text == "" && earlier != nil && earlier.Table == nil && len(pasted(request.Query)) == 0 {
		return table.Sheets(earlier.Text)
	}
	return table.Sheets(request.Text)
}

// planSheets takes the sheet that the request names, or the only one that can answer it, and else asks.
func planSheets(request plan.Request, sheets []table.Sheet) (plan.Plan, bool) {
	on := func(sheet table.Sheet, query string) (plan.Plan, bool) {
		one := request
		one.Query, one.Text, one.Files = query, sheet.Text, []plan.File{{Name: sheet.Name, Kind: document.Table, Text: sheet.Text}}
		planned, ok := planSources(one)
		planned.Notes = append(planned.Notes, fmt.Sprintf("Of the workbook's %d tables, only the sheet %q is used.", len(sheets), sheet.Name))
		for i := range planned.Suggestions {
			planned.Suggestions[i].Query = onSheet(planned.Suggestions[i].Query, sheet)
		}
		return planned, ok
	}
	for _, form := range []string{`(?:(?:in|on|from|for|of|using) )?(?:the )?(?:"?%[1]s"? (?:sheet|tab)|(?:sheet|tab) "?%[1]s"?)`, `(?:in|on|from|for) %s`} {
		for _, sheet := range sheets {
			named, err := regexp.Compile(`(?i)(?:^|,? )` + fmt.Sprintf(form, regexp.QuoteMeta(sheet.Name)) + `($|[ ,.?!:])`)
			if err == nil && named.MatchString(request.Query) {
				return on(sheet, named.ReplaceAllString(request.Query, "$1"))
			}
		}
	}
	var best plan.Plan
	var names []string
	var suggestions []plan.Suggestion
	isOfRows := false
	for _, sheet := range sheets {
		planned, ok := on(sheet, request.Query)
		if ok && (len(planned.Steps) > 0 || len(planned.Suggestions) > 0) {
			best, names = planned, append(names, fmt.Sprintf("%q", sheet.Name))
			suggestions = append(suggestions, plan.Suggestion{Text: "In the sheet " + sheet.Name, Query: onSheet(request.Query, sheet)})
		} else if ok && !isOfRows {
			best = planned
		}
		isOfRows = isOfRows || ok
	}
	if len(names) > 1 {
		best = declined("Which sheet is meant? It could be " + strings.Join(names, ", ") + ".")
		best.Suggestions = suggestions[:min(len(suggestions), maxSuggestions)]
	}
	return best, isOfRows
}

func onSheet(query string, sheet table.Sheet) string {
	return strings.TrimRight(query, " .?!:") + `, in the sheet "` + sheet.Name + `"`
}
