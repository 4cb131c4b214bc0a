package rules

import "souk/manager/internal/planner/lex"

var (
	// distributives ask for a result for each item of a text, and collectives for one over all.
	distributives = []string{"each of?", "every", "per", "# by #", "individually|separately", "line by line"}
	collectives   = lex.Words("overall general together combined")
)

// eachOf gives each file if that is asked for, or else the whole text. It asks if the request wants a result for other items:
// package tabular has taken those that can be told apart.
func (d *draft) eachOf(job textJob, text source, object lex.Tokens) []source {
	if files := d.eachFile(job, text, object); files != nil {
		return files
	}
	if object.Has(distributives...) {
		d.ask("souk cannot tell which items are meant. Give each on a line of its own, or in a table, or ask for the overall result.")
	}
	return []source{text}
}
