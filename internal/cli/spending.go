package cli

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net/http"
	"sync"

	"souk/internal/model/wire"
)

// spending is a command's request to spend. It may outlast the process that it was first put to, so it has a key under
// which it can be put again.
type spending struct {
	app *app
	key string
	// sent says that a node may have the request.
	sent bool
	// interrupted is closed at the first Ctrl-C after that.
	interrupted chan struct{}
	listening   sync.Once
}

func (a *app) newSpending(key string) *spending {
	return &spending{app: a, key: cmp.Or(key, rand.Text()), interrupted: make(chan struct{})}
}

// aboutToSend takes over Ctrl-C for the rest of the command, since ending there would leave the spending to go on unseen.
func (s *spending) aboutToSend() {
	s.sent = true
	s.listening.Do(func() { s.app.takeInterrupt(func() { close(s.interrupted) }) })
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
	refusal, refused := errors.AsType[*wire.Error](err)
	if err == nil || !s.sent || refused && refusal.Status < http.StatusInternalServerError {
		return err
	}
	if errors.Is(err, context.Canceled) {
		err = errors.New("interrupted")
	}
	return fmt.Errorf("%s. It may still go on and be paid for. To get its result without paying again, repeat the command with --id %q", err.Error(), s.key)
}
