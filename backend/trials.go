package backend

import "context"

func (t *trader) startTrials() {
	t.inBackground(t.resumeTrials)
	if !t.runTrials {
		return
	}
	t.inBackground(func(ctx context.Context) {
		unlock, err := t.db.Lock(t.accepting, "trials") // Two nodes would each run every trial that is due.
		if err != nil {
			return
		}
		defer unlock()
		t.trials.Run(ctx, t.accepting)
	})
}

func (t *trader) resumeTrials(ctx context.Context) {
	if err := t.trials.Resume(ctx); err != nil && ctx.Err() == nil {
		t.Log.Error("open trials could not be judged", "error", err)
	}
}
