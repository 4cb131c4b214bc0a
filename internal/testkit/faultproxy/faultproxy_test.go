package faultproxy_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"souk/internal/testkit/faultproxy"
)

func TestFaults(t *testing.T) {
	const delay = 20 * time.Millisecond
	for name, c := range map[string]struct {
		fault     faultproxy.Fault
		delivered int32
		reply     string // Empty for a hang-up.
		slow      bool
	}{
		"none":         {faultproxy.Fault{}, 1, `"result":1}`, false},
		"drop request": {faultproxy.Fault{DropRequest: true}, 0, "", false},
		"drop reply":   {faultproxy.Fault{DropReply: true}, 1, "", false},
		"delay":        {faultproxy.Fault{Delay: delay}, 1, `"result":1}`, true},
		"delay reply":  {faultproxy.Fault{DelayReply: delay}, 1, `"result":1}`, true},
		"repeat":       {faultproxy.Fault{Repeat: 2}, 3, `"result":3}`, false},
		"answer":       {faultproxy.Result("7"), 0, `"result":7}`, false},
		"edit":         {faultproxy.EditResult(func(n *int) { *n += 40 }), 1, `"result":41}`, false},
	} {
		t.Run(name, func(t *testing.T) {
			var delivered atomic.Int32
			mux := http.NewServeMux()
			mux.HandleFunc("POST /rpc", func(w http.ResponseWriter, _ *http.Request) {
				fmt.Fprintf(w, `{"id":1,"result":%d}`, delivered.Add(1))
			})
			target := httptest.NewServer(mux)
			defer target.Close()
			proxy := faultproxy.Start(t, target.URL+"/rpc")
			proxy.Set(faultproxy.Every("other", faultproxy.Result("0")), faultproxy.Next("ping", c.fault))

			start := time.Now()
			reply := ping(proxy.URL)
			if !strings.HasSuffix(reply, c.reply) || (reply == "") != (c.reply == "") || delivered.Load() != c.delivered {
				t.Errorf("got %q after %d deliveries, want %q after %d", reply, delivered.Load(), c.reply, c.delivered)
			}
			if c.slow && time.Since(start) < delay {
				t.Error("it was not delayed")
			}
			if reply, want := ping(proxy.URL), fmt.Sprintf(`{"id":1,"result":%d}`, c.delivered+1); reply != want || proxy.Count("ping") != 2 {
				t.Errorf("call %d got %q, want %q", proxy.Count("ping"), reply, want)
			}
		})
	}
}

func ping(url string) string {
	response, err := http.Post(url, "application/json", strings.NewReader(`{"id":1,"method":"ping"}`))
	if err != nil {
		return ""
	}
	defer response.Body.Close()
	body, _ := io.ReadAll(response.Body)
	return string(body)
}
