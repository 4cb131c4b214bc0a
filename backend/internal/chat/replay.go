package chat

import (
	"context"
	"net/http"

	"souk/internal/model/wire"
)

// replay shows what earlier answers to the message did, without doing it again. A query's outcome comes from resume.
func (t *Turn) replay(ctx context.Context, resume func(context.Context, action) (action, error)) error {
	earlier, err := t.record.load(ctx)
	if err != nil {
		return err
	}
	for _, a := range earlier {
		id := t.out.toolInput(a.Tool, a.Input)
		if a.Tool == toolAsk {
			if a, err = resume(ctx, a); err != nil {
				return err
			}
		}
		t.showOutcome(id, a)
	}
	return nil
}

// review tells what earlier answers to the message did, and waits for the end of their query. It does nothing new, so a
// page may ask for it unbidden after a reload.
func (t *Turn) review(ctx context.Context) error {
	if err := t.replay(ctx, t.reviewQuery); err != nil || len(t.done) == 0 {
		return err
	}
	t.out.text(t.summary())
	return nil
}

func (t *Turn) reviewQuery(ctx context.Context, a action) (action, error) {
	switch {
	case t.buyer.Market == nil || a.Buyer != t.buyer.ID:
		return a, wire.Errorf(http.StatusForbidden, "only the API key that asked can see what came of this message")
	case a.Session == "":
		a.Error = "the turn ended before the market had answered; regenerating is safe"
		return a, nil
	}
	shown := hireParts{out: t.out}
	ended, err := t.buyer.Market.Follow(ctx, a.Session, 0, shown.show)
	shown.close(ended)
	a.answer = answerOf(ended)
	return a, err
}
