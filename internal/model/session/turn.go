package session

// Turn places a session in an A2A conversation. A task is one session, and one more for each answer to a question back.
type Turn struct {
	Context string
	// Task is the id of the task's first session. In a request, "" begins a task.
	Task string
	// Number counts from 0 within the task.
	Number int
	// Digest tells a repeat of the turn's message from another message with the same id.
	Digest string
}

// StoredTurn is a turn with its session.
type StoredTurn struct {
	Turn
	SessionID string
}

// TurnSearch asks for a caller's turns, newest first. Each field that is set narrows it.
type TurnSearch struct {
	// Key finds the turn with that idempotency key. Without it, only each task's last turn is found.
	Key           string
	Task, Context string
	// Before is the session of the last turn on the page before.
	Before string
	Limit  int
}
