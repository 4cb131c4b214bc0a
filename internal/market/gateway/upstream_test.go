package gateway

import (
	"compress/gzip"
	"compress/zlib"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"souk/internal/market/schemas"
	"souk/internal/model/capability"
	"souk/internal/platform/safehttp"
)

const key = "s3cret/key+1"

func describe(cfg UpstreamConfig) (*Upstream, error) {
	cfg.HTTP, cfg.Getenv = safehttp.Trusted(true), func(name string) string { return map[string]string{"KEY": key}[name] }
	return NewUpstream(cfg)
}

func service(t *testing.T, cfg UpstreamConfig, handler http.HandlerFunc) *Upstream {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	cfg.URL = server.URL + cfg.URL
	s, err := describe(cfg)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// outcome is the output, or "declined: …" or "failed: …".
func outcome(ctx context.Context, s *Upstream, input string) string {
	output, err := s.Call(ctx, []byte(input), nil)
	if declined, ok := errors.AsType[*capability.Declined](err); ok {
		return "declined: " + declined.Reason
	} else if err != nil {
		return "failed: " + err.Error()
	}
	return string(output)
}

func TestAnInputStaysInItsPlace(t *testing.T) {
	schema, err := schemas.Parse([]byte(`{"properties":{"city":{"type":"string"},"days":{"type":"integer"},"units":{},"tags":{}},"required":["city"]}`))
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct{ method, url, input, want string }{
		{"", "/w?q={city}", `{"city":"São Paulo&admin=1#+"}`, "GET /w?q=S%C3%A3o%20Paulo%26admin%3D1%23%2B"},
		{"", "/w?q={city}", `{"city":"${KEY}{days}"}`, "GET /w?q=%24%7BKEY%7D%7Bdays%7D"},
		{"", "/w/{city}.json", `{"city":"a b?c%2F"}`, "GET /w/a%20b%3Fc%252F.json"},
		{"", "/w?q={city}&n={days}", `{"city":"Oslo"}`, "GET /w?q=Oslo"},
		{"", "/w?q={city}&n={days}", `{"city":"Oslo","days":12345678901234567}`, "GET /w?q=Oslo&n=12345678901234567"},
		{"get", "/w?units=c", `{"city":"Oslo","units":"f","admin":1,"tags":["a",true]}`, "GET /w?units=c&city=Oslo&tags=a&tags=true"},
		{"", "/w?q={city}&key=${KEY}", `{"city":"Oslo"}`, "GET /w?q=Oslo&key=s3cret%2Fkey%2B1"},
		{"", "/w", `{"city":1,"city":"<Oslo>"}`, `POST /w {"city":"<Oslo>"}`},
		{"PUT", "/w/{city}", `{"city":"Oslo"}`, `PUT /w/Oslo {"city":"Oslo"}`},
		{"", "/w/{city}", `{"city":".."}`, ""},
		{"", "/w/{city}", `{"city":"../admin"}`, ""},
		{"", "/w/{city}", `{"city":""}`, ""},
		{"", "/w/{days}", `{"city":"Oslo"}`, ""},
		{"", "/w?u={units}", `{"city":"Oslo","units":{}}`, ""},
		{"", "/w?q={city}", `{"city":"` + strings.Repeat("x", 9000) + `"}`, ""},
		{"", "/w", `{"days":1}`, ""},
		{"", "/w", `{"city":"Oslo"}{}`, ""},
	} {
		var asked string
		s := service(t, UpstreamConfig{Method: c.method, URL: c.url, Schema: schema}, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			asked = strings.TrimSpace(fmt.Sprint(r.Method, " ", r.RequestURI, " ", string(body)))
			fmt.Fprint(w, "{}")
		})
		if got := outcome(t.Context(), s, c.input); asked != c.want || c.want == "" && !strings.HasPrefix(got, "declined") {
			t.Errorf("%s with %.60s: asked %q, want %q; %s", c.url, c.input, asked, c.want, got)
		}
	}
}

func compressed[W io.WriteCloser](open func(io.Writer) W, text string) string {
	var packed strings.Builder
	w := open(&packed)
	_, _ = io.WriteString(w, text)
	_ = w.Close()
	return packed.String()
}

