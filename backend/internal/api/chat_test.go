package api

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"souk/internal/platform/quota"
	"souk/internal/platform/store/storetest"
)

func TestChatOverHTTP(t *testing.T) {
	const serverWriteTimeout = 20 * time.Millisecond
	slowGame := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if strings.HasSuffix(r.URL.Path, "/move") {
			time.Sleep(3 * serverWriteTimeout)
		}
		fmt.Fprint(w, `{"status":"applied","result":{"moved":1}}`)
	}))
	defer slowGame.Close()
	routes := testRouter(t, storetest.Open(t))
	routes.MountMarket(Market{}).MountChat(Chat{URL: slowGame.URL})
	router := routes.Handler()

	t.Run("a part may come after the server's write timeout", func(t *testing.T) {
		node := httptest.NewUnstartedServer(router)
		node.Config.WriteTimeout = serverWriteTimeout
		node.Start()
		defer node.Close()
		request, _ := http.NewRequest(http.MethodPost, node.URL+"/api/agent/chat",
			strings.NewReader(`{"messages":[{"role":"user","parts":[{"type":"text","text":"go left"}]}]}`))
		request.Header = http.Header{"Content-Type": {"application/json"}, "X-Player-Secret": {"any"}}
		response, err := node.Client().Do(request)
		if err != nil {
			t.Fatal(err)
		}
		defer response.Body.Close()
		body, _ := io.ReadAll(response.Body)
		if !strings.Contains(string(body), "I walked 1 tile left") || !strings.HasSuffix(string(body), "data: [DONE]\n\n") {
			t.Errorf("the stream was cut short:\n%s", body)
		}
	})

	t.Run("a conversation has a limit", func(t *testing.T) {
		request := httptest.NewRequest(http.MethodPost, "http://127.0.0.1/api/agent/chat", strings.NewReader(strings.Repeat(" ", quota.MaxBodyBytes+1)))
		request.Header.Set("Content-Type", "application/json")
		reply := httptest.NewRecorder()
		if router.ServeHTTP(reply, request); reply.Code != http.StatusRequestEntityTooLarge || !strings.Contains(reply.Body.String(), `{"detail":`) {
			t.Errorf("got %d %s", reply.Code, reply.Body)
		}
	})
}
