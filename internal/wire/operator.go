package wire

// Listed is a row after its owner has registered, changed or retired it.
type Listed struct {
	Agent
	Active bool `json:"active"`
	// Tx is "" if nothing had to be written.
	Tx string `json:"tx,omitempty"`
}
