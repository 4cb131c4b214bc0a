package upstream

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/goccy/go-yaml"

	"souk/internal/market/schemas"
	"souk/internal/platform/plaintext"
)

// MaxDocumentBytes bounds an OpenAPI document.
const MaxDocumentBytes = 16 << 20

// OpenAPIConfig says where an OpenAPI document and its service are.
type OpenAPIConfig struct {
	Access
	// URL is where to fetch the document, unless Document has it.
	URL      string
	Document []byte
	// Base, if set, is the service's URL, in place of the one that the document gives.
	Base string
}

// The parts of OpenAPI 2.0, 3.0 and 3.1 that selling needs. Schemas stay as they were decoded, to be rewritten.
type (
	apiDocument struct {
		OpenAPI, Swagger any
		Info             struct{ Title string }
		Servers          []struct {
			URL       string
			Variables map[string]struct{ Default any }
		}
		Paths          map[string]any
		Host, BasePath string
		Schemes        []string

		whole any
	}
	apiOperation struct {
		OperationID, Summary, Description string
		Parameters                        []any
		RequestBody                       any
		Responses                         map[string]any
		ExampleRequests                   []string `json:"x-example-requests"`

		method, path string
	}
	// apiValue is a parameter, or a body in one media type.
	apiValue struct {
		Name, In, Description string
		Required              bool
		Explode               *bool
		Schema, Example       any
		Examples              map[string]any
		Content               map[string]apiValue
	}
)

// OpenAPI reads the operations of a document, in JSON or YAML.
func OpenAPI(ctx context.Context, cfg OpenAPIConfig) (Offering, error) {
	source, from, err := cfg.fetch(ctx)
	if err != nil {
		return Offering{}, fmt.Errorf("fetch the document: %w", err)
	}
	doc, err := parseDocument(source)
	if err != nil {
		return Offering{}, err
	}
	base, err := cfg.baseURL(doc, from)
	if err != nil {
		return Offering{}, err
	}
	s, address, err := newSite(cfg.Access, base)
	if err != nil {
		return Offering{}, err
	}
	if from != nil && cfg.Base == "" && s.origin != originOf(from) {
		if len(cfg.Headers) > 0 || from.User != nil {
			return Offering{}, fmt.Errorf("the document puts the service at another host, %.100s; to send credentials there, name it with --upstream", s.origin)
		}
		s.Trusted = s.Guarded
	}
	all, err := doc.operations()
	offering := Offering{Title: doc.Info.Title, Close: func() error { return nil }}
	for _, op := range all {
		offering.Operations = append(offering.Operations, doc.describe(op, all, s, address))
	}
	return offering, err
}

func (cfg OpenAPIConfig) fetch(ctx context.Context) (source []byte, from *url.URL, err error) {
	if cfg.Document != nil {
		return cfg.Document, nil, nil
	}
	s, address, err := newSite(cfg.Access, cfg.URL)
	if err != nil {
		return nil, nil, err
	}
	if service, _, err := newSite(cfg.Access, cfg.Base); err == nil && service.origin != s.origin {
		for name := range service.header { // They are the service's.
			s.header.Del(name)
		}
	}
	reply, err := s.download(ctx, address.String())
	from, _ = url.Parse(address.String()) // parseTemplate has parsed it.
	return reply.Body, from, err
}

func parseDocument(source []byte) (*apiDocument, error) {
	if len(source) > MaxDocumentBytes {
		return nil, fmt.Errorf("the document has over %d bytes", MaxDocumentBytes)
	}
	text, err := plaintext.Decode(source)
	if webPage.MatchString(text) {
		return nil, errors.New("this is a web page, and no OpenAPI document; that is often at /openapi.json")
	}
	if source = []byte(text); err == nil && !json.Valid(source) {
		source, err = yaml.YAMLToJSON(source)
	}
	doc := &apiDocument{}
	if err == nil {
		err = plaintext.ParseJSON(source, &doc.whole)
	}
	if err != nil {
		return nil, fmt.Errorf("the document is neither JSON nor YAML: %.200s", plaintext.Line(err.Error(), maxReasonRunes))
	}
	if err := doc.read(doc.whole, doc); err != nil || doc.OpenAPI == nil && doc.Swagger == nil {
		return nil, errors.Join(errors.New(`this is no OpenAPI document: it needs "openapi" and "paths"`), err)
	}
	return doc, nil
}

// resolved follows a part of the document that is a reference.
func (doc *apiDocument) resolved(value any) (any, error) {
	const maxHops = 8
	for range maxHops {
		ref, isRef := asObjectMap(value)["$ref"].(string)
		if !isRef {
			return value, nil
		}
		if value = schemas.LookUp(doc.whole, ref); value == nil {
			return nil, fmt.Errorf("the reference %.80q is not within the document", ref)
		}
	}
	return nil, errors.New("its references go in a circle")
}

