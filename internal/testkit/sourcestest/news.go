package sourcestest

import (
	"fmt"
	"html"
	"net/http"
	"regexp"
	"strings"
	"time"
)

type story struct {
	title, domain string
	inFeed        bool
}

// stories are newest first, an hour apart.
var stories = []story{
	{"Stellar payments surge to a record high", "ledger.example", true},
	{"Storm closes schools along the coast as the weather worsens", "daily.example", true},
	{"Banks praise Stellar upgrade for faster, cheaper transfers", "daily.example", true},
	{"Bitcoin plunges as exchange halts withdrawals", "ledger.example", true},
	{"Stellar wins approval for a remittance pilot", "ledger.example", true},
	{"Volcano erupts on a remote island", "daily.example", false},
}

func link(i int) string {
	return fmt.Sprintf("https://%s/story/%d", stories[i].domain, i+1)
}

func published(i int) time.Time {
	return time.Now().UTC().Truncate(time.Hour).Add(-time.Duration(i+1) * time.Hour)
}

// search describes each story whose title or domain has all the words of a query, and that is within a period.
// A zero time leaves its end of the period open.
func search(query string, from, to time.Time, describe func(i int) object) []object {
	found := []object{}
	for i, s := range stories {
		matches := !published(i).Before(from) && (to.IsZero() || !published(i).After(to))
		for word := range strings.FieldsSeq(strings.ToLower(query)) {
			word = strings.TrimPrefix(strings.Trim(word, `"`), "domain:")
			if isOperator := strings.Contains(word, ":") || word == "or"; !isOperator {
				matches = matches && strings.Contains(strings.ToLower(s.title)+" "+s.domain, strings.TrimSuffix(word, "es"))
			}
		}
		if matches {
			found = append(found, describe(i))
		}
	}
	return found
}

func hackerNews() http.Handler {
	handle := func(r *http.Request) (int, any) {
		var from, to time.Time
		for filter := range strings.SplitSeq(r.FormValue("numericFilters"), ",") {
			var seconds int64
			if _, err := fmt.Sscanf(filter, "created_at_i>%d", &seconds); err == nil {
				from = time.Unix(seconds+1, 0)
			} else if _, err := fmt.Sscanf(filter, "created_at_i<%d", &seconds); err == nil {
				to = time.Unix(seconds-1, 0)
			}
		}
		hits := search(r.FormValue("query"), from, to, func(i int) object {
			return object{"objectID": fmt.Sprint(i + 1), "title": stories[i].title, "url": link(i), "points": 5, "created_at_i": published(i).Unix()}
		})
		return http.StatusOK, object{"hits": hits, "nbHits": len(hits)}
	}
	return routes(map[string]func(*http.Request) (int, any){"/api/v1/search": handle, "/api/v1/search_by_date": handle})
}

var gdeltTerm = regexp.MustCompile(`"[^"]*"|\S+`)

func gdelt() http.Handler {
	return routes(map[string]func(*http.Request) (int, any){
		"/api/v2/doc/doc": func(r *http.Request) (int, any) {
			if r.FormValue("query") == "" || r.FormValue("mode") != "artlist" || r.FormValue("format") != "json" {
				return http.StatusOK, "The query is not valid."
			}
			for _, term := range gdeltTerm.FindAllString(r.FormValue("query"), -1) {
				if term[0] == '"' && len(term) < len(`"short"`) {
					return http.StatusOK, "The specified phrase is too short."
				} else if len(term) < 3 && term != "OR" {
					return http.StatusOK, "Your search contained a keyword that was too short."
				}
			}
			from, _ := time.Parse("20060102150405", r.FormValue("startdatetime"))
			to, _ := time.Parse("20060102150405", r.FormValue("enddatetime"))
			articles := search(r.FormValue("query"), from, to, func(i int) object {
				return object{
					"url": link(i), "title": stories[i].title, "seendate": published(i).Format("20060102T150405Z"),
					"domain": stories[i].domain, "language": "English",
				}
			})
			if len(articles) == 0 {
				return http.StatusOK, object{}
			}
			return http.StatusOK, object{"articles": articles}
		},
	})
}

func newsAPI() http.Handler {
	return routes(map[string]func(*http.Request) (int, any){
		"/v2/everything": func(r *http.Request) (int, any) {
			if r.Header.Get("X-Api-Key") != NewsAPIKey {
				return http.StatusUnauthorized, object{"status": "error", "code": "apiKeyInvalid", "message": "The key is not valid."}
			}
			from, _ := time.Parse(time.RFC3339, r.FormValue("from"))
			to, _ := time.Parse(time.RFC3339, r.FormValue("to"))
			articles := search(r.FormValue("q"), from, to, func(i int) object {
				return object{"source": object{"name": stories[i].domain}, "title": stories[i].title, "url": link(i), "publishedAt": published(i)}
			})
			if r.FormValue("language") == "" { // The default is every language.
				articles = append(articles, object{"title": "Neues über " + r.FormValue("q"), "url": "https://blatt.example/1", "publishedAt": published(0)})
			}
			return http.StatusOK, object{"status": "ok", "totalResults": len(articles), "articles": articles}
		},
	})
}

func rss() http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/rss+xml; charset=utf-8")
		fmt.Fprint(w, `<?xml version="1.0"?><rss version="2.0"><channel><title>Example Wire</title><link>https://wire.example</link>`)
		for i, s := range stories {
			if s.inFeed {
				fmt.Fprintf(w, "<item><title>%s</title><link>%s</link><pubDate>%s</pubDate></item>",
					html.EscapeString(s.title), link(i), published(i).Format(http.TimeFormat))
			}
		}
		fmt.Fprint(w, "</channel></rss>")
	})
}
