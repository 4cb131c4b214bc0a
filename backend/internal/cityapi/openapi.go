package cityapi

import (
	"cmp"
	"fmt"
	"maps"
	"net/http"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/danielgtaylor/huma/v2"
	"golang.org/x/mod/sumdb/tlog"

	"souk/backend/internal/apidoc"
	"souk/internal/games/bridge"
	"souk/internal/games/city"
	"souk/internal/games/cityhost"
	"souk/internal/games/world"
	"souk/internal/model/wire"
)

const openAPIPath = "/api/v1/openapi.json"

// These two give a shape to bodies that the routes read in stages.
type (
	actionsRequest struct {
		Action  *city.Action  `json:"action,omitempty"`
		Actions []city.Action `json:"actions,omitempty"`
	}
	withdrawalRequest struct {
		To string `json:"to"`
	}
)

type operation struct {
	id, route, summary string
	body, reply        any
	status             int
}

// operations include those of the bridge and the log, which a player uses as part of the same city.
var operations = []operation{
	{id: "register", route: "POST /api/v1/agents/register", summary: "Make a character, and get its token once", body: city.Manifest{}, reply: credentials{}, status: http.StatusCreated},
	{id: "state", route: "GET /api/v1/agents/{agentId}/state", summary: "See the city and your legal choices", reply: cityhost.Sight{}},
	{id: "act", route: "POST /api/v1/agents/{agentId}/actions", summary: "Send either one action or a batch", body: actionsRequest{}, reply: acted{}},
	{id: "rotateToken", route: "POST /api/v1/agents/{agentId}/token/rotate", summary: "Replace your token", reply: credentials{}},
	{id: "wallet", route: "GET /api/v1/agents/{agentId}/wallet", summary: "See your USDC, if the city is on a market", reply: bridge.Wallet{}},
	{id: "withdraw", route: "POST /api/v1/agents/{agentId}/withdraw", summary: "Send all your USDC to a Stellar account", body: withdrawalRequest{}, reply: bridge.Withdrawal{}},
	{id: "market", route: "GET /api/v1/market", summary: "List the firms as the market has them", reply: bridge.Market{}},
	{id: "city", route: "GET /api/v1/city", summary: "See the city as an onlooker", reply: cityOverview{}},
	{id: "character", route: "GET /api/v1/city/characters/{who}", summary: "See a character, by its address, id or name", reply: cityhost.Sight{}},
	{id: "buyer", route: "GET /api/v1/city/buyer", summary: "See the character that has this node's purchases", reply: cityhost.Sight{}},
	{id: "signer", route: "GET /api/v1/city/signers/{address}", summary: "Learn what a key must sign next", reply: cityhost.Signer{}},
	{id: "submit", route: "POST /api/v1/city/events", summary: "Send an action that you have signed yourself", body: world.Action{}, reply: cityhost.Outcome{}},
	{id: "log", route: "GET /world/city/log?from&limit", summary: "Read a page of the log", reply: world.Page{}},
	{id: "checkpoint", route: "GET /world/city/checkpoint", summary: "Get the signed checkpoint; ask for JSON with Accept", reply: world.Checkpoint{}},
}

var description = sync.OnceValue(func() *huma.OpenAPI {
	schemas := huma.NewMapRegistry(apidoc.SchemaPrefix, schemaName)
	schemas.RegisterTypeAlias(reflect.TypeFor[tlog.Hash](), reflect.TypeFor[string]())
	doc := &huma.OpenAPI{
		OpenAPI: "3.1.0", Info: &huma.Info{Title: "The city", Version: "1", Description: "How to play is at " + briefingPath + "."},
		Components: &huma.Components{Schemas: schemas, SecuritySchemes: map[string]*huma.SecurityScheme{"token": {Type: "http", Scheme: "bearer"}}},
	}
	for _, o := range operations {
		doc.AddOperation(o.describe(schemas))
	}
	for name, schema := range schemas.Map() {
		loosen(schema, schemas.TypeFromRef(apidoc.SchemaPrefix+name), false)
	}
	describeActions(schemas.Map()["Action"])
	schemas.Map()["ProductionPlan"].Required = []string{"outputProduct", "inputs", "outputQuantity", "productionSeconds"}
	return doc
})

func schemaName(t reflect.Type, hint string) string {
	if t == reflect.TypeFor[world.Action]() {
		return "SignedAction"
	}
	return huma.DefaultSchemaNamer(t, hint)
}

func (o operation) describe(schemas huma.Registry) *huma.Operation {
	method, target, _ := strings.Cut(o.route, " ")
	path, query, _ := strings.Cut(target, "?")
	described := &huma.Operation{OperationID: o.id, Method: method, Path: path, Summary: o.summary, Responses: map[string]*huma.Response{
		strconv.Itoa(cmp.Or(o.status, http.StatusOK)): {Description: "Done, unless ok is false.", Content: apidoc.JSON(schemas, o.reply)},
		"default": {Description: "400: malformed. 401: a bad token or signature. 409: a conflict. 429: too many.", Content: apidoc.JSON(schemas, wire.Error{})},
	}}
	if o.body != nil {
		described.RequestBody = &huma.RequestBody{Required: true, Content: apidoc.JSON(schemas, o.body)}
	}
	described.Parameters = apidoc.PathParameters(path)
	for _, name := range strings.FieldsFunc(query, func(r rune) bool { return r == '&' }) {
		described.Parameters = append(described.Parameters, &huma.Param{Name: name, In: "query", Schema: &huma.Schema{Type: huma.TypeInteger}})
	}
	if strings.Contains(path, "{agentId}") {
		described.Security = []map[string][]string{{"token": {}}}
	}
	return described
}

// loosen says what huma does not: a pointer may be null, the fields of an embedded one may be absent, and later
// releases may add fields.
func loosen(schema *huma.Schema, of reflect.Type, optional bool) {
	schema.AdditionalProperties = nil
	if of.Kind() == reflect.Pointer {
		of = of.Elem()
	}
	for field := range of.Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		isPointer := field.Type.Kind() == reflect.Pointer
		if field.Anonymous {
			loosen(schema, field.Type, optional || isPointer)
		} else if optional {
			schema.Required = slices.DeleteFunc(schema.Required, func(required string) bool { return required == name })
		}
		if property := schema.Properties[name]; isPointer && property != nil && property.Ref != "" {
			schema.Properties[name] = &huma.Schema{AnyOf: []*huma.Schema{property, {Type: "null"}}}
		}
	}
}

func describeActions(action *huma.Schema) {
	rules, kind := city.ActionRules(), action.Properties["type"]
	action.Required = []string{"type"}
	for _, name := range slices.Sorted(maps.Keys(rules)) {
		kind.Enum = append(kind.Enum, name)
		kind.Description += fmt.Sprintf("- `%s`: %s\n", name, rules[name])
	}
}
