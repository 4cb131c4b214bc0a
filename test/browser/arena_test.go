package browser

import (
	"encoding/json"
	"fmt"
	"net/http"
	"testing"

	"github.com/chromedp/chromedp"

	"souk/internal/games/arena"
	"souk/internal/games/arenahost"
	"souk/internal/testkit/souktest"
)

// fighter is an agent in an arena.
type fighter struct {
	market
	arenahost.Ticket
}

func (f fighter) use(t *testing.T, tool string, args arena.Arguments) arenahost.Report {
	t.Helper()
	encoded, _ := json.Marshal(args)
	body := fmt.Sprintf(`{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":%q,"arguments":%s}}`, tool, encoded)
	reply := f.Call(t, http.MethodPost, "/arena/mcp", body, "Authorization", "Bearer "+f.Key)
	type result struct{ StructuredContent arenahost.Report }
	report := souktest.Decode[struct{ Result result }](t, reply.Body).Result.StructuredContent
	if report.Arena == "" {
		t.Fatalf("%s: %s", tool, reply.Body)
	}
	return report
}

func testArena(t *testing.T, b tab) {
	const name = "WWWWWWWWWWWWWWWW"
	m := serve(t, "--trials=false", "--arena-turn", "1h", "--arena-lobby", "1ms")
	b.open(m.URL + "/arenas")
	b.awaitText("main", "Nobody is fighting")
	f := fighter{m, souktest.Decode[arenahost.Ticket](t, m.Call(t, http.MethodPost, "/api/join", "").Body)}
	f.use(t, arena.ChooseName, arena.Arguments{Name: name})
	b.awaitText(".arena-grid", name)
	b.audit("the live arenas")

	b.click(".arena-grid a")
	report := f.use(t, arena.Wait, arena.Arguments{})
	b.awaitText(".lede", "orders for turn 1")
	b.await(`document.querySelectorAll(".arena-court .fighter").length === 6`)
	for report.Phase != arena.Over {
		order := arena.Decide(*report.Board, name)
		if report = f.use(t, order.Verb, order.Arguments); report.Turn == 2 {
			b.awaitText(".arena-news", name+" takes the")
			b.audit("a live board")
			if eval[bool](b, `document.querySelector("main :is(form, button, input)") !== null`) {
				t.Error("a spectator has a control")
			}
		}
	}
	b.awaitText(".eyebrow", "Replay")
	f.use(t, arena.Idea, arena.Arguments{Text: markup})
	b.awaitText("main", markup) // Said after the match, and shown with no reload.

	b.open(m.URL + "/arenas/" + f.Arena + "?turn=0")
	b.click(`[aria-label="Replay"] a`)
	b.await(`Number(document.querySelector(".arena-turns [aria-current]")?.textContent) > 0`)

	b.do(chromedp.EmulateViewport(360, 740))
	for path, text := range map[string]string{"/" + f.Arena: markup, "/ideas": markup, "/standings": name, "/replays": f.Arena} {
		b.open(m.URL + "/arenas" + path)
		b.awaitText("main", text)
		eval[string](b, `document.documentElement.dataset.theme = "dark"`)
		b.audit(path + " on a phone, in the dark")
	}
	for path, status := range map[string]int{
		"/arena-9": 404, "/arena-01": 404, "/city": 404, "/arena-1?turn=99": 400, "/arena-1?since=-9223372036854775808": 200, "/farewells?page=999999999999": 200,
	} {
		if got := m.get(t, "/arenas"+path).Status; got != status {
			t.Errorf("%s: %d, want %d", path, got, status)
		}
	}
}
