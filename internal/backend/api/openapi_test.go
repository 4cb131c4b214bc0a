package api

import (
	"encoding/json"
	"testing"

	"github.com/danielgtaylor/huma/v2"
	"github.com/gin-gonic/gin"

	"souk/internal/audit/receipt"
	"souk/internal/expect"
	"souk/internal/plaintext"
	"souk/internal/session"
)

func TestTheDescriptionFitsWhatIsSent(t *testing.T) {
	router, s := gin.New(), &Server{}
	api := newAPI(router, &router.RouterGroup)
	s.queryRoutes(api, &router.RouterGroup)
	s.proofRoutes(api)
	leaveRoomForFields(api.OpenAPI())
	schemas := api.OpenAPI().Components.Schemas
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
