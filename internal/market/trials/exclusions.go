package trials

import (
	"gorm.io/gorm"

	"souk/internal/chain/registry"
	"souk/internal/market/hire"
	"souk/internal/market/trials/policy"
	"souk/internal/platform/store"
)

// Vet implements hire.Vetter. It excludes no newcomer: hiring holds back all who are unproven, and knows who is trusted.
func (v *Vetter) Vet(db *gorm.DB, capability string) (func(registry.Agent) hire.Vetting, error) {
	if !hasExam(capability) {
		return func(registry.Agent) hire.Vetting { return hire.Vetting{} }, nil
	}
	var (
		bucket trialBucket
		scores map[string]policy.Score
	)
	err := store.Together(db, store.Into(&bucket, readBucket, capability), store.Into(&scores, readScores, capability))
	return func(agent registry.Agent) hire.Vetting {
		score, tried := scores[agent.ID]
		if !tried {
			return hire.Vetting{}
		}
		entrant := &policy.Entrant{Agent: agent, Score: score, Own: v.own(agent)}
		return hire.Vetting{Passed: bucket.Standing(entrant) == policy.Good, Exclusion: bucket.Exclusion(entrant)}
	}, err
}
