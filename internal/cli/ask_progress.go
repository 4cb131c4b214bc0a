package cli

import (
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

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
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) && os.Getenv("TERM") != "dumb" {
		return &liveProgress{terminal: file}
	}
	return &plainProgress{w: w}
}

// describe says what an event means for its step, or gives "" if it is not worth a line.
func describe(event session.Event) string {
	switch {
	case event.Type == session.EventDecision && len(event.Candidates) > 0 && event.Candidates[0].Reason == "":
		eligible := slices.DeleteFunc(slices.Clone(event.Candidates), func(c session.Candidate) bool { return c.Reason != "" })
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

const spinEvery = 100 * time.Millisecond

var spinner = []rune("⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏")

// liveProgress keeps a line for each step up to date on a terminal.
type liveProgress struct {
	terminal *os.File

	mu    sync.Mutex
	steps []liveStep
	// drawn is how many lines are on the screen.
	drawn  int
	redraw *time.Timer
}

type liveStep struct {
	session.Step
	latest string
}

func (p *liveProgress) show(event session.Event) {
	p.mu.Lock()
	defer p.mu.Unlock()
	for _, step := range event.Steps {
		p.steps = append(p.steps, liveStep{Step: step, latest: "waiting"})
	}
	if at := slices.IndexFunc(p.steps, func(step liveStep) bool { return step.ID == event.StepID }); at >= 0 {
		if line := describe(event); line != "" {
			p.steps[at].latest = line
		}
		if event.Status != "" {
			p.steps[at].Status = event.Status
		}
	}
	if p.redraw == nil {
		p.redraw = time.AfterFunc(spinEvery, p.spin)
	}
	p.draw()
}

func (p *liveProgress) spin() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.redraw != nil {
		p.redraw.Reset(spinEvery)
		p.draw()
	}
}

func (p *liveProgress) draw() {
	width, _, err := term.GetSize(int(p.terminal.Fd()))
	if err != nil || width < 10 {
		width = 80
	}
	turning := spinner[time.Now().UnixMilli()/spinEvery.Milliseconds()%int64(len(spinner))]
	var lines []string
	for _, step := range p.steps {
		lines = append(lines, plaintext.Line(fmt.Sprintf("%c %s %s: %s", mark(step.Status, turning), step.ID, step.Role, step.latest), width-2))
	}
	if len(lines) == 0 {
		lines = []string{string(turning) + " planning"}
	}
	fmt.Fprint(p.terminal, p.erase()+strings.Join(lines, "\n")+"\n")
	p.drawn = len(lines)
}

func mark(status session.StepStatus, turning rune) rune {
	switch status {
	case session.StepRunning:
		return turning
	case session.StepDone:
		return '✓'
	case session.StepFailed, session.StepPartial:
		return '✗'
	}
	return '·'
}

// erase gives the codes that move up over the drawn lines and wipe them.
func (p *liveProgress) erase() string {
	if p.drawn == 0 {
		return ""
	}
	codes := fmt.Sprintf("\r\x1b[%dA\x1b[J", p.drawn)
	p.drawn = 0
	return codes
}

func (p *liveProgress) say(line string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	fmt.Fprintln(p.terminal, p.erase()+plaintext.Line(line, 400))
}

func (p *liveProgress) clear() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.redraw != nil {
		p.redraw.Stop()
		p.redraw = nil
	}
	fmt.Fprint(p.terminal, p.erase())
}
