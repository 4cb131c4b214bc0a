package plazaapi

import (
	"time"

	"souk/backend/internal/throttle"
)

// A roomful of players may share one address, so the bursts are large.
var (
	// This keeps a client that spawns in a loop from filling the plaza.
	newcomerLimit = throttle.Limit{What: "new characters from one address (send your secret to keep the one that you have)", Burst: 200, Every: 5 * time.Second}
	guessLimit    = throttle.Limit{What: "wrong passwords", Burst: 100, Every: 2 * time.Second}
)
