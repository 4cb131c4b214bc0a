package api

import (
	"encoding/json"
	"maps"
	"reflect"
	"strings"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humagin"
	"github.com/gin-gonic/gin"
	"github.com/swaggest/swgui/v5emb"

	"souk/backend/internal/apidoc"
	"souk/internal/platform/version"
)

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
	schemas := huma.NewMapRegistry(apidoc.SchemaPrefix, name)
	schemas.RegisterTypeAlias(reflect.TypeFor[json.Number](), reflect.TypeFor[float64]()) // huma would call it a string.
	return schemas
}

// allowUnknownReplyFields lets later releases add to replies. Requests stay closed, so that a misspelt field is refused.
func allowUnknownReplyFields(document *huma.OpenAPI) {
	replies := maps.Clone(document.Components.Schemas.Map())
	for _, path := range document.Paths {
		if path.Post != nil && path.Post.RequestBody != nil {
			for _, content := range path.Post.RequestBody.Content {
				delete(replies, strings.TrimPrefix(content.Schema.Ref, apidoc.SchemaPrefix))
			}
		}
	}
	for _, schema := range replies {
		schema.AdditionalProperties = true
	}
}

// newOwnerAPI is for the routes by which commands reach the process that owns their data folder. Its description is not
// served, and other programs should not rely on them.
func newOwnerAPI(router *gin.Engine, group *gin.RouterGroup) huma.API {
	return humagin.NewWithGroup(router, group, huma.Config{
		OpenAPI: &huma.OpenAPI{}, Formats: huma.DefaultFormats, DefaultFormat: "application/json",
	})
}
