package upstream

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"souk/internal/platform/safehttp"
	"souk/internal/testkit/expect"
)

// scripted gives its answers in turn, each as "STATUS|HEADER|BODY", and then repeats the last.
func scripted(answers ...string) http.HandlerFunc {
	var asked atomic.Int64
	return func(w http.ResponseWriter, _ *http.Request) {
		parts := strings.SplitN(answers[min(int(asked.Add(1)), len(answers))-1], "|", 3)
		if name, value, ok := strings.Cut(parts[1], ": "); ok {
			w.Header().Set(name, value)
		}
		w.WriteHeader(expect.Must(strconv.Atoi(parts[0])))
		fmt.Fprint(w, parts[2])
	}
}

func TestAJobIsFollowedToItsEnd(t *testing.T) {
	const begun = "202|Location: /jobs/1|"
	for _, c := range [][]string{
		{`{"sum":3,"status":"done"}`, begun, `200||{"status":"rendering"}`, `200||{"sum":3,"status":"done"}`},
		{`{"status":"approved"}`, begun, "202||", `200||{"status":"approved"}`},
		{`{"done":true}`, `202||{"_links":{"self":{"href":"/jobs/1"}}}`, `200||{"done":false}`, "503||", `200||{"done":true}`},
		{`{"sum":3}`, `202||{"statusUrl":"/jobs/1"}`, `200||{"progress":40}`, "200||pending", "303|Location: /result|", `200||{"sum":3}`},
		{`file "", image/png, 3 bytes`, begun, `200||{"state":"SUCCEEDED","result_url":"/out"}`, "200|Content-Type: image/png|png"},
		{"failed: the service's job failed: out of memory", begun, `200||{"status":"failed","error":"out of memory"}`},
		{"failed: the service's job failed: no", begun, `200||{"done":true,"error":{"message":"no"}}`},
		{"failed: the service answered 404 when asked about the job", begun, "404||"},
		{"failed: the service answered 202 with no job to poll", `202||{"url":"/admin/keys"}`, "200||secret"}, // The buyer's own link.
	} {
		t.Run(c[0], func(t *testing.T) {
			t.Parallel()
			expect.Contains(t, outcome(t.Context(), service(t, RouteConfig{}, scripted(c[1:]...)), `{"url":"/admin/keys"}`), c[0])
		})
	}
}

func TestAJobThatNeverEndsFailsInTime(t *testing.T) {
	s := service(t, RouteConfig{}, scripted("202|Location: /jobs/1|", "202|Retry-After: 3600|"))
	ctx, stop := context.WithTimeout(t.Context(), 400*time.Millisecond)
	defer stop()
	expect.Contains(t, outcome(ctx, s, "{}"), "failed:", "in time")
}

func TestCredentialsStayWithTheirHost(t *testing.T) {
	t.Parallel()
	var reached atomic.Int64
	other := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if reached.Add(1); strings.Contains(fmt.Sprint(r.Header, r.URL), "s3cret") {
			t.Errorf("another host was sent %v %v", r.URL, r.Header)
		}
		fmt.Fprint(w, "result")
	}))
	defer other.Close()
	s := service(t, RouteConfig{URL: "/start?key=${KEY}", Access: Access{Headers: []string{"X-Key: ${KEY}"}}}, func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Header.Get("X-Key") != key || r.URL.Query().Get("key") != key:
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/start":
			scripted("202|Location: /jobs/1?key="+percentEncode(key)+"|")(w, r)
		default:
			http.Redirect(w, r, other.URL, http.StatusSeeOther)
		}
	})
	expect.Equal(t, "the result", outcome(t.Context(), s, "{}"), `{"text":"result"}`)
	s.Guarded = safehttp.Guarded(safehttp.Guard{Offline: true})
	expect.Contains(t, outcome(t.Context(), s, "{}"), "failed:", safehttp.ErrPrivateAddress.Error())
	expect.Equal(t, "requests to the other host", reached.Load(), 1)
}
