package session

import (
	"testing"
	"time"
)

func TestOnlyAnEarlierCancellationThatPaidNothingIsRunAfresh(t *testing.T) {
	earlier, later := time.Now().Add(-time.Minute), time.Now().Add(time.Minute)
	for name, c := range map[string]struct {
		ended Session
		runs  int
	}{
		"unpaid, time after time": {Session{Status: Cancelled, CreatedAt: earlier}, 1 + maxReruns},
		"paid":                    {Session{Status: Cancelled, CreatedAt: earlier, Spent: 1}, 1},
		"in flight":               {Session{Status: Cancelled, CreatedAt: earlier, Held: 1}, 1},
		"this call's own":         {Session{Status: Cancelled, CreatedAt: later}, 1},
		"failed":                  {Session{Status: Failed, CreatedAt: earlier}, 1},
	} {
		keys := map[string]int{}
		for range 2 {
			_, _ = RunAfresh("k", func(key string) (Session, error) {
				keys[key]++
				return c.ended, CheckKey(key)
			})
		}
		if len(keys) != c.runs || keys["k"] != 2 {
			t.Errorf("%s: two calls used %v, want the same %d keys", name, keys, c.runs)
		}
	}
}
