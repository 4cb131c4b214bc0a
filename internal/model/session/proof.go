package session

// Proof is a node's reason to believe in a worker.
type Proof string

// The proofs. A worker that has several is known by the first.
const (
	// Own is a worker that the node hosts.
	Own Proof = "own"
	// Trusted is on the node's trust list.
	Trusted Proof = "trusted"
	// Pinned was named by the user, which proves it for that query alone.
	Pinned Proof = "pinned"
	// Tested has passed the node's trials.
	Tested   Proof = "tested"
	Unproven Proof = "unproven"
)

// MayReadDocuments says that a person has vouched for the worker. Trials show that its answers are right, and not what it
// does with its inputs.
func (p Proof) MayReadDocuments() bool {
	return p == Own || p == Trusted || p == Pinned
}
