package agents

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"souk/internal/model/capability"
	"souk/internal/testkit/sourcestest"
)

func hoursAgo(hours float64) string {
	return time.Now().UTC().Truncate(time.Hour).Add(-time.Duration(hours * float64(time.Hour))).Format(time.RFC3339)
}

func TestNewsIsFilteredBeforeItsLimit(t *testing.T) {
	stories := []struct{ title, date string }{
		{"Bitcoin ETF wins approval", hoursAgo(1)},
		{"Exchange-traded funds buy more bitcoin", hoursAgo(2)},
		{"Bitcoin and SOL trade sideways", hoursAgo(3)},
		{"Bitcoin crashes after a terrible hack", hoursAgo(30)},
		{"Crypto exchange opens a fund", hoursAgo(96)},
		{"Bitcoin miners move north", ""},
	}
	var items, articles []string
	for i, s := range stories {
		items = append(items, fmt.Sprintf("<item><title>%s</title><link>https://site%d.example/</link><pubDate>%s</pubDate></item>", s.title, i, s.date))
		articles = append(articles, fmt.Sprintf(`{"title":%q,"url":"https://site%d.example/","seendate":%q}`, s.title, i, s.date))
	}
	m := newMarket(t)
	m.Replace("rss", feedOf(strings.Join(items, "")))
	m.Replace("gdelt", sourcestest.Reply(http.StatusOK, `{"articles":[`+strings.Join(articles, ",")+`]}`))
	m.Replace("hackernews", sourcestest.Reply(http.StatusOK, `{"hits":[]}`))
	for _, id := range []string{"new_rss", "new_api"} {
		for _, c := range []struct {
			in   capability.NewsInput
			want []int
		}{
			{capability.NewsInput{Topic: "bitcoin", Exclude: []string{"ETFs"}, Limit: 1}, []int{2}},
			{capability.NewsInput{Topic: "crypto", Exclude: []string{"ETFs", "Solana", "hacking"}}, []int{4, 5}},
			{capability.NewsInput{Topic: "crypto", Exclude: []string{"BTC"}}, []int{4}},
			{capability.NewsInput{Topic: "bitcoin", Exclude: []string{"site0.example", "updates"}, Limit: 1}, []int{1}},
			{capability.NewsInput{Topic: "bitcoin", Since: hoursAgo(24)}, []int{0, 1, 2}},
			{capability.NewsInput{Topic: "crypto", Until: hoursAgo(24)}, []int{3, 4}},
			{capability.NewsInput{Topic: "crypto", Since: stories[3].date, Until: stories[2].date, Limit: 1}, []int{3}},
			{capability.NewsInput{Topic: "bitcoin", Tone: capability.Negative, Limit: 1}, []int{3}},
			{capability.NewsInput{Topic: "bitcoin", Tone: capability.Positive}, []int{0}},
		} {
			var want []string
			for _, i := range c.want {
				want = append(want, stories[i].title)
			}
			if got := titles(run[capability.NewsOutput](m, id, c.in)); !slices.Equal(got, want) {
				t.Errorf("%s on %+v: got %q, want %q", id, c.in, got, want)
			}
		}
		m.wantDecline(id, capability.NewsInput{Topic: "miners", Tone: capability.Negative, Exclude: []string{"ETFs"}, Since: "2024-03-03T10:00:00Z"},
			`no negative headlines on "miners" without "ETFs" since 2024-03-03 10:00 UTC were found`)
	}
}

func TestSearchesAreToldThePeriod(t *testing.T) {
	m := newMarket(t, func(cfg *Config) { cfg.Getenv = func(string) string { return sourcestest.NewsAPIKey } })
	m.wantDecline("new_api", capability.NewsInput{Topic: "Stellar", Since: "2024-03-03T11:30:00+01:00", Until: "2024-03-04T10:30:00Z"}, "no headlines")
	for name, want := range map[string]map[string]string{
		"hackernews": {"numericFilters": "created_at_i>1709459999,created_at_i<1709550000"},
		"gdelt":      {"startdatetime": "20240303100000", "enddatetime": "20240304110000", "timespan": ""},
		"newsapi":    {"from": "2024-03-03T10:00:00Z", "to": "2024-03-04T11:00:00Z"},
	} {
		for parameter, value := range want {
			if got := m.Requests(name)[0].URL.Query().Get(parameter); got != value {
				t.Errorf("%s got %s=%s, want %s", name, parameter, got, value)
			}
		}
	}
	run[capability.NewsOutput](m, "new_api", capability.NewsInput{Topic: "Stellar", Since: hoursAgo(20 * 24)})
	if got := m.Requests("gdelt")[1].URL.Query().Get("timespan"); got != "21d" {
		t.Errorf("GDELT got the timespan %s", got)
	}
}
