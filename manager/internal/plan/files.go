package plan

import (
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
)

// EarlierFile refers to the file that the query before a follow-up gave.
const EarlierFile Reference = "earlier-file"

// TakesFile says whether a field of an input is a file, in base64.
func TakesFile(field *jsonschema.Schema) bool {
	return field != nil && (field.ContentEncoding == "base64" || field.Format == "byte" || field.Format == "binary")
}

// fileFields gives those of some fields of the role's input that are files.
func (r Role) fileFields(names []string) []string {
	if len(names) == 0 || len(r.InputSchema) == 0 {
		return nil
	}
	schema := r.Schema()
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !TakesFile(schema.Properties[name]) })
}
