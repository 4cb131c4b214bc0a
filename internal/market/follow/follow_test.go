package follow

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/testkit/expect"
)

// flakyNode has a session of three events, and goes away after each of them but the last.
type flakyNode struct{ submits int }

func (n *flakyNode) Submit(context.Context, string, wire.Query) (string, error) {
	n.submits++
	return "s", nil
}

func (*flakyNode) Follow(_ context.Context, id string, after int64, each func(session.Event)) (session.Session, error) {
	each(session.Event{ID: after + 1})
	if after+1 < 3 {
		return session.Session{}, errors.New("gone")
	}
	return session.Session{ID: id, Status: session.Done}, nil
}

func TestAFollowerResumesWithoutRepeating(t *testing.T) {
	var (
		node     flakyNode
		follower Follower
		seen     []int64
		ended    session.Session
	)
	for range 3 {
		ended, _ = follower.Follow(t.Context(), &node, func(event session.Event) { seen = append(seen, event.ID) })
	}
	expect.Equal(t, "submits", node.submits, 1)
	expect.Equal(t, "events", fmt.Sprint(seen), "[1 2 3]")
	expect.Equal(t, "status", ended.Status, session.Done)
}
