package api

import (
	"net/http"

	"github.com/danielgtaylor/huma/v2"

	"souk/backend/internal/apidoc"
	"souk/backend/internal/chat"
	"souk/backend/internal/plazaapi"
)

// chatModel says what decides the chat's actions.
type chatModel struct {
	Model string `json:"model" doc:"The model's name, or rules"`
}

// These give the document's schemas their names.
type (
	chatRequest    chat.Request
	chatConnection chat.Connection
	chatRefusal    plazaapi.Problem
)

// describeChat puts the chat's routes in the OpenAPI document. Huma does not serve them, as they have their own refusals.
func describeChat(api huma.API) {
	document := api.OpenAPI()
	asJSON := func(value any) map[string]*huma.MediaType { return apidoc.JSON(document.Components.Schemas, value) }
	responses := func(description string, content map[string]*huma.MediaType) map[string]*huma.Response {
		return map[string]*huma.Response{
			"200":     {Description: description, Content: content},
			"default": {Description: "A refusal; nothing has moved or been spent", Content: asJSON(chatRefusal{})},
		}
	}
	header := func(name, description string) *huma.Param {
		return &huma.Param{Name: name, In: "header", Description: description, Schema: apidoc.Text()}
	}
	login := []*huma.Param{
		header("X-Game-URL", "The game's base URL: this node unless given, or one of its --allow-game"),
		header("X-Game-Password", "The plaza's password"),
		header("X-Player-Name", "A new character's name: 1 to 24 letters, digits, _ or -"),
		header("X-Player-Secret", "The character, once it exists"),
		header("X-Player-Id", "Accepted, and not needed"),
	}
	document.AddOperation(&huma.Operation{
		OperationID: "chat-model", Method: http.MethodGet, Path: "/api/agent", Summary: "Name the model that the chat uses",
		Responses: responses("The model", asJSON(chatModel{})),
	})
	document.AddOperation(&huma.Operation{
		OperationID: "chat-connect", Method: http.MethodPost, Path: "/api/agent/connect", Parameters: login,
		Summary: "Create a character in the plaza, or claim one by its secret", Responses: responses("The character", asJSON(chatConnection{})),
	})
	document.AddOperation(&huma.Operation{
		OperationID: "chat", Method: http.MethodPost, Path: "/api/agent/chat", Parameters: login,
		Summary: "Answer the last user message, playing in the plaza and hiring from the market", Security: mayNeedKey,
		RequestBody: &huma.RequestBody{Required: true, Content: asJSON(chatRequest{})},
		Responses:   responses("An AI SDK UI message stream", apidoc.Content("text/event-stream", apidoc.Text())),
	})
}
