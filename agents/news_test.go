package agents

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"souk/internal/model/capability"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/sourcestest"
)

func titles(out capability.NewsOutput) []string {
	var list []string
	for _, item := range out.Items {
		list = append(list, item.Title)
	}
	return list
}

func feedOf(items string) http.Handler {
	return sourcestest.Reply(http.StatusOK, "<rss><channel><title>Wire</title><link>https://wire.example/</link>"+items+"</channel></rss>")
}

func TestBothNewsWorkersFindATopic(t *testing.T) {
	m := newMarket(t)
	for _, id := range []string{"new_rss", "new_api"} {
		for in, want := range map[*capability.NewsInput]int{
			{Topic: "Stellar"}: 3, {Topic: "XLM"}: 3, {Topic: "latest news on stellar", Limit: 2}: 2, {Topic: capability.TopStories}: 5,
			{Topic: "Stellar", Outlet: "daily.example"}: 1, {Topic: capability.TopStories, Outlet: "https://www.ledger.example/"}: 3,
		} {
			out := run[capability.NewsOutput](m, id, in)
			newestFirst := slices.IsSortedFunc(out.Items, func(a, b capability.NewsItem) int { return strings.Compare(b.PublishedAt, a.PublishedAt) })
			if len(out.Items) != want || !newestFirst || out.Via == "" || out.Notes != nil {
				t.Errorf("%s on %+v: got %+v", id, in, out)
			}
			for _, item := range out.Items {
				if item.PublishedAt == "" || item.Source == "" || in.Topic != capability.TopStories && !strings.Contains(item.Title, "Stellar") {
					t.Errorf("%s on %+v: got %+v", id, in, item)
				}
			}
		}
		m.wantDecline(id, capability.NewsInput{Topic: "cricket"}, "no recent headlines")
		m.wantDecline(id, capability.NewsInput{Topic: "Stellar", Outlet: "Reuters"}, `from "Reuters"`)
		m.wantDecline(id, capability.NewsInput{Topic: "???"}, "no words")
	}
	m.wantDecline("new_rss", capability.NewsInput{Topic: "volcanoes"}, "no recent headlines")
	run[capability.NewsOutput](m, "new_api", capability.NewsInput{Topic: "volcanoes"})
}

func TestFeedItemsAreOnTopicDistinctAndSafe(t *testing.T) {
	m := newMarket(t)
	m.Replace("rss", feedOf(`
		<item><title>Art fair opens</title><link>https://a.example/1?utm_source=x</link><pubDate>Thu, 24 Dec 2026 10:15:00 EST</pubDate></item>
		<item><title>Art fair opens its doors today</title><link>http://www.a.example/1/</link></item>
		<item><title>ART FAIR OPENS - Post</title><link>https://b.example/2</link><source>Post</source></item>
		<item><title>An article on startups</title><link>https://a.example/3</link></item>
		<item><title>Museum &amp;amp; caf&eacute;&#27; reopen</title><link>javascript:void(0)</link><description>&lt;p&gt;Modern arts&lt;/p&gt;</description></item>`))
	want := []capability.NewsItem{
		{Title: "Art fair opens", URL: "https://a.example/1?utm_source=x", Source: "Wire", PublishedAt: "2026-12-24T15:15:00Z"},
		{Title: "Museum & café reopen", URL: "https://wire.example/", Source: "Wire", Topic: "art"},
	}
	if got := run[capability.NewsOutput](m, "new_rss", capability.NewsInput{Topic: "art"}).Items; !slices.Equal(got, want) {
		t.Errorf("got %+v", got)
	}
}

