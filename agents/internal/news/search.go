package news

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"strings"
	"time"

	"souk/agents/internal/source"
	"souk/internal/model/capability"
	"souk/internal/platform/headline"
)

const (
	// searchSize leaves enough after the stories that are off the topic are dropped.
	searchSize = "50"
	searchAge  = 30 * 24 * time.Hour
)

// Search asks search services: Hacker News, GDELT, and NewsAPI if it has a key.
type Search struct {
	Sources *source.Catalog
}

// window is the period to search. It is widened to whole hours, so that the cache sees the same URL. One with no start
// has the usual length, and one that reaches the present has a zero end.
func (r request) window(usual time.Duration) (since, until time.Time) {
	end := time.Now()
	if last := r.period.Until.Truncate(time.Hour).Add(time.Hour); !r.period.Until.IsZero() && last.Before(end) {
		until, end = last.UTC(), last
	}
	if r.period.Since.IsZero() {
		return end.Add(-usual).Truncate(24 * time.Hour).UTC(), until
	}
	return r.period.Since.Truncate(time.Hour).UTC(), until
}

var searchers = map[string]func(context.Context, *source.Source, request) (batch, error){
	source.GDELT: searchGDELT, source.NewsAPI: searchNewsAPI, source.HackerNews: searchHackerNews,
}

// Headlines does one job.
func (s Search) Headlines(ctx context.Context, in capability.NewsInput) (capability.NewsOutput, error) {
	r, err := newRequest(in)
	if err != nil {
		return capability.NewsOutput{}, err
	}
	names := []string{source.GDELT, source.HackerNews}
	if r.outlet != nil && r.outlet.Names[0] == headline.HackerNews {
		names = []string{source.HackerNews}
	} else if !s.Sources.Get(source.NewsAPI).IsOff() {
		names = append(names, source.NewsAPI)
	}
	batches, failures := source.AskAll(ctx, names, func(ctx context.Context, name string) (batch, error) {
		return searchers[name](ctx, s.Sources.Get(name), r)
	}, r.isServedBy)
	return digest(r, batches, failures)
}

// Probe makes one search at one service.
func (s Search) Probe(ctx context.Context, name string) error {
	_, err := searchers[name](ctx, s.Sources.Get(name), request{search: "economy"})
	return err
}

func searchHackerNews(ctx context.Context, from *source.Source, r request) (batch, error) {
	since, until := r.window(searchAge)
	filters := fmt.Sprint("created_at_i>", since.Unix()-1)
	if !until.IsZero() {
		filters += fmt.Sprint(",created_at_i<", until.Unix())
	}
	query := url.Values{"query": {r.search}, "tags": {"story"}, "hitsPerPage": {searchSize}, "numericFilters": {filters}}
	ownStories := r.outlet != nil && r.outlet.Names[0] == headline.HackerNews
	if r.search == "" && r.outlet != nil && !ownStories {
		query.Set("query", r.outlet.Domains[0])
	} else if r.search == "" && !r.period.IsSet() {
		query.Set("tags", "front_page")
	}
	return source.Fetch(ctx, from, "/api/v1/search?"+query.Encode(), func(reply source.Reply) (batch, error) {
		var body struct {
			Hits []struct {
				ObjectID, Title, URL string
				CreatedAt            int64 `json:"created_at_i"`
			}
		}
		found := batch{via: "Hacker News search by Algolia"}
		if err := reply.JSON(&body); err != nil {
			return found, err
		}
		if body.Hits == nil {
			return found, fmt.Errorf("%w: no list of hits", source.ErrBadReply)
		}
		for _, hit := range body.Hits {
			next := story{title: hit.Title, link: cmp.Or(hit.URL, "https://news.ycombinator.com/item?id="+url.QueryEscape(hit.ObjectID))}
			if next.outlet = headline.HackerNews; hit.URL != "" {
				next.outlet += " (" + source.Host(hit.URL) + ")"
			}
			if hit.CreatedAt > 0 && hit.CreatedAt < 1<<33 {
				next.published = time.Unix(hit.CreatedAt, 0)
			}
			found.stories = append(found.stories, next)
		}
		return found, nil
	})
}

func searchNewsAPI(ctx context.Context, from *source.Source, r request) (batch, error) {
	query := url.Values{"sortBy": {"publishedAt"}, "pageSize": {searchSize}, "language": {"en"}}
	since, until := r.window(searchAge)
	if !r.period.Since.IsZero() {
		query.Set("from", since.Format(time.RFC3339))
	}
	if !until.IsZero() {
		query.Set("to", until.Format(time.RFC3339))
	}
	if r.search != "" {
		query.Set("q", r.search)
	}
	if r.outlet != nil {
		query.Set("domains", strings.Join(r.outlet.Domains, ","))
	} else if r.search == "" {
		query.Set("domains", "apnews.com,reuters.com,bbc.com")
	}
	return source.Fetch(ctx, from, "/v2/everything?"+query.Encode(), func(reply source.Reply) (batch, error) {
		var body struct {
			Status   string
			Articles []struct {
				Source                               struct{ Name string }
				Title, Description, URL, PublishedAt string
			}
		}
		found := batch{via: "NewsAPI.org"}
		if err := reply.JSON(&body); err != nil {
			return found, err
		}
		if body.Status != "ok" {
			return found, fmt.Errorf("%w: status %.20q", source.ErrBadReply, body.Status)
		}
		for _, article := range body.Articles {
			if article.Title != "[Removed]" {
				found.stories = append(found.stories, story{
					title: article.Title, blurb: article.Description, link: article.URL,
					outlet: article.Source.Name, published: parseDate(article.PublishedAt),
				})
			}
		}
		return found, nil
	})
}
