package chat

import (
	"context"
	"errors"

	"souk/internal/market/follow"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/model/wire"
)

// Market runs queries for one caller, under the node's rules for spending. Its refusals are of the type *wire.Error.
type Market interface {
	follow.Node
	Cancel(ctx context.Context, sessionID string) error
}

// Buyer is whom a turn hires for.
type Buyer struct {
	// ID is that of an API key, or "".
	ID string
	// Market is nil for a visitor, who may play and not hire.
	Market Market
}

// answer is how a query ended.
type answer struct {
	SessionID string         `json:"sessionId"`
	Status    session.Status `json:"status"`
	Answer    string         `json:"answer"`
	Spent     money.Amount   `json:"spent"`
	Held      money.Amount   `json:"held"`
	// Suggestions are taken by a message that has only the number of one, from 1.
	Suggestions []session.Suggestion `json:"suggestions,omitempty"`
}

const needsKey = "hiring needs an API key, as Authorization: Bearer KEY; the node's operator makes one with: souk keys create NAME"

// ask records the message's one query, and then runs it.
func (t *Turn) ask(ctx context.Context, a action) (action, error) {
	a.Buyer, a.After = t.buyer.ID, t.earlier.SessionID
	if t.buyer.Market != nil {
		if err := t.record.add(ctx, &a); err != nil {
			return a, err
		}
	}
	return t.buy(ctx, a)
}

// buy is idempotent: the query's idempotency key comes from the message.
func (t *Turn) buy(ctx context.Context, a action) (action, error) {
	switch {
	case t.buyer.Market == nil:
		a.Error = needsKey
		return a, nil
	case a.Buyer != t.buyer.ID:
		a.Error = "this message was put to the market under another API key; send it as a new message to hire again"
		return a, nil
	}
	ended, err := session.RunAfresh("chat-"+t.record.turn, func(key string) (session.Session, error) { return t.query(ctx, key, &a) })
	if refusal, ok := errors.AsType[*wire.Error](err); ok && ctx.Err() == nil {
		a.Error = refusal.Message
		return a, nil
	} else if err != nil {
		return a, err
	}
	a.answer, a.FollowUp = answerOf(ended), followUpOf(ended)
	return a, t.record.update(ctx, a)
}

func answerOf(ended session.Session) *answer {
	return &answer{
		SessionID: ended.ID, Status: ended.Status, Answer: ended.Answer, Spent: ended.Spent, Held: ended.Held, Suggestions: ended.Suggestions,
	}
}

// query records its session at once, so that a review finds it however the turn ends.
func (t *Turn) query(ctx context.Context, key string, a *action) (ended session.Session, err error) {
	market := t.buyer.Market
	follower, shown := follow.Follower{Key: key, Query: t.queryOf(*a)}, hireParts{out: t.out}
	if err = follower.Submit(ctx, market); err == nil && a.Session != follower.SessionID() {
		a.Session = follower.SessionID()
		err = t.record.update(ctx, *a)
	}
	if err == nil {
		ended, err = follower.Follow(ctx, market, shown.show)
	}
	shown.close(ended)
	if id := follower.SessionID(); id != "" && ctx.Err() != nil && !errors.Is(context.Cause(ctx), ErrShutdown) {
		if err := market.Cancel(context.WithoutCancel(ctx), id); err != nil {
			t.agent.Log.Error("the query of a stopped chat turn could not be cancelled", "error", err)
		}
	}
	return ended, err
}
