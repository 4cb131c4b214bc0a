package plazaapi

import (
	"fmt"
	"net/http"
	"sync"

	"github.com/danielgtaylor/huma/v2"

	"souk/backend/internal/apidoc"
	"souk/internal/games/plaza"
	"souk/internal/model/wire"
)

func (*Game) serveOpenAPI(w http.ResponseWriter, _ *http.Request) error {
	wire.WriteJSON(w, http.StatusOK, description())
	return nil
}

// description is put together here, and not by huma's handlers, which would match enums by case and word their own errors.
var description = sync.OnceValue(func() *huma.OpenAPI {
	schemas := huma.NewMapRegistry(apidoc.SchemaPrefix, huma.DefaultSchemaNamer)
	content := func(value any) map[string]*huma.MediaType { return apidoc.JSON(schemas, value) }
	action := func(id, summary string, params, receipt any) *huma.Operation {
		return &huma.Operation{
			OperationID: id, Summary: summary, Security: []map[string][]string{{"password": {}, "secret": {}}},
			RequestBody: &huma.RequestBody{Required: true, Content: content(params)},
			Responses: map[string]*huma.Response{
				"200": {Description: "A tick has ended the action.", Content: content(receipt)},
				"202": {Description: "The tick is late. The action is still queued.", Content: content(receipt)},
				"401": {Description: "The password or the secret is wrong or missing.", Content: content(Problem{})},
				"422": {Description: "The body is not valid.", Content: content(Problem{})},
				"429": {Description: "Too soon. Try again after Retry-After.", Content: content(Problem{})},
				"503": {Description: "The plaza is full, busy or stopping.", Content: content(Problem{})},
			},
		}
	}
	spawn := action("spawn", "Make a character with a name, or claim yours with its secret", plaza.Spawn{}, Spawned{})
	spawn.Security, spawn.RequestBody.Required = append(spawn.Security, map[string][]string{"password": {}}), false
	paths := map[string]*huma.PathItem{
		Prefix + "spawn": {Post: spawn},
		Prefix + "move":  {Post: action("move", "Walk in a straight line, one tile each tick", plaza.Move{}, plaza.Receipt{})},
		Prefix + "say":   {Post: action("say", "Say a phrase from the vocabulary", plaza.Say{}, plaza.Receipt{})},
		Prefix + "vocabulary": {Get: &huma.Operation{
			OperationID: "vocabulary", Summary: "List the phrases and words",
			Responses: map[string]*huma.Response{"200": {Description: "All that can be said.", Content: content(Vocabulary{})}},
		}},
		Prefix + "screenshot": {Get: &huma.Operation{
			OperationID: "screenshot", Summary: "See the map, the players and the chat",
			Responses: map[string]*huma.Response{"200": {
				Description: "Tile (x, y) starts at pixel ((x + 1) * 32, (y + 3) * 32 + 44). The image is up to a second old.",
				Headers:     map[string]*huma.Header{tickHeader: {Description: "The tick that it shows.", Schema: &huma.Schema{Type: huma.TypeInteger}}},
				Content:     apidoc.Content("image/png", apidoc.Binary()),
			}},
		}},
	}
	addRules(schemas.Map())
	return &huma.OpenAPI{
		OpenAPI: "3.1.0", Paths: paths,
		Info: &huma.Info{Title: "The plaza", Version: "1", Description: fmt.Sprintf(
			"A market square of %d by %d tiles, with (0, 0) at the top left. Each secret zone that you find earns %d XP.",
			plaza.Width, plaza.Height, plaza.ZoneXP)},
		Components: &huma.Components{Schemas: schemas, SecuritySchemes: map[string]*huma.SecurityScheme{
			"password": {Type: "apiKey", In: "header", Name: passwordHeader},
			"secret":   {Type: "http", Scheme: "bearer", Description: "The secret from your first spawn."},
		}},
	}
})

// addRules says in the schemas what the Go types cannot.
func addRules(schemas map[string]*huma.Schema) {
	schemas["Spawn"].Properties["name"].Pattern = plaza.NamePattern

	move := schemas["Move"]
	move.Required, move.Properties["direction"].Enum = []string{"direction"}, enum(plaza.Directions...)
	steps := move.Properties["steps"]
	steps.Minimum, steps.Maximum, steps.Default = new(1.0), new(float64(plaza.MaxSteps)), 1

	phrase, word := schemas["Say"].Properties["phrase"], schemas["Say"].Properties["word"]
	phrase.Enum, phrase.Description = enum(plaza.Phrases...), "Case is ignored."
	word.Enum, word.Description = enum(plaza.Words...), "Give one if, and only if, the phrase has `"+plaza.Slot+"`."

	for _, name := range []string{"Receipt", "Spawned"} {
		schemas[name].Properties["kind"].Enum = enum(plaza.KindSpawn, plaza.KindMove, plaza.KindSay)
		schemas[name].Properties["status"].Enum = enum(plaza.Applied, plaza.Rejected, statusPending)
	}
	for _, reply := range []string{"Receipt", "Spawned", "Result", "Vocabulary", "Problem"} {
		schemas[reply].AdditionalProperties = true // Later releases may add to them.
	}
	result := schemas["Result"].Properties
	result["error"].Enum = enum(plaza.Obstacle, plaza.OutOfBounds)
	result["xp"].Description = "The character's total."
	result["checkpoint"].Description = "The secret zone that this walk entered for the first time."
}

func enum(values ...string) (all []any) {
	for _, value := range values {
		all = append(all, value)
	}
	return all
}
