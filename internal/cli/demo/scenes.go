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
	liar, _, err := d.operator.listLiar(ctx, scenesLiar)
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
	leader, err := d.awaitLeadingTwin(ctx)
	if err != nil || leader == "" {
		return err
	}
	d.operator.takeDown(leader)
	d.Say("%s leads in sentiment, and goes down.", leader)
	successor, err := d.awaitSuccessor(ctx, leader)
	d.operator.bringUp(leader)
	if err != nil {
		return fmt.Errorf("wait for %s to lose the lead: %w", leader, err)
	}
	d.Say("New leader: %s overtakes %s, whose failures cost it reputation.", successor, leader)
	if err := d.operator.runTrials(ctx); err != nil {
		return err
	}
	_, err = d.awaitLeadingTwin(ctx) // So that a visitor has a leader to take down.
	return err
}

// awaitLeadingTwin gives "" if another worker leads by a visitor's doing. If that is over, it pins jobs to a twin until
// that has earned the lead back.
func (d *demo) awaitLeadingTwin(ctx context.Context) (string, error) {
	for {
		twin, leads, err := d.operator.bestTwin(ctx)
		switch {
		case err != nil:
			return "", fmt.Errorf("wait for one of %v to lead: %w", twins, err)
		case leads:
			return twin, nil
		case d.Visitors.busyIn(capability.Sentiment):
			return "", nil
		}
		job := sentimentQuestion()
		job.Pin = []string{twin}
		if _, err := d.ask(ctx, job); err != nil {
			return "", err
		}
		_ = ctxsync.Sleep(ctx, pollEvery)
	}
}

// awaitSuccessor asks for sentiment until the manager's pick is another.
func (d *demo) awaitSuccessor(ctx context.Context, leader string) (string, error) {
	for told := false; ; {
		answered, err := d.ask(ctx, sentimentQuestion())
		if err != nil {
			return "", err
		}
		if fallback := failedOverTo(answered); fallback != "" && !told {
			told = true
			d.Say("Failover: %s fails and is not paid, and %s does the job.", leader, fallback)
		}
		competition, err := d.operator.sentimentCompetition(ctx)
		if err != nil || competition.ManagerPick != leader {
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