func TestGoodFeedsAreReadBesideABadOne(t *testing.T) {
	item := func(title string) string {
		return "<rss><channel><item><title>" + title + "</title><link>https://a.example/" + title[:3] + "</link></item></channel></rss>"
	}
	mux := http.NewServeMux()
	mux.Handle("/latin", sourcestest.Reply(http.StatusOK, `<?xml version="1.0" encoding="ISO-8859-1"?>`+item("Caf\xe9 opens")))
	mux.Handle("/control", sourcestest.Reply(http.StatusOK, item("Back\bspace")))
	mux.Handle("/bom", sourcestest.Reply(http.StatusOK, "\ufeff"+item("Marked")))
	mux.Handle("/html", sourcestest.Reply(http.StatusOK, "<html><title>Sign in</title></html>"))
	mux.Handle("/", sourcestest.Reply(http.StatusForbidden, "<html>No</html>"))
	reading := func(paths ...string) *market {
		m := newMarket(t, func(cfg *Config) {
			host := strings.TrimSuffix(cfg.Sources["rss"], "/feed.xml")
			cfg.Sources["rss"] = host + strings.Join(paths, " "+host)
		})
		m.Replace("rss", mux)
		return m
	}
	top := capability.NewsInput{Topic: capability.TopStories}
	out := run[capability.NewsOutput](reading("/latin", "/control", "/bom", "/blocked?key=secret"), "new_rss", top)
	if !slices.Equal(titles(out), []string{"Café opens", "Backspace", "Marked"}) ||
		!slices.Equal(out.Notes, []string{"the feed at 127.0.0.1: refused the request (HTTP 403)"}) {
		t.Errorf("got %+v", out)
	}
	reading("/blocked", "/html").wantDecline("new_rss", top, "not an RSS or Atom feed")
}

func TestTheTopicIsFilledIntoAFeedsURL(t *testing.T) {
	m := newMarket(t, func(cfg *Config) { cfg.Sources["rss"] += "?q={topic}" })
	run[capability.NewsOutput](m, "new_rss", capability.NewsInput{Topic: "Stellar & payments"})
	if query := m.Requests("rss")[0].URL.RawQuery; query != "q=stellar%20payments" {
		t.Errorf("asked for %q", query)
	}
}

func TestSearchOutlivesItsServices(t *testing.T) {
	m := newMarket(t, func(cfg *Config) { cfg.Getenv = func(string) string { return sourcestest.NewsAPIKey } })
	m.Replace("gdelt", sourcestest.Reply(http.StatusOK, "The phrase is too short."))
	m.Replace("hackernews", sourcestest.Reply(http.StatusOK, `{"hits":[{"objectID":"7","title":"Ask HN: Stellar`+"\b"+`?","url":null,"created_at_i":1}]}`))
	out := run[capability.NewsOutput](m, "new_api", capability.NewsInput{Topic: "Stellar"})
	if len(out.Items) != 4 || out.Items[3].URL != "https://news.ycombinator.com/item?id=7" || !strings.Contains(out.Via, "NewsAPI") || len(out.Notes) != 1 {
		t.Errorf("got %+v", out)
	}
}

func TestEveryPublicFeedIsServedWhole(t *testing.T) {
	dir := filepath.Join(expect.Data(t), "feeds")
	var expected map[string][]string
	if data, err := os.ReadFile(filepath.Join(dir, "expected.json")); err != nil || json.Unmarshal(data, &expected) != nil {
		t.Fatal("cannot read expected.json:", err)
	}
	for name, want := range expected {
		data, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			t.Fatal(err)
		}
		m := newMarket(t)
		m.Replace("rss", sourcestest.Reply(http.StatusOK, string(data)))
		in := capability.NewsInput{Topic: capability.TopStories, Limit: capability.MaxNewsItems}
		if want = slices.DeleteFunc(want, func(title string) bool { return title == "" }); len(want) == 0 {
			m.wantDecline("new_rss", in, "no recent headlines")
			continue
		}
		out := run[capability.NewsOutput](m, "new_rss", in)
		if got := slices.Sorted(slices.Values(titles(out))); !slices.Equal(got, slices.Sorted(slices.Values(want))) {
			t.Errorf("%s: got %q, want %q", name, got, want)
		}
	}
}
