package mcphttp

import (
	"cmp"
	"crypto/rand"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// session is what we keep beside one of the SDK's, whose own timeout would close a client that only listens.
// A subscription, which is how a client with no session listens, counts as a session too.
type session struct {
	caller    string
	server    *mcp.Server
	plainJSON bool
	// hangUp is set for a subscription.
	hangUp func()

	// id is a placeholder until the SDK has named the session, and sdk is nil until then.
	id  string
	sdk *mcp.ServerSession
	// calls are the requests that wait for an answer. streams only listen, and may do so for ever.
	calls, streams int
	lastUsed       time.Time
	expiry         *time.Timer
}

// count adds to the session's open requests.
func (s *session) count(listening bool, change int) {
	if listening {
		s.streams += change
	} else {
		s.calls += change
	}
	s.lastUsed = time.Now()
}

type sessions struct {
	limits Limits

	mu   sync.Mutex
	byID map[string]*session
}

// reserve makes room for a new session, and enters it.
func (s *sessions) reserve(opened *session, listening bool) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.byID) >= s.limits.Sessions {
		victim := s.pickEviction()
		if victim == nil {
			return false
		}
		s.close(victim)
	}
	opened.id = rand.Text()
	opened.count(listening, 1)
	s.byID[opened.id] = opened
	return true
}

// pickEviction chooses among the sessions with no call in progress, from the caller who has the most, so that one
// caller's flood evicts no one else. It prefers one that is not listening, and then the least recently used.
func (s *sessions) pickEviction() *session {
	held := map[string]int{}
	var idle []*session
	for _, one := range s.byID {
		held[one.caller]++
		if one.calls == 0 {
			idle = append(idle, one)
		}
	}
	if len(idle) == 0 {
		return nil
	}
	return slices.MinFunc(idle, func(a, b *session) int {
		return cmp.Or(cmp.Compare(held[b.caller], held[a.caller]), cmp.Compare(a.streams, b.streams), a.lastUsed.Compare(b.lastUsed))
	})
}

// name files a reserved session under the SDK's id, if it was given one.
func (s *sessions) name(opened *session, id string) {
	for connected := range opened.server.Sessions() {
		if id != "" && connected.ID() == id && connected.InitializeParams() != nil {
			s.mu.Lock()
			defer s.mu.Unlock()
			delete(s.byID, opened.id)
			opened.id, opened.sdk = id, connected
			s.byID[id] = opened
			return
		}
	}
}

// enter finds a caller's session, and keeps it from expiring until leave.
func (s *sessions) enter(id, caller string, listening bool) *session {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := s.byID[id]
	if found == nil || found.caller != caller {
		return nil
	}
	found.count(listening, 1)
	return found
}

func (s *sessions) leave(left *session, listening, deleted bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	left.count(listening, -1)
	switch {
	case deleted || left.sdk == nil || s.byID[left.id] == nil:
		s.close(left)
	case left.expiry == nil:
		left.expiry = time.AfterFunc(s.limits.Idle, func() { s.expire(left) })
	default:
		left.expiry.Reset(s.limits.Idle)
	}
}

func (s *sessions) expire(idle *session) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if idle.calls+idle.streams == 0 && time.Since(idle.lastUsed) >= s.limits.Idle {
		s.close(idle)
	}
}

func (s *sessions) closeAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, one := range s.byID {
		s.close(one)
	}
}

func (s *sessions) close(ended *session) {
	delete(s.byID, ended.id)
	if ended.expiry != nil {
		ended.expiry.Stop()
	}
	if ended.hangUp != nil {
		ended.hangUp()
	}
	if sdk := ended.sdk; sdk != nil {
		go func() { _ = sdk.Close() }() // It waits for calls whose client has gone.
	}
}
