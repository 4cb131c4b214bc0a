package session

import (
	"crypto/sha256"
	"fmt"
	"time"
)

// maxReruns bounds how often one request can be cancelled before it has paid, and be begun again.
const maxReruns = 10

// RunAfresh serves clients that cancel a request and then repeat it, as after a timeout. It runs the request under its
// key; if that gives an earlier session that was cancelled with nothing paid, it goes on under a key derived from it.
// Every repeat derives the same keys, so at most one of the sessions pays.
func RunAfresh(key string, run func(key string) (Session, error)) (Session, error) {
	began := time.Now().Truncate(time.Millisecond) // As a session's times are.
	for reruns := 0; ; reruns++ {
		ended, err := run(key)
		abandoned := ended.Status == Cancelled && ended.Spent+ended.Held == 0 && ended.CreatedAt.Before(began)
		if err != nil || !abandoned || reruns == maxReruns {
			return ended, err
		}
		key = fmt.Sprintf("rerun-%x", sha256.Sum256([]byte(key)))
	}
}
