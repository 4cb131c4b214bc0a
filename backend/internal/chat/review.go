package chat

import (
	"context"
	"net/http"

	"souk/internal/model/wire"
)

// review tells what earlier answers to the message did, and waits for the end of their query. It does nothing new, so a
// page may ask for it unbidden after a reload.
func (t *Turn) review(ctx context.Context) error {
	earlier, err := t.record.load(ctx)
	if err != nil || len(earlier) == 0 {
		return err
	}
	for _, a := range earlier {
		id := t.out.toolInput(a.Tool, a.Input)
		if a.Tool == toolAsk {
			if a, err = t.reviewQuery(ctx, a); err != nil {
				return err
			}
		}
		t.conclude(id, a)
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
