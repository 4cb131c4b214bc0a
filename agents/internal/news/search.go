package news

import (
	"cmp"
	"context"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"souk/agents/internal/source"
	"souk/internal/model/capability"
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
	if r.outlet != nil && r.outlet.names[0] == hackerNews {
		names = []string{source.HackerNews}
	} else if !s.Sources.Get(source.NewsAPI).IsOff() {
		names = append(names, source.NewsAPI)
	}
	batches, failures := source.AskAll(names, func(name string) (batch, error) { return searchers[name](ctx, s.Sources.Get(name), r) })
	return digest(r, batches, failures)
}

// Probe makes one search at one service.
func (s Search) Probe(ctx context.Context, name string) error {
	_, err := searchers[name](ctx, s.Sources.Get(name), request{search: "economy"})
	return err
}

func searchHackerNews(ctx context.Context, from *source.Source, r request) (batch, error) {
	// By the day, so that the cache sees the same URL.
	since := time.Now().Add(-searchAge).Truncate(24 * time.Hour).Unix()
	query := url.Values{"query": {r.search}, "tags": {"story"}, "hitsPerPage": {searchSize}, "numericFilters": {fmt.Sprint("created_at_i>", since)}}
	ownStories := r.outlet != nil && r.outlet.names[0] == hackerNews
	if r.search == "" && r.outlet != nil && !ownStories {
		query.Set("query", r.outlet.domains[0])
	} else if r.search == "" {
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
			return found, fmt.Errorf("%w: no list of hits", source.ErrOdd)
		}
		for _, hit := range body.Hits {
			next := story{title: hit.Title, link: cmp.Or(hit.URL, "https://news.ycombinator.com/item?id="+url.QueryEscape(hit.ObjectID))}
			if next.outlet = hackerNews; hit.URL != "" {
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

// topOutlets stand for the news at large, since GDELT needs something to search for.
const topOutlets = "(domainis:apnews.com OR domainis:reuters.com OR domainis:bbc.com)"

func searchGDELT(ctx context.Context, from *source.Source, r request) (batch, error) {
	search := r.search
	if slices.ContainsFunc(strings.Fields(search), func(word string) bool { return len(word) < 3 }) {
		search = `"` + search + `"` // GDELT refuses a short word outside a phrase.
	}
	if r.outlet != nil {
		search += " domain:" + r.outlet.domains[0]
	}
	query := url.Values{
		"query": {cmp.Or(strings.TrimSpace(search), topOutlets) + " sourcelang:english"},
		"mode":  {"artlist"}, "format": {"json"}, "timespan": {"7d"}, "maxrecords": {searchSize},
	}
	if r.search == "" {
		query.Set("timespan", "1d")
	}
	return source.Fetch(ctx, from, "/api/v2/doc/doc?"+query.Encode(), func(reply source.Reply) (batch, error) {
		var body struct {
			Articles []struct{ URL, Title, SeenDate, Domain string }
		}
		found := batch{via: "the GDELT Project (https://www.gdeltproject.org)"}
		err := reply.JSON(&body)
		for _, article := range body.Articles {
			found.stories = append(found.stories, story{title: article.Title, link: article.URL, outlet: article.Domain, published: parseDate(article.SeenDate)})
		}
		return found, err
	})
}

func searchNewsAPI(ctx context.Context, from *source.Source, r request) (batch, error) {
	query := url.Values{"sortBy": {"publishedAt"}, "pageSize": {searchSize}}
	if r.search != "" {
		query.Set("q", r.search)
	}
	if r.outlet != nil {
		query.Set("domains", strings.Join(r.outlet.domains, ","))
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
			return found, fmt.Errorf("%w: status %.20q", source.ErrOdd, body.Status)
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
