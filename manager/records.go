package manager

import (
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/platform/store"
	"souk/manager/internal/plan"
)

// isRunning is spelt out so that the database can use its partial index.
const isRunning = "status = 'running'"

type sessionRow struct {
	ID          string `gorm:"primaryKey"`
	Caller      string
	CallerCap   money.Amount
	RequestKey  string
	RequestHash string
	Node        string
	Query       string
	Text        string
	Documents   []storedDocument `gorm:"serializer:json"`
	TextFromID  string           // The session of which Text and Documents are a copy, if any.
	Budget      money.Amount
	Choice      session.Choice `gorm:"serializer:json"`
	Lineage     lineage        `gorm:"embedded"`
	Webhook     webhookColumns `gorm:"embedded;embeddedPrefix:webhook_"`
	Turn        session.Turn   `gorm:"embedded;embeddedPrefix:turn_"`
	Status      session.Status
	Cancelled   bool
	// DroppedSHA256 and DroppedBytes describe a declined session's text once it is no longer kept.
	DroppedSHA256 string `gorm:"column:dropped_sha256"`
	DroppedBytes  int
	// Plan is nil until the query is planned.
	Plan     *plan.Plan `gorm:"serializer:json"`
	Answer   string
	Created  store.Millis
	Finished store.Millis
	// Expires is when its documents and results are to be deleted, or 0, and Deleted when they were.
	Expires, Deleted store.Millis
}

func (sessionRow) TableName() string { return "sessions" }

type stepRow struct {
	SessionID string `gorm:"primaryKey"`
	ID        string `gorm:"primaryKey"`
	Status    session.StepStatus
	Cheapest  money.Amount
	// Input is fixed before the first hire, so that a resumed step sends the same.
	Input []byte
	// NewColumns are those that the results of its rows have had so far.
	NewColumns []string `gorm:"serializer:json"`
	Error      string
}

func (stepRow) TableName() string { return "steps" }

func jobKey(sessionID, stepID string) string {
	return sessionID + "/" + stepID
}
