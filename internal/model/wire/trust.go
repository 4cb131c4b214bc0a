package wire

import "time"

// TrustList is the agents and owners that a node trusts, or those that it has banned.
type TrustList struct {
	List    string       `json:"list" enum:"trust,ban"`
	Entries []TrustEntry `json:"entries"`
}

// TrustEntry is one line of a TrustList.
type TrustEntry struct {
	Subject   string    `json:"subject" doc:"An agent's id, or an owner's address"`
	Agents    []string  `json:"agents" doc:"The active agents that it covers"`
	CreatedAt time.Time `json:"createdAt"`
}
