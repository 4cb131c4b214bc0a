package report

import (
	"context"
	"encoding/hex"

	"gorm.io/gorm"

	"souk/internal/chain/registry"
	"souk/internal/platform/store"
)

// Change is one write to an agent's row in the registry.
type Change struct {
	EventID    string `gorm:"primaryKey"`
	Agent      string
	Capability string
	Kind       registry.ChangeKind
	// Outcome and JobHash are set if it records a job. JobHash is then that payment's id.
	Outcome    registry.Outcome
	JobHash    string
	Reputation int64
	PriceMicro int64
	Ledger     uint32
	Tx         string
	At         store.Millis
}

// TableName implements gorm's Tabler.
func (Change) TableName() string { return "agent_changes" }

func changeOf(event registry.Change) Change {
	change := Change{
		EventID: event.EventID, Agent: event.Agent.ID, Capability: event.Agent.Capability, Kind: event.Kind,
		Reputation: event.Agent.Reputation, PriceMicro: event.Agent.PriceMicro,
		Ledger: event.Ledger, Tx: event.Tx, At: store.Millis(event.At.UnixMilli()),
	}
	if event.Record != nil {
		change.Outcome, change.JobHash = event.Record.Outcome, hex.EncodeToString(event.Record.Job[:])
	}
	return change
}

// AgentHistory lists an agent's changes, newest first, from before an event if one is named.
func (r Reader) AgentHistory(ctx context.Context, agent, before string, limit int) ([]Change, error) {
	query := r.DB.Read(ctx).Where("agent = ?", agent)
	if before != "" {
		query = query.Where("event_id < ?", before)
	}
	return newest(query, limit)
}

// BucketHistory lists the changes to a capability's agents, newest first.
func (r Reader) BucketHistory(ctx context.Context, capability string, limit int) ([]Change, error) {
	return newest(r.DB.Read(ctx).Where("capability = ?", capability), limit)
}

// Records lists what the registry was told of a payment, newest first.
func (r Reader) Records(ctx context.Context, paymentID string) ([]Change, error) {
	const most = 10 // An honest recorder gives a result, and at most one dispute.
	return newest(r.DB.Read(ctx).Where("job_hash = ?", paymentID), most)
}

func newest(query *gorm.DB, limit int) ([]Change, error) {
	var changes []Change
	err := query.Order("event_id DESC").Limit(limit).Find(&changes).Error
	return changes, err
}
