package upstream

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

func access(headers ...string) Access {
	return Access{
		Headers: headers, Getenv: func(name string) string { return map[string]string{"KEY": key}[name] },
		Trusted: safehttp.Trusted(true), Guarded: safehttp.Guarded(safehttp.Guard{Offline: true, Loopback: true}),
	}
}

func newRoute(cfg RouteConfig) (*Route, error) {
	cfg.Access = access(cfg.Headers...)
	return NewRoute(cfg)
}

func service(t *testing.T, cfg RouteConfig, handler http.HandlerFunc) *Route {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	cfg.URL = server.URL + cfg.URL
	s, err := newRoute(cfg)
	if err != nil {
		t.Fatal(err)
	}
	return s
}

// outcome is the output, or "file …", "declined: …" or "failed: …".
func outcome(ctx context.Context, s Service, input string) string {
	reply, err := s.Do(ctx, Job{Input: []byte(input)})
	if declined, ok := errors.AsType[*capability.Declined](err); ok {
		return "declined: " + declined.Reason
	} else if err != nil {
		return "failed: " + err.Error()
	}
	if reply.Attachment {
		return fmt.Sprintf("file %q, %s, %d bytes", reply.Filename, reply.MediaType, len(reply.Body))
	}
	return string(reply.Body)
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
		s := service(t, RouteConfig{Method: c.method, URL: c.url, Schema: schema}, func(w http.ResponseWriter, r *http.Request) {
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

func chunk(text string) string {
	return fmt.Sprintf(`{"choices":[{"delta":{"content":%q},"finish_reason":null}]}`, text)
}

func events(data ...string) string {
	return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n"
}

func TestEachReplyIsAnOutputADeclineOrAFailure(t *testing.T) {
	const sseType = "Content-Type: text/event-stream"
	limit := maxReplyBytes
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
		{200, "", "\x89PNG\r\n\x1a\n\x00", `file "", image/png, 9 bytes`},
		{200, "Content-Type: image/svg+xml", "<svg/>", `file "", image/svg+xml, 6 bytes`},
		{200, "Content-Disposition: attachment; filename=a.html", "<html>Hello", `file "a.html", text/html, 11 bytes`},
		{200, "Content-Disposition: attachment; filename=f.txt", `{"a":1}`, `{"a":1}`},
		{200, "Content-Type: application/pdf", "%PDF " + key, "failed: the service's file holds one of the paywall's secrets"},
		{200, "", `{"choices":[{"message":{"content":"Hi"}}]}`, `{"choices":[{"message":{"content":"Hi"}}],"text":"Hi"}`},
		{200, sseType, "data: " + chunk("Hel") + "\n\n: wait\n\ndata: " + chunk("lo") + "\r\n\r\ndata: [DONE]\n\n", `{"text":"Hello"}`},
		{200, sseType, events(chunk("4"), chunk("2"), `{"choices":[{"finish_reason":"stop"}]}`), `{"text":"42"}`},
		{200, sseType, events(chunk(key[:4]), chunk(key[4:]), "[DONE]"), `{"text":"[secret]"}`},
		{200, sseType, events(chunk("Hel")), "failed: the service's stream stopped before its end"},
		{200, sseType, events(chunk("Hel"), `{"error":{"message":"overloaded"}}`, "[DONE]"), "failed: the service's stream ended in an error: overloaded"},
		{200, sseType, events(`{"type":"response.output_text.delta","delta":"Hi"}`, `{"type":"response.output_text.done","text":"Hi"}`, `{"type":"response.completed"}`), `{"text":"Hi"}`},
		{200, sseType, events(`{"type":"message_start"}`, `{"delta":{"text":"Hi"}}`, `{"type":"message_stop"}`), `{"text":"Hi"}`},
		{200, sseType, events("one", "two"), `{"text":"one\ntwo"}`},
		{200, sseType, events(`{"progress":50}`, `{"sum":3}`), `{"sum":3}`},
		{200, sseType, events(`{"progress":50}`), "failed: the service's stream stopped before its end"},
		{200, sseType, events("[DONE]"), "failed: the service's reply is empty"},
		{200, "Content-Type: application/x-ndjson", `{"response":"H","done":false}` + "\n" + `{"response":"i","done":true}`, `{"text":"Hi"}`},
		{200, "Content-Type: application/x-ndjson", `{"response":"H","done":false}`, "failed: the service's stream stopped before its end"},
		{202, "", `{"id":7}`, "failed: the service answered 202 with no job to poll, so the work cannot be known to be finished"},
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
		{200, "Content-Encoding: x-gzip", compressed(gzip.NewWriter, strings.Repeat("x", limit+1)), fmt.Sprintf("failed: the service's reply could not be read: the body is too large: over %d bytes", limit)},
		{200, "Content-Encoding: br", "\x0b\x01", "failed: the service's reply could not be read: it is compressed with br, which was not asked for"},
		{404, "Content-Type: text/plain; charset=iso-8859-1", "no S\xe3o", "declined: no São"},
		{400, "", "\uFEFF" + `{"error":{"code":1006,"message":"no such place"}}`, "declined: no such place"},
		{400, "Content-Encoding: deflate", compressed(zlib.NewWriter, "bad key "+key), "declined: the service answered 400 for this input"},
		{200, "", strings.Repeat("x", 2<<20), `file "", text/plain, 2097152 bytes`},
		{404, "", `{"message":"no such\u001b city"}`, "declined: no such city"},
		{400, "", "bad key " + key, "declined: the service answered 400 for this input"},
		{422, "", `{"error":"s3cret/key\u002b1"}`, "declined: the service answered 422 for this input"},
		{429, "", key, "declined: the service is throttled; try again later"},
		{503, "Retry-After: 5", "", "declined: the service is throttled; try again later"},
		{503, "", key, "failed: the service answered 503"},
		{401, "", key, "failed: the service answered 401: it refuses the paywall's credentials"},
		{302, "Location: /elsewhere", "", "failed: the service answered 302, and redirects are not followed"},
	} {
		cfg := RouteConfig{Access: Access{Headers: []string{"X-Key: ${KEY}", "Authorization: Bearer written-out-token", "Accept-Encoding: br, zstd"}}}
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
	s := service(t, RouteConfig{URL: "/w?k=${KEY}"}, func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) })
	if got := outcome(t.Context(), s, "{}"); !strings.HasPrefix(got, "failed: the service could not be reached") || strings.Contains(got, "s3cret") {
		t.Error(got)
	}
}

func TestABadDescriptionIsRefusedWithoutItsSecrets(t *testing.T) {
	schema, _ := schemas.OfStrings("city")
	for says, cfg := range map[string]RouteConfig{
		"not in its host":     {URL: "http://{host}/?key=${KEY}"},
		"starts with http":    {URL: "ftp://localhost/${KEY}"},
		"brace":               {URL: "http://localhost/{city?key=${KEY}"},
		"OTHER is not set":    {URL: "http://localhost/?key=${OTHER}"},
		"no such field":       {URL: "http://localhost/{town}", Schema: schema},
		"the method is one":   {URL: "http://localhost", Method: "DELETE"},
		"header 1 does not":   {URL: "http://localhost", Access: Access{Headers: []string{"Bearer " + key}}},
		"has a line break or": {URL: "http://localhost", Access: Access{Headers: []string{"Key: ${KEY}\r\nHost: x"}}},
	} {
		if _, err := newRoute(cfg); err == nil || !strings.Contains(err.Error(), says) || strings.Contains(err.Error(), "s3cret") {
			t.Errorf("got %v, want %q", err, says)
		}
	}
}

func TestABodyIsFilledInAsJSON(t *testing.T) {
	body := `{"stream":true,"stop":null,"messages":[{"content":"Translate: {text}"},{"content":"{text}"}]}`
	s := service(t, RouteConfig{Body: []byte(body)}, func(w http.ResponseWriter, r *http.Request) { _, _ = io.Copy(w, r.Body) })
	want := `{"messages":[{"content":"Translate: \"},{text}"},{"content":"\"},{text}"}],"stop":null,"stream":true}`
	if got := outcome(t.Context(), s, `{"text":"\"},{text}","stream":false}`); got != want {
		t.Error(got)
	}
}
