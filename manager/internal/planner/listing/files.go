package listing

import (
	"slices"

	"souk/manager/internal/plan"
	"souk/manager/internal/planner/lex"
)

var fileWords = lex.Words("it this that file image picture photo chart drawing pdf document audio recording video result")

func (f *field) isFile() bool {
	return !f.isList && plan.TakesFile(f.Schema)
}

// takeFile fills the one field that takes a file with the one that the clause points to.
func (f *form) takeFile() {
	fields := f.open((*field).isFile)
	if len(fields) != 1 || f.File == "" || !slices.ContainsFunc(f.clause, func(t lex.Token) bool { return t.In(fileWords) }) {
		return
	}
	fields[0].values, fields[0].template = []any{f.File.Template()}, true
	for i, t := range f.clause {
		f.taken[i] = f.taken[i] || t.In(fileWords) && !f.isOwn(t)
	}
}
