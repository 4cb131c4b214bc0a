package trials

import (
	"cmp"
	"context"
	"encoding/hex"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"gorm.io/gorm"

	"souk/internal/chain/registry"
	"souk/internal/market/trials/policy"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/payment/buyer"
	"souk/internal/platform/store"
)

// uncheckedDisputeEvery is how often one caller's unchecked dispute of one worker has an effect.
const uncheckedDisputeEvery = 30 * 24 * time.Hour

// The refusals of a dispute.
var (
	ErrDisputed     = errors.New("this answer has already been disputed")
	ErrNoSuchAnswer = errors.New("nothing to dispute")
	ErrWhichAnswer  = errors.New("name the step whose answer was wrong")
)

// AnswerDispute is a stored dispute.
type AnswerDispute struct {
	JobHash                              string `gorm:"primaryKey"`
	SessionID, StepID, Agent, Tx, Caller string
	Verdict                              wire.DisputeVerdict
	Reason                               string
	// Heeded marks an unchecked dispute that had an effect, so that its caller's next ones have none. Counted marks one
	// that the registry gets a record of.
	Heeded, Counted bool
	Created         store.Millis
}

func (d AnswerDispute) show() wire.Dispute {
	return wire.Dispute{SessionID: d.SessionID, Step: d.StepID, Agent: d.Agent, Tx: d.Tx, Verdict: d.Verdict, Reason: d.Reason, Counted: d.Counted}
}

// Disputes gives a session's disputes by step.
func Disputes(db *gorm.DB, sessionID string) (map[string]wire.Dispute, error) {
	var rows []AnswerDispute
	err := db.Find(&rows, "session_id = ?", sessionID).Error
	disputes := make(map[string]wire.Dispute, len(rows))
	for _, row := range rows {
		disputes[row.StepID] = row.show()
	}
	return disputes, err
}

// EachDispute visits every stored dispute, for an audit.
func EachDispute(db *gorm.DB, visit func(AnswerDispute) error) error {
	return store.Each(db.Model(&AnswerDispute{}), visit)
}

// Dispute judges a caller's claim that the paid answer to a step was wrong. stepID may be "" if only one was paid for.
// The caller may read the session.
func (r *Runner) Dispute(ctx context.Context, caller string, s session.Session, stepID string) (wire.Dispute, error) {
	unlock, err := r.cfg.DB.Lock(ctx, "disputes/"+caller) // So one caller has one check running at most.
	if err != nil {
		return wire.Dispute{}, err
	}
	defer unlock()
	purchase, step, err := paidAnswer(r.cfg.DB.Read(ctx), s, stepID)
	if err != nil {
		return wire.Dispute{}, err
	}
	if pending, stopped, err := r.stopEscrow(ctx, purchase); stopped || err != nil {
		return pending, err
	}
	hash := purchase.Hash()
	d := AnswerDispute{
		JobHash: hex.EncodeToString(hash[:]), SessionID: s.ID, StepID: step.ID, Agent: purchase.Agent, Tx: purchase.Tx, Caller: caller,
		Created: store.Now(),
	}
	if err := r.refuseRepeat(ctx, d); err != nil {
		return wire.Dispute{}, err
	}
	mark := r.review(ctx, purchase, step.Input)
	err = r.cfg.DB.Write(ctx, func(tx *store.Tx) (err error) {
		switch mark.Verdict {
		case policy.Passed:
			d.Verdict, d.Reason = wire.Rejected, "the node finds the answer right for the input that the worker was given"
		case policy.Wrong:
			d.Verdict, d.Reason, d.Counted = wire.Upheld, mark.Reason, true
			err = r.strike(tx, purchase)
		default:
			d.Verdict, d.Reason = wire.Unchecked, mark.Reason
			err = applyUnchecked(tx, &d, purchase, whyNotCounted(s, step, purchase))
		}
		if err == nil && d.Counted {
			err = r.cfg.Outbox.Add(tx, purchase, registry.Dispute)
		}
		return cmp.Or(err, tx.Create(&d).Error)
	})
	if errors.Is(err, gorm.ErrDuplicatedKey) {
		err = ErrDisputed
	}
	return d.show(), err
}

