// Package apidoc has the parts of an OpenAPI description for the routes that huma does not serve.
package apidoc

import (
	"reflect"
	"regexp"

	"github.com/danielgtaylor/huma/v2"
)

// SchemaPrefix begins each reference to a schema.
const SchemaPrefix = "#/components/schemas/"

// Content describes a body of one media type.
func Content(mediaType string, schema *huma.Schema) map[string]*huma.MediaType {
	return map[string]*huma.MediaType{mediaType: {Schema: schema}}
}

// SchemaOf registers a value's type, and refers to it.
func SchemaOf(schemas huma.Registry, value any) *huma.Schema {
	return schemas.Schema(reflect.TypeOf(value), true, "")
}

// JSON describes a body of a value's type.
func JSON(schemas huma.Registry, value any) map[string]*huma.MediaType {
	return Content("application/json", SchemaOf(schemas, value))
}

// Text is the schema of a string.
func Text() *huma.Schema {
	return &huma.Schema{Type: huma.TypeString}
}

// Binary is the schema of a file.
func Binary() *huma.Schema {
	return &huma.Schema{Type: huma.TypeString, Format: "binary"}
}

var wildcard = regexp.MustCompile(`\{(\w+)\}`)

// PathParameters describes each {name} in a path.
func PathParameters(path string) (parameters []*huma.Param) {
	for _, match := range wildcard.FindAllStringSubmatch(path, -1) {
		parameters = append(parameters, &huma.Param{Name: match[1], In: "path", Required: true, Schema: Text()})
	}
	return parameters
}
