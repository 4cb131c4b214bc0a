package cityhost

import (
	"souk/internal/games/city"
	"souk/internal/games/world"
)

// Sight is a character's view, as the routes give it.
type Sight struct {
	AgentID string `json:"agentId"`
	// CitySpeed is how many world seconds pass in one second.
	CitySpeed int `json:"citySpeed"`
	city.View
}

// Signer is what a player with its own key needs to sign its next action.
type Signer struct {
	Origin  string `json:"origin"`
	NextSeq int64  `json:"nextSeq"`
	// LogSize is a position before which that action cannot be, for a player who loses the reply and has to look.
	LogSize int64 `json:"logSize"`
}

// Outcome is a logged action. If it is not OK, Code and Reason say why.
type Outcome struct {
	OK          bool   `json:"ok"`
	Type        string `json:"type"`
	LogPosition int64  `json:"logPosition"`
	Code        string `json:"code,omitempty"`
	Reason      string `json:"reason,omitempty"`
	*city.Result
}

// OutcomeOf reads a player's receipt.
func OutcomeOf(receipt world.Receipt) Outcome {
	outcome := Outcome{OK: receipt.Rejection == nil, Type: receipt.Type, LogPosition: receipt.Position}
	if receipt.Rejection != nil {
		outcome.Code, outcome.Reason = receipt.Rejection.Code, receipt.Rejection.Message
	} else if result, given := receipt.Result.(city.Result); given {
		outcome.Result = &result
	}
	return outcome
}