func (doc *apiDocument) read(value, into any) error {
	value, err := doc.resolved(value)
	if err != nil {
		return err
	}
	return plaintext.ParseJSON(plaintext.MustJSON(value), into)
}

func (cfg OpenAPIConfig) baseURL(doc *apiDocument, from *url.URL) (string, error) {
	stated := doc.BasePath
	if len(doc.Servers) > 0 {
		stated = doc.Servers[0].URL
		for name, variable := range doc.Servers[0].Variables {
			stated = strings.ReplaceAll(stated, "{"+name+"}", asField(variable.Default))
		}
	} else if doc.Host != "" && slices.Equal(doc.Schemes, []string{"http"}) {
		stated = "http://" + doc.Host + stated
	} else if doc.Host != "" {
		stated = "https://" + doc.Host + stated
	}
	if cfg.Base != "" {
		return cfg.Base, nil
	}
	server, err := url.Parse(cmp.Or(stated, "/"))
	if err == nil && from != nil {
		if server = from.ResolveReference(server); originOf(server) == originOf(from) {
			server.User = from.User
		}
	}
	// Only the operator's own text may name a variable.
	if err != nil || server.Host == "" || strings.Contains(stated, "$") {
		return "", errors.New("the document does not say where the service is; give its URL with --upstream")
	}
	return server.String(), nil
}

func (doc *apiDocument) operations() (all []apiOperation, err error) {
	for _, path := range slices.Sorted(maps.Keys(doc.Paths)) {
		if !strings.HasPrefix(path, "/") { // An extension.
			continue
		}
		var item map[string]any
		if err := doc.read(doc.Paths[path], &item); err != nil {
			return nil, fmt.Errorf("the path %.80q: %w", path, err)
		}
		for _, method := range append(slices.Clone(methods), http.MethodDelete) {
			op := apiOperation{method: method, path: path}
			if item[strings.ToLower(method)] == nil {
				continue
			}
			if err := doc.read(item[strings.ToLower(method)], &op); err != nil {
				return nil, fmt.Errorf("%s %.80q: %w", method, path, err)
			}
			op.Parameters = slices.Concat(asList(item["parameters"]), op.Parameters)
			if all = append(all, op); len(all) > maxOperations {
				return nil, errTooMany
			}
		}
	}
	return all, nil
}

var (
	nonWord = regexp.MustCompile(`\W`)
	// jobVerb is how an operation that only begins a job is named.
	jobVerb = regexp.MustCompile(`^(create|start|submit|run|post|new)_`)
	jobPath = regexp.MustCompile(`(?i)\{(job|task|operation|prediction|run|request)[_-]?(id)?\}|/(jobs?|tasks?|operations?|status|queue|results?)(/\{|/?$)`)
)

func (op apiOperation) name() string {
	// FastAPI adds the path and the method to a function's name.
	id := strings.TrimSuffix(op.OperationID, nonWord.ReplaceAllString(op.path, "_")+"_"+strings.ToLower(op.method))
	return cmp.Or(SnakeCase(id), SnakeCase(strings.ToLower(op.method)+" "+placeholder.ReplaceAllString(op.path, "")))
}

func (op apiOperation) startsJob() bool {
	return op.Responses["202"] != nil
}

// asksAbout says whether op is how a job that another operation began is polled, or its result fetched.
func (op apiOperation) asksAbout(other apiOperation) bool {
	return op.method == http.MethodGet && !op.startsJob() && other.startsJob() &&
		(jobPath.MatchString(op.path) || strings.HasPrefix(op.path, strings.TrimSuffix(other.path, "/")+"/{"))
}

func (doc *apiDocument) describe(op apiOperation, all []apiOperation, s *site, base template) Operation {
	under := func(path string) template {
		return template{origin: base.origin, path: strings.TrimSuffix(base.path, "/") + path, pairs: base.pairs}
	}
	call := &apiCall{exchange: exchange{site: s}, method: op.method, address: under(op.path)}
	for _, other := range all {
		if other.asksAbout(op) && len(fieldsIn(other.path)) == 1 {
			call.polls = append(call.polls, under(other.path))
		}
	}
	// The job's own path comes before any other job's, and its status before its result.
	slices.SortStableFunc(call.polls, func(a, b template) int {
		own := func(t template) int { return len(t.path) - len(strings.TrimPrefix(t.path, call.address.path)) }
		return cmp.Or(cmp.Compare(own(b), own(a)), cmp.Compare(len(a.path), len(b.path)))
	})
	var success apiValue
	if doc.read(op.Responses["200"], &success) == nil {
		_, call.givesPages = success.Content["text/html"]
	}
	described := Operation{
		Name: op.name(), OwnName: cmp.Or(op.OperationID, op.method+" "+op.path), ExampleRequests: op.ExampleRequests, Service: call,
		Description: describe(op.name(), op.Summary, op.Description),
	}
	described.Risk = op.risk(all, described.Description)
	schema, example, err := call.readInput(doc, op)
	if described.Unusable = err; err == nil {
		described.setInput(schema, example)
	}
	return described
}
