package mcpmarket

import (
	"context"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"souk/internal/model/session"
	"souk/internal/platform/ctxsync"
)

// heartbeat is well within the timeouts that clients restart at each progress.
const heartbeat = 10 * time.Second

// progress reports on a call whose client asked for that. Its words are ours and the registry's names, never a worker's.
type progress struct {
	ctx  context.Context
	stop func()
	call *mcp.CallToolRequest

	mu   sync.Mutex
	sent int
}

func startProgress(ctx context.Context, call *mcp.CallToolRequest) *progress {
	p := &progress{call: call}
	p.ctx, p.stop = context.WithCancel(ctx)
	go func() {
		for ctxsync.Sleep(p.ctx, heartbeat) == nil {
			p.say("Still waiting for a worker or for the chain.")
		}
	}()
	return p
}

func (p *progress) show(sessionID string, event session.Event) {
	if text := event.Describe(sessionID); text != "" {
		p.say(text)
	}
}

func (p *progress) say(message string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if token := p.call.Params.GetProgressToken(); token != nil && p.ctx.Err() == nil {
		p.sent++
		// A client that cannot be told can still fetch the session.
		_ = p.call.Session.NotifyProgress(p.ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: float64(p.sent), Message: message})
	}
}
