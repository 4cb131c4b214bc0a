package chat

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"

	"souk/internal/model/wire"
	"souk/internal/platform/ctxsync"
	"souk/internal/platform/safehttp"
)

// ErrShutdown is the cause with which to end a turn when the node stops. Its query then goes on after a restart, where
// any other end of a turn cancels it.
var ErrShutdown = wire.Errorf(http.StatusServiceUnavailable, "the node is stopping; regenerate this answer once it is back")

// Turn is the answering of one message.
type Turn struct {
	agent *Agent
	buyer Buyer
	talk  conversation
	// player is nil in a chat with the market alone.
	player *player
	record record
	out    *stream
	// earlierKeys name the records of the user's messages before this one, the latest first.
	earlierKeys []string
	// earlier is what the chat's latest query left for this message.
	earlier followUp

	// reviewing says that the turn only tells what was done before.
	reviewing bool

	done []action
	// repeated says that an earlier answer to the same message has already acted.
	repeated bool
	// gameFailed says that the game cannot be played for now.
	gameFailed bool
}

// Run does the turn and writes its stream. The end of ctx, or of the reader, stops it.
func (t *Turn) Run(ctx context.Context, to Sink) {
	ctx, stop := context.WithCancel(ctx)
	t.out = startStream(to, stop, t.talk.continued.ID)
	var keepingAlive sync.WaitGroup
	keepingAlive.Go(func() {
		for ctxsync.Sleep(ctx, safehttp.KeepAliveEvery) == nil {
			t.out.keepAlive()
		}
	})
	failure := t.explain(ctx, t.answer(ctx))
	stop()
	keepingAlive.Wait()
	t.out.finish(failure)
}

func (t *Turn) explain(ctx context.Context, err error) string {
	if err == nil {
		return ""
	}
	if ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	if refusal, ok := errors.AsType[*wire.Error](err); ok {
		return refusal.Message
	}
	if ctx.Err() != nil {
		return "the turn was stopped"
	}
	t.agent.Log.Error("a chat turn failed", "error", err)
	return wire.ErrFailed.Message
}

func (t *Turn) answer(ctx context.Context) error {
	if t.talk.continued.text() != "" { // The client has the answer, and would show it twice.
		return nil
	}
	unlock, err := t.agent.answering.Lock(ctx, t.record.turn)
	if err != nil {
		return err
	}
	defer unlock()
	if t.reviewing {
		return t.review(ctx)
	}
	if err := t.replay(ctx, t.buy); err != nil {
		return err
	}
	t.repeated = len(t.done) > 0
	if t.earlier, err = t.findFollowUp(ctx); err != nil {
		return err
	}
	if taken, err := t.takeSuggestion(ctx); taken {
		return err
	}
	// A model costs its operator money, so a caller needs either a key or a character.
	if t.agent.Model != nil && (t.buyer.Market != nil || t.player != nil) {
		err := t.followModel(ctx)
		failure, ok := errors.AsType[modelFailure](err)
		if !ok || ctx.Err() != nil {
			return err
		}
		t.out.text("The model failed (" + failure.Error() + "), so I am going by rules.")
	}
	return t.followRules(ctx)
}

// perform shows a call and its outcome. It gives an error only if the turn cannot go on.
func (t *Turn) perform(ctx context.Context, c call) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	id, a := t.out.toolInput(c.Tool, c.Input), action{call: c}
	switch {
	case c.Tool == toolAsk:
		a, err = t.ask(ctx, a)
	case t.player == nil:
		a.Error = "there is no character to play; log in to the plaza first"
		t.gameFailed = true
	case c.Tool == toolVocabulary:
		a.vocabulary = &t.player.vocabulary
	case c.Tool == toolLook:
		a = t.look(ctx, a)
	default:
		a, err = t.play(ctx, a)
	}
	if err == nil {
		t.showOutcome(id, a)
	}
	return err
}

func (t *Turn) showOutcome(id string, a action) {
	if a.Error != "" {
		t.out.toolError(id, a.Error)
	} else {
		t.out.toolOutput(id, a.output())
	}
	t.out.finishStep()
	t.done = append(t.done, a)
}

func (t *Turn) hasUsed(tool string) bool {
	return slices.ContainsFunc(t.done, func(a action) bool { return a.Tool == tool })
}

func (t *Turn) look(ctx context.Context, a action) action {
	seen, err := t.player.look(ctx)
	if err != nil {
		a.Error, t.gameFailed = err.Error(), true
		return a
	}
	a.characterState = &seen
	return a
}

// play records a move or a say before it is sent, so that not even a crash can make it happen twice.
func (t *Turn) play(ctx context.Context, a action) (action, error) {
	a.Error = "the game's answer was lost, so this may or may not have happened"
	if err := t.record.add(ctx, &a); err != nil {
		return a, err
	}
	receipt, err := t.player.act(ctx, a.call)
	refusal, _ := errors.AsType[*wire.Error](err)
	switch {
	case err == nil:
		a.Receipt, a.Error = receipt, ""
		return a, t.record.update(ctx, a)
	case errors.Is(err, errUnanswered):
		t.gameFailed = true
		return a, nil
	case refusal != nil && refusal.Status == http.StatusUnprocessableEntity:
		a.Error = refusal.Message
		return a, t.record.update(ctx, a)
	}
	a.Error, t.gameFailed = err.Error(), true
	return a, errors.Join(t.record.deleteLast(ctx), ctx.Err())
}
