package x402

// NewMemoryStore lets a test share one store between a paywall and its successor.
func NewMemoryStore() ClaimStore { return newMemoryStore() }
