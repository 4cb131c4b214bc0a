package browser

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/testkit/souktest"
)

func testFiles(t *testing.T, b tab) {
	const poster = `<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>`
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/openapi.json" {
			fmt.Fprint(w, `{"openapi":"3.1.0","paths":{"/poster":{"get":{"operationId":"drawPoster"}}}}`)
			return
		}
		w.Header().Set("Content-Type", "image/svg+xml")
		fmt.Fprint(w, poster)
	}))
	defer service.Close()
	m := serve(t, "--trials=false")
	souktest.New(t).Listen("sell", "--server", m.URL, "--openapi", service.URL+"/openapi.json", "--price", "0.001")
	souktest.Eventually(t, "the listing", func() bool {
		return strings.Contains(m.get(t, "/api/agents?capability=draw_poster").Body, "seller_draw")
	})
	drawn := m.ask(t, wire.Query{Query: "draw a poster", Choice: session.Choice{Capability: "draw_poster"}})

	b.open(m.URL + "/query/" + drawn.ID)
	b.audit("a query with a file")
	eval[bool](b, `confirm = () => true; HTMLAnchorElement.prototype.click = function () { window.named = this.download };
		URL.createObjectURL = (file) => (file.text().then((text) => window.saved = file.type + " " + text), "#"); true`)
	b.click("[data-action=file]")
	b.await(fmt.Sprintf(`window.named === "draw_poster.svg" && window.saved === %q`, "application/octet-stream "+poster))
	b.click("[data-action=delete-session]")
	b.awaitText("#answer", "have been deleted")
	b.await(`document.querySelector("[data-action=file]") === null`)
}
