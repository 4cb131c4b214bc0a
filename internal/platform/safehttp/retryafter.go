package safehttp

import (
	"net/http"
	"strconv"
	"time"
)

// RetryAfter reads the header of that name, in seconds or as a date. It gives 0 if there is none.
func RetryAfter(header http.Header) time.Duration {
	value := header.Get("Retry-After")
	if seconds, err := strconv.ParseUint(value, 10, 32); err == nil {
		return time.Duration(seconds) * time.Second
	}
	if until, err := http.ParseTime(value); err == nil {
		return max(time.Until(until), 0)
	}
	return 0
}
