package agents

import (
	"fmt"
	"html"
	"net/http"
	"strings"
	"testing"
	"time"

	"souk/internal/model/capability"
	"souk/internal/testkit/sourcestest"
)

func TestResearchLeavesOutNamesakes(t *testing.T) {
	for title, isAboutIt := range map[string]bool{
		"Stellar Blade players are furious about a terrible patch": false,
		"Stellar Blade Sequel Delayed On PS5":                      false,
		"Retailer posts stellar results for the quarter":           false,
		"Telescope spots a stellar explosion":                      false,
		"Stellar Development Foundation names a new chief":         true,
		"Stellar Jumps After Bank Deal":                            true,
		"Game studio puts its token on the Stellar blockchain":     true,
		"Stellar falls as investors take profits":                  true,
	} {
		feed := "<rss><channel>"
		for i, title := range []string{"Stellar payments surge", title} {
			feed += fmt.Sprintf("<item><title>%s</title><link>https://news.example/%d</link><pubDate>%s</pubDate></item>",
				html.EscapeString(title), i, time.Now().Add(-time.Hour).Format(time.RFC1123Z))
		}
		m := newMarket(t)
		m.Replace("rss", sourcestest.Reply(http.StatusOK, feed+"</channel></rss>"))
		report := (&hirer{market: m}).research("res_brief", capability.ResearchInput{Topic: "Stellar"}).Report
		if strings.Contains(report, title) != isAboutIt || !strings.Contains(report, "Stellar payments surge") {
			t.Errorf("%s:\n%s", title, report)
		}
	}
}
