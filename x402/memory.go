package x402

import (
	"context"
	"errors"
	"sync"

	"souk/internal/platform/ctxsync"
)

const (
	maxOpenBytesInMemory   = 256 << 20
	maxClosedBytesInMemory = 64 << 20
	claimOverheadBytes     = 4 << 10
)

// memoryStore is the default ClaimStore. It forgets the oldest closed claims first, which is safe for the seller: the
// chain refuses their payments.
type memoryStore struct {
	ctxsync.KeyedMutex

	mu          sync.Mutex
	claims      map[string]Claim
	identifiers map[[2]string]bool
	closed      []string // Keys, oldest first.
	openBytes   int
	closedBytes int
}

func newMemoryStore() *memoryStore {
	return &memoryStore{claims: map[string]Claim{}, identifiers: map[[2]string]bool{}}
}

func (s *memoryStore) TryLock(ctx context.Context, key string) (unlock func(), err error) {
	ended, cancel := context.WithCancel(ctx)
	cancel()
	if unlock, err = s.Lock(ended, key); err != nil { // Lock takes a free key even with a cancelled context.
		return nil, ErrClaimLocked
	}
	return unlock, nil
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
	if s.openBytes >= maxOpenBytesInMemory {
		return errors.New("x402: too many payments are unresolved; is Paywall.Run running?")
	}
	if s.identifiers[[2]string{claim.Payer, claim.Identifier}] {
		return ErrIdentifierTaken
	}
	s.keep(claim)
	return nil
}

func (s *memoryStore) Update(_ context.Context, claim Claim) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if claim.Closed && !s.claims[claim.Key].Closed {
		s.closed = append(s.closed, claim.Key)
	}
	s.forget(claim.Key)
	s.keep(claim)
	for s.closedBytes > maxClosedBytesInMemory && len(s.closed) > 1 {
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

func (s *memoryStore) keep(claim Claim) {
	s.claims[claim.Key] = claim
	if claim.Identifier != "" {
		s.identifiers[[2]string{claim.Payer, claim.Identifier}] = true
	}
	*s.tally(claim) += claim.size()
}

func (s *memoryStore) forget(key string) {
	if claim, ok := s.claims[key]; ok {
		delete(s.claims, key)
		delete(s.identifiers, [2]string{claim.Payer, claim.Identifier})
		*s.tally(claim) -= claim.size()
	}
}

func (s *memoryStore) tally(claim Claim) *int {
	if claim.Closed {
		return &s.closedBytes
	}
	return &s.openBytes
}

// Unclosed needs only one page, since the store is bounded.
func (s *memoryStore) Unclosed(context.Context, string) (keys []string, next string, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for key, claim := range s.claims {
		if !claim.Closed {
			keys = append(keys, key)
		}
	}
	return keys, "", nil
}

func (c Claim) size() int {
	size := claimOverheadBytes + len(c.Path) + len(c.Payment.Payload) + len(c.Data)
	if c.Reply != nil {
		size += len(c.Reply.Body)
	}
	return size
}
