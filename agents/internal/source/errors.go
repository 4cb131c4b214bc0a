package source

import (
	"errors"
	"strings"
	"sync"
)

// The ways in which a source fails, beside outbound.ErrOffline. Each reads on from the source's name.
var (
	ErrOff         = errors.New("turned off")
	ErrUnreachable = errors.New("cannot be reached")
	ErrThrottled   = errors.New("rate limit reached; try again shortly")
	ErrRefused     = errors.New("refused the request")
	ErrOdd         = errors.New("unexpected reply")
	ErrNotFound    = errors.New("not found")
)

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

// AskAll asks every source at once, and gives the answers and the failures, each in the sources' order.
func AskAll[S, T any](sources []S, ask func(S) (T, error)) (answers []T, failures []error) {
	values, errs := make([]T, len(sources)), make([]error, len(sources))
	var group sync.WaitGroup
	for i, s := range sources {
		group.Go(func() { values[i], errs[i] = ask(s) })
	}
	group.Wait()
	for i, err := range errs {
		if err != nil {
			failures = append(failures, err)
		} else {
			answers = append(answers, values[i])
		}
	}
	return answers, failures
}
