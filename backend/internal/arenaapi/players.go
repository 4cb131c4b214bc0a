package arenaapi

import (
	"sync"
	"time"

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
	// lastUsed is under the lock of the players.
	lastUsed time.Time

	// mu is held from reading the tools until the server has them, so an older list cannot replace a newer.
	mu     sync.Mutex
	listed []string
}

// players is only a cache: a seat that is dropped from it gets a new server with its next request.
type players struct {
	mu      sync.Mutex
	byActor map[string]*player
}

func (ps *players) find(actor string) *player {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	return ps.byActor[actor]
}

func (ps *players) use(seat arenahost.Player, create func(arenahost.Player) *player) *player {
	ps.mu.Lock()
	defer ps.mu.Unlock()
	p := ps.byActor[seat.Actor()]
	if p == nil {
		if len(ps.byActor) >= maxPlayers {
			ps.dropIdlest()
		}
		p = create(seat)
		ps.byActor[seat.Actor()] = p
	}
	p.lastUsed = time.Now()
	return p
}

func (ps *players) dropIdlest() {
	var idlest *player
	for _, p := range ps.byActor {
		if idlest == nil || p.lastUsed.Before(idlest.lastUsed) {
			idlest = p
		}
	}
	delete(ps.byActor, idlest.Actor())
	for session := range idlest.server.Sessions() { // They would hear of no more changes.
		go func() { _ = session.Close() }()
	}
}
