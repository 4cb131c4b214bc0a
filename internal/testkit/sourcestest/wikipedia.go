package sourcestest

import (
	"net/http"
	"strings"
)

// articles are in the order of a search's results, where the page that a reader wants is not the first.
var articles = []struct{ title, kind, extract string }{
	{"Stellar", "disambiguation", "Stellar may refer to:"},
	{"Stellar evolution", "standard", "Stellar evolution is how a star changes as it ages."},
	{"Stellar (payment network)", "standard", "Stellar is an open payment network that moves money across borders. " +
		"Its own currency is the lumen. The network began in 2014. Validators agree on each ledger in about five seconds. " +
		"Contracts on Stellar run on a platform called Soroban."},
	{"Mercury", "disambiguation", "Mercury most commonly refers to:"},
	{"Mercury (planet)", "standard", "Mercury is the planet nearest to the Sun. It has no moons."},
	{"World War II", "standard", "World War II was a global conflict. It lasted from 1939 to 1945."},
	{"Bitcoin", "standard", "Bitcoin is a cryptocurrency with no central issuer. Miners add its transactions to a public ledger."},
	{"Ada Lovelace", "standard", "Ada Lovelace was an English mathematician. She wrote notes on the Analytical Engine in 1843. " +
		"The notes hold an early computer program."},
}

var (
	redirects = map[string]string{"WW2": "World War II"}
	// descriptions are null for the other pages.
	descriptions = map[string]any{"Mercury": "Topics referred to by the same term"}
)

func key(title string) string {
	return strings.ReplaceAll(title, " ", "_")
}

func wikipedia() http.Handler {
	mux := routes(map[string]func(*http.Request) (int, any){
		"/w/rest.php/v1/search/page": func(r *http.Request) (int, any) {
			pages := []object{}
			for i, article := range articles {
				matches := true
				for word := range strings.FieldsSeq(strings.ToLower(r.FormValue("q"))) {
					matches = matches && strings.Contains(strings.ToLower(article.extract), word)
				}
				var alias any
				if name := strings.ToUpper(r.FormValue("q")); redirects[name] == article.title {
					alias, matches = name, true
				}
				if matches {
					pages = append(pages, object{
						"id": i + 1, "key": key(article.title), "title": article.title, "excerpt": article.extract,
						"matched_title": alias, "description": descriptions[article.title],
					})
				}
			}
			return http.StatusOK, object{"pages": pages}
		},
		"/api/rest_v1/page/summary/{key}": func(r *http.Request) (int, any) {
			for _, article := range articles {
				if key(article.title) == r.PathValue("key") {
					return http.StatusOK, object{"type": article.kind, "title": article.title, "extract": article.extract}
				}
			}
			return http.StatusNotFound, object{"title": "Not found."}
		},
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.UserAgent() == "" {
			http.Error(w, "Set a User-Agent.", http.StatusForbidden)
			return
		}
		mux.ServeHTTP(w, r)
	})
}
