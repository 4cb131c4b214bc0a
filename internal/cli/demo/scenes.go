package demo

import (
	"context"
	"fmt"
	"slices"
	"time"

	"souk/internal/cli/client"
	"souk/internal/market/trials/policy"
	"souk/internal/model/capability"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/platform/ctxsync"
)

// pollEvery is how often a scene looks at the market, or asks it something.
const pollEvery = 200 * time.Millisecond

// liarIsCaught lists a new liar each time, since an old one's benches grow ever longer.
func (d *demo) liarIsCaught(ctx context.Context) error {
	liar, err := d.operator.listLiar(ctx)
	if err != nil {
		return err
	}
	d.Say("%s lists itself as the cheapest math worker.", liar)
	for {
		report, err := client.Get[wire.TrialReport](ctx, d.Node, "/api/trials?capability="+capability.Math)
		if err != nil {
			return fmt.Errorf("wait for the trial of %s: %w", liar, err)
		}
		caught := func(trial wire.Trial) bool { return trial.Agent == liar && trial.Verdict == string(policy.Wrong) }
		if at := slices.IndexFunc(report.Recent, caught); at >= 0 {
			d.Say("A trial catches %s: %s. It is benched.", liar, report.Recent[at].Reason)
			return nil
		}
		_ = ctxsync.Sleep(ctx, pollEvery)
	}
}

// leaderFails takes down whichever twin leads, until its failures have cost it the lead.
func (d *demo) leaderFails(ctx context.Context) error {
	leader, err := d.awaitLeader(ctx, func(id string) bool { return slices.Contains(twins, id) }, func() error { return nil })
	if err != nil {
		return fmt.Errorf("wait for one of %v to lead: %w", twins, err)
	}
	bringUp := d.operator.takeDown(leader)
	defer bringUp()
	d.Say("%s leads in sentiment, and goes down.", leader)
	told := false
	successor, err := d.awaitLeader(ctx, func(id string) bool { return id != leader }, func() error {
		answered, err := d.ask(ctx, moodQuestion())
		if rescuer := failedOverTo(answered); rescuer != "" && !told {
			told = true
			d.Say("Failover: %s fails and is not paid, and %s does the job.", leader, rescuer)
		}
		return err
	})
	if err != nil {
		return fmt.Errorf("wait for %s to lose the lead: %w", leader, err)
	}
	d.Say("New leader: %s overtakes %s, whose failures cost it reputation.", successor, leader)
	// A worker that has kept failing goes last until it delivers again, so a trial puts it back in the running.
	bringUp()
	_, err = client.Post[wire.Trials](ctx, d.Node, "/api/trials", "", wire.TrialRequest{Capability: capability.Sentiment})
	return err
}

// awaitLeader does meanwhile, again and again, until the manager's pick for sentiment is one that is wanted.
func (d *demo) awaitLeader(ctx context.Context, wanted func(id string) bool, meanwhile func() error) (string, error) {
	for {
		if err := meanwhile(); err != nil {
			return "", err
		}
		competition, err := client.Get[wire.Competition](ctx, d.Node, "/api/registry/competition?capability="+capability.Sentiment)
		if err != nil || wanted(competition.ManagerPick) {
			return competition.ManagerPick, err
		}
		_ = ctxsync.Sleep(ctx, pollEvery)
	}
}

func failedOverTo(s session.Session) string {
	for _, step := range s.Steps {
		if step.Status == session.StepDone && len(step.Hires) > 1 {
			return step.Hires[len(step.Hires)-1].Agent
		}
	}
	return ""
}
