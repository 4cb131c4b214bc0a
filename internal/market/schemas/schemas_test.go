package schemas

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"souk/internal/chain/registry"
	"souk/internal/platform/safehttp"
	"souk/internal/platform/store"
	"souk/internal/platform/store/storetest"
	"souk/internal/testkit/expect"
	"souk/x402"
)

const citySchema = `{"properties":{"city":{"type":"string"}},"required":["city"],"type":"object"}`

func TestReferencesWithinASchemaAreWrittenOut(t *testing.T) {
	input, err := Parse([]byte(`{"$schema":"http://json-schema.org/draft-07/schema#","type":"object","required":["units","days"],
		"$defs":{"Units":{"enum":["c","f"]}},"properties":{"units":{"$ref":"#/$defs/Units"},"days":{"type":"integer","minimum":2}}}`))
	if err != nil {
		t.Fatal(err)
	}
	if strings.Contains(string(input.JSON), "$") || string(input.Example()) != `{"days":2,"units":"c"}` {
		t.Errorf("%s, with the example %s", input.JSON, input.Example())
	}
	if input.Check(input.Example()) != nil || input.Check([]byte(`{"days":2,"units":"k"}`)) == nil {
		t.Error("the choices were lost")
	}
}

func TestUnusableSchemasAreRefused(t *testing.T) {
	doubling, fields := `"d0":{}`, `"f":{}`
	for i := range 70 {
		doubling += fmt.Sprintf(`,"d%d":{"allOf":[{"$ref":"#/$defs/d%d"},{"$ref":"#/$defs/d%[2]d"}]}`, i+1, i)
		fields += fmt.Sprintf(`,"f%d":{}`, i)
	}
	for schema, says := range map[string]string{
		`{"type":"object","$ref":"other.json"}`:                                   "never followed",
		`{"type":"object","$ref":"#"}`:                                            "never followed",
		`{"properties":{"a":{"$ref":"#/properties/a"}}}`:                          "never followed",
		`{"type":"object","$ref":"#/$defs/d70","$defs":{` + doubling + `}}`:       "over 16384 bytes",
		`{"type":"object","description":"` + strings.Repeat("x", MaxBytes) + `"}`: "over 16384 bytes",
		`{"properties":{` + fields + `}}`:                                         "over 64 fields",
		`{"type":"string"}`:                                                       "must describe an object",
		`{"properties":{"a":{"pattern":"("}}}`:                                    "not a JSON Schema",
		`{"properties":{"a":null}}`:                                               "not a JSON Schema",
		`{"type":`:                                                                "not valid JSON",
	} {
		if _, err := Parse([]byte(schema)); err == nil || !strings.Contains(err.Error(), says) {
			t.Errorf("%.60s: got %v, want %q", schema, err, says)
		}
	}
}

func TestEitherAcceptsWhatAnyOfItsSchemasDoes(t *testing.T) {
	merged, err := Parse(Either([]byte(`{"properties":{"city":{"enum":["x"]},"code":{}},"required":["city","code"]}`), []byte(citySchema), nil))
	if err != nil {
		t.Fatal(err)
	}
	if merged.Check([]byte(`{"city":"Lisbon"}`)) != nil || merged.Check([]byte(`{"query":"x"}`)) != nil || !merged.Has("code") {
		t.Errorf("%s", merged.JSON)
	}
}

// endpoint counts its requests. It holds them while it has a gate, and answers 503 while it is down.
type endpoint struct {
	agents   []registry.Agent
	asked    atomic.Int32
	down     atomic.Bool
	examples []string
}

