package wire

import "time"

// ListedEvents is how many events a command or a tool lists unless told, and MaxEvents the most that a page has.
const ListedEvents, MaxEvents = 20, 200

// TimelineSearch picks a page of the timeline. With no Capability, it has all but the city's events.
type TimelineSearch struct {
	Capability, Before string
	Limit              int
}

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
