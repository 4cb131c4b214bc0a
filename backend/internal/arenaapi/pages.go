package arenaapi

import (
	"bytes"
	"embed"
	"net/http"
	"strings"
	"sync"
	"text/template"

	"souk/backend/internal/throttle"
	"souk/internal/games/arena"
	"souk/internal/games/arenahost"
)

//go:embed pages
var pageFiles embed.FS

var pages = sync.OnceValue(func() *template.Template {
	blank := template.New("").Option("missingkey=error").Funcs(template.FuncMap{"join": strings.Join})
	return template.Must(blank.ParseFS(pageFiles, "pages/*.md"))
})

// facts is what the pages quote, so that they cannot differ from the code.
type facts struct {
	URL, MCPURL, MapLegend                 string
	TurnSeconds, LobbySeconds, HoldSeconds float64
	Numbers                                map[string]int
	Tools                                  []arena.Tool
	Slots, Directions, HouseNames          []string
	Makes                                  []arena.Make
	Breeds                                 []arena.Breed
	Vocabulary                             []arena.Phrase
	Titles                                 []arena.Title
	Limits                                 []throttle.Limit
	// Tally and Live are called only by the page that shows them.
	Tally func() (arenahost.Tally, error)
	Live  func() []arenahost.Live
}

var numbers = map[string]int{
	"Seats": arena.Seats, "Size": arena.Size, "Centre": arena.Centre.X, "MaxHealth": arena.MaxHealth, "LastTurn": arena.LastTurn,
	"MissesToForfeit": arena.MissesToForfeit, "StormBegins": arena.StormBegins, "StormEvery": arena.StormEvery,
	"StormDamage": arena.StormDamage, "MailGuard": arena.MailGuard, "PromiseTurns": arena.PromiseTurns,
	"MaxWaitSeconds": arena.MaxWaitSeconds, "MaxTextLength": arena.MaxTextLength, "Version": arena.Rules.Version,
	"MaxRejections": arena.MaxRejections, "MinPassword": arenahost.MinPassword, "MaxPassword": arenahost.MaxPassword, "KeyHours": int(arenahost.KeyLife.Hours()),
}

func (a *api) page(name string) func(http.ResponseWriter, *http.Request) error {
	return func(w http.ResponseWriter, r *http.Request) error {
		var text bytes.Buffer
		err := pages().ExecuteTemplate(&text, name, facts{
			URL: a.urlFor(r), MCPURL: a.urlFor(r) + mcpPath, MapLegend: arenahost.MapLegend,
			TurnSeconds: a.Host.Turn().Seconds(), LobbySeconds: a.Host.Lobby().Seconds(), HoldSeconds: a.Host.Hold().Seconds(), Numbers: numbers,
			Tools: arena.Catalogue, Slots: arena.Slots, Directions: arena.Directions, HouseNames: arena.HouseNames, Makes: arena.Makes, Breeds: arena.Breeds,
			Vocabulary: arena.Vocabulary, Titles: arena.Titles,
			Limits: []throttle.Limit{joinLimit, callLimit, wrongKeyLimit, passwordLimit, guessLimit, accountLimit},
			Tally:  func() (arenahost.Tally, error) { return a.Host.Tally(r.Context()) }, Live: a.Host.Live,
		})
		if err == nil {
			w.Header().Set("Content-Type", "text/markdown; charset=utf-8")
			w.Header().Set("Content-Security-Policy", "default-src 'none'")
			_, _ = text.WriteTo(w) // It fails only if the caller has gone.
		}
		return err
	}
}
