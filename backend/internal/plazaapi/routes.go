package plazaapi

import (
	"context"
	"errors"
	"net/http"
	"strings"
	"sync"

	"github.com/stellar/go-stellar-sdk/keypair"
	"github.com/swaggest/swgui/v5emb"

	"souk/internal/games/plaza"
	"souk/internal/model/wire"
)

// Prefix starts the path of every route.
const Prefix = "/game/controls/"

// Spawned is the reply to a spawn.
type Spawned struct {
	plaza.Receipt
	PlayerID string `json:"player_id"`
	Name     string `json:"name"`
	Secret   string `json:"secret"`
	// Round is the name of the world, under /world/.
	Round string `json:"round"`
}

// Vocabulary is all that can be said.
type Vocabulary struct {
	Version int      `json:"version"`
	Phrases []string `json:"phrases"`
	Words   []string `json:"words"`
}

// control is one endpoint under Prefix.
type control struct {
	method string
	serve  func(*Game, http.ResponseWriter, *http.Request) error
}

var controls = map[string]control{
	"spawn":        {http.MethodPost, (*Game).spawn},
	"move":         {http.MethodPost, (*Game).move},
	"say":          {http.MethodPost, (*Game).say},
	"vocabulary":   {http.MethodGet, (*Game).serveVocabulary},
	"screenshot":   {http.MethodGet, (*Game).screenshot},
	"openapi.json": {http.MethodGet, (*Game).serveOpenAPI},
	"docs":         {http.MethodGet, (*Game).serveDocs},
}

// ServeHTTP answers every path under Prefix, so that a wrong path or method is refused in the plaza's own format.
func (g *Game) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	w.Header().Set("X-Game-Round", g.round.Load().Name())
	name := strings.TrimPrefix(r.URL.Path, Prefix)
	if strings.HasPrefix(name, "docs/") {
		name = "docs"
	}
	switch control, known := controls[name]; {
	case !known:
		Refuse(w, http.StatusNotFound, noSuchRoute)
	case r.Method != control.method && (control.method != http.MethodGet || r.Method != http.MethodHead):
		w.Header().Set("Allow", control.method)
		Refuse(w, http.StatusMethodNotAllowed, "this route takes "+control.method)
	default:
		if err := control.serve(g, w, r); err != nil {
			g.fail(w, r, err)
		}
	}
}

func (g *Game) spawn(w http.ResponseWriter, r *http.Request) (err error) {
	var (
		params plaza.Spawn
		player *keypair.Full
	)
	secret, isNew := wire.Bearer(r), r.Header.Get("Authorization") == ""
	if isNew {
		player, secret, err = g.enrol(r, &params)
	} else {
		player, err = g.admit(r, &params)
	}
	if err != nil {
		return err
	}
	receipt, err := g.act(r.Context(), player, plaza.KindSpawn, params, 1)
	if err != nil && isNew {
		return errors.Join(err, g.players.Forget(context.WithoutCancel(r.Context()), player.Address()))
	} else if err != nil {
		return err
	}
	current := g.round.Load()
	spawned := Spawned{Receipt: receipt, PlayerID: player.Address(), Secret: secret, Round: current.Name()}
	current.View(func(s *plaza.State) { spawned.Name = s.Characters[spawned.PlayerID].Name })
	wire.WriteJSON(w, statusOf(receipt), spawned)
	return nil
}

func (g *Game) move(w http.ResponseWriter, r *http.Request) error {
	params := plaza.Move{Steps: 1}
	player, err := g.admit(r, &params)
	if err != nil {
		return err
	}
	return g.actAndReply(w, r, player, plaza.KindMove, params, int(params.Steps))
}

func (g *Game) say(w http.ResponseWriter, r *http.Request) error {
	var params plaza.Say
	player, err := g.admit(r, &params)
	if err != nil {
		return err
	}
	return g.actAndReply(w, r, player, plaza.KindSay, params, 1)
}

func (g *Game) actAndReply(w http.ResponseWriter, r *http.Request, player *keypair.Full, kind string, params any, ticks int) error {
	receipt, err := g.act(r.Context(), player, kind, params, ticks)
	if err != nil {
		return err
	}
	wire.WriteJSON(w, statusOf(receipt), receipt)
	return nil
}

func statusOf(receipt plaza.Receipt) int {
	if receipt.Status == statusPending {
		return http.StatusAccepted
	}
	return http.StatusOK
}

func (*Game) serveVocabulary(w http.ResponseWriter, _ *http.Request) error {
	wire.WriteJSON(w, http.StatusOK, Vocabulary{Version: plaza.Rules.Version, Phrases: plaza.Phrases, Words: plaza.Words})
	return nil
}

var docs = sync.OnceValue(func() http.Handler { return v5emb.New("The plaza", Prefix+"openapi.json", Prefix+"docs/") })

func (*Game) serveDocs(w http.ResponseWriter, r *http.Request) error {
	docs().ServeHTTP(&problemWriter{ResponseWriter: w}, r)
	return nil
}
