package store

import (
	"time"
)

// Millis is a time as the database holds it. Zero is no time.
type Millis int64

// Now is the present time.
func Now() Millis {
	return Millis(time.Now().UnixMilli())
}

// Add moves a time.
func (m Millis) Add(d time.Duration) Millis {
	return m + Millis(d.Milliseconds())
}

// Time converts to UTC.
func (m Millis) Time() time.Time {
	if m == 0 {
		return time.Time{}
	}
	return time.UnixMilli(int64(m)).UTC()
}
