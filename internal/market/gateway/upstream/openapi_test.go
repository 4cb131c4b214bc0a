package upstream

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"souk/internal/testkit/expect"
)

const shop = `
openapi: 3.0.3
info: {title: Paint Shop, version: 1}
servers: [{url: "/{version}", variables: {version: {default: v1}}}]
paths:
  /walls/{room}:
    parameters: [{name: room, in: path, schema: {type: string}}]
    post:
      operationId: paintNeeded
      summary: Litres of paint for a wall
      parameters: [{$ref: "#/components/parameters/Tags"}]
      requestBody:
        content:
          application/json:
            schema: {$ref: "#/components/schemas/Wall"}
            example: {width: 4, quantity: 2}
      responses: {200: {description: ok}}
    delete: {operationId: forgetRoom}
  /login-help:
    get: {parameters: [{name: X-Tenant, in: header, required: true}]}
  /scan:
    post:
      operationId: scan_scan_post
      requestBody: {content: {multipart/form-data: {schema: {properties: {page: {type: string, format: binary}}}}}}
  /renders:
    post: {operationId: createRender, responses: {202: {description: begun}}}
  /renders/{render_id}:
    get: {operationId: getRender}
components:
  parameters:
    Tags: {name: tags, in: query, explode: false, schema: {type: array, items: {type: string}}}
  schemas:
    Wall:
      allOf:
        - {required: [id, width], properties: {id: {readOnly: true}, width: {type: number, minimum: 0, exclusiveMinimum: true}}}
        - properties:
            quantity: {anyOf: [{type: integer}, {type: "null"}]}
            colour: {type: string, pattern: "(?!red)", nullable: true}
            next: {$ref: "#/components/schemas/Wall"}
`

func TestAnOpenAPIDocumentBecomesOperations(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/openapi.yaml":
			fmt.Fprint(w, "\uFEFF"+strings.ReplaceAll(shop, "\n", "\r\n"))
		case "/v1/renders":
			scripted(`202||{"id":7}`)(w, r)
		case "/v1/scan":
			page, header, _ := r.FormFile("page")
			fmt.Fprintf(w, "%s has %s", header.Filename, expect.Must(io.ReadAll(page)))
		default:
			fmt.Fprint(w, r.Method, " ", r.RequestURI, " ", strings.ReplaceAll(string(expect.Must(io.ReadAll(r.Body))), `"`, ""))
		}
	}))
	defer server.Close()
	ops := map[string]Operation{}
	for _, op := range expect.Must(OpenAPI(t.Context(), OpenAPIConfig{Access: access(), URL: server.URL + "/openapi.yaml"})).Operations {
		ops[op.Name] = op
	}
	for name, risky := range map[string]bool{"paint_needed": false, "scan": false, "create_render": false, "forget_room": true, "get_render": true} {
		if op, found := ops[name]; !found || op.Unusable != nil || (op.Risk != "") != risky {
			t.Fatalf("%s: %+v", name, op)
		}
	}
	expect.Contains(t, fmt.Sprint(ops["get_login_help"].Unusable), "X-Tenant", "--header")
	expect.Contains(t, string(ops["paint_needed"].Schema.JSON), `"item_quantity":{"type":"integer"}`, `"required":["room","width"]`, `"exclusiveMinimum":0`)
	for _, c := range [][3]string{
		{"paint_needed", `{"room":"a b","tags":["x","y"],"width":2.50,"item_quantity":3}`, "POST /v1/walls/a%20b?tags=x%2Cy {quantity:3,width:2.50}"},
		{"paint_needed", `{"room":"a","width":1,"quantity":3}`, "declined: bad input"},
		{"paint_needed", `{"room":"a","width":0}`, "declined: bad input"},
		{"paint_needed", `{"room":"..","width":1}`, "declined: bad input"},
		{"scan", `{"page":"data:text/plain;name=..%2Fa.txt;base64,aGk="}`, "a.txt has hi"},
		{"create_render", `{}`, "GET /v1/renders/7"},
	} {
		expect.Contains(t, outcome(t.Context(), ops[c[0]].Service, c[1]), c[2])
	}
}

func TestABadDocumentIsRefusedWithItsCause(t *testing.T) {
	for says, document := range map[string]string{
		"a web page":            "<!doctype html><title>Swagger UI</title>",
		"neither JSON nor YAML": `{"openapi": [`,
		"no OpenAPI document":   `{"name":"a"}`,
		"--upstream":            `{"openapi":"3.1.0","servers":[{"url":"http://localhost/${KEY}"}]}`,
		"go in a circle":        `{"swagger":"2.0","host":"localhost","paths":{"/a":{"$ref":"#/paths/~1a"}}}`,
	} {
		_, err := OpenAPI(t.Context(), OpenAPIConfig{Access: access(), Document: []byte(document)})
		expect.Contains(t, fmt.Sprint(err), says)
	}
}

func TestWhatChangesThingsIsToldByItsWords(t *testing.T) {
	for call, risky := range map[string]bool{
		"add|Add two numbers": false, "add|Adds a note": true, "addItem|": true, "files_delete|": true, "tidy|Deletes old rows": true,
		"get_admin_users|": true, "get_update_history|": false, "get_and_delete|": true, "shipping_for_order|": false, "order_pizza|": true, "wordCount|Counts words": false,
	} {
		name, description, _ := strings.Cut(call, "|")
		expect.Equal(t, call, riskIn(false, description, name) != "", risky)
	}
	for name, want := range map[string]string{"paintNeeded": "paint_needed", "getHTTPStatus": "get_http_status", "listURLs": "list_urls", "Café-v2.menu": "cafe_v2_menu"} {
		expect.Equal(t, name, SnakeCase(name), want)
	}
}
