package news

import (
	"slices"
	"strings"

	"souk/agents/internal/source"
	"souk/internal/platform/prose"
)

// outlet is a publisher.
type outlet struct {
	// names start with the one to show.
	names   []string
	domains []string
	feed    string
	// open says that its licence allows commercial use with credit.
	open bool
	// general feeds are read for any request; the others only when their outlet is asked for.
	general bool
}

var outlets = []outlet{
	{names: []string{"Global Voices"}, domains: []string{"globalvoices.org"}, feed: "https://globalvoices.org/feed/", open: true, general: true},
	{names: []string{"The Conversation"}, domains: []string{"theconversation.com"}, feed: "https://theconversation.com/us/articles.atom", open: true, general: true},
	{names: []string{"BBC News"}, domains: []string{"bbc.com", "bbc.co.uk"}, feed: "https://feeds.bbci.co.uk/news/rss.xml", general: true},
	{names: []string{"The Guardian"}, domains: []string{"theguardian.com"}, feed: "https://www.theguardian.com/international/rss", general: true},
	{names: []string{"NPR"}, domains: []string{"npr.org"}, feed: "https://feeds.npr.org/1001/rss.xml", general: true},
	{names: []string{"CoinDesk"}, domains: []string{"coindesk.com"}, feed: "https://www.coindesk.com/arc/outboundfeeds/rss/", general: true},
	{names: []string{"Ars Technica"}, domains: []string{"arstechnica.com"}, feed: "https://feeds.arstechnica.com/arstechnica/index", general: true},
	{names: []string{"The New York Times", "NYT", "NY Times"}, domains: []string{"nytimes.com"}, feed: "https://rss.nytimes.com/services/xml/rss/nyt/HomePage.xml"},
	{names: []string{"Al Jazeera"}, domains: []string{"aljazeera.com"}, feed: "https://www.aljazeera.com/xml/rss/all.xml"},
	{names: []string{"TechCrunch"}, domains: []string{"techcrunch.com"}, feed: "https://techcrunch.com/feed/"},
	{names: []string{"The Verge"}, domains: []string{"theverge.com"}, feed: "https://www.theverge.com/rss/index.xml"},
	{names: []string{hackerNews, "HN"}, domains: []string{"news.ycombinator.com"}},
	{names: []string{"Associated Press", "AP"}, domains: []string{"apnews.com"}},
	{names: []string{"The Wall Street Journal", "WSJ"}, domains: []string{"wsj.com"}},
	{names: []string{"Financial Times", "FT"}, domains: []string{"ft.com"}},
	{names: []string{"Fox News"}, domains: []string{"foxnews.com"}},
	{names: []string{"ABC News"}, domains: []string{"abcnews.go.com", "abcnews.com", "abc.net.au"}},
	{names: []string{"NBC News"}, domains: []string{"nbcnews.com"}},
	{names: []string{"CBS News"}, domains: []string{"cbsnews.com"}},
	{names: []string{"Sky News"}, domains: []string{"news.sky.com"}},
	{names: []string{"The Independent"}, domains: []string{"independent.co.uk"}},
	{names: []string{"The Telegraph"}, domains: []string{"telegraph.co.uk"}},
	{names: []string{"Daily Mail"}, domains: []string{"dailymail.co.uk"}},
	{names: []string{"Los Angeles Times", "LA Times"}, domains: []string{"latimes.com"}},
}

const hackerNews = "Hacker News"

// outletKey makes "the BBC" and "BBC News" equal.
func outletKey(name string) string {
	return strings.Join(slices.DeleteFunc(prose.Words(name), func(word string) bool { return word == "the" || word == "news" }), "")
}

// findOutlet reads a name or a domain. An outlet that is not in the table is looked for at its name with ".com".
func findOutlet(name string) outlet {
	name = strings.TrimSpace(name)
	domain := outletKey(name) + ".com"
	if strings.Contains(name, ".") && !strings.Contains(name, " ") {
		domain = source.Host("https://" + strings.TrimPrefix(strings.TrimPrefix(name, "https://"), "http://"))
	}
	for _, known := range outlets {
		if slices.Contains(known.domains, domain) || slices.ContainsFunc(known.names, func(n string) bool { return outletKey(n) == outletKey(name) }) {
			return known
		}
	}
	return outlet{names: []string{name}, domains: []string{domain}}
}

// published says whether a story is the outlet's, by its link or by the name that it came under.
func (o outlet) published(s story) bool {
	host, credited := "."+source.Host(s.link), " "+strings.Join(prose.Words(s.outlet), " ")+" "
	return slices.ContainsFunc(o.domains, func(domain string) bool { return strings.HasSuffix(host, "."+domain) }) ||
		slices.ContainsFunc(o.names, func(name string) bool {
			return outletKey(s.outlet) == outletKey(name) || strings.HasPrefix(credited, " "+strings.Join(prose.Words(name), " ")+" ")
		})
}
