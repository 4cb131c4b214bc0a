package arenaapi

import (
	"time"

	"souk/backend/internal/throttle"
)

// A burst of joins fills a third of the arenas, and a burst of calls is a whole match played with no pause.
var (
	joinLimit     = throttle.Limit{What: "joins from one address", Burst: 128, Every: 4 * time.Second}
	callLimit     = throttle.Limit{What: "MCP requests with one key", Burst: 200, Every: 100 * time.Millisecond}
	wrongKeyLimit = throttle.Limit{What: "wrong keys from one address", Burst: 30, Every: time.Second}
	passwordLimit = throttle.Limit{What: "registrations and logins from one address", Burst: 20, Every: 3 * time.Second}
	// An address reaches its limit long before the account does, so one address cannot lock the owner out.
	guessLimit   = throttle.Limit{What: "logins to one account from one address", Burst: 8, Every: 15 * time.Second}
	accountLimit = throttle.Limit{What: "logins to one account", Burst: 40, Every: 5 * time.Second}
)