func newEndpoint(t *testing.T, gate chan struct{}) *endpoint {
	e := &endpoint{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		e.asked.Add(1)
		if _, _ = io.Copy(io.Discard, r.Body); gate != nil {
			<-gate
		}
		if e.down.Load() {
			w.WriteHeader(http.StatusServiceUnavailable)
			return
		}
		challenge, _ := json.Marshal(x402.Challenge{
			Version: 2, Accepts: []x402.Offer{{Scheme: "exact"}},
			Extensions: WithExamples(expect.Must(x402.DescribeInput([]byte(citySchema), []byte("{}"))), e.examples),
		})
		w.Header().Set(x402.HeaderChallenge, base64.StdEncoding.EncodeToString(challenge))
		w.WriteHeader(http.StatusPaymentRequired)
	}))
	t.Cleanup(server.Close)
	e.agents = []registry.Agent{{Listing: registry.Listing{ID: "weather", Endpoint: server.URL}}}
	return e
}

func newCache(t *testing.T) Cache {
	return Cache{DB: storetest.Open(t), HTTP: safehttp.Guarded(safehttp.Guard{Offline: true, Loopback: true})}
}

func (e *endpoint) schema(t *testing.T, cache Cache) string {
	known, err := cache.For(t.Context(), e.agents)
	if err != nil {
		t.Fatal(err)
	}
	return string(known["weather"].Schema)
}

func (e *endpoint) awaitSchema(t *testing.T, cache Cache) {
	for deadline := time.Now().Add(time.Minute); e.schema(t, cache) != citySchema; time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("the schema was never learned")
		}
	}
}

func TestASchemaIsFetchedOnceItsEndpointIsUpAndThenKept(t *testing.T) {
	cache, e := newCache(t), newEndpoint(t, nil)
	e.down.Store(true)
	if got := e.schema(t, cache); got != "" {
		t.Fatal(got)
	}
	e.down.Store(false)
	e.awaitSchema(t, cache)
	asked := e.asked.Load()
	if e.schema(t, cache); e.asked.Load() != asked {
		t.Error("a fresh schema was fetched again")
	}

	e.down.Store(true)
	err := cache.DB.Write(t.Context(), func(tx *store.Tx) error { return tx.Exec("UPDATE input_schemas SET checked = 1, slow = FALSE").Error })
	if got := e.schema(t, cache); err != nil || got != citySchema {
		t.Errorf("once it is down again: %q, %v", got, err)
	}
	moved := newEndpoint(t, nil)
	moved.down.Store(true)
	if got := moved.schema(t, cache); got != "" {
		t.Errorf("a new endpoint has the old one's schema: %s", got)
	}
}

func TestASilentEndpointIsLeftBehindAndItsLateAnswerKept(t *testing.T) {
	gate := make(chan struct{})
	cache, e := newCache(t), newEndpoint(t, gate)
	first := e.schema(t, cache)
	entries, err := cache.load(t.Context(), e.agents)
	close(gate)
	if first != "" || err != nil || entries[0].due() {
		t.Fatalf("schema %q, and the next plan would wait again: %+v, %v", first, entries, err)
	}
	e.awaitSchema(t, cache)
}

func TestAStrangersExampleRequestsAreKeptWithinBounds(t *testing.T) {
	e, cache := newEndpoint(t, nil), newCache(t)
	want := slices.Repeat([]string{"will it rain?"}, MaxExamples)
	e.examples = slices.Concat([]string{" ", "two\nlines", strings.Repeat("a", MaxExampleBytes+1)}, want, []string{"one too many"})
	e.awaitSchema(t, cache)
	if got := expect.Must(cache.For(t.Context(), e.agents))["weather"].Examples; !slices.Equal(got, want) {
		t.Errorf("got %q", got)
	}
	for i := range 3 {
		if CheckExamples(e.examples[i:i+1]) == nil {
			t.Errorf("a seller may publish %q", e.examples[i])
		}
	}
	if CheckExamples(want) != nil || CheckExamples(e.examples[3:]) == nil {
		t.Errorf("the limit is not %d", MaxExamples)
	}
}

func TestTheGuardCoversSchemas(t *testing.T) {
	cache, e := newCache(t), newEndpoint(t, nil)
	cache.HTTP = safehttp.Guarded(safehttp.Guard{Offline: true})
	if got := e.schema(t, cache); got != "" || e.asked.Load() != 0 {
		t.Errorf("a private address was asked, and gave %q", got)
	}
}
