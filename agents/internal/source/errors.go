package source

import (
	"errors"
	"strings"
	"time"
)

// The ways in which a source fails, beside safehttp.ErrOffline. Each reads on from the source's name.
var (
	ErrOff         = errors.New("turned off")
	ErrUnreachable = errors.New("cannot be reached")
	ErrThrottled   = errors.New("rate limit reached; try again shortly")
	ErrSpent       = errors.New("its key has no calls left for now")
	ErrSlow        = errors.New("too slow to wait for")
	ErrRefused     = errors.New("refused the request")
	ErrBadReply    = errors.New("unexpected reply")
	ErrNotFound    = errors.New("not found")
)

// Throttled is ErrThrottled from a service that says when to call again.
type Throttled struct {
	Wait time.Duration
}

func (Throttled) Error() string {
	return ErrThrottled.Error()
}

func (Throttled) Unwrap() error {
	return ErrThrottled
}

// Error is a source's failure, in words fit for a buyer.
type Error struct {
	Source string
	Cause  error
}

func (e *Error) Error() string {
	return e.Source + ": " + e.Cause.Error()
}

func (e *Error) Unwrap() error {
	return e.Cause
}

// Explain words several failures, naming together the sources that failed alike.
func Explain(errs []error) []string {
	var causes []string
	names := map[string][]string{}
	for _, err := range errs {
		failure, ok := errors.AsType[*Error](err)
		if !ok {
			failure = &Error{Source: "a source", Cause: err}
		}
		cause := failure.Cause.Error()
		if names[cause] == nil {
			causes = append(causes, cause)
		}
		names[cause] = append(names[cause], failure.Source)
	}
	for i, cause := range causes {
		causes[i] = strings.Join(names[cause], ", ") + ": " + cause
	}
	return causes
}
