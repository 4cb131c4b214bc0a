package mcphttp

import (
	"crypto/rand"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// session is what we keep beside one of the SDK's, whose own timeout would close a client that only listens.
type session struct {
	caller    string
	server    *mcp.Server
	plainJSON bool

	// id is a placeholder until the SDK has named the session, and sdk is nil until then.
	id       string
	sdk      *mcp.ServerSession
	requests int
	lastUsed time.Time
	expiry   *time.Timer
}

type sessions struct {
	limits Limits

	mu   sync.Mutex
	byID map[string]*session
}

// reserve makes room for a new session, and enters it.
func (s *sessions) reserve(opened *session) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.byID) >= s.limits.Sessions {
		victim := s.leastMissed()
		if victim == nil {
			return false
		}
		s.close(victim)
	}
	opened.id, opened.requests = rand.Text(), 1
	s.byID[opened.id] = opened
	return true
}

// leastMissed is the longest idle session of the caller who has the most, so that one caller's flood costs no one else.
func (s *sessions) leastMissed() (victim *session) {
	held := map[string]int{}
	for _, one := range s.byID {
		held[one.caller]++
	}
	for _, one := range s.byID {
		if one.requests == 0 && (victim == nil || held[one.caller] > held[victim.caller] ||
			held[one.caller] == held[victim.caller] && one.lastUsed.Before(victim.lastUsed)) {
			victim = one
		}
	}
	return victim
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

// enter finds a caller's session, and keeps it from being closed until leave.
func (s *sessions) enter(id, caller string) *session {
	s.mu.Lock()
	defer s.mu.Unlock()
	found := s.byID[id]
	if found == nil || found.caller != caller {
		return nil
	}
	found.requests++
	return found
}

func (s *sessions) leave(left *session, deleted bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	left.requests--
	left.lastUsed = time.Now()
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
	if idle.requests == 0 && time.Since(idle.lastUsed) >= s.limits.Idle {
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
	if sdk := ended.sdk; sdk != nil {
		go func() { _ = sdk.Close() }() // It waits for calls whose client has gone.
	}
}
