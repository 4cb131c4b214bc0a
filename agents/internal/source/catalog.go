// Package source calls the outside services that workers read, within their terms and rate limits.
package source

import (
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"souk/internal/platform/safehttp"
)

// The names that operators use for the sources.
const (
	Coinbase    = "coinbase"
	Kraken      = "kraken"
	CoinGecko   = "coingecko"
	Frankfurter = "frankfurter"
	HackerNews  = "hackernews"
	GDELT       = "gdelt"
	NewsAPI     = "newsapi"
	Wikipedia   = "wikipedia"
	RSS         = "rss"
)

// terms is what a service asks of its callers.
type terms struct {
	title, base string
	noResale    bool
	// One call may be made each interval, or burst calls after a rest. A reply is reused for keep.
	interval, keep time.Duration
	burst          int
	quota          quota
	// timeout is set for a service that needs more than callTimeout.
	timeout time.Duration

	keyVariable, keyHeader string
	needsKey               bool
	// keyQuota takes the place of quota when a key is sent. spentCode marks the 429 for a key that has no calls left.
	keyQuota  quota
	spentCode string
}

const (
	keepPrices = 20 * time.Second
	keepNews   = 5 * time.Minute
)

var services = map[string]terms{
	Coinbase: {title: "Coinbase", base: "https://api.coinbase.com", noResale: true, interval: 400 * time.Millisecond, burst: 10, keep: keepPrices},
	Kraken:   {title: "Kraken", base: "https://api.kraken.com", noResale: true, interval: time.Second, burst: 1, keep: keepPrices},
	CoinGecko: {
		title: "CoinGecko", base: "https://api.coingecko.com", noResale: true, interval: 10 * time.Second, burst: 4, keep: time.Minute,
		keyVariable: "COINGECKO_API_KEY", keyHeader: "x-cg-demo-api-key", spentCode: "10006",
		keyQuota: quota{calls: 320, span: 24 * time.Hour}, // A demo key has 10,000 calls a month.
	},
	Frankfurter: {title: "Frankfurter", base: "https://api.frankfurter.dev", interval: 200 * time.Millisecond, burst: 10, keep: 30 * time.Minute},
	HackerNews:  {title: "Hacker News", base: "https://hn.algolia.com", interval: 400 * time.Millisecond, burst: 10, keep: keepNews},
	GDELT:       {title: "GDELT", base: "https://api.gdeltproject.org", interval: 5 * time.Second, burst: 1, keep: keepNews, timeout: 30 * time.Second},
	NewsAPI: {
		title: "NewsAPI", base: "https://newsapi.org", noResale: true, interval: time.Second, burst: 5, keep: 3 * keepNews,
		keyVariable: "NEWSAPI_KEY", keyHeader: "X-Api-Key", needsKey: true, spentCode: "apiKeyExhausted",
	},
	Wikipedia: {title: "Wikipedia", base: "https://en.wikipedia.org", interval: 400 * time.Millisecond, burst: 10, keep: time.Hour},
}

// Wikipedia allows anonymousWikipedia to a caller whose User-Agent has neither a URL nor an e-mail address.
var (
	anonymousWikipedia = quota{calls: 10, span: time.Minute}
	urlOrEmail         = regexp.MustCompile(`(https?://|\w@)[\w-]+\.\w`)
)

// Config has the fields of agents.Config that concern sources.
type Config struct {
	HTTP    *http.Client
	URLs    map[string]string
	Mainnet bool
	Allow   []string
	Contact string
	Getenv  func(string) string
}

// Catalog holds a node's sources. Workers share it, and so share its caches and rate limits.
type Catalog struct {
	cfg      Config
	services map[string]*Source
}

// NewCatalog checks the operator's settings.
func NewCatalog(cfg Config) (*Catalog, error) {
	if cfg.HTTP == nil {
		cfg.HTTP = safehttp.Trusted(true)
	}
	if err := cfg.check(); err != nil {
		return nil, err
	}
	catalog := &Catalog{cfg: cfg, services: map[string]*Source{}}
	for name, service := range services {
		if base, ok := cfg.URLs[name]; ok {
			service.base = strings.TrimRight(strings.TrimSpace(base), "/")
		}
		if name == Wikipedia && !urlOrEmail.MatchString(cfg.Contact) {
			service.quota = anonymousWikipedia
		}
		catalog.services[name] = newSource(cfg, name, service)
	}
	return catalog, nil
}

func (cfg Config) check() error {
	names := append(slices.Sorted(maps.Keys(services)), RSS)
	for _, name := range slices.Concat(slices.Sorted(maps.Keys(cfg.URLs)), cfg.Allow) {
		if !slices.Contains(names, name) {
			return fmt.Errorf("unknown source %.40q: the sources are %s", name, strings.Join(names, ", "))
		}
	}
	for name, value := range cfg.URLs {
		addresses := strings.Fields(value)
		if len(addresses) == 0 || name != RSS && len(addresses) > 1 {
			return fmt.Errorf("source %s needs one URL", name)
		}
		for _, address := range addresses {
			if !IsWebLink(address) {
				return fmt.Errorf("source %s: %.100q is not an http or https URL", name, address)
			}
			if name != RSS && strings.ContainsAny(address, "?#") {
				return fmt.Errorf("source %s: give a scheme and a host, with no query", name)
			}
		}
	}
	if strings.ContainsFunc(cfg.Contact, func(r rune) bool { return r < ' ' || r > '~' }) {
		return fmt.Errorf("the contact %.100q must be printable ASCII, since it is sent in a header", cfg.Contact)
	}
	return nil
}

// Get gives a service by its name.
func (c *Catalog) Get(name string) *Source {
	return c.services[name]
}

// OwnFeeds lists the feeds that the operator chose in place of the default ones.
func (c *Catalog) OwnFeeds() []string {
	return strings.Fields(c.cfg.URLs[RSS])
}

// NewFeed makes a source for a feed's host. Its requests give the whole URL as their path.
func (c *Catalog) NewFeed(title, address string, noResale bool) *Source {
	feed := newSource(c.cfg, RSS, terms{title: title, base: address, noResale: noResale, interval: time.Second, burst: 5, keep: keepNews})
	feed.base = ""
	return feed
}

// IsWebLink says whether a link is one that a reader can safely follow.
func IsWebLink(link string) bool {
	const maxLinkBytes = 2000
	parsed, err := url.Parse(link)
	return err == nil && (parsed.Scheme == "http" || parsed.Scheme == "https") && parsed.Hostname() != "" && len(link) <= maxLinkBytes
}

// Host gives a link's host name, without "www.".
func Host(link string) string {
	parsed, err := url.Parse(link)
	if err != nil {
		return ""
	}
	return strings.TrimPrefix(strings.ToLower(parsed.Hostname()), "www.")
}
