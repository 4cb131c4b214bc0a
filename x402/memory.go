package x402

import (
	"context"
	"errors"
	"sync"

	"souk/internal/keylock"
)

const (
	maxOpenInMemory        = 10_000
	maxClosedBytesInMemory = 64 << 20
	claimOverheadBytes     = 4 << 10
)

// memoryStore is the default ClaimStore. It forgets the oldest closed claims first, which is safe for the seller: the
// chain refuses their payments.
type memoryStore struct {
	keylock.Set

	mu          sync.Mutex
	claims      map[string]Claim
	identifiers map[[2]string]bool
	closed      []string
	closedBytes int
}

func newMemoryStore() *memoryStore {
	return &memoryStore{claims: map[string]Claim{}, identifiers: map[[2]string]bool{}}
}

func (s *memoryStore) Load(_ context.Context, key string) (Claim, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	claim, ok := s.claims[key]
	if !ok {
		return Claim{}, ErrNoClaim
	}
	return claim, nil
}

func (s *memoryStore) Create(_ context.Context, claim Claim) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.claims)-len(s.closed) >= maxOpenInMemory {
		return errors.New("x402: too many payments are unresolved; is Paywall.Reconcile being called?")
	}
	if claim.Identifier != "" {
		identifier := [2]string{claim.Payer, claim.Identifier}
		if s.identifiers[identifier] {
			return ErrIdentifierTaken
		}
		s.identifiers[identifier] = true
	}
	s.claims[claim.Key] = claim
	return nil
}

func (s *memoryStore) Update(_ context.Context, claim Claim) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if claim.Closed && !s.claims[claim.Key].Closed {
		s.closed = append(s.closed, claim.Key)
		s.closedBytes += claim.size()
	}
	s.claims[claim.Key] = claim
	for s.closedBytes > maxClosedBytesInMemory && len(s.closed) > 1 {
		s.closedBytes -= s.claims[s.closed[0]].size()
		s.forget(s.closed[0])
		s.closed = s.closed[1:]
	}
	return nil
}

func (s *memoryStore) Delete(_ context.Context, key string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forget(key)
	return nil
}

func (s *memoryStore) forget(key string) {
	claim := s.claims[key]
	delete(s.identifiers, [2]string{claim.Payer, claim.Identifier})
	delete(s.claims, key)
}

func (s *memoryStore) Unclosed(context.Context) ([]string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var keys []string
	for key, claim := range s.claims {
		if !claim.Closed {
			keys = append(keys, key)
		}
	}
	return keys, nil
}

func (c Claim) size() int {
	if c.Reply == nil {
		return claimOverheadBytes
	}
	return claimOverheadBytes + len(c.Reply.Body)
}
