package upstream

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"

	"souk/internal/market/schemas"
	"souk/internal/model/capability"
	"souk/internal/platform/plaintext"
)

// maxOperations bounds what is read from one service.
const maxOperations = 2000

// Offering is what a service says that it can do.
type Offering struct {
	Title      string
	Operations []Operation
	// SharedInput says that every operation takes the same free text, so that a buyer of one can reach the others.
	SharedInput bool
	// Close ends the connection to the service, if it has one.
	Close func() error
}

// Operation is an operation of an OpenAPI document, a tool of an MCP server, or a skill of an A2A agent.
type Operation struct {
	// Name is in the form of a capability, and OwnName as the service gives it.
	Name, OwnName   string
	Description     string
	Schema          *schemas.Input
	Example         json.RawMessage
	ExampleRequests []string
	// Risk, if set, says why it is to be sold only when the operator names it.
	Risk string
	// Unusable, if set, says why it cannot be sold.
	Unusable error
	Service  Service
}

var (
	wordBreak = regexp.MustCompile(`([a-z0-9])([A-Z])|([A-Z])([A-Z][a-z]{2})`)
	accent    = regexp.MustCompile(`\pM`)
	nameWord  = regexp.MustCompile(`[a-z0-9]+`)
)

func words(name string) []string {
	name = accent.ReplaceAllString(norm.NFD.String(name), "")
	return nameWord.FindAllString(strings.ToLower(wordBreak.ReplaceAllString(name, "${1}${3} ${2}${4}")), -1)
}

// SnakeCase makes paint_needed of paintNeeded.
func SnakeCase(name string) string {
	return strings.Join(words(name), "_")
}

// describe joins an operation's summary and description, and leaves out one that only repeats its name.
func describe(name string, texts ...string) string {
	var kept []string
	for _, text := range texts {
		paragraph, _, _ := strings.Cut(strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")), "\n\n")
		text = strings.TrimSuffix(strings.Join(strings.Fields(plaintext.Clean(paragraph)), " "), ".")
		if text != "" && SnakeCase(text) != name && !slices.Contains(kept, text) {
			kept = append(kept, text)
		}
	}
	return cmp.Or(strings.Join(kept, ". "), strings.ReplaceAll(name, "_", " "))
}

// In a job's input, "quantity" multiplies the price. An operation's own field of that name is listed as another.
const quantityAlias = "item_quantity"

// setInput sets an operation's schema and example. A nil example is made up from the schema.
func (o *Operation) setInput(schema, example map[string]any) {
	properties, _ := schema["properties"].(map[string]any)
	required, _ := schema["required"].([]any)
	flat := flatPrice{Service: o.Service}
	for name := range properties {
		if strings.EqualFold(name, "quantity") {
			flat.own = name
		}
	}
	if flat.own != "" {
		rename(properties, flat.own, quantityAlias)
		rename(example, flat.own, quantityAlias)
		if at := slices.Index(required, any(flat.own)); at >= 0 {
			required[at] = quantityAlias
		}
	}
	var err error
	if o.Schema, err = schemas.Parse(plaintext.MustJSON(schema)); err != nil {
		o.Unusable = cmp.Or(o.Unusable, fmt.Errorf("its input's schema cannot be listed: %w", err))
		return
	}
	if o.Example = plaintext.MustJSON(example); example == nil || len(o.Example) > schemas.MaxBytes || o.Schema.Check(o.Example) != nil {
		o.Example = o.Schema.Example()
	}
	flat.schema = o.Schema
	o.Service = flat
}

func rename(fields map[string]any, from, to string) {
	if value, ok := fields[from]; ok {
		delete(fields, from)
		fields[to] = value
	}
}

// flatPrice checks the input of an operation that has one price for any job.
type flatPrice struct {
	Service
	schema *schemas.Input
	// own is the operation's name for quantityAlias, or "".
	own string
}

func (f flatPrice) Do(ctx context.Context, job Job) (capability.Reply, error) {
	fields, err := job.fields(f.schema)
	if err != nil {
		return capability.Reply{}, err
	}
	if _, multiplied := fields["quantity"]; multiplied {
		return capability.Reply{}, capability.Decline(`bad input: "quantity" would multiply the price, and this job is sold one at a time`)
	}
	if f.own != "" {
		rename(fields, quantityAlias, f.own)
	}
	job.Input = plaintext.MustJSON(fields)
	return f.Service.Do(ctx, job)
}

var errTooMany = errors.New("the service has too many operations to read")