func TestEachReplyIsAnOutputADeclineOrAFailure(t *testing.T) {
	for _, c := range []struct {
		status             int
		header, body, want string
	}{
		{200, "", "\uFEFF" + `{"a": 1.50}`, `{"a": 1.50}`},
		{201, "", "Sunny\n", `{"text":"Sunny"}`},
		{200, "", `"Sunny"`, `{"text":"Sunny"}`},
		{200, "", `[1,2]`, `{"text":"[1,2]"}`},
		{200, "Content-Type: text/plain; charset=iso-8859-1", "S\xe3o", `{"text":"São"}`},
		{200, "", `{"echo":"s3cret\/key+1","url":"?k=s3cret%2Fkey%2B1","b":"written-out-token"}`, `{"echo":"[secret]","url":"?k=[secret]","b":"[secret]"}`},
		{200, "Content-Type: application/json", `{"cut":`, "failed: the service's reply says that it is JSON, and is not"},
		{200, "", "<!DOCTYPE html><p>Log in", "failed: the service's reply is a web page"},
		{200, "", "\x89PNG\r\n\x1a\n\x00", "failed: the service's reply is not text"},
		{200, "", "", "failed: the service's reply is empty"},
		{200, "", "null", "declined: " + noResult},
		{200, "", "[ ]\n", "declined: " + noResult},
		{204, "", "", "declined: " + noResult},
		{200, "Content-Type: application/json; charset=ISO-8859-1", `{"a":"São"}`, `{"a":"São"}`},
		{200, "Content-Type: text/plain", "S\xe3o", `{"text":"São"}`},
		{200, "Content-Type: text/plain; charset=Shift_JIS", "\x93\x8c\x8b\x9e", `{"text":"東京"}`},
		{200, "Content-Type: text/xml", "<?xml encoding='windows-1251'?>\xcc\xe8\xf0", `{"text":"\u003c?xml encoding='windows-1251'?\u003eМир"}`},
		{200, "Content-Type: application/json", "\xff\xfe{\x00}\x00", `{}`},
		{200, "Content-Type: application/json; charset=utf-16", "\xfe\xff\x00{\x00}", `{}`},
		{200, "Content-Type: text/html", `{"a":1}`, `{"a":1}`},
		{200, "Content-Type: application/x-ndjson", "{}\r\n{}\r\n", `{"text":"{}\n{}"}`},
		{200, "", "<?xml version='1.0'?>\n<!-- proxy -->\n<HTML lang=en>Log in", "failed: the service's reply is a web page"},
		{200, "Content-Encoding: gzip", compressed(gzip.NewWriter, `{"a":1}`), `{"a":1}`},
		{200, "Content-Encoding: deflate", compressed(zlib.NewWriter, `{"a":1}`), `{"a":1}`},
		{200, "Content-Encoding: x-gzip", compressed(gzip.NewWriter, strings.Repeat("x", 2<<20)), "failed: the service's reply could not be read: the body is too large: over 1048576 bytes"},
		{200, "Content-Encoding: br", "\x0b\x01", "failed: the service's reply could not be read: it is compressed with br, which was not asked for"},
		{404, "Content-Type: text/plain; charset=iso-8859-1", "no S\xe3o", "declined: no São"},
		{400, "", "\uFEFF" + `{"error":{"code":1006,"message":"no such place"}}`, "declined: no such place"},
		{400, "Content-Encoding: deflate", compressed(zlib.NewWriter, "bad key "+key), "declined: the service answered 400 for this input"},
		{200, "", strings.Repeat("x", 2<<20), "failed: the service's reply could not be read: the body is too large: over 1048576 bytes"},
		{404, "", `{"message":"no such\u001b city"}`, "declined: no such city"},
		{400, "", "bad key " + key, "declined: the service answered 400 for this input"},
		{422, "", `{"error":"s3cret/key\u002b1"}`, "declined: the service answered 422 for this input"},
		{429, "", key, "declined: the service is throttled; try again later"},
		{503, "Retry-After: 5", "", "declined: the service is throttled; try again later"},
		{503, "", key, "failed: the service answered 503"},
		{401, "", key, "failed: the service answered 401: it refuses the paywall's credentials"},
		{302, "Location: /elsewhere", "", "failed: the service answered 302, and redirects are not followed"},
	} {
		cfg := UpstreamConfig{Headers: []string{"X-Key: ${KEY}", "Authorization: Bearer written-out-token", "Accept-Encoding: br, zstd"}}
		s := service(t, cfg, func(w http.ResponseWriter, r *http.Request) {
			if name, value, ok := strings.Cut(c.header, ": "); ok {
				w.Header().Set(name, value)
			}
			if r.Header.Get("X-Key") != key || r.Header.Get("Accept-Encoding") != "gzip" {
				t.Errorf("it was sent %v", r.Header)
			}
			w.WriteHeader(c.status)
			fmt.Fprint(w, c.body)
		})
		if got := outcome(t.Context(), s, "{}"); got != c.want {
			t.Errorf("%d %.40q: got %.200s, want %s", c.status, c.body, got, c.want)
		}
	}
}

func TestABrokenConnectionDoesNotQuoteTheURL(t *testing.T) {
	s := service(t, UpstreamConfig{URL: "/w?k=${KEY}"}, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	if got := outcome(t.Context(), s, "{}"); !strings.HasPrefix(got, "failed: the service could not be reached") || strings.Contains(got, "s3cret") {
		t.Error(got)
	}
}

func TestABadDescriptionIsRefusedWithoutItsSecrets(t *testing.T) {
	schema, _ := schemas.OfStrings("city")
	for says, cfg := range map[string]UpstreamConfig{
		"not in its host":     {URL: "http://{host}/?key=${KEY}"},
		"starts with http":    {URL: "ftp://localhost/${KEY}"},
		"brace":               {URL: "http://localhost/{city?key=${KEY}"},
		"OTHER is not set":    {URL: "http://localhost/?key=${OTHER}"},
		"no such field":       {URL: "http://localhost/{town}", Schema: schema},
		"the method is one":   {URL: "http://localhost", Method: "DELETE"},
		"header 1 does not":   {URL: "http://localhost", Headers: []string{"Bearer " + key}},
		"has a line break or": {URL: "http://localhost", Headers: []string{"Key: ${KEY}\r\nHost: x"}},
	} {
		if _, err := describe(cfg); err == nil || !strings.Contains(err.Error(), says) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}
