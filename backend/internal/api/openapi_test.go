package api

import (
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/danielgtaylor/huma/v2"

	"souk/internal/audit/receipt"
	"souk/internal/model/session"
	"souk/internal/platform/plaintext"
	"souk/internal/testkit/expect"
)

func TestTheDescriptionFitsWhatIsSent(t *testing.T) {
	router := testRouter(t, nil)
	router.MountMarket(Market{})
	router.Handler()
	schemas := router.publicAPI.OpenAPI().Components.Schemas
	for _, c := range []struct {
		schema string
		value  any
		fits   bool
	}{
		{"Candidate", session.Candidate{Score: "3200.5"}, true},
		{"ReceiptCandidate", receipt.Candidate{Score: "3200.5"}, true},
		{"Accepted", map[string]string{"sessionId": "s", "ofALaterRelease": "x"}, true},
		{"Query", map[string]string{"query": "2+2", "bugdet": "0.01"}, false},
	} {
		var sent any
		var result huma.ValidateResult
		expect.NoError(t, json.Unmarshal(plaintext.MustJSON(c.value), &sent))
		huma.Validate(schemas, schemas.Map()[c.schema], huma.NewPathBuffer(nil, 0), huma.ModeReadFromServer, sent, &result)
		if fits := len(result.Errors) == 0; fits != c.fits {
			t.Errorf("%s %v: %v", c.schema, sent, result.Errors)
		}
	}
}

// A newer command may send a limit that this node does not know, and must not have it passed over.
func TestTheOwnersRoutesAreStrictAndNotDescribed(t *testing.T) {
	routes := testRouter(t, nil).Handler()
	call := func(method, path, body string) *httptest.ResponseRecorder {
		request, reply := httptest.NewRequest(method, "http://localhost"+path, strings.NewReader(body)), httptest.NewRecorder()
		request.Header = http.Header{"Authorization": {"Bearer token"}, "Content-Type": {"application/json"}}
		routes.ServeHTTP(reply, request)
		return reply
	}
	refused := call(http.MethodPost, "/api/owner/keys", `{"name": "a", "perQuery": "1", "perDay": "1", "perWeek": "1"}`)
	if refused.Code != http.StatusBadRequest || !strings.Contains(refused.Body.String(), "perWeek") {
		t.Errorf("got %d %s", refused.Code, refused.Body)
	}
	if described := call(http.MethodGet, "/api/openapi.json", "").Body.String(); !strings.Contains(described, "rpcUrl") || strings.Contains(described, "NewKey") {
		t.Errorf("the description is %s", described)
	}
}
