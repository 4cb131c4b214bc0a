package report

import (
	"cmp"
	"context"
	"fmt"
	"math"

	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"souk/internal/chain/registry"
	"souk/internal/market/catalog"
	"souk/internal/market/hire"
	"souk/internal/platform/store"
)

// leadHistory is how many of each agent's latest changes are searched for the one that moved the lead.
const leadHistory = 100

// Ranker is the part of hiring that says who leads a bucket.
type Ranker interface {
	Rank(context.Context, *catalog.Snapshot, hire.Need) (hire.Ranking, error)
}

type bucketLeader struct {
	Capability string `gorm:"primaryKey"`
	Agent      string
}

// touch marks a bucket whose leader may have changed.
func (f *Follower) touch(capability string) {
	if f.touched == nil {
		f.touched, f.ledAsOf = map[string]bool{}, map[string]string{}
	}
	f.touched[capability] = true
}

func (f *Follower) noticeLeads(ctx context.Context) error {
	for capability := range f.touched {
		settled, err := f.noticeLead(ctx, capability)
		if err != nil {
			return err
		}
		if settled {
			delete(f.touched, capability)
			f.ledAsOf[capability] = f.lastChange
		}
	}
	return nil
}

// noticeLead adds an event if the manager's pick has changed. It is not settled while the catalog and the stored
// history disagree, as they do when one is a moment ahead.
func (f *Follower) noticeLead(ctx context.Context, capability string) (settled bool, err error) {
	snapshot, db := f.Catalog.Snapshot(), f.DB.Read(ctx)
	ranking, err := f.Ranker.Rank(ctx, snapshot, hire.Need{Capability: capability, Units: 1, Funds: math.MaxInt64})
	if err != nil || ranking.Winner == nil {
		return true, err
	}
	var known bucketLeader
	if err := db.Limit(1).Find(&known, "capability = ?", capability).Error; err != nil || known.Agent == ranking.Winner.ID {
		return true, err
	}
	if known.Agent == "" {
		return true, f.DB.Write(ctx, func(tx *store.Tx) error {
			return tx.Clauses(clause.OnConflict{DoNothing: true}).Create(&bucketLeader{capability, ranking.Winner.ID}).Error
		})
	}
	former, _ := snapshot.Agent(known.Agent)
	former.ID = known.Agent
	event, settled, err := explainLead(db, ranking, former, f.ledAsOf[capability])
	if err != nil || !settled {
		return settled, err
	}
	return true, f.DB.Write(ctx, func(tx *store.Tx) error {
		moved := tx.Model(&bucketLeader{}).Where("capability = ? AND agent = ?", capability, former.ID).Update("agent", event.Agent)
		if moved.Error != nil || moved.RowsAffected == 0 { // Another node has told of it.
			return moved.Error
		}
		tx.AfterCommit(f.announce)
		return addEvents(tx, []Event{event})
	})
}

// explainLead takes the id of a change as of which the former leader is known to have led, or "".
func explainLead(db *gorm.DB, ranking hire.Ranking, former registry.Agent, since string) (event Event, settled bool, err error) {
	leader, now := *ranking.Winner, store.Now()
	ours, errOurs := newest(db.Where("agent = ?", leader.ID), leadHistory)
	theirs, errTheirs := newest(db.Where("agent = ?", former.ID), leadHistory)
	latest, err := newest(db.Where("capability = ?", leader.Capability), 1)
	if err = cmp.Or(errOurs, errTheirs, err); err != nil || first(ours).Kind == registry.Retired {
		return event, false, err
	}
	var cause Change
	var why string
	switch sitsOut := ranking.SitsOut(former); {
	case !former.Active || former.Capability != leader.Capability:
		why = ", which left the bucket"
		if last := first(theirs); last.Kind == registry.Retired || last.Kind == registry.Updated {
			cause = last
		}
	case sitsOut != "":
		why = ", which now sits out (" + sitsOut + ")"
		if last := first(theirs); last.Outcome == registry.Failure || last.Failed > 0 {
			cause = last
		}
	default:
		if cause, settled = overtaking(ranking.Formula, leader, former, ours, theirs, since); !settled {
			return event, false, nil
		}
		why = fmt.Sprintf(", by %s to %s, %s", ranking.Formula.Score(leader), ranking.Formula.Score(former), cause.occasion())
	}
	event = Event{
		ID: fmt.Sprintf("%s-%d-%s", NewLead, now, leader.ID), At: now, Kind: NewLead, Capability: leader.Capability, Agent: leader.ID,
		Text: fmt.Sprintf("%s took the lead in %s from %s%s.", leader.ID, leader.Capability, former.ID, why),
		Tx:   cause.Tx, ChangeID: cmp.Or(cause.EventID, first(latest).EventID),
	}
	// The record may be of another node's job.
	return event, true, db.Model(&Payment{}).Select("id").Where("id = ?", cause.JobHash).Scan(&event.Payment).Error
}

// overtaking walks back through two agents' changes, newest first, to the one after since that put the leader ahead.
// It gives a zero Change if there is none, and false if the leader's score is not ahead after the latest ones.
func overtaking(formula hire.Formula, leader, former registry.Agent, ours, theirs []Change, since string) (_ Change, ahead bool) {
	behind := func() bool { return formula.Compare(asOf(leader, ours), asOf(former, theirs)) > 0 }
	if behind() {
		return Change{}, false
	}
	for max(first(ours).EventID, first(theirs).EventID) > since {
		changes := &ours
		if first(theirs).EventID > first(ours).EventID {
			changes = &theirs
		}
		undone := (*changes)[0]
		*changes = (*changes)[1:]
		if undone.Agent == leader.ID && (undone.Kind == registry.Registered || first(ours).Kind == registry.Retired) {
			undone.Kind = registry.Registered
			return undone, true
		}
		if len(*changes) == 0 {
			break
		}
		if behind() {
			return undone, true
		}
	}
	return Change{}, true
}

// asOf is the agent as the first of the changes left it.
func asOf(agent registry.Agent, changes []Change) registry.Agent {
	if len(changes) > 0 {
		agent.Reputation, agent.PriceMicro = changes[0].Reputation, changes[0].PriceMicro
	}
	return agent
}

func first(changes []Change) Change {
	if len(changes) == 0 {
		return Change{}
	}
	return changes[0]
}

// occasion words the change that put a leader ahead.
func (c Change) occasion() string {
	switch c.Kind {
	case "":
		return "once it could be hired"
	case registry.Recorded:
		return fmt.Sprintf("when a %s was recorded for %s", c.Outcome, c.Agent)
	case registry.Summarized:
		return fmt.Sprintf("when a summary was recorded for %s (%s)", c.Agent, c.Tally())
	case registry.Registered:
		return "when it was listed"
	}
	return fmt.Sprintf("when %s set its price to %s USDC", c.Agent, c.price())
}
