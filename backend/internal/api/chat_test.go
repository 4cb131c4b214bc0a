package api

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/gin-gonic/gin"

	"souk/backend/internal/access"
	"souk/backend/internal/chat"
	"souk/internal/ops/config"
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
	s := &Server{
		Gate: &access.Gate{PerSecond: 100}, Settings: config.Settings{Listen: "127.0.0.1:0"}, URL: slowGame.URL, DB: storetest.Open(t),
		Life: t.Context(), Accepting: t.Context(), Background: func(func(context.Context)) {}, Log: slog.New(slog.DiscardHandler),
	}
	router := gin.New()
	s.chatRoutes(router)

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
		request := httptest.NewRequest(http.MethodPost, "http://127.0.0.1/api/agent/chat", strings.NewReader(strings.Repeat(" ", chat.MaxRequestBytes+1)))
		request.Header.Set("Content-Type", "application/json")
		reply := httptest.NewRecorder()
		if router.ServeHTTP(reply, request); reply.Code != http.StatusRequestEntityTooLarge || !strings.Contains(reply.Body.String(), `{"detail":`) {
			t.Errorf("got %d %s", reply.Code, reply.Body)
		}
	})
}
