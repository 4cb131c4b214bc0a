package tabular

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"souk/internal/model/capability"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/table"
	"souk/manager/internal/plan"
	"souk/manager/internal/planner/lex"
	"souk/manager/internal/planner/listing"
)

var sentinels = regexp.MustCompile(`(?:https://cell\.invalid/|[Cc]ell)?` + sentinel + `\d`)

// placeholder is how a step's input shows a column.
func (s source) placeholder(column int) string {
	return "[" + plan.Literal(plaintext.Line(s.Columns[column], maxNameRunes)) + "]"
}

// fieldsOf gives a step's input, whose fields only its listing's schema knows.
func fieldsOf(step plan.Step) map[string]any {
	fields, _ := plan.Decode(step.Input).(map[string]any) // The rules have checked that it is an object.
	return fields
}

// columnsFor gives, for each field of a listing, the column that has its name. The column "weight" fills "weight_kg", and
// "weight (lb)" does not.
func (r *reader) columnsFor(role plan.Role) map[string]int {
	columns := map[string]int{}
	if !listing.Is(role) || len(role.InputSchema) == 0 {
		return columns
	}
	for field := range role.Schema().Properties {
		words := listing.NameWords(field)
		found := preferred(
			r.where(func(c int) bool { return r.profiles[c].key == keyOf(words) || strings.EqualFold(r.Columns[c], field) }),
			r.where(func(c int) bool {
				return len(words) == 2 && listing.IsUnit(words[1]) && r.profiles[c].key == words[0].Text
			}))
		if len(found) == 1 && !words.Has("query|prompt|question|request") {
			columns[field] = found[0]
		}
	}
	return columns
}

// relaxedRoles lets the rules plan for a listing without the fields that columns will fill.
func (r *reader) relaxedRoles() []plan.Role {
	if r.relaxed != nil {
		return r.relaxed
	}
	r.relaxed = slices.Clone(r.request.Roles)
	for i, role := range r.relaxed {
		if columns := r.columnsFor(role); len(columns) > 0 {
			schema := role.Schema()
			schema.Required = slices.DeleteFunc(schema.Required, func(field string) bool { _, bound := columns[field]; return bound })
			if encoded, err := json.Marshal(schema); err == nil {
				r.relaxed[i].InputSchema = encoded
			}
		}
	}
	return r.relaxed
}

// boundFields are the fields that columns fill by name, since the request gave them no value.
func (r *reader) boundFields(step plan.Step) map[string]int {
	role, _ := r.request.Role(step.Capability)
	bound, given := r.columnsFor(role), fieldsOf(step)
	maps.DeleteFunc(bound, func(field string, _ int) bool { return given[field] != nil })
	return bound
}

// displaced gives the column that has the name of the field which a mention would fill, if that is not one of the mention's own.
func (r *reader) displaced(planned plan.Plan, mention int, own []int) (int, bool) {
	for _, step := range planned.Steps {
		role, _ := r.request.Role(step.Capability)
		named, given := r.columnsFor(role), fieldsOf(step)
		for _, field := range slices.Sorted(maps.Keys(named)) {
			if strings.Contains(fmt.Sprint(given[field]), fmt.Sprint(sentinel, mention)) && !slices.Contains(own, named[field]) {
				return named[field], true
			}
		}
	}
	return 0, false
}

// namesRows spots a column such as "Order" or "Parcel ID", whatever its cells hold.
func (s source) namesRows(column int) bool {
	return s.isIdentifier(column) || records[strings.ToLower(s.Columns[column])]
}

// form makes one step's input of a row.
type form struct {
	*reader
	step    plan.Step
	role    plan.Role
	schema  *jsonschema.Schema
	fields  map[string]any
	bound   map[string]int
	wording wording
	// numbers has the values of the columns that hold numbers.
	numbers map[int]table.Numbers
}

// forEachRow turns the plan of one job, with sentinels, into that of a job for each row.
func (r *reader) forEachRow(planned plan.Plan, w wording) (plan.Plan, *doubt) {
	forms, numbers := make([]form, len(planned.Steps)), map[int]table.Numbers{}
	var used []int
	for _, m := range w.mentions {
		used = append(used, m.columns...)
	}
	if len(used) == 1 && len(r.Columns) > 1 {
		r.note("Each job is given the column %s.", r.name(used[0]))
	}
	for i, step := range planned.Steps {
		role, _ := r.request.Role(step.Capability)
		f := form{reader: r, step: step, role: role, schema: role.Schema(), fields: fieldsOf(step), bound: r.boundFields(step), wording: w, numbers: numbers}
		shown := fieldsOf(step)
		for field, value := range shown {
			if text := fmt.Sprint(value); sentinels.MatchString(text) {
				shown[field] = r.withNames(text, w)
			}
		}
		for _, field := range slices.Sorted(maps.Keys(f.bound)) {
			shown[field], used = r.placeholder(f.bound[field]), append(used, f.bound[field])
			r.note("The column %s fills the field %q.", r.name(f.bound[field]), plaintext.Line(field, maxNameRunes))
		}
		forms[i], planned.Steps[i].Input = f, plaintext.MustJSON(shown)
	}
	for _, column := range r.ofKind(used, number) {
		var d *doubt
		if numbers[column], d = r.numbers(r.Table, column); d != nil {
			return plan.Plan{}, d
		}
	}
	for _, f := range forms {
		if d := f.checkUnits(); d != nil {
			return plan.Plan{}, d
		}
	}
	planned.Table = &plan.Table{Shown: used[0]}
	return planned, r.fillRows(planned.Steps, func(step, row int) plan.Row { return forms[step].fill(row) })
}

