package buyer

import (
	"encoding/json"
	"math"
	"time"

	"souk/internal/platform/plaintext"
	"souk/x402"
)

const (
	// UsualJob is the time that a job has when its offer states none.
	UsualJob = 25 * time.Second
	// LongestExactJob is the most time that a job paid by the exact scheme may take. Its signed payment has to outlive it,
	// and a buyer must have time left to hire someone else.
	LongestExactJob = 2 * time.Minute
	// settleTime is what a seller has beyond its time limit, to verify and settle.
	settleTime = 20 * time.Second
	// LongestReply is the most that an offer can make a buyer wait.
	LongestReply = LongestExactJob + settleTime
	// jobSeconds is the field of an offer's "extra" that has the seller's time limit. The offer's maxTimeoutSeconds cannot
	// tell it: that is how long the payment lives.
	jobSeconds = "jobSeconds"
)

// WithJobTime states in an offer how long its job may take, if that is longer than usual.
func WithJobTime(offer x402.Offer, limit time.Duration) x402.Offer {
	if limit <= UsualJob {
		return offer
	}
	extra := map[string]json.RawMessage{}
	_ = json.Unmarshal(offer.Extra, &extra) // It may have none.
	extra[jobSeconds] = plaintext.MustJSON(math.Ceil(limit.Seconds()))
	offer.Extra = plaintext.MustJSON(extra)
	return offer
}

// replyTimeout is how long to wait for a reply: the order's own timeout, or longer if the offer that was paid asks.
func (p Purchase) replyTimeout() time.Duration {
	if p.Payment == nil {
		return p.Timeout
	}
	return p.timeoutFor(p.Payment.Accepted)
}

func (p Purchase) timeoutFor(offer x402.Offer) time.Duration {
	var extra map[string]json.RawMessage
	var seconds uint32
	if json.Unmarshal(offer.Extra, &extra) != nil || json.Unmarshal(extra[jobSeconds], &seconds) != nil {
		return p.Timeout
	}
	return max(p.Timeout, min(time.Duration(seconds)*time.Second+settleTime, LongestReply))
}
