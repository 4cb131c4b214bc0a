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
	outlet
	from *source.Source
}

// NewFeeds reads the operator's feeds, or else the default ones.
func NewFeeds(sources *source.Catalog) *Feeds {
	f := &Feeds{}
	for _, address := range sources.OwnFeeds() {
		f.feeds = append(f.feeds, feed{outlet{feed: address, general: true}, sources.NewFeed("the feed at "+source.Host(address), address, false)})
	}
	if len(f.feeds) > 0 {
		return f
	}
	for _, o := range outlets {
		if o.feed != "" {
			f.feeds = append(f.feeds, feed{o, sources.NewFeed(o.names[0], o.feed, !o.open)})
		}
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
	batches, failures := source.AskAll(feeds, func(each feed) (batch, error) { return each.read(ctx, cmp.Or(r.search, capability.TopStories)) })
	return digest(r, batches, failures)
}

func (f feed) serves(r request) bool {
	if r.outlet == nil || f.names == nil { // The operator's feed may carry any outlet.
		return f.general && !f.from.IsOff()
	}
	return f.names[0] == r.outlet.names[0]
}

func (f feed) read(ctx context.Context, topic string) (batch, error) {
	address := strings.ReplaceAll(f.feed, "{topic}", strings.ReplaceAll(url.QueryEscape(topic), "+", "%20"))
	return source.Fetch(ctx, f.from, address, func(reply source.Reply) (batch, error) {
		if err := reply.Check(); err != nil {
			return batch{}, err
		}
		stories, err := parseFeed(reply.Body, reply.ContentType, address)
		if f.names != nil {
			for i := range stories {
				stories[i].outlet = f.names[0]
			}
		}
		return batch{via: f.from.Title(), stories: stories}, err
	})
}

// Probe reads each general feed that is turned on.
func (f *Feeds) Probe(ctx context.Context) error {
	feeds := slices.DeleteFunc(slices.Clone(f.feeds), func(candidate feed) bool { return !candidate.serves(request{}) })
	_, failures := source.AskAll(feeds, func(each feed) (batch, error) { return each.read(ctx, capability.TopStories) })
	if len(failures) == 0 {
		return nil
	}
	return fmt.Errorf("%d of %d feeds failed, first %w", len(failures), len(feeds), failures[0])
}
