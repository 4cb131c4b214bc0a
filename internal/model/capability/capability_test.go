package capability

import (
	"strings"
	"testing"
)

func wantError(t *testing.T, subject string, err error, want string) {
	t.Helper()
	if want == "" && err != nil || want != "" && (err == nil || !strings.Contains(err.Error(), want)) {
		t.Errorf("%s: error %v, want %q", subject, err, want)
	}
}

func nested(depth int) string {
	return strings.Repeat("[", depth) + strings.Repeat("]", depth)
}

func TestCheckOutput(t *testing.T) {
	for _, c := range []struct{ capability, output, want string }{
		{Math, `{"result":"391","steps":3}`, ""},
		{Math, `{"result":391}`, ""},
		{Math, `{"result":"NaN"}`, "plain decimal"},
		{Math, `{"result":null}`, "plain decimal"},
		{Math, `{}`, "plain decimal"},
		{Math, `null`, "not a JSON object"},
		{Math, `{"result":"1"`, "bad JSON"},
		{Price, `{"symbol":"XLM","currency":"USD","price":"0.00","source":"x","asOf":"now"}`, "above zero"},
		{News, `{"items":[]}`, "empty"},
		{News, `{"items":[{"title":"T"}]}`, `item 1: "url"`},
		{Sentiment, `{"label":"positive"}`, "score"},
		{Sentiment, `{"label":"neutral","score":0}`, ""},
		{Summarize, `{"summary":7}`, `"summary" cannot be a JSON number`},
		{"translate", `{"anything":1}`, ""},
		{"translate", `{"a":` + nested(MaxOutputDepth-1) + `,"b":` + nested(MaxOutputDepth-1) + `,"c":"` + nested(500) + `"}`, ""},
		{"translate", `{"a":1e999,"b":` + nested(MaxOutputDepth) + `}`, "nests more than 64"},
		{Math, `{"result":"391","steps":` + nested(9997) + `}`, "nests more than 64"},
		{"translate", `[1]`, "not a JSON object"},
	} {
		wantError(t, c.output[:min(len(c.output), 80)], CheckOutput(c.capability, []byte(c.output)), c.want)
	}
}

func TestCheckInput(t *testing.T) {
	for _, c := range []struct{ capability, input, want string }{
		{Price, `{"symbol":"BTC","amount":0.1}`, ""},
		{Price, `{"symbol":"BTC","amount":"-1"}`, "above zero"},
		{Price, `{"symbol":"BTC","date":"2024-02-29"}`, ""},
		{Price, `{"symbol":"BTC","date":"2023-02-29"}`, "a real day"},
		{Price, `{"symbol":"BTC","date":"01/02/2024"}`, "YYYY-MM-DD"},
		{Price, `{"symbol":"BTC","date":"2999-01-01"}`, "in the future"},
		{News, `{"topic":"x","exclude":["ETFs"],"since":"2024-01-01T00:00:00+01:00","until":"2999-01-01T00:00:00Z","tone":"negative"}`, ""},
		{News, `{"topic":"x","exclude":[" "]}`, `"exclude"`},
		{News, `{"topic":"x","exclude":["a"` + strings.Repeat(`,"a"`, MaxExclusions) + `]}`, "the limit is 20"},
		{News, `{"topic":"x","since":"yesterday"}`, "RFC 3339"},
		{News, `{"topic":"x","since":"2999-01-01T00:00:00Z"}`, "in the future"},
		{News, `{"topic":"x","since":"2024-01-02T00:00:00Z","until":"2024-01-01T00:00:00Z"}`, "later than"},
		{News, `{"topic":"x","tone":"neutral"}`, "positive or negative"},
		{News, `{"topic":"x","limit":1000}`, "between 1 and 50"},
		{Sentiment, `{"text":"  "}`, "empty"},
		{Math, `{"expression":"` + strings.Repeat("1", maxExpressionBytes+1) + `"}`, "the limit is"},
	} {
		wantError(t, c.capability, CheckInput(c.capability, []byte(c.input)), c.want)
	}
}

func TestUnits(t *testing.T) {
	for _, c := range []struct {
		capability, input string
		want              int64
	}{
		{Math, `{"expression":"1","quantity":9}`, 1},
		{"supply_flour", `{}`, 1},
		{"supply_flour", `{"quantity":10}`, 10},
		{"supply_flour", `{"quantity":0}`, 0},
		{"supply_flour", `{"quantity":1.5}`, 0},
	} {
		if got, err := Units(c.capability, []byte(c.input)); got != c.want || (err != nil) != (c.want == 0) {
			t.Errorf("Units(%s) = %d, %v; want %d", c.input, got, err, c.want)
		}
	}
}
