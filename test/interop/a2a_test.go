package interop

import (
	"strings"
	"testing"

	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
)

func TestOfficialA2AClientBuys(t *testing.T) {
	installed(t, "python", ".venv/bin/fastapi")
	t.Parallel()
	user := souktest.Prepared(t)
	market := user.Serve()
	command, refused := peer(t, ".venv/bin/python", "a2a_buyer.py", market.URL, strings.TrimSpace(user.Must("keys", "create")), "what is 17 * 23 and sing to me")
	saw := souktest.Decode[map[string]string](t, string(expect.Must(command.Output())))
	expect.Contains(t, saw["first"], "COMPLETED", "391")
	expect.Contains(t, saw["followUp"], "COMPLETED", "782")
	expect.Contains(t, saw["file"], "COMPLETED", "Quixotown")
	expect.Contains(t, saw["question"], "INPUT_REQUIRED", "\n1. ")
	expect.Contains(t, saw["answered"], "COMPLETED")
	expect.Equal(t, "tasks", saw["tasks"], "4")
	if stream := saw["stream"]; stream != "task" && !strings.HasSuffix(stream, "status_update artifact_update status_update") { // It may have ended at once.
		t.Errorf("the stream was %s", stream)
	}
	expect.Equal(t, "calls beyond the node", refused.Load(), 0)
	user.Must("audit")
}
