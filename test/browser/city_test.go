package browser

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"

	"souk/internal/games/city"
	"souk/internal/model/wire"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
)

// citizen is a player with a token.
type citizen struct {
	market
	AgentID, Token string
}

func (m market) moveIn(t *testing.T, manifest city.Manifest) citizen {
	body, _ := json.Marshal(manifest)
	reply := m.Call(t, http.MethodPost, "/api/v1/agents/register", string(body))
	who := souktest.Decode[struct{ AgentID, Token string }](t, reply.Body)
	if who.Token == "" {
		t.Fatal(reply.Body)
	}
	return citizen{m, who.AgentID, who.Token}
}

func (c citizen) act(t *testing.T, action city.Action) {
	t.Helper()
	body, _ := json.Marshal(map[string]city.Action{"action": action})
	if reply := c.Call(t, http.MethodPost, "/api/v1/agents/"+c.AgentID+"/actions", string(body), "Authorization", "Bearer "+c.Token); reply.Status >= 400 {
		t.Fatal(reply.Body)
	}
}

func testCity(t *testing.T, b tab) {
	m := serve(t, "--trials=false", "--city=true", "--city-speed", "5")
	stranger := m.moveIn(t, city.Manifest{Name: markup, Role: markup, Color: "#123456"})
	walker := "#walker-" + stranger.AgentID
	b.open(m.URL + "/city")
	plot := eval[string](b, `document.querySelector("#plot-42 ~ .look-vacant").id`) // A short walk from Town Hall.

	b.run("the map follows a character, and shows what it builds", func(b tab) {
		b.awaitText(walker, markup)
		eval[bool](b, fmt.Sprintf(`window.walker = () => document.querySelector(%q); window.start = walker().getAttribute("transform"); true`, walker))
		stranger.act(b.t, city.Action{Type: city.LeaseLand, PlotID: plot})
		b.awaitText("#"+plot, "held by "+markup)
		b.await(`walker().getAttribute("transform") !== start && getComputedStyle(walker().querySelector(".body")).fill === "rgb(18, 52, 86)"`)
		stranger.act(b.t, city.Action{Type: city.ApplyForBusiness, PlotID: plot, BusinessType: "Repair " + markup, BusinessName: markup, BusinessDescription: markup})
		b.await(fmt.Sprintf(`document.querySelector("#%s a .listed") !== null`, plot))
		stranger.act(b.t, city.Action{Type: city.BuyLand, PlotID: "plot-42"})
		stranger.act(b.t, city.Action{Type: city.Disconnect})
		b.awaitText(walker+".parked", "parked")
	})
	theirs := eval[string](b, fmt.Sprintf(`document.querySelector("#%s a").getAttribute("href")`, plot))

	b.run("the log has a rejection, and its older pages reach the genesis", func(b tab) {
		b.open(m.URL + "/city/log")
		b.awaitText("pre", "souk world verify "+m.URL)
		var all strings.Builder
		for path := "/city/log"; path != ""; {
			page := m.get(b.t, path).Body
			all.WriteString(page)
			before, _, more := strings.Cut(page, `">Older</a>`)
			if path = ""; more {
				path = before[strings.LastIndex(before, `"`)+1:]
			}
		}
		for _, once := range []string{"is reserved for Town Hall", "<code>genesis</code>", "<code>disconnect</code>"} {
			if n := strings.Count(all.String(), once); n != 1 {
				b.t.Errorf("the log says %q %d times", once, n)
			}
		}
	})

	hire := m.ask(t, wire.Query{Query: "buy 2 flour"}).Steps[0].Hires[0]
	mill := strings.Split(hire.Agent, "_")[1]
	b.run("a sale leads from the graph to its transaction", func(b tab) {
		m.await(b.t, "/city/log", "/tx/"+hire.Tx)
		m.await(b.t, "/city/business/"+mill, "/tx/"+hire.Tx)
		b.open(m.URL + "/city/supply")
		b.await(`[...document.querySelectorAll(".city-graph text")].map((e) => e.textContent).join() === "wheat,wholesale,flour,bread"`)
		b.await(fmt.Sprintf(`document.querySelector('#node-%s [href="/agent/%s"]') !== null`, mill, hire.Agent))
	})

	expect.Contains(t, m.listingOf(t, strings.TrimPrefix(theirs, "/city/business/")).Reason, "parked")
	b.run("a purchase leads to its firm and its event, under the product's own name", func(b tab) { testCityOrders(b, m) })

	b.run("the map has names on a phone", func(b tab) {
		b.do(chromedp.EmulateViewport(360, 740))
		b.open(m.URL + "/city")
		b.await(`document.querySelector(".city-map .sign text").getBoundingClientRect().height >= 9`)
	})

	b.run("every page is accessible, and has the whole masthead in view", func(b tab) {
		for path, text := range map[string]string{"/city": markup, "/city/supply": markup, "/city/worth": markup, theirs: markup, "/city/log": "Merkle root"} {
			b.open(m.URL + path)
			b.awaitText("main", text)
			b.click("[data-action=pause]") // axe-core needs a page that holds still.
			for theme, width := range map[string]int64{"light": 1280, "dark": 360} {
				b.do(chromedp.EmulateViewport(width, 740))
				eval[string](b, fmt.Sprintf(`document.documentElement.dataset.theme = %q`, theme))
				b.audit(path + " in " + theme)
			}
		}
		for _, width := range []int64{360, 540, 1060, 1240, 1265} {
			b.do(chromedp.EmulateViewport(width, 740))
			if !eval[bool](b, `[...document.querySelectorAll(".masthead :is(a, button)")].every((e) =>
				e.getBoundingClientRect().right <= document.querySelector(".masthead .frame").getBoundingClientRect().right - 8)`) {
				b.t.Errorf("at %d px the masthead overflows", width)
			}
		}
	})

	for path, status := range map[string]int{
		"/business/b999": 404, "/log?at=-1": 400, "/log?at=x": 400, "/log?at=99999999": 400, "/log?at=0": 200, "/worth?page=99": 200, "/briefing.md": 200,
	} {
		if got := m.get(t, "/city"+path).Status; got != status {
			t.Errorf("%s: %d, want %d", path, got, status)
		}
	}
}
