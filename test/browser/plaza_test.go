package browser

import (
	"fmt"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"souk/internal/model/wire"
	"souk/internal/testkit/souktest"
)

// stallNextHire cuts the chat's next stream short once a hire is running, and leaves it open until the page aborts it. A
// slow worker would not do, since its time limit can pass before a busy machine has looked at the page.
const stallNextHire = `{
	const realFetch = window.fetch;
	window.fetch = async (url, options) => {
		if (!String(url).endsWith("/api/agent/chat")) return realFetch(url, options);
		window.fetch = realFetch;
		const reply = await realFetch(url, options);
		const [start] = (await reply.text()).match(/^.*?"toolName":"hire".*?\n\n/s);
		return new Response(new ReadableStream({start(stream) {
			stream.enqueue(new TextEncoder().encode(start));
			options.signal.addEventListener("abort", () => stream.error(options.signal.reason));
		}}), reply);
	};
	true
}`

func testPlaza(t *testing.T, b tab) {
	m := serve(t, "--trials=false", "--plaza-password", "sésame ouvre-toi", "--plaza-tick", "20ms")
	const idle = `!document.getElementById("regenerate").hidden`

	b.open(m.URL + "/plaza")
	b.awaitText("#tick", "Tick")
	b.typeInto("#password", "wrong")
	b.typeInto("#name", "Ada"+kb.Enter)
	b.awaitText("#login-problem", "password")
	eval[string](b, `document.getElementById("password").value = "sésame ouvre-toi"`)
	b.click("#create")
	b.awaitText("#character", "Ada")

	b.run("a turn shows its tools, and the map moves on", func(b tab) {
		picture := `document.getElementById("map").toDataURL("image/jpeg", 0.1)`
		eval[bool](b, "window.before = "+picture+"; true")
		b.click("#suggestions button")
		b.awaitText(".message.assistant p", "I walked 3 tiles right")
		b.awaitText(".tool", "Say “Hello!”applied")
		b.await("window.before !== " + picture)
	})

	b.run("regenerate shows the same hire", func(b tab) {
		b.await(idle)
		eval[string](b, `document.getElementById("message").value = "the sentiment of '`+markup+` is great'"`)
		b.click("#send")
		b.awaitText(".message.assistant p", "That cost")
		b.await(idle)
		const payment = `document.querySelector(".tool.hire a").href`
		first := eval[string](b, payment)
		b.click("#regenerate")
		b.awaitText(".message.assistant p", "Nothing was done or paid for twice")
		if again := eval[string](b, payment); again != first {
			b.t.Errorf("the payment was %s, and is now %s", first, again)
		}
	})

	b.run("a running turn outlives the page's refresh, and stops", func(b tab) {
		b.await(idle)
		eval[bool](b, stallNextHire)
		b.typeInto("#message", "the price of BTC"+kb.Enter)
		b.awaitText(".tool.hire", "running")
		b.typeInto("#message", "half a thou")
		eval[string](b, `document.querySelector("h1").textContent = "stale"`)
		m.ask(b.t, wire.Query{Query: "2 + 2"})
		b.awaitText("h1", "Plaza")
		b.await(`document.activeElement.value.trim() === "half a thou" && location.search === ""`)
		b.audit("a running turn")
		b.click("#stop")
		b.awaitText(".message small", "Stopped")
		b.await(`document.activeElement.id === "message"`)
		b.awaitText(".message:last-child .tool.hire", "declined") // The node is offline.
	})

	b.run("a hire that a reload cuts short shows how it ended", func(b tab) {
		eval[bool](b, stallNextHire)
		eval[string](b, `document.getElementById("message").value = "what is 6 * 7?"`)
		b.click("#send")
		b.awaitText(".message:last-child .tool.hire", "running")
		b.open(m.URL + "/plaza")
		b.awaitText(".message:last-child .tool.hire", "paid")
		b.awaitText(".message:last-child p", "42")
		if asked := souktest.Get[wire.Sessions](b.t, m.Server, "/api/sessions?words=6").Sessions; len(asked) != 1 {
			b.t.Errorf("it was asked %d times", len(asked))
		}
	})

	b.run("two tabs keep one history", func(b tab) {
		ctx, closeTab := chromedp.NewContext(b.ctx)
		defer closeTab()
		other := tab{b.t, ctx, b.axe}
		other.open(m.URL + "/plaza")
		eval[string](other, `document.getElementById("password").value = "sésame ouvre-toi"`)
		eval[bool](other, `document.querySelector('[aria-label="Play Ada"]').click(); true`)
		other.awaitText("#character", "Ada")
		for i, in := range []tab{other, b} {
			eval[bool](in, `document.getElementById("message").value = "where am I?"; document.getElementById("send").click(); true`)
			for _, each := range []tab{b, other} {
				each.await(fmt.Sprintf(`document.querySelectorAll(".message:not(.working)").length === %d`, 10+2*i))
			}
		}
	})

	b.run("each character keeps its own history", func(b tab) {
		b.open(m.URL + "/plaza")
		b.awaitText(".message.assistant p", "I walked 3 tiles right")
		b.click("#leave")
		b.typeInto("#name", "Bo"+kb.Enter)
		b.awaitText("#character", "Bo")
		b.await(`document.querySelectorAll(".message").length === 0`)
		b.click("#leave")
		b.do(chromedp.EmulateViewport(360, 740))
		b.click(`[data-action="theme"]`)
		b.audit("the list of characters, narrow and in the other theme")
		b.click(`[aria-label="Play Ada"]`)
		b.await(`document.querySelectorAll(".message").length === 12`)
		b.audit("a chat, narrow and in the other theme")
	})

	b.run("what is stored is bounded", func(b tab) {
		kept := eval[[]int](b, `import("/assets/plaza-store.js").then(({characters, remember}) => ["short", "long".repeat(1000)].map((text) => {
			remember({...characters()[0], messages: Array(500).fill({role: "user", parts: [{type: "text", text}]})});
			return characters()[0].messages.length;
		}))`)
		if kept[0] != 200 || kept[1] != 24 {
			b.t.Errorf("of 500 short and 500 long messages, %v were kept", kept)
		}
	})
}
