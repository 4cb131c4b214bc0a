package cityapi

import (
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"testing"

	"github.com/danielgtaylor/huma/v2"

	"souk/internal/games/cityhost"
	"souk/internal/games/world/worldtest"
)

func TestRepliesFitTheDescription(t *testing.T) {
	r := newRig(t, true)
	fits := func(what string, content map[string]*huma.MediaType, text string) {
		t.Helper()
		value, result := expect[any](r, http.StatusOK, recorded(text)), &huma.ValidateResult{}
		huma.Validate(description().Components.Schemas, content["application/json"].Schema, huma.NewPathBuffer(nil, 0), huma.ModeReadFromServer, value, result)
		if len(result.Errors) > 0 {
			t.Errorf("%s: %.300v", what, result.Errors[0])
		}
	}
	for _, schema := range description().Components.Schemas.Map() {
		schema.PrecomputeMessages() // The validator reads what is required from a copy.
	}
	me := r.join("Ada")
	check := func(method, path, body string) {
		t.Helper()
		filled := strings.NewReplacer("{agentId}", me.AgentID, "{who}", "agent_3", "{address}", worldtest.Key("own").Address()).Replace(path)
		reply, described := r.call(method, filled, me.Token, body), description().Paths[path].Get
		if method == http.MethodPost {
			described = description().Paths[path].Post
		}
		if body != "" {
			fits(body, described.RequestBody.Content, body)
		}
		fits(path, described.Responses[strconv.Itoa(reply.Code)].Content, reply.Body.String())
	}
	check("POST", "/api/v1/agents/register", `{"name": "Bo"}`)
	for example := range strings.Lines(cityhost.Examples) {
		check("POST", "/api/v1/agents/{agentId}/actions", `{"action": `+example+`}`)
	}
	for _, path := range []string{"agents/{agentId}/state", "city", "city/characters/{who}", "city/signers/{address}"} {
		check("GET", "/api/v1/"+path, "")
	}
	check("POST", "/api/v1/agents/{agentId}/token/rotate", "")

	if served := expect[struct{ Paths map[string]any }](r, http.StatusOK, r.call("GET", openAPIPath, "", "")); len(served.Paths) != len(operations) {
		t.Errorf("the description has %d paths", len(served.Paths))
	}
}

func recorded(body string) *httptest.ResponseRecorder {
	reply := httptest.NewRecorder()
	_, _ = reply.WriteString(body)
	return reply
}
