package tabular

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"souk/internal/platform/document"
	"souk/internal/platform/table"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner/lex"
)

// source is a table, and the words that may be about it.
type source struct {
	table.Table
	// err says where the table is broken.
	err         error
	instruction string
	// isPasted says that the table is part of the query, between before and after.
	isPasted      bool
	before, after string
	profiles      []profile
}

func newSource(t table.Table, err error, instruction string) []source {
	if errors.Is(err, table.ErrNotTable) {
		return nil
	}
	return []source{{Table: t, err: err, instruction: instruction, profiles: profilesOf(t)}}
}

// query is the user's, with another instruction.
func (s source) query(instruction string) string {
	return s.before + instruction + s.after
}

// sourcesOf gives the supplied table, or else those that the query may hold, and then that of the query before.
func sourcesOf(request plan.Request) []source {
	if request.Text != "" {
		t, err := readSupplied(request.Text, request.Files)
		if words := lex.Scan(request.Query); t.IsList && words.Has("each|every|per of? the|these? sentence|sentences") {
			return nil // A line need not be a sentence.
		} else if t.IsList && words.Has("each|every|per of? the|these? paragraph|paragraphs") {
			t = table.Paragraphs(request.Text)
		}
		return newSource(t, err, request.Query)
	}
	sources := pasted(request.Query)
	switch earlier := request.Earlier; {
	case earlier == nil || len(sources) > 0:
	case earlier.Table != nil:
		sources = newSource(*earlier.Table, nil, request.Query)
	case earlier.Text != "":
		t, err := readSupplied(earlier.Text, earlier.Files)
		sources = newSource(t, err, request.Query)
	}
	return sources
}

// readSupplied joins several tables that have the same columns.
func readSupplied(text string, files []plan.File) (joined table.Table, _ error) {
	if len(files) < 2 {
		t, err := table.Read(text)
		if len(files) > 0 && files[0].Kind == document.Table {
			t = t.Headed()
		}
		return t, err
	}
	err := table.ErrNotTable
	for _, file := range files {
		if file.Kind != document.Table {
			continue
		}
		var t table.Table
		t, err = table.Read(file.Text)
		switch t = t.Headed(); {
		case err != nil:
			return table.Table{}, fmt.Errorf("in %s, %v", file.Name, err) //nolint:errorlint // It must not pass for no table at all.
		case joined.Columns == nil:
			joined = t
		case slices.EqualFunc(t.Columns, joined.Columns, strings.EqualFold):
			joined.Rows, joined.Notes = append(joined.Rows, t.Rows...), append(joined.Notes, t.Notes...)
		default:
			return table.Table{}, fmt.Errorf("%s has other columns than the table before it; give one at a time", file.Name)
		}
	}
	if err == nil && slices.ContainsFunc(files, func(f plan.File) bool { return f.Kind != document.Table }) {
		joined.Notes = append(joined.Notes, "Only the tables among the files were used.")
	}
	return joined, err
}

// instructionEnd is the first line end, or the first colon that is not in a quote, a time or a URL.
var instructionEnd = regexp.MustCompile(`\A((?:"[^"\n]*"|[^:\n"]|:[^\s"])+)(?::|\n)`)

// pasted finds a table after the query's first colon or line, or before its last line.
func pasted(query string) (sources []source) {
	query = strings.TrimSpace(query)
	add := func(before, instruction, after string) {
		t, err := table.Read(strings.TrimLeft(before+after, ": "))
		for _, s := range newSource(t, err, instruction) {
			s.isPasted, s.before, s.after = true, before, after
			sources = append(sources, s)
		}
	}
	if head := instructionEnd.FindStringSubmatch(query); head != nil {
		add("", head[1], query[len(head[1]):])
	}
	if last := strings.LastIndex(query, "\n"); last > 0 && (strings.HasSuffix(query, "?") || query[last-1] == '\n') {
		add(query[:last+1], query[last+1:], "")
	}
	return sources
}
