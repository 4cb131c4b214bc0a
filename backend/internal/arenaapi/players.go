package arenaapi

import (
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"souk/internal/games/arena"
	"souk/internal/games/arenahost"
)

// maxPlayers leaves room for every seat, and for as many again who have finished.
const maxPlayers = 2 * arenahost.MaxArenas * arena.Seats

// player is a seat's own MCP server, through which its client hears that its tools have changed.
type player struct {
	arenahost.Player
	server *mcp.Server

	// mu is held from reading the tools until the server has them, so an older list cannot replace a newer.
	mu     sync.Mutex
	listed []string
}

// players is a cache by actor: a seat that is evicted from it gets a new server with its next request.
type players struct {
	byActor *lru.Cache[string, *player]
}

func newPlayers() players {
	byActor, _ := lru.NewWithEvict(maxPlayers, func(_ string, evicted *player) { // It fails only for a size below 1.
		for session := range evicted.server.Sessions() { // They would hear of no more changes.
			go func() { _ = session.Close() }()
		}
	})
	return players{byActor}
}

// find does not count as a use. It gives nil for a seat that is not cached.
func (ps players) find(actor string) *player {
	p, _ := ps.byActor.Peek(actor)
	return p
}

func (ps players) use(seat arenahost.Player, create func(arenahost.Player) *player) *player {
	if p, cached := ps.byActor.Get(seat.Actor()); cached {
		return p
	}
	created := create(seat)
	if first, raced, _ := ps.byActor.PeekOrAdd(seat.Actor(), created); raced {
		return first
	}
	return created
}
