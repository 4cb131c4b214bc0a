package chat

import (
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"

	"souk/internal/model/session"
	"souk/internal/model/wire"
)

// followUp is what a later message needs of a query that has ended.
type followUp struct {
	// SessionID is set if the session can be followed up.
	SessionID   string               `json:"sessionId,omitempty"`
	Suggestions []session.Suggestion `json:"suggestions,omitempty"`
}

func followUpOf(ended session.Session) followUp {
	next := followUp{Suggestions: ended.Suggestions}
	if ended.InvitesFollowUp() {
		next.SessionID = ended.ID
	}
	return next
}

// findFollowUp finds the chat's latest query in the node's own records, since what a client says was done proves nothing.
// Suggestions hold only for the message that comes next.
func (t *Turn) findFollowUp(ctx context.Context) (followUp, error) {
	for back, key := range t.earlierKeys {
		earlier := record{db: t.agent.DB, turn: key}
		if err := earlier.findInOtherChats(ctx); err != nil {
			return followUp{}, err
		}
		actions, err := earlier.load(ctx)
		if err != nil {
			return followUp{}, err
		}
		switch at := slices.IndexFunc(actions, func(a action) bool { return a.Tool == toolAsk }); {
		case at < 0:
		case actions[at].Buyer != t.buyer.ID:
			return followUp{}, nil
		case back > 0:
			return followUp{SessionID: actions[at].FollowUp.SessionID}, nil
		default:
			return actions[at].FollowUp, nil
		}
	}
	return followUp{}, nil
}

var choice = regexp.MustCompile(`(?i)^(?:(?:option|number|no\.?) ?|#)?(\d{1,2})[.)!]?(?:,? please[.!]?)?$`)

// takeSuggestion answers a message that is only the number of a suggestion, and says whether it was one.
func (t *Turn) takeSuggestion(ctx context.Context) (bool, error) {
	match, offered := choice.FindStringSubmatch(t.talk.text), t.earlier.Suggestions
	if match == nil || len(offered) == 0 {
		return false, nil
	}
	number, _ := strconv.Atoi(match[1])
	if number < 1 || number > len(offered) {
		t.out.text(fmt.Sprintf("There is no suggestion %d, so I did nothing. Ask again to see them.", number))
		return true, nil
	}
	if !t.hasUsed(toolAsk) {
		taken := offered[number-1].Request
		if err := t.perform(ctx, call{Tool: toolAsk, Input: input{Query: taken.Query}, Taken: &taken}); err != nil {
			return true, err
		}
	}
	t.out.text(t.summary())
	return true, nil
}

// queryOf depends only on the stored action and the message, so a repeat is the same request.
func (t *Turn) queryOf(a action) wire.Query {
	if a.Taken != nil {
		return wire.QueryOf(*a.Taken)
	}
	return wire.Query{Query: a.Input.Query, Text: t.talk.document, After: a.After}
}
