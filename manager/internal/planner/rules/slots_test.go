package rules

import (
	"encoding/json"
	"testing"

	"souk/manager/internal/plan"
)

func TestFieldsAreFilledHoweverAServiceNamesThem(t *testing.T) {
	role := func(capability, schema string) plan.Role {
		return plan.Role{Capability: capability, InputSchema: json.RawMessage(schema)}
	}
	checkTable(t, plan.Request{Roles: market(
		role("air_quality", `{"required": ["cityName"], "properties": {"cityName": {"type": "string"}}}`),
		role("tides", `{"required": ["q"], "properties": {"q": {"type": "string"}}}`),
		role("translate", `{"required": ["text", "targetLanguage"], "properties": {"text": {}, "targetLanguage": {}}}`),
	)}, `
		what is the air quality like in Delhi today? => air_quality(Delhi)
		air quality in St. Louis => air_quality(St. Louis)
		air quality in St. John's, please => air_quality(St. John's)
		air quality in Oslo. Tides at Brest => air_quality(Oslo) tides(Brest)
		translate 'good morning' into French => translate(French, good morning)`)
}
