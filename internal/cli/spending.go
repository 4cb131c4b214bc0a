package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"

	"souk/internal/cli/client"
)

// spending is a command's request to spend. It may outlast the process that it was first sent to, so it has an
// idempotency key under which it can be sent again.
type spending struct {
	app *app
	key string
	// sent says that a node may have the request.
	sent bool
	// interrupted is closed at the first Ctrl-C after that.
	interrupted chan struct{}
}

func (a *app) newSpending(key string) *spending {
	return &spending{app: a, key: cmp.Or(key, rand.Text()), interrupted: make(chan struct{})}
}

// aboutToSend takes over Ctrl-C for the rest of the command, since ending there would leave the spending to go on unseen.
func (s *spending) aboutToSend() {
	if !s.sent {
		s.sent = true
		s.app.onInterrupt.Store(new(func() { close(s.interrupted) }))
	}
}

func (s *spending) wasInterrupted() bool {
	select {
	case <-s.interrupted:
		return true
	default:
		return false
	}
}

// whenInterrupted runs react at Ctrl-C, or at once if there has been one, unless ctx ends first.
func (s *spending) whenInterrupted(ctx context.Context, react func()) {
	go func() {
		select {
		case <-s.interrupted:
			react()
		case <-ctx.Done():
		}
	}()
}

// explain tells a user who has lost sight of the request how to get its result without paying twice.
func (s *spending) explain(err error) error {
	status := client.Status(err)
	if refused := status != 0 && status < http.StatusInternalServerError; err == nil || !s.sent || refused {
		return err
	}
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	return fmt.Errorf("%s. It may still go on and be paid for. To get its result without paying again, repeat the command with --id %q", err.Error(), s.key)
}
