package headline

import (
	"net/url"
	"slices"
	"strings"

	"souk/internal/platform/prose"
)

// Outlet is a publisher.
type Outlet struct {
	// Names start with the one to show.
	Names   []string
	Domains []string
}

// HackerNews is the name of the one outlet whose stories link to other sites.
const HackerNews = "Hacker News"

var outlets = []Outlet{
	{[]string{"Global Voices"}, []string{"globalvoices.org"}},
	{[]string{"The Conversation"}, []string{"theconversation.com"}},
	{[]string{"BBC News"}, []string{"bbc.com", "bbc.co.uk"}},
	{[]string{"The Guardian"}, []string{"theguardian.com"}},
	{[]string{"NPR"}, []string{"npr.org"}},
	{[]string{"CoinDesk"}, []string{"coindesk.com"}},
	{[]string{"Ars Technica"}, []string{"arstechnica.com"}},
	{[]string{"The New York Times", "NYT", "NY Times"}, []string{"nytimes.com"}},
	{[]string{"Al Jazeera"}, []string{"aljazeera.com"}},
	{[]string{"TechCrunch"}, []string{"techcrunch.com"}},
	{[]string{"The Verge"}, []string{"theverge.com"}},
	{[]string{HackerNews, "HN"}, []string{"news.ycombinator.com"}},
	{[]string{"Associated Press", "AP"}, []string{"apnews.com"}},
	{[]string{"The Wall Street Journal", "WSJ"}, []string{"wsj.com"}},
	{[]string{"Financial Times", "FT"}, []string{"ft.com"}},
	{[]string{"Fox News"}, []string{"foxnews.com"}},
	{[]string{"ABC News"}, []string{"abcnews.go.com", "abcnews.com", "abc.net.au"}},
	{[]string{"NBC News"}, []string{"nbcnews.com"}},
	{[]string{"CBS News"}, []string{"cbsnews.com"}},
	{[]string{"Sky News"}, []string{"news.sky.com"}},
	{[]string{"The Independent"}, []string{"independent.co.uk"}},
	{[]string{"The Telegraph"}, []string{"telegraph.co.uk"}},
	{[]string{"Daily Mail"}, []string{"dailymail.co.uk"}},
	{[]string{"Los Angeles Times", "LA Times"}, []string{"latimes.com"}},
	{[]string{"Reuters"}, []string{"reuters.com"}},
	{[]string{"CNN"}, []string{"cnn.com"}},
	{[]string{"Bloomberg"}, []string{"bloomberg.com"}},
	{[]string{"CNBC"}, []string{"cnbc.com"}},
	{[]string{"The Washington Post"}, []string{"washingtonpost.com"}},
	{[]string{"The Economist"}, []string{"economist.com"}},
}

// outletKey makes "the BBC" and "BBC News" equal.
func outletKey(name string) string {
	return strings.Join(slices.DeleteFunc(prose.Words(name), func(word string) bool { return word == "the" || word == "news" }), "")
}

// FindOutlet reads a name or a domain. An outlet that is not in the table is looked for at its name with ".com".
func FindOutlet(name string) Outlet {
	name = strings.TrimSpace(name)
	domain := outletKey(name) + ".com"
	if strings.Contains(name, ".") && !strings.Contains(name, " ") {
		domain = strings.TrimPrefix(hostOf("https://"+strings.TrimPrefix(strings.TrimPrefix(name, "https://"), "http://")), "www.")
	}
	for _, known := range outlets {
		if slices.Contains(known.Domains, domain) || slices.ContainsFunc(known.Names, func(n string) bool { return outletKey(n) == outletKey(name) }) {
			return known
		}
	}
	return Outlet{Names: []string{name}, Domains: []string{domain}}
}

// Credited finds the known outlet that a story is ascribed to: by a credit that starts with its name, or else by its link.
// Hacker News is none, since its stories are other sites'.
func Credited(credit, link string) (Outlet, bool) {
	words := slices.DeleteFunc(prose.Words(credit), func(word string) bool { return word == "the" || word == "www" })
	named := func(o Outlet) bool {
		return o.Published("https://"+strings.TrimSpace(credit), credit) || len(words) > 0 && o.Published("", words[0])
	}
	for _, matches := range []func(Outlet) bool{named, func(o Outlet) bool { return o.Published(link, "") }} {
		if at := slices.IndexFunc(outlets, matches); at >= 0 && outlets[at].Names[0] != HackerNews {
			return outlets[at], true
		}
	}
	return Outlet{}, false
}

// Published says whether a story is the outlet's, by its link or by the name that it came under.
func (o Outlet) Published(link, credit string) bool {
	host, credited := "."+hostOf(link), " "+strings.Join(prose.Words(credit), " ")+" "
	return slices.ContainsFunc(o.Domains, func(domain string) bool { return strings.HasSuffix(host, "."+domain) }) ||
		slices.ContainsFunc(o.Names, func(name string) bool {
			return outletKey(credit) == outletKey(name) || strings.HasPrefix(credited, " "+strings.Join(prose.Words(name), " ")+" ")
		})
}

func hostOf(link string) string {
	parsed, err := url.Parse(link)
	if err != nil {
		return ""
	}
	return strings.ToLower(parsed.Hostname())
}
