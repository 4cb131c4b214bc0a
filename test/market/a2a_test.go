package market

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"souk/internal/model/wire"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
)

func TestA2ATasksAreSessions(t *testing.T) {
	t.Parallel()
	logo, drawing, drawn := "\x89PNG\r\n\x1a\n"+strings.Repeat("\x00", 92), make(chan struct{}, 10), make(chan struct{})
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		drawing <- struct{}{}
		select {
		case <-drawn:
			fmt.Fprint(w, logo)
		case <-r.Context().Done():
		}
	}))
	t.Cleanup(service.Close)
	user, seller := souktest.Prepared(t), souktest.New(t)
	server := user.Serve()
	document := filepath.Join(t.TempDir(), "openapi.json")
	expect.NoError(t, os.WriteFile(document, fmt.Appendf(nil, studio, ""), 0o600))
	mine, other := strings.TrimSpace(user.Must("keys", "create", "--per-query", "0.01")), strings.TrimSpace(user.Must("keys", "create"))
	seller.Listen("sell", "--server", server.URL, "--api-key", other, "--openapi", document, "--upstream", service.URL, "--price", "0.001")

	call := func(key, method, params string) string {
		return server.As(key).Call(t, http.MethodPost, "/a2a", fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, method, params)).Body
	}
	message := func(id, more, parts string) string {
		return fmt.Sprintf(`{"message":{"messageId":%q,"role":"ROLE_USER"%s,"parts":[%s]}}`, id, more, parts)
	}
	send := func(key, params string) (task a2a.Task) {
		var reply struct{ Result struct{ Task *a2a.Task } }
		reply.Result.Task = &task
		if body := call(key, "SendMessage", params); json.Unmarshal([]byte(body), &reply) != nil || task.ID == "" {
			t.Errorf("%s gave %s", params, body)
		}
		return task
	}
	byID := func(task a2a.Task) string { return fmt.Sprintf(`{"id":%q}`, task.ID) }
	sum := message("sum", `,"contextId":"c"`, `{"text":"what is 17 * 23?"}`)
	double := message("double", `,"contextId":"c"`, `{"text":"double that"}`)

	souktest.Eventually(t, "the skill", func() bool {
		return strings.Contains(server.Call(t, http.MethodGet, "/.well-known/agent-card.json", "").Body, `"id":"draw_logo"`)
	})
	expect.Equal(t, "with no key", server.Call(t, http.MethodPost, "/a2a", "{}").Status, http.StatusUnauthorized)
	expect.Contains(t, call(mine, "SendMessage", message("dear", "", `{"text":"1 + 1"},{"data":{"budget":"0.02"}}`)), "above this API key's cap")
	expect.Contains(t, call(mine, "SendMessage", message("typo", "", `{"text":"1 + 1"},{"data":{"bugdet":"0.001"}}`)), "-32602", "bugdet")

	first := send(mine, sum)
	var copies sync.WaitGroup
	for range 6 {
		copies.Go(func() { expect.Contains(t, call(mine, "SendMessage", double), "782") })
	}
	copies.Wait()
	expect.Contains(t, call(mine, "SendMessage", message("sum", "", `{"text":"what is 2 + 2?"}`)), "already used")
	expect.Contains(t, call(mine, "CancelTask", byID(first)), "-32002")
	for _, method := range []string{"GetTask", "CancelTask", "SubscribeToTask"} {
		expect.Contains(t, call(other, method, byID(first)), "-32001")
	}
	expect.Equal(t, "another key's follow-up", send(other, double).Metadata["spent"], "0")

	question := send(mine, message("unclear", "", `{"text":"what is 17 * 23 and sing to me"}`))
	expect.Equal(t, "unclear", question.Status.State, a2a.TaskStateInputRequired)
	expect.Contains(t, call(mine, "SendMessage", message("nine", fmt.Sprintf(`,"taskId":%q`, question.ID), `{"text":"9"}`)), "a number from 1")
	expect.Contains(t, call(mine, "CancelTask", byID(question)), "TASK_STATE_CANCELED")

	// A cancellation signs nothing more, and what is in flight is followed to its end.
	job := message("logo", "", `{"data":{"capability":"draw_logo","input":{}}}`)
	working := send(mine, `{"configuration":{"returnImmediately":true},`+job[1:])
	expect.Equal(t, "at once", working.Status.State, a2a.TaskStateWorking)
	<-drawing
	copies.Go(func() {
		expect.Contains(t, call(mine, "SubscribeToTask", byID(working)), "Jobs planned: 1.", `"artifactUpdate"`, "TASK_STATE_COMPLETED")
	})
	expect.Contains(t, call(mine, "CancelTask", byID(working)), "TASK_STATE_WORKING")
	expect.Contains(t, server.As(mine).Call(t, http.MethodGet, "/api/status/"+string(working.ID), "").Body, `"stopped":true`)
	close(drawn)
	copies.Wait()

	server.Kill()
	server = user.Serve()
	expect.Equal(t, "the repeat", send(mine, sum).ID, first.ID)
	expect.Equal(t, "the file", string(send(mine, job).Artifacts[1].Parts[0].Raw()), logo)
	expect.Contains(t, call(mine, "ListTasks", `{"contextId":"c","pageSize":1}`), `"totalSize":2`, "double that")
	expect.Contains(t, call(mine, "ListTasks", fmt.Sprintf(`{"contextId":"c","pageToken":%q}`, send(mine, double).ID)), "17 * 23")
	expect.Equal(t, "sessions", len(souktest.Get[wire.Sessions](t, server.As(mine), "/api/sessions").Sessions), 4)
	user.Must("audit")
}
