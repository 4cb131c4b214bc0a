package config

// Role is what a node is started for.
type Role int

// The roles.
const (
	// Serve runs the whole market until it is stopped.
	Serve Role = iota
	// Spend runs the whole market for one command, and resumes open queries.
	Spend
	// Inspect can read the catalog and quote. It starts no manager and no workers.
	Inspect
	// Wallet reaches the chain, and needs no registry.
	Wallet
	// Keys needs only the database.
	Keys
	// Play runs the city for one command, with no chain.
	Play
	// Deploy is Inspect, and may deploy the registry on any network.
	Deploy
	// Facilitator and Localnet are those parts on their own.
	Facilitator
	Localnet
)

// Spends says whether the node runs the manager and the workers.
func (r Role) Spends() bool {
	return r == Serve || r == Spend
}

// Lasts says whether the node runs until it is stopped.
func (r Role) Lasts() bool {
	return r == Serve || r == Facilitator || r == Localnet
}
