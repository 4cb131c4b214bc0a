package wire

import "time"

// Timeline is a page of what has happened in the market, newest first.
type Timeline struct {
	Events []MarketEvent `json:"events"`
	Next   string        `json:"next,omitempty" doc:"Give this as 'before' for the next page"`
}

// MarketEvent is one sentence of the timeline.
type MarketEvent struct {
	ID         string     `json:"id"`
	At         time.Time  `json:"at"`
	Kind       string     `json:"kind" enum:"listed,repriced,retired,trial,failover,loss,dispute,refund,lead"`
	Capability string     `json:"capability"`
	Agent      string     `json:"agent" doc:"Whom it is about: for a failover the one that failed, and for a lead the new leader"`
	Text       string     `json:"text"`
	Evidence   []Evidence `json:"evidence"`
}

// Evidence is a page of the dashboard that bears an event out.
type Evidence struct {
	Label string `json:"label"`
	Path  string `json:"path"`
}
