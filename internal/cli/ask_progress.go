package cli

import (
	"fmt"
	"io"
	"os"
	"slices"
	"sync"

	"souk/internal/model/session"
	"souk/internal/platform/plaintext"
)

// progress shows a query as it runs. It is safe for concurrent use.
type progress interface {
	show(session.Event)
	// say adds a line that stays.
	say(string)
	// clear makes way for the result.
	clear()
}

func newProgress(w io.Writer) progress {
	if file, ok := w.(*os.File); ok && isTerminal(file) && os.Getenv("TERM") != "dumb" {
		return &liveProgress{terminal: file}
	}
	return &plainProgress{w: w}
}

// describe says what an event means for its step, or gives "" if it is not worth a line.
func describe(event session.Event) string {
	switch {
	case event.Type == session.EventDecision && len(event.Candidates) > 0 && event.Candidates[0].Reason == "":
		eligible := slices.DeleteFunc(slices.Clone(event.Candidates), func(c session.Candidate) bool { return c.Reason != "" })
		if len(eligible) == 1 {
			return "hiring " + eligible[0].Agent
		}
		return fmt.Sprintf("hiring %s, the best of %d", eligible[0].Agent, len(eligible))
	case event.Type == session.EventProgress && event.Hire != nil && event.Hire.Escrow != nil && event.Hire.Escrow.Progress != "":
		return event.Hire.Agent + ": " + event.Hire.Escrow.Progress
	case (event.Type == session.EventHire || event.Type == session.EventProgress) && event.Hire != nil:
		return event.Hire.Agent + ": " + outcome(*event.Hire)
	case event.Type == session.EventSubHire && event.Hire != nil:
		return event.Hirer + " → " + event.Hire.Agent + ": " + outcome(*event.Hire)
	case event.Rows != nil:
		return describeRows(*event.Rows)
	case event.Type == session.EventStep && (event.Status == session.StepFailed || event.Status == session.StepSkipped):
		return string(event.Status)
	}
	return ""
}

func describeRows(rows session.Rows) string {
	text := fmt.Sprintf("%d of %s done", rows.Done, plaintext.Count(rows.Total, "row"))
	if rows.Failed > 0 {
		text += fmt.Sprintf(", %d failed", rows.Failed)
	}
	return text
}

// plainProgress writes a line for each event, for a pipe or a log.
type plainProgress struct {
	mu sync.Mutex
	w  io.Writer
}

func (p *plainProgress) show(event session.Event) {
	for _, step := range event.Steps {
		p.say(fmt.Sprintf("%s: planned %s", step.ID, step.Role))
	}
	if line := describe(event); line != "" {
		p.say(event.StepID + ": " + line)
	}
}

func (p *plainProgress) say(line string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	fmt.Fprintln(p.w, plaintext.Line(line, 400))
}

func (p *plainProgress) clear() {}