// refuseRepeat also looks among the records, since a dispute from before they were judged has only that.
func (r *Runner) refuseRepeat(ctx context.Context, d AnswerDispute) error {
	var earlier int64
	if err := r.cfg.DB.Read(ctx).Model(&AnswerDispute{}).Where("job_hash = ?", d.JobHash).Count(&earlier).Error; err != nil {
		return err
	}
	recorded, err := r.cfg.Outbox.Has(ctx, d.JobHash, registry.Dispute)
	if earlier > 0 || recorded {
		return ErrDisputed
	}
	return err
}

// strike benches a worker as a wrong answer in a trial does. Answers that it gave before its bench are one offence.
func (r *Runner) strike(tx *store.Tx, purchase buyer.Purchase) error {
	bucket, err := readBucket(tx.DB, purchase.Capability)
	if err != nil {
		return err
	}
	tx.AfterCommit(r.cfg.Vetter.wake)
	return changeScore(tx, purchase.Capability, purchase.Agent, func(score *policy.Score) {
		if score.Owed == 0 {
			*score = r.policy.Judge(*score, bucket.Bucket, policy.Wrong)
		}
	})
}

// applyUnchecked gives an unchecked dispute its effect, unless its caller has had that lately: a spot check, and a record if
// nothing speaks against one.
func applyUnchecked(tx *store.Tx, d *AnswerDispute, purchase buyer.Purchase, notCounted string) error {
	var lately int64
	err := tx.Model(&AnswerDispute{}).Where("heeded AND caller = ? AND agent = ? AND created > ?", d.Caller, d.Agent, d.Created.Add(-uncheckedDisputeEvery)).
		Count(&lately).Error
	if err != nil {
		return err
	}
	if lately > 0 {
		notCounted = "you have disputed this worker within 30 days"
	}
	if d.Counted = notCounted == ""; !d.Counted {
		d.Reason += ", and " + notCounted
	}
	spotCheck := lately == 0 && hasExam(purchase.Capability)
	if d.Heeded = d.Counted || spotCheck; !spotCheck {
		return nil
	}
	return changeScore(tx, purchase.Capability, purchase.Agent, func(score *policy.Score) { score.Disputed = true })
}

func paidAnswer(db *gorm.DB, s session.Session, stepID string) (buyer.Purchase, session.Step, error) {
	var purchases []buyer.Purchase
	var err error
	if _, _, isRow := session.ParseRowID(stepID); isRow {
		purchases, err = buyer.OfJob(db, s.ID+"/"+stepID)
	} else if len(s.Steps) > 0 && s.Steps[0].Rows != nil {
		err = fmt.Errorf("%w: a step and a row of the table, as in %s", ErrWhichAnswer, session.RowID(s.Steps[0].ID, 1))
	} else {
		purchases, err = buyer.OfSession(db, s.ID)
	}
	if err != nil {
		return buyer.Purchase{}, session.Step{}, err
	}
	paid := slices.DeleteFunc(purchases, func(p buyer.Purchase) bool { return p.Status() != session.HirePaid })
	names := make([]string, len(paid))
	for i, purchase := range paid {
		at := slices.IndexFunc(s.Steps, func(step session.Step) bool { return step.ID == purchase.StepID && step.Status == session.StepDone })
		if at >= 0 && (purchase.StepID == stepID || stepID == "" && len(paid) == 1) {
			return purchase, s.Steps[at], nil
		}
		names[i] = fmt.Sprintf("%s (%s, by %s)", purchase.StepID, purchase.Capability, purchase.Agent)
	}
	switch {
	case len(paid) == 0 && s.Status == session.Running:
		err = fmt.Errorf("%w yet: no answer has been delivered, and a job that fails or comes too late costs nothing", ErrNoSuchAnswer)
	case len(paid) == 0:
		err = fmt.Errorf("%w: this session has paid for no answer", ErrNoSuchAnswer)
	case stepID == "":
		err = fmt.Errorf("%w: %s", ErrWhichAnswer, strings.Join(names, ", "))
	default:
		err = fmt.Errorf("%w in step %.40q; the paid answers are %s", ErrNoSuchAnswer, stepID, strings.Join(names, ", "))
	}
	return buyer.Purchase{}, session.Step{}, err
}
