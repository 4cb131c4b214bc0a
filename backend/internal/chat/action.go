package chat

import "souk/internal/model/session"

// The tools. Move and say are named as the game's routes are.
const (
	toolMove       = "move"
	toolSay        = "say"
	toolLook       = "look"
	toolVocabulary = "vocabulary"
	toolAsk        = "ask_market"
	// toolHire is not chosen by the agent: it shows each hire that an ask leads to.
	toolHire = "hire"
)

// input is the arguments of any tool.
type input struct {
	Direction string `json:"direction,omitempty"`
	Steps     int    `json:"steps,omitempty"`
	Phrase    string `json:"phrase,omitempty"`
	Word      string `json:"word,omitempty"`
	Query     string `json:"query,omitempty"`
}

// call is something to do.
type call struct {
	Tool  string `json:"tool"`
	Input input  `json:"input"`
	// Taken is the suggestion that an ask takes.
	Taken *session.Suggested `json:"taken,omitempty"`
	// continues marks a move that goes on with the walk of the one before it.
	continues bool
}

// action is a call, with what came of it. The fields that have a name in JSON are stored.
type action struct {
	call
	Receipt *receipt `json:"receipt,omitempty"`
	Error   string   `json:"error,omitempty"`
	// Buyer is who asked the market.
	Buyer string `json:"buyer,omitempty"`
	// Session is the ask's own, once the market has accepted it.
	Session string `json:"session,omitempty"`
	// After is the session that the ask follows up.
	After    string   `json:"after,omitempty"`
	FollowUp followUp `json:"sequel,omitzero"`

	// position is the action's place in its message's record.
	position       int
	characterState *characterState
	vocabulary     *vocabulary
	answer         *answer
}

// output is nil for an action that failed.
func (a action) output() any {
	switch {
	case a.Receipt != nil:
		return a.Receipt
	case a.characterState != nil:
		return a.characterState
	case a.vocabulary != nil:
		return a.vocabulary
	case a.answer != nil:
		return a.answer
	}
	return nil
}

// stopped says whether a move fell short, so that there is no use in going on that way.
func (a action) stopped() bool {
	return a.Receipt == nil || a.Receipt.Status == statusRejected || a.Receipt.Result.Error != ""
}

// declined says whether the market declined a query, as it does one that it cannot read.
func (a action) declined() bool {
	return a.answer != nil && a.answer.Status == session.Declined
}
