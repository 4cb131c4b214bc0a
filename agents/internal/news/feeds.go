package news

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"souk/agents/internal/source"
	"souk/internal/model/capability"
)

// Feeds reads RSS and Atom feeds, and picks the items on a topic.
type Feeds struct {
	feeds []feed
}

type feed struct {
	// outlet is its publisher's name. The operator's own feed has none, and may carry any outlet.
	outlet, address string
	// open says that its licence allows commercial use with credit.
	open bool
	// general feeds are read for any request; the others only when their outlet is asked for.
	general bool
	from    *source.Source
}

var defaultFeeds = []feed{
	{outlet: "Global Voices", address: "https://globalvoices.org/feed/", open: true, general: true},
	{outlet: "The Conversation", address: "https://theconversation.com/us/articles.atom", general: true},
	{outlet: "BBC News", address: "https://feeds.bbci.co.uk/news/rss.xml", general: true},
	{outlet: "The Guardian", address: "https://www.theguardian.com/international/rss", general: true},
	{outlet: "NPR", address: "https://feeds.npr.org/1001/rss.xml", general: true},
	{outlet: "CoinDesk", address: "https://www.coindesk.com/arc/outboundfeeds/rss/", general: true},
	{outlet: "Ars Technica", address: "https://feeds.arstechnica.com/arstechnica/index", general: true},
	{outlet: "The New York Times", address: "https://rss.nytimes.com/services/xml/rss/nyt/HomePage.xml"},
	{outlet: "Al Jazeera", address: "https://www.aljazeera.com/xml/rss/all.xml"},
	{outlet: "TechCrunch", address: "https://techcrunch.com/feed/"},
	{outlet: "The Verge", address: "https://www.theverge.com/rss/index.xml"},
}

// NewFeeds reads the operator's feeds, or else the default ones.
func NewFeeds(sources *source.Catalog) *Feeds {
	f := &Feeds{}
	for _, address := range sources.OwnFeeds() {
		f.feeds = append(f.feeds, feed{address: address, general: true, from: sources.NewFeed("the feed at "+source.Host(address), address, false)})
	}
	if len(f.feeds) > 0 {
		return f
	}
	for _, each := range defaultFeeds {
		each.from = sources.NewFeed(each.outlet, each.address, !each.open)
		f.feeds = append(f.feeds, each)
	}
	return f
}

// Headlines does one job.
func (f *Feeds) Headlines(ctx context.Context, in capability.NewsInput) (capability.NewsOutput, error) {
	r, err := newRequest(in)
	if err != nil {
		return capability.NewsOutput{}, err
	}
	feeds := slices.DeleteFunc(slices.Clone(f.feeds), func(candidate feed) bool { return !candidate.serves(r) })
	if len(feeds) == 0 {
		return capability.NewsOutput{}, capability.Decline("this worker reads no feed from %q", in.Outlet)
	}
	batches, failures := source.AskAll(ctx, feeds, func(ctx context.Context, each feed) (batch, error) {
		return each.read(ctx, cmp.Or(r.search, capability.TopStories))
	}, r.isServedBy)
	return digest(r, batches, failures)
}

func (f feed) serves(r request) bool {
	if r.outlet == nil || f.outlet == "" {
		return f.general && !f.from.IsOff()
	}
	return f.outlet == r.outlet.Names[0]
}

func (f feed) read(ctx context.Context, topic string) (batch, error) {
	address := strings.ReplaceAll(f.address, "{topic}", strings.ReplaceAll(url.QueryEscape(topic), "+", "%20"))
	return source.Fetch(ctx, f.from, address, func(reply source.Reply) (batch, error) {
		if err := reply.Check(); err != nil {
			return batch{}, err
		}
		stories, err := parseFeed(reply.Body, reply.ContentType, address)
		if f.outlet != "" {
			for i := range stories {
				stories[i].outlet = f.outlet
			}
		}
		return batch{via: f.from.Title(), stories: stories}, err
	})
}

// Probe reads each general feed that is turned on.
func (f *Feeds) Probe(ctx context.Context) error {
	feeds := slices.DeleteFunc(slices.Clone(f.feeds), func(candidate feed) bool { return !candidate.serves(request{}) })
	_, failures := source.AskAll(ctx, feeds, func(ctx context.Context, each feed) (batch, error) {
		return each.read(ctx, capability.TopStories)
	}, func([]batch) bool { return false })
	if len(failures) == 0 {
		return nil
	}
	return fmt.Errorf("%d of %d feeds failed, first %w", len(failures), len(feeds), failures[0])
}
