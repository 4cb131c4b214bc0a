package trials

import (
	"gorm.io/gorm"

	"souk/internal/chain/registry"
	"souk/internal/market/catalog"
	"souk/internal/market/trials/policy"
)

// Exclusions implements hire.Vetter. It avoids scanning the bucket, which may be large. The other workers matter only
// in whether one is in good standing, and any such worker has a score.
func (v *Vetter) Exclusions(db *gorm.DB, snapshot *catalog.Snapshot, capability string) (func(registry.Agent) string, error) {
	if !hasExam(capability) {
		return func(registry.Agent) string { return "" }, nil
	}
	bucket, err := readBucket(db, capability)
	if err != nil {
		return nil, err
	}
	scores, err := readScores(db, capability)
	entrant := func(agent registry.Agent) *policy.Entrant {
		return &policy.Entrant{Agent: agent, Score: scores[agent.ID], Own: v.own(agent)}
	}
	var tried []*policy.Entrant
	for id := range scores {
		if agent, _ := snapshot.Agent(id); agent.Active && agent.Capability == capability && bucket.Standing(entrant(agent)) == policy.Good {
			tried = []*policy.Entrant{entrant(agent)}
			break
		}
	}
	return func(agent registry.Agent) string {
		field := policy.Field{Bucket: bucket, Automatic: v.automatic, Entrants: append([]*policy.Entrant{entrant(agent)}, tried...)}
		return field.Exclusions()[agent.ID]
	}, err
}
