package wire

import "souk/internal/model/money"

// DemoPrice asks the demo to reprice an agent for a while.
type DemoPrice struct {
	Agent string       `json:"agent" maxLength:"48"`
	Price money.Amount `json:"price"`
}

// DemoOutage asks the demo to take one of its workers down for a while.
type DemoOutage struct {
	Agent string `json:"agent,omitempty" maxLength:"48" doc:"The flaky worker with the better score, unless given"`
}

// DemoChange is what the demo did for a visitor.
type DemoChange struct {
	Agent      string `json:"agent"`
	Capability string `json:"capability"`
	Text       string `json:"text"`
	Tx         string `json:"tx,omitempty" doc:"The write to the registry, if there was one"`
}
