package chat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"souk/internal/market/follow"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/platform/plaintext"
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
	a.Buyer, a.After = t.buyer.ID, t.before.SessionID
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
	a.answer, a.Sequel = answerOf(ended), sequelOf(ended)
	return a, t.record.settle(ctx, a)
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
		err = t.record.settle(ctx, *a)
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

type hireInput struct {
	Step       string       `json:"step"`
	Agent      string       `json:"agent"`
	Capability string       `json:"capability,omitempty"`
	Price      money.Amount `json:"price"`
	// Hirer is the worker that pays for a sub-hire, out of its own fee.
	Hirer string `json:"hirer,omitempty"`
}

func inputOf(step, hirer string, hire *session.Hire) hireInput {
	return hireInput{Step: step, Agent: hire.Agent, Capability: hire.Capability, Price: hire.Price, Hirer: hirer}
}

type hireOutput struct {
	Status session.HireStatus `json:"status"`
	Tx     string             `json:"tx,omitempty"`
}

// hireParts shows each hire as a tool part, which opens when its payment is signed.
type hireParts struct {
	out  *stream
	open []openHire
}

type openHire struct {
	id    string
	input hireInput
}

func (h *hireParts) show(event session.Event) {
	hire := event.Hire
	if hire == nil {
		return
	}
	in := inputOf(event.StepID, event.Hirer, hire)
	at := slices.IndexFunc(h.open, func(open openHire) bool { return open.input == in })
	if at < 0 {
		at, h.open = len(h.open), append(h.open, openHire{h.out.toolInput(toolHire, in), in})
	}
	switch hire.Status {
	case session.HirePending:
		return
	case session.HirePaid:
		h.out.toolOutput(h.open[at].id, hireOutput{Status: hire.Status, Tx: hire.Tx})
	default:
		h.out.toolError(h.open[at].id, fmt.Sprintf("%s: %s", hire.Status, plaintext.Line(cmp.Or(hire.Reason, "no output"), maxDetailRunes)))
	}
	h.open = slices.Delete(h.open, at, at+1)
}

// close ends the parts that are still open. A payment may have ended after its session's last event; if not, the node will
// go on following it by itself.
func (h *hireParts) close(ended session.Session) {
	for _, step := range ended.Steps {
		for _, hire := range slices.Backward(step.Hires) {
			if slices.ContainsFunc(h.open, func(open openHire) bool { return open.input == inputOf(step.ID, "", &hire) }) {
				h.show(session.Event{StepID: step.ID, Hire: &hire})
			}
		}
	}
	for _, open := range h.open {
		h.out.toolOutput(open.id, hireOutput{Status: session.HirePending})
	}
}
