package source

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"
)

// maxCached bounds each source's cache, whose keys strangers choose.
const maxCached = 128

// Reply is a source's answer, whatever its status.
type Reply struct {
	Status      int
	ContentType string
	Body        []byte
	At          time.Time
}

// Check fails for any status but 200.
func (r Reply) Check() error {
	switch r.Status {
	case http.StatusOK:
		return nil
	case http.StatusUnauthorized, http.StatusForbidden:
		return fmt.Errorf("%w (HTTP %d)", ErrRefused, r.Status)
	}
	return fmt.Errorf("%w: HTTP %d", ErrBadReply, r.Status)
}

// JSON decodes a successful reply. Raw control characters, which GDELT is known to send, read as spaces.
func (r Reply) JSON(into any) error {
	if err := r.Check(); err != nil {
		return err
	}
	body := bytes.Map(func(c rune) rune { return max(c, ' ') }, bytes.TrimPrefix(r.Body, []byte("\ufeff")))
	if json.Unmarshal(body, into) != nil {
		return fmt.Errorf("%w: not the JSON that was expected", ErrBadReply)
	}
	return nil
}

type cached struct {
	value   any
	err     error
	expires time.Time
}

// Fetch gets a path and parses the reply. Callers of one path share one call and then, for a while, its value, which
// they must not change. Of the failures only ErrNotFound is remembered. Every error is an *Error.
func Fetch[T any](ctx context.Context, s *Source, path string, parse func(Reply) (T, error)) (T, error) {
	result := s.share(ctx, path, func(reply Reply) (any, error) { return parse(reply) })
	if result.err != nil {
		return *new(T), s.Fail(result.err)
	}
	return result.value.(T), nil
}

func (s *Source) share(ctx context.Context, path string, parse func(Reply) (any, error)) cached {
	if s.off != nil {
		return cached{err: s.off}
	}
	done := s.calls.DoChan(path, func() (any, error) {
		if result, ok := s.cache.Get(path); ok && time.Now().Before(result.expires) {
			return result, nil
		}
		// Other jobs may be waiting on this call, so it outlives the one that began it.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), s.timeout)
		defer cancel()
		reply, err := s.call(ctx, path)
		if err != nil {
			return cached{err: err}, nil
		}
		result := cached{expires: reply.At.Add(s.keep)}
		if result.value, result.err = parse(reply); result.err == nil || errors.Is(result.err, ErrNotFound) {
			s.cache.Add(path, result)
		}
		s.pauseFor(result.err) // Some services throttle inside HTTP 200.
		return result, nil
	})
	select {
	case outcome := <-done:
		return outcome.Val.(cached)
	case <-ctx.Done():
		return cached{err: ErrSlow}
	}
}
