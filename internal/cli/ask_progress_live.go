package cli

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"golang.org/x/term"

	"souk/internal/model/session"
	"souk/internal/platform/plaintext"
)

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
