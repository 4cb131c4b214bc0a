package api

import (
	"encoding/json"
	"errors"
	"maps"
	"net/http"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"
	"github.com/gin-gonic/gin"
	"github.com/swaggest/swgui/v5emb"

	"souk/internal/model/wire"
	"souk/internal/platform/version"
)

const schemaPrefix = "#/components/schemas/"

// needsKey and mayNeedKey are an operation's security.
var (
	needsKey   = []map[string][]string{{"key": {}}}
	mayNeedKey = []map[string][]string{{}, {"key": {}}}
)

// newAPI serves the OpenAPI description and its page. The operations that are added to it go in the group.
func newAPI(router *gin.Engine, group *gin.RouterGroup) huma.API {
	config := huma.DefaultConfig("souk", version.Current.Version)
	config.Info.Description = "Amounts are decimal strings of USDC. A node on loopback with test money needs no key " +
		"until it has made one or has a public URL. " +
		"The routes under /agents and /facilitator follow the x402 specification, and are not described here."
	config.OpenAPIPath, config.DocsPath, config.SchemasPath, config.CreateHooks = "/api/openapi", "", "", nil
	config.Components.Schemas = newSchemas(huma.DefaultSchemaNamer)
	config.Components.SecuritySchemes = map[string]*huma.SecurityScheme{"key": {Type: "http", Scheme: "bearer"}}
	docs := gin.WrapH(v5emb.New("souk", "/api/openapi.json", "/api/docs/"))
	router.GET("/api/docs", docs)
	router.GET("/api/docs/*file", docs)
	return humagin.NewWithGroup(router, group, config)
}

func newSchemas(name func(t reflect.Type, hint string) string) huma.Registry {
	schemas := huma.NewMapRegistry(schemaPrefix, name)
	schemas.RegisterTypeAlias(reflect.TypeFor[json.Number](), reflect.TypeFor[float64]()) // huma would call it a string.
	return schemas
}

// allowUnknownReplyFields lets later releases add to replies. Requests stay closed, so that a misspelt field is refused.
func allowUnknownReplyFields(document *huma.OpenAPI) {
	replies := maps.Clone(document.Components.Schemas.Map())
	for _, path := range document.Paths {
		if path.Post != nil && path.Post.RequestBody != nil {
			for _, content := range path.Post.RequestBody.Content {
				delete(replies, strings.TrimPrefix(content.Schema.Ref, schemaPrefix))
			}
		}
	}
	for _, schema := range replies {
		schema.AdditionalProperties = true
	}
}

// newError gives huma's own refusals the shape of ours.
func newError(status int, message string, causes ...error) huma.StatusError {
	if status == http.StatusUnprocessableEntity {
		status = http.StatusBadRequest
	}
	for _, cause := range causes[:min(len(causes), 3)] {
		if detail, ok := errors.AsType[*huma.ErrorDetail](cause); ok { // Its own text repeats the whole value.
			message += ": " + detail.Message + " (" + detail.Location + ")"
		}
	}
	return &wire.Error{Status: status, Message: strings.Replace(message, "validation failed", "bad request", 1)}
}
