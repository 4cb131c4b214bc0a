package trials

import (
	"context"
	cryptorand "crypto/rand"
	"errors"
	"log/slog"
	"math/rand/v2"
	"net/http"
	"strings"
	"sync"

	"gorm.io/gorm"

	"souk/internal/chain/registry"
	"souk/internal/market/catalog"
	"souk/internal/market/hire"
	"souk/internal/market/trials/exam"
	"souk/internal/market/trials/policy"
	"souk/internal/market/trust"
	"souk/internal/model/capability"
	"souk/internal/model/money"
	"souk/internal/payment/budget"
	"souk/internal/payment/buyer"
	"souk/internal/platform/store"
)

// Config is what a Runner works with.
type Config struct {
	DB      *store.DB
	Vetter  *Vetter
	Catalog *catalog.Catalog
	Hirer   *hire.Hirer
	Outbox  *hire.Outbox
	// Wallet is the one that pays for users' jobs, so that a worker cannot tell a trial by its payer.
	Wallet string
	// Budget is the most that trials spend in a UTC day.
	Budget money.Amount
	// Automatic says that the node starts trials by itself, and not only on request.
	Automatic bool
	// Builtin are the workers whose code gives a second opinion on a disputed answer.
	Builtin []capability.Worker
	// Web follows the links in an answer, and must guard addresses.
	Web *http.Client
	Log *slog.Logger
}

// Runner buys and judges trials. It is safe for concurrent use. As in package hire, its contexts should last as long as
// the process.
type Runner struct {
	cfg    Config
	policy policy.Policy
}

// New makes a Runner.
func New(cfg Config) *Runner {
	return &Runner{cfg: cfg, policy: policy.Default(newRandom().Uint64())}
}

// field reads a bucket, less those who are banned, and its newcomers' allowance.
func (r *Runner) field(ctx context.Context, snapshot *catalog.Snapshot, name string) (policy.Field, policy.Allowance, error) {
	bucket, bucketErr := readBucket(r.cfg.DB.Read(ctx), name)
	scores, scoresErr := readScores(r.cfg.DB.Read(ctx), name)
	lists, listsErr := trust.Read(r.cfg.DB.Read(ctx))
	formula, formulaErr := r.cfg.Hirer.Formula(ctx, name)
	field := policy.Field{Bucket: bucket.Bucket, Formula: formula}
	for _, agent := range snapshot.Bucket(name) {
		if !lists.Bans(agent) {
			field.Entrants = append(field.Entrants,
				&policy.Entrant{Agent: agent, Score: scores[agent.ID], Own: r.cfg.Vetter.own(agent), Trusted: lists.Trusts(agent)})
		}
	}
	return field, r.allowance(bucket), errors.Join(bucketErr, scoresErr, listsErr, formulaErr)
}

// newRandom gives numbers that no worker can foresee.
func newRandom() *rand.Rand {
	var seed [32]byte
	cryptorand.Read(seed[:])
	return rand.New(rand.NewChaCha8(seed))
}

// panel is one question, and the workers that are asked it.
type panel struct {
	capability   string
	question     exam.Question
	participants []participant
	// request and limits are set for a panel that someone asked for.
	request string
	limits  []budget.Limit
}

// repriced bars a worker that has raised its price since the panel was admitted.
func (p panel) repriced(agent registry.Agent) string {
	for _, participant := range p.participants {
		if participant.ID == agent.ID && agent.PriceMicro > participant.PriceMicro {
			return "it has just raised its price"
		}
	}
	return ""
}

type participant struct {
	policy.Call
	witness bool
}

// runPanel stores a panel's trials, buys the answers and judges them. A *hire.Stop says that it could not begin.
func (r *Runner) runPanel(ctx context.Context, p panel) ([]trial, error) {
	id := strings.ToLower(cryptorand.Text())
	unlock, err := r.cfg.DB.Lock(ctx, "trial/"+id)
	if err != nil {
		return nil, err
	}
	defer unlock()
	trials := make([]trial, len(p.participants))
	for i, participant := range p.participants {
		trials[i] = trial{
			Job: JobPrefix + id + "/" + participant.ID, Request: p.request, Panel: id, Agent: participant.ID, Capability: p.capability,
			Cause: participant.Cause, Witness: participant.witness, Question: p.question, Created: store.Now(),
		}
	}
	err = r.cfg.DB.Write(ctx, func(tx *store.Tx) error {
		if err := tx.Lock("panels/" + p.capability); err != nil {
			return err
		}
		if err := r.admit(tx.DB, p); err != nil {
			return err
		}
		return tx.Create(&trials).Error
	})
	if err != nil {
		return nil, err
	}
	return r.finish(ctx, trials, p.repriced, func(*gorm.DB) ([]budget.Limit, error) {
		return append([]budget.Limit{r.budget()}, p.limits...), nil
	})
}

// finish buys a panel's answers at once, or finds them already bought, and judges them.
func (r *Runner) finish(ctx context.Context, trials []trial, barred func(registry.Agent) string, limits buyer.Limits) ([]trial, error) {
	purchases, failures := make([]buyer.Purchase, len(trials)), make([]error, len(trials))
	var group sync.WaitGroup
	for i, t := range trials {
		group.Go(func() {
			job := hire.Job{Key: t.Job, Wallet: r.cfg.Wallet, Capability: t.Capability, Input: []byte(t.Input), Limits: limits, Barred: barred}
			purchases[i], failures[i] = r.cfg.Hirer.Try(ctx, job, t.Agent)
			if stop, ok := errors.AsType[*hire.Stop](failures[i]); ok {
				purchases[i], failures[i] = buyer.Purchase{Reason: stop.Reason}, nil
			}
		})
	}
	group.Wait()
	if err := errors.Join(failures...); err != nil {
		return nil, err
	}
	return r.judge(ctx, trials, purchases)
}

// Resume judges the trials that an earlier run, or another node, left open. It signs no new payment.
func (r *Runner) Resume(ctx context.Context) error {
	var panels []string
	err := r.cfg.DB.Read(ctx).Model(&trial{}).Where("closed = 0").Distinct().Pluck("panel", &panels).Error
	for _, id := range panels {
		err = errors.Join(err, r.resume(ctx, id))
	}
	return err
}

func (r *Runner) resume(ctx context.Context, panelID string) error {
	unlock, err := r.cfg.DB.Lock(ctx, "trial/"+panelID)
	if err != nil {
		return err
	}
	defer unlock()
	var open []trial
	if err := r.cfg.DB.Read(ctx).Find(&open, "closed = 0 AND panel = ?", panelID).Error; err != nil || len(open) == 0 {
		return err
	}
	_, err = r.finish(ctx, open, nil, func(*gorm.DB) ([]budget.Limit, error) {
		return nil, &hire.Stop{Reason: "souk stopped before the trial began"}
	})
	return err
}
