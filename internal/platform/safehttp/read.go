package safehttp

import (
	"errors"
	"fmt"
	"io"
)

// ErrTooLarge reports a body beyond its limit.
var ErrTooLarge = errors.New("the body is too large")

// ReadAll reads a whole body of at most limit bytes.
func ReadAll(body io.Reader, limit int) ([]byte, error) {
	data, err := io.ReadAll(io.LimitReader(body, int64(limit)+1))
	if err != nil {
		return nil, err
	}
	if len(data) > limit {
		return nil, fmt.Errorf("%w: over %d bytes", ErrTooLarge, limit)
	}
	return data, nil
}
