package city

import (
	"errors"
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"souk/internal/games/world"
)

func TestParseActionNamesTheFault(t *testing.T) {
	for text, want := range map[string]string{
		`[]`:                                  "must be a JSON object",
		`{"type":"wait"`:                      "unexpected EOF",
		`{"type":"wait"} {}`:                  "more after",
		`{}`:                                  "not a type of action",
		`{"type":"tick"}`:                     "not a type of action",
		`{"type":"buy_land"}`:                 "needs plotId",
		`{"type":"buy_land","plotId":null}`:   "needs plotId",
		`{"type":"buy_land","plotId":12}`:     "plotId must be a string",
		`{"type":"wait","agentId":"agent_2"}`: `unknown field "agentId"`,
		`{"type":"wait","plotId":"plot-1"}`:   `takes no "plotId"`,
		`{"type":"wait","Seconds":-1}`:        `takes no "Seconds"`,
		`{"type":"wait","seconds":0}`:         "seconds must be from 1",
		`{"type":"take_loan","amount":1.5}`:   "amount must be a whole number",
		`{"type":"take_loan","amount":9223372036854775807}`:                                          "amount must be from",
		`{"type":"buy_item","product":"water","quantity":-5,"quantity":null}`:                        "given twice",
		`{"type":"hire_worker","businessId":"b2","workerId":"agent_2","count":2}`:                    "count must be 1",
		`{"type":"apply_for_business","plotId":"p","businessType":"Agriculture"}`:                    "needs a cropType",
		`{"type":"apply_for_business","plotId":"p","businessType":"a\u202eb"}`:                       "invisible",
		`{"type":"apply_for_business","plotId":"p","businessType":" - "}`:                            "a letter or a digit",
		`{"type":"set_production_plan","businessId":"b2","productionPlan":{"outputProduct":"gold"}}`: "outputQuantity must be",
		`{"type":"buy","businessId":"` + strings.Repeat("b", 201) + `"}`:                             "over 200 characters",
	} {
		if _, err := ParseAction([]byte(text)); !errors.Is(err, world.ErrMalformed) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", text, err, want)
		}
	}
	action, err := ParseAction([]byte(` { "type": "wait", "seconds": 3, "plotId": null, "product": "" } `))
	if err != nil || action != (Action{Type: Wait, Seconds: 3}) {
		t.Errorf("got %v, %v", action, err)
	}
}

func TestParseManifestNamesTheFault(t *testing.T) {
	for text, want := range map[string]string{
		`{}`:                          "name must have",
		`{"name":" Ada"}`:             "space",
		`{"name":"Ada","color":"x"}`:  "color must be",
		`{"name":"Ada","role":"a\n"}`: "role has a control",
		`{"name":"Ada","cash":9}`:     "unknown field",
	} {
		if _, err := ParseManifest([]byte(text)); !errors.Is(err, world.ErrMalformed) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v, want %q", text, err, want)
		}
	}
}

func TestAnyNameHasAWellFormedID(t *testing.T) {
	form := regexp.MustCompile(`^([a-z][a-z0-9_]{0,39})?$`)
	rapid.Check(t, func(t *rapid.T) {
		name := rapid.OneOf(rapid.String(), rapid.StringMatching(`[a-cA0-9 _é草-]{0,60}`)).Draw(t, "name")
		if id := Slug(name); !form.MatchString(id) || Slug(id) != id {
			t.Fatalf("%q gives %q, and that %q", name, id, Slug(id))
		}
	})
	if Slug("草莓") == Slug("西瓜") || Slug("Dragon  Fruit!") != "dragon_fruit" {
		t.Error(Slug("草莓"), Slug("西瓜"), Slug("Dragon  Fruit!"))
	}
}

func TestWholeNumbersMayHaveAZeroFraction(t *testing.T) {
	action, err := ParseAction([]byte(`{"type": "set_price", "businessId": "\"b 2.0", "price": 180.00}`))
	if err != nil || action.Price != 180 || action.BusinessID != `"b 2.0` {
		t.Errorf("got %+v, %v", action, err)
	}
	for _, price := range []string{"18.05", "18.5", "1.0e1", "1.0.0"} {
		if action, err := ParseAction([]byte(`{"type": "set_price", "businessId": "b2", "price": ` + price + `}`)); err == nil {
			t.Errorf("%s was read as %d", price, action.Price)
		}
	}
}
