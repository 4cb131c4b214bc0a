// Package chat is the agent that people talk to. A turn plays a character through a plaza's HTTP API, hires from the
// market, and is told as an AI SDK UI message stream.
package chat

import (
	"context"
	"log/slog"
	"net/http"
	"regexp"

	"souk/internal/model/wire"
	"souk/internal/platform/ctxsync"
	"souk/internal/platform/llm"
	"souk/internal/platform/store"
)

// Agent is safe for concurrent use once its fields are set.
type Agent struct {
	DB    *store.DB
	Games Games
	// Model is nil if the rules decide.
	Model *llm.Model
	Log   *slog.Logger

	answering ctxsync.KeyedMutex
}

// ModelName says what decides the agent's actions.
func (a *Agent) ModelName() string {
	if a.Model == nil {
		return "rules"
	}
	return a.Model.Name()
}

// Connection is a character, with what its player needs to come back to it.
type Connection struct {
	PlayerID string `json:"player_id"`
	Name     string `json:"name"`
	Secret   string `json:"secret"`
	GameURL  string `json:"game_url"`
}

var validName = regexp.MustCompile(`^[A-Za-z0-9_-]{1,24}$`)

// Connect creates a character, or claims the one whose secret the login has.
func (a *Agent) Connect(ctx context.Context, login Login) (Connection, error) {
	game, err := a.Games.open(login)
	if err != nil {
		return Connection{}, err
	}
	if login.Secret == "" && !validName.MatchString(login.Name) {
		return Connection{}, wire.Errorf(http.StatusUnprocessableEntity,
			"a new character needs a name of 1 to 24 letters, digits, _ or -, in X-Player-Name")
	}
	return game.connect(ctx)
}

// Begin makes the checks that can refuse a turn outright. It spends nothing, and moves nobody.
func (a *Agent) Begin(ctx context.Context, login Login, request Request, buyer Buyer) (*Turn, error) {
	talk, err := request.conversation(login)
	if err != nil {
		return nil, err
	}
	turn := &Turn{agent: a, buyer: buyer, talk: talk, reviewing: request.Trigger == review}
	owner := "caller " + buyer.ID
	if login.GameURL != "" || login.Secret != "" {
		game, err := a.Games.open(login)
		if err != nil {
			return nil, err
		}
		if login.Secret != "" {
			if turn.player, err = game.enter(ctx); err != nil {
				return nil, err
			}
			owner = "player " + login.Secret
		}
	}
	turn.record = record{db: a.DB, turn: talk.key(owner)}
	for _, earlier := range talk.asked {
		turn.earlierKeys = append(turn.earlierKeys, earlier.key(owner))
	}
	if request.Trigger == regenerate || turn.reviewing {
		err = turn.record.findInOtherChats(ctx)
	}
	return turn, err
}
