package trials

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"gorm.io/gorm"

	"souk/internal/chain/registry"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/payment/buyer"
	"souk/internal/platform/store"
)

// The refusals of a dispute.
var (
	ErrDisputed     = errors.New("this answer has already been disputed")
	ErrNoSuchAnswer = errors.New("nothing to dispute")
	ErrWhichAnswer  = errors.New("name the step whose answer was wrong")
)

// Dispute marks the paid answer to a session's step as wrong, on the chain. step may be "" if only one was paid for.
// The caller has checked whose session it is.
func (r *Runner) Dispute(ctx context.Context, sessionID, step string) (dispute wire.Dispute, err error) {
	err = r.cfg.DB.Write(ctx, func(tx *store.Tx) error {
		purchase, err := paidAnswer(tx.DB, sessionID, step)
		if err != nil {
			return err
		}
		dispute = wire.Dispute{SessionID: sessionID, Step: purchase.StepID, Agent: purchase.Agent, Tx: purchase.Tx}
		return r.cfg.Outbox.Add(tx, purchase, registry.Dispute)
	})
	if errors.Is(err, gorm.ErrDuplicatedKey) { // The outbox keeps one record of each kind for a job.
		err = ErrDisputed
	}
	return dispute, err
}

func paidAnswer(db *gorm.DB, sessionID, step string) (buyer.Purchase, error) {
	purchases, err := buyer.OfSession(db, sessionID)
	if err != nil {
		return buyer.Purchase{}, err
	}
	paid := slices.DeleteFunc(purchases, func(p buyer.Purchase) bool { return p.Status() != session.HirePaid })
	names := make([]string, len(paid))
	for i, purchase := range paid {
		if purchase.StepID == step || step == "" && len(paid) == 1 {
			return purchase, nil
		}
		names[i] = fmt.Sprintf("%s (%s, by %s)", purchase.StepID, purchase.Capability, purchase.Agent)
	}
	switch {
	case len(paid) == 0:
		err = fmt.Errorf("%w: this session has paid for no answer", ErrNoSuchAnswer)
	case step == "":
		err = fmt.Errorf("%w: %s", ErrWhichAnswer, strings.Join(names, ", "))
	default:
		err = fmt.Errorf("%w in step %.40q; the paid answers are %s", ErrNoSuchAnswer, step, strings.Join(names, ", "))
	}
	return buyer.Purchase{}, err
}
