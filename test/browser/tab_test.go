package browser

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"

	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
)

// tab is a page in Chromium.
type tab struct {
	t   *testing.T
	ctx context.Context
	axe string
}

// startChromium gives the browser's first tab.
func startChromium(t *testing.T) tab {
	path := expect.Program(t, "chromium")
	axe, err := os.ReadFile(filepath.Join("..", "..", "node_modules", "axe-core", "axe.min.js"))
	if err != nil {
		expect.Missing(t, "node", "run npm ci, for axe-core")
	}
	options := append(chromedp.DefaultExecAllocatorOptions[:],
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.StartTimeout(time.Minute), chromedp.WindowSize(1280, 900),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("force-prefers-reduced-motion", true), // With no GPU, every frame of an animation takes the processor.
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"))
	// The time only turns a hang into a failure.
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewExecAllocator(ctx, options...)
	t.Cleanup(cancel)
	ctx, cancel = chromedp.NewContext(ctx)
	t.Cleanup(cancel)
	b := tab{t, ctx, string(axe)}
	b.do()
	return b
}

// runApart is a parallel subtest in a window of its own, which shares no cookies or storage.
func (b tab) runApart(name string, test func(*testing.T, tab)) {
	b.t.Run(name, func(t *testing.T) {
		t.Parallel()
		ctx, cancel := chromedp.NewContext(b.ctx, chromedp.WithNewBrowserContext())
		t.Cleanup(cancel)
		window := tab{t, ctx, b.axe}
		window.do(chromedp.EmulateViewport(1280, 900))
		test(t, window)
	})
}

// run is a subtest in the same tab.
func (b tab) run(name string, test func(tab)) {
	b.t.Run(name, func(t *testing.T) { test(tab{t, b.ctx, b.axe}) })
}

func (b tab) do(steps ...chromedp.Action[chromedp.Void]) {
	b.t.Helper()
	if err := chromedp.Do(b.ctx, steps...); err != nil {
		b.t.Fatal(err)
	}
}

func eval[T any](b tab, expression string) T {
	b.t.Helper()
	value, err := chromedp.Run(b.ctx, chromedp.Evaluate[T](expression, chromedp.EvalAwaitPromise))
	if err != nil {
		b.t.Fatalf("%.80s: %v", expression, err)
	}
	return value
}

// open returns once the page's script is running and hears from the node.
func (b tab) open(url string) {
	b.t.Helper()
	b.do(chromedp.Navigate(url), chromedp.MouseEvent("mouseMoved", 0, 0)) // A list under the pointer holds still.
	b.awaitText(".pulse.live", "snapshot")
}

// click looks for the element again if a live page replaced it before the pointer got there.
func (b tab) click(selector string) {
	b.t.Helper()
	var err error
	for range 10 {
		if err = chromedp.Do(b.ctx, chromedp.Click(chromedp.CSS(selector))); err == nil {
			return
		}
		if !strings.Contains(err.Error(), "(-32000)") { // Chromium's code for a node that has gone.
			break
		}
	}
	b.t.Fatalf("click %s: %v", selector, err)
}

func (b tab) typeInto(selector, keys string) {
	b.t.Helper()
	b.do(chromedp.SendKeys(chromedp.CSS(selector), keys))
}

// await outlasts a change of page, during which the condition cannot be evaluated.
func (b tab) await(condition string) {
	b.t.Helper()
	souktest.Eventually(b.t, condition, func() bool {
		holds, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool](condition, chromedp.EvalAwaitPromise))
		return holds
	})
}

func (b tab) awaitText(selector, text string) {
	b.t.Helper()
	b.await(fmt.Sprintf("[...document.querySelectorAll(%q)].some((e) => e.textContent.includes(%q))", selector, text))
}

// audit fails the test for what axe-core finds, and for a page that is wider than its window.
func (b tab) audit(what string) {
	b.t.Helper()
	if !eval[bool](b, `"axe" in window`) {
		eval[bool](b, b.axe+";true")
	}
	for _, violation := range eval[[]string](b, `axe.run({resultTypes: ["violations"], preload: false}).then(({violations}) =>
		violations.flatMap((v) => v.nodes.map((n) => [v.impact, v.id, n.html.slice(0, 200), n.any[0]?.message].join(": "))))`) {
		b.t.Errorf("%s: %s", what, violation)
	}
	if over := eval[int](b, "document.documentElement.scrollWidth - document.documentElement.clientWidth"); over > 0 {
		b.t.Errorf("%s is %d px wider than the window", what, over)
	}
	if eval[bool](b, `document.getElementById("planted") !== null`) {
		b.t.Errorf("%s took a stranger's text for HTML", what)
	}
}

// press clicks by script, since a live page may move a button between a look and a click.
func (b tab) press(selector string) {
	b.t.Helper()
	b.await(fmt.Sprintf("document.querySelector(%q).click() ?? true", selector))
}

// leave runs a script that replaces the page, and waits for the next one to be live.
func (b tab) leave(script string) {
	b.t.Helper()
	eval[bool](b, "window.left = true; addEventListener('pageshow', () => window.left = false); setTimeout(() => "+script+"); true")
	b.await(`!window.left && document.querySelector(".pulse.live") !== null`)
}