// checkUnits refuses "5 lb" for a field that does not name that unit, since units are not converted.
func (f form) checkUnits() *doubt {
	columns := maps.Clone(f.bound)
	for field, value := range f.fields {
		if found, isNumber := value.(json.Number); isNumber && sentinels.MatchString(string(found)) {
			columns[field] = f.wording.columnOf(string(found))
		}
	}
	for _, field := range slices.Sorted(maps.Keys(columns)) {
		column, named := columns[field], listing.NameWords(f.Columns[columns[field]])
		unit := lex.Scan(f.numbers[column].Unit).At(0)
		if len(named) > 1 && listing.IsUnit(named.Last()) {
			unit = named.Last()
		}
		if unit.Kind == lex.Word && f.profiles[column].kind == number && !listing.NameWords(field).Has(unit.Text) {
			return doubtf("The column %s is in %s, and nothing says that the field %q is.", f.name(column), unit.Raw, plaintext.Line(field, maxNameRunes))
		}
	}
	return nil
}

func (f form) fill(row int) (job plan.Row) {
	cell := func(column int) (string, *big.Rat) {
		text := f.Rows[row][column]
		numbers, isNumeric := f.numbers[column]
		switch {
		case text == "":
			job.Skipped = f.name(column) + " is empty"
		case isNumeric && numbers.Values[row] != nil:
			return text, numbers.Values[row]
		case isNumeric && f.step.Capability == capability.Math:
			job.Unfit = f.name(column) + " is no number"
		}
		return text, nil
	}
	input := map[string]any{}
	for field, value := range f.fields {
		input[field] = replaced(value, func(found string, isNumber bool) string {
			column := f.wording.columnOf(found)
			switch text, number := cell(column); {
			case number != nil && f.step.Capability == capability.Math:
				return term(number)
			case number != nil && (isNumber || plan.WantsNumber(f.step.Capability, field)):
				return table.Decimal(number)
			case isNumber:
				job.Unfit = f.name(column) + " is no number"
			case strings.HasPrefix(found, "http") && !linkPattern.MatchString(text):
				job.Unfit = f.name(column) + " is no link"
			case slices.Contains(f.step.Templates, field):
				return plan.Literal(text)
			default:
				return text
			}
			return "0"
		})
	}
	for field, column := range f.bound {
		if f.Rows[row][column] != "" || slices.Contains(f.schema.Required, field) {
			text, number := cell(column)
			input[field] = typed(f.schema.Properties[field], text, number)
		}
	}
	if job.Skipped != "" || job.Unfit != "" {
		return job
	}
	step := f.step
	step.Input = plaintext.MustJSON(input)
	if err := f.role.Check(step); err != nil {
		return plan.Row{Unfit: plaintext.Line(err.Error(), 200)}
	}
	return plan.Row{Input: step.Input}
}

// replaced gives a JSON value with each sentinel replaced. It makes one pass, so that a cell's own text stays as it is.
func replaced(value any, cell func(found string, isNumber bool) string) any {
	switch value := value.(type) {
	case string:
		return sentinels.ReplaceAllStringFunc(value, func(found string) string { return cell(found, false) })
	case json.Number:
		if sentinels.FindString(string(value)) == string(value) {
			return json.Number(cell(string(value), true))
		}
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = replaced(item, cell)
		}
		return items
	}
	return value
}

// typed gives a cell as its field's type. One that does not fit stays a string, which the schema then refuses.
func typed(field *jsonschema.Schema, text string, number *big.Rat) any {
	is := func(name string) bool { return field.Type == name || slices.Contains(field.Types, name) }
	for _, choice := range field.Enum {
		if strings.EqualFold(fmt.Sprint(choice), text) {
			return choice
		}
	}
	lower := strings.ToLower(text)
	flag, err := strconv.ParseBool(lower)
	switch {
	case number != nil && (is("number") || is("integer")):
		return json.Number(table.Decimal(number))
	case is("boolean") && (err == nil || yeses[lower] || noes[lower]):
		return flag || yeses[lower]
	case (is("array") || is("object")) && json.Valid([]byte(text)):
		return json.RawMessage(text)
	}
	return text
}
