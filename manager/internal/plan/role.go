package plan

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"souk/internal/model/capability"
	"souk/internal/platform/plaintext"
)

const (
	// maxSchemaBytes bounds a schema, which a stranger wrote.
	maxSchemaBytes = 16 << 10
	// maxOffered keeps the list of what souk can do readable in a large market.
	maxOffered = 12
)

// Role finds a capability in the live catalog.
func (r Request) Role(name string) (Role, bool) {
	i := slices.IndexFunc(r.Roles, func(role Role) bool { return role.Capability == name })
	if i < 0 {
		return Role{}, false
	}
	return r.Roles[i], true
}

// IsStandard says whether souk itself defines the role.
func (r Role) IsStandard() bool {
	_, ok := capability.Lookup(r.Capability)
	return ok
}

// Schema describes the role's input. A listing whose schema is missing or unusable gets the default for its kind.
func (r Role) Schema() *jsonschema.Schema {
	source := r.InputSchema
	if spec, ok := capability.Lookup(r.Capability); ok {
		source = spec.InputSchema
	}
	var schema jsonschema.Schema
	if len(source) <= maxSchemaBytes && json.Unmarshal(source, &schema) == nil && schema.Properties != nil {
		for name, property := range schema.Properties {
			if property == nil {
				schema.Properties[name] = &jsonschema.Schema{}
			}
		}
		return &schema
	}
	if capability.IsCityTrade(r.Capability) {
		return &jsonschema.Schema{Properties: map[string]*jsonschema.Schema{"quantity": {Type: "integer"}}}
	}
	return &jsonschema.Schema{Properties: map[string]*jsonschema.Schema{"query": {Type: "string"}}, Required: []string{"query"}}
}

// Check says what is wrong with a step's input for this role, as far as can be known before anything has run.
func (r Role) Check(step Step) error {
	input, err := step.fill(func(string, Reference) (string, error) { return "1", nil })
	if err != nil {
		return err
	}
	if err := capability.CheckInput(r.Capability, input); err != nil || r.IsStandard() {
		return err
	}
	if _, err := capability.Units(r.Capability, input); err != nil {
		return err
	}
	var fields map[string]any
	if err := json.Unmarshal(input, &fields); err != nil {
		return err
	}
	schema := r.Schema()
	for _, name := range schema.Required {
		if _, ok := fields[name]; !ok {
			return fmt.Errorf("%.40q is missing", name)
		}
	}
	// A schema that refers to itself would send the validator round for ever. Such a worker checks its own input.
	if encoded, err := json.Marshal(schema); err != nil || bytes.Contains(encoded, []byte(`"$ref"`)) || bytes.Contains(encoded, []byte(`"$dynamicRef"`)) {
		return nil
	}
	schema.Schema = "" // The keywords that listings use mean the same in every draft.
	if resolved, err := schema.Resolve(nil); err == nil {
		return resolved.Validate(fields)
	}
	return nil
}

var examples = map[string]string{
	capability.Math:      "what is 17.5% of 2,480?",
	capability.Price:     "250 XLM in euros",
	capability.News:      "news about Stellar",
	capability.Summarize: "summarize https://example.com/article",
	capability.Sentiment: "what is the sentiment of 'I love it'?",
	capability.Research:  "who was Ada Lovelace?",
}

// Offer tells a user what the live roles can do, the standard ones first.
func (r Request) Offer() string {
	if len(r.Roles) == 0 {
		return "No worker is listed in the registry right now."
	}
	var standard, listed []string
	hasCity := false
	for _, role := range r.Roles {
		if capability.IsCity(role.Capability) {
			hasCity = true
		} else if spec, ok := capability.Lookup(role.Capability); ok {
			standard = append(standard, fmt.Sprintf("- %s: %s (%q)", spec.Name, spec.Description, examples[spec.Name]))
		} else {
			line := fmt.Sprintf("- %s: %s", plaintext.Line(role.Capability, 40), plaintext.Line(role.Description, 100))
			listed = append(listed, strings.TrimSuffix(line, ": "))
		}
	}
	if hasCity {
		standard = append(standard, `- the simulated city: its goods and services, prices, news and reports ("buy 10 flour", "city news")`)
	}
	lines := append(standard, listed...)
	if more := len(lines) - maxOffered; more > 0 {
		lines = append(lines[:maxOffered], fmt.Sprintf("- and %d more, which `souk agents` lists", more))
	}
	return "souk can do these:\n" + strings.Join(lines, "\n")
}

// ProductName is what the firms in one of the city's buckets sell.
func (r Role) ProductName() string {
	if r.Product != "" {
		return plaintext.Clean(r.Product)
	}
	return capability.ProductOf(r.Capability)
}

// CityOffer tells a user what the city's firms sell.
func (r Request) CityOffer() string {
	var products []string
	for _, role := range r.Roles {
		if capability.IsCityTrade(role.Capability) {
			products = append(products, role.ProductName())
		}
	}
	if len(products) == 0 {
		return "Nothing is on offer there."
	}
	if more := len(products) - maxOffered; more > 0 {
		products = append(products[:maxOffered], fmt.Sprintf("and %d more, which `souk agents` lists", more))
	}
	return "On offer: " + strings.Join(products, ", ") + "."
}
