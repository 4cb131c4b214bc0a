package trials

import (
	"context"
	"fmt"

	"souk/internal/chain/registry"
	"souk/internal/market/hire"
	"souk/internal/market/trials/exam"
	"souk/internal/market/trials/policy"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/payment/buyer"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/store"
)

// maxAnswerRunes bounds what a trial keeps of an output.
const maxAnswerRunes = 1000

// judge closes a panel. Its verdicts, its scores and its records for the chain are stored together, and so exactly once.
// A trial for which nothing could be bought has an open purchase with only a reason.
func (r *Runner) judge(ctx context.Context, trials []trial, purchases []buyer.Purchase) ([]trial, error) {
	var bought []money.Amount
	for i, purchase := range purchases {
		t, mark := &trials[i], r.markOf(ctx, trials, purchases, i)
		t.Verdict, t.Reason, t.Closed = mark.Verdict, mark.Reason, store.Now()
		if purchase.Spent() {
			t.Spent, t.Tx = purchase.Price, purchase.Tx
		}
		if purchase.Closed != 0 {
			bought = append(bought, t.Spent)
			t.Answer, t.Payment = plaintext.Line(string(purchase.Output), maxAnswerRunes), fmt.Sprintf("%x", purchase.Hash())
		}
	}
	return trials, r.cfg.DB.Write(ctx, func(tx *store.Tx) error {
		for i, t := range trials {
			if err := r.close(tx, t, purchases[i]); err != nil {
				return fmt.Errorf("judge %s: %w", t.Job, err)
			}
		}
		return r.charge(tx, trials, bought)
	})
}

func (r *Runner) markOf(ctx context.Context, trials []trial, purchases []buyer.Purchase, at int) exam.Mark {
	switch purchase := purchases[at]; {
	case purchase.Verdict == buyer.Failed:
		return exam.Mark{Verdict: policy.Failed, Reason: purchase.Reason}
	case purchase.Verdict == buyer.Declined:
		return exam.Mark{Verdict: policy.Declined, Reason: purchase.Reason}
	case purchase.Status() != session.HirePaid:
		return exam.Mark{Verdict: policy.Unchecked, Reason: purchase.Reason}
	}
	var others []exam.Answer
	for i, other := range purchases {
		if i != at && other.Status() == session.HirePaid {
			others = append(others, exam.Answer{Output: other.Output, Witness: trials[i].Witness})
		}
	}
	e, _ := exam.For(trials[at].Capability)
	return e.Mark(ctx, exam.Evidence{Question: trials[at].Question, Answer: exam.Answer{Output: purchases[at].Output}, Others: others, Web: r.cfg.Web})
}

func (r *Runner) close(tx *store.Tx, t trial, purchase buyer.Purchase) error {
	bought := purchase.Closed != 0
	if !bought && t.Request == "" { // It will be due again, and no one is waiting to hear of it.
		return tx.Delete(&t).Error
	}
	if err := tx.Select("answer", "payment", "verdict", "reason", "spent", "tx", "closed").Updates(&t).Error; err != nil || !bought {
		return err
	}
	if err := r.score(tx, t); err != nil {
		return err
	}
	outcome, counts := hire.OutcomeOf(purchase)
	if t.Verdict == policy.Wrong {
		outcome, counts = registry.Failure, true
	}
	if !counts || t.Verdict == policy.Unconfirmed {
		return nil
	}
	return r.cfg.Outbox.Add(tx, purchase, outcome)
}

func (r *Runner) score(tx *store.Tx, t trial) error {
	var now policy.Bucket
	err := changeBucket(tx, t.Capability, func(bucket *trialBucket) {
		if t.Cause == policy.ForChallenger {
			bucket.Challenged = bucket.Jobs
		}
		now = bucket.Bucket
	})
	if err != nil {
		return err
	}
	return changeScore(tx, t.Capability, t.Agent, func(score *policy.Score) { *score = r.policy.Judge(*score, now, t.Verdict) })
}
