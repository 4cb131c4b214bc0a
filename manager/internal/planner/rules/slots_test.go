package rules

import (
	"encoding/json"
	"strings"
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

func TestASecondValueIsNotDroppedInSilence(t *testing.T) {
	roles := market(plan.Role{Capability: "weather", InputSchema: json.RawMessage(`{"required": ["city"], "properties": {"city": {}}}`)})
	for _, query := range []string{"weather in Oslo and Lisbon", "compare the weather in Lisbon with the weather in Oslo"} {
		p := Plan(plan.Request{Roles: roles, Query: query})
		if outline(p) != "weather(Oslo)" || !p.Partial || !strings.Contains(strings.Join(p.Notes, " "), `"Lisbon" was left out`) {
			t.Errorf("%s: got %s %q", query, outline(p), p.Notes)
		}
	}
}
