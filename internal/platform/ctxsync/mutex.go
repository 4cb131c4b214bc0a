package ctxsync

import (
	"context"
	"sync"
)

// KeyedMutex holds a lock only while someone has it or waits for it. The zero value is ready to use.
type KeyedMutex struct {
	mu   sync.Mutex
	held map[string]chan struct{}
}

// Lock waits until the key is free, and returns the function that frees it again.
func (s *KeyedMutex) Lock(ctx context.Context, key string) (unlock func(), err error) {
	for {
		freed, taken := s.take(key)
		if taken {
			return func() { s.free(key) }, nil
		}
		select {
		case <-freed:
		case <-ctx.Done():
			return nil, ctx.Err()
		}
	}
}

func (s *KeyedMutex) take(key string) (freed <-chan struct{}, taken bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if freed, busy := s.held[key]; busy {
		return freed, false
	}
	if s.held == nil {
		s.held = map[string]chan struct{}{}
	}
	s.held[key] = make(chan struct{})
	return nil, true
}

func (s *KeyedMutex) free(key string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	close(s.held[key])
	delete(s.held, key)
}
