package upstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"souk/internal/platform/version"
)

// MCPConfig says how to reach an MCP server.
type MCPConfig struct {
	Access
	// Server is a URL, or a command whose words may be quoted. No shell reads it.
	Server string
	// Environ is this process's, and Stderr takes the command's own.
	Environ []string
	Stderr  io.Writer
}

// mcpServer has one session for all buyers, and makes a new one when that has ended.
type mcpServer struct {
	*site
	client    *mcp.Client
	transport func() mcp.Transport
	// jobs has each call in progress, by its progress token.
	jobs sync.Map

	mu      sync.Mutex
	session *mcp.ClientSession
}

// MCP connects to a server, or starts one, and reads its tools.
func MCP(ctx context.Context, cfg MCPConfig) (Offering, error) {
	m := &mcpServer{}
	if err := m.configure(cfg); err != nil {
		return Offering{}, err
	}
	m.client = mcp.NewClient(&mcp.Implementation{Name: "souk", Version: version.Current.Version}, &mcp.ClientOptions{
		Capabilities: &mcp.ClientCapabilities{}, ProgressNotificationHandler: m.onProgress,
	})
	session, err := m.connect(ctx)
	if err != nil {
		return Offering{}, err
	}
	offering := Offering{Close: m.close}
	if info := session.InitializeResult().ServerInfo; info != nil {
		offering.Title = info.Name
	}
	for tool, err := range session.Tools(ctx, nil) {
		if err = m.connectionError("the server did not list its tools", err); err == nil && len(offering.Operations) == maxOperations {
			err = errTooMany
		}
		if err != nil {
			return Offering{}, errors.Join(err, m.close())
		}
		offering.Operations = append(offering.Operations, m.describe(tool))
	}
	return offering, nil
}

var (
	commandWord = regexp.MustCompile(`(?:"[^"]*"|'[^']*'|[^\s"'])+`)
	quotedPart  = regexp.MustCompile(`"([^"]*)"|'([^']*)'`)
)

func (m *mcpServer) configure(cfg MCPConfig) (err error) {
	if strings.HasPrefix(cfg.Server, "http://") || strings.HasPrefix(cfg.Server, "https://") {
		var address template
		m.site, address, err = newSite(cfg.Access, cfg.Server)
		m.transport = func() mcp.Transport {
			if strings.HasSuffix(address.path, "/sse") {
				return &mcp.SSEClientTransport{Endpoint: address.String(), HTTPClient: m.site.client(), MaxEventSize: maxReplyBytes}
			}
			return &mcp.StreamableClientTransport{Endpoint: address.String(), HTTPClient: m.libraryClient(), MaxEventSize: maxReplyBytes, DisableStandaloneSSE: true}
		}
		return err
	}
	m.site = &site{Access: cfg.Access}
	arguments := commandWord.FindAllString(cfg.Server, -1)
	if len(arguments) == 0 || strings.TrimSpace(commandWord.ReplaceAllString(cfg.Server, "")) != "" || len(cfg.Headers) > 0 {
		return errors.New("a command needs a program and closed quotes, and takes no --header")
	}
	for i, word := range arguments {
		if arguments[i], err = m.secrets.expand(quotedPart.ReplaceAllString(word, "$1$2"), cfg.Getenv, verbatim); err != nil {
			return err
		}
	}
	// souk's own variables may hold keys to money. The server's own credentials must not reach a buyer.
	environ := slices.DeleteFunc(slices.Clone(cfg.Environ), func(pair string) bool { return strings.HasPrefix(pair, "SOUK_") })
	for _, pair := range environ {
		if name, value, _ := strings.Cut(pair, "="); len(value) >= shortestSecret {
			m.secrets.addIfCredential(name, value)
		}
	}
	m.transport = func() mcp.Transport {
		command := exec.Command(arguments[0], arguments[1:]...) //nolint:noctx // It outlives any one call, and the session ends it.
		command.Env, command.Stderr, command.WaitDelay = environ, cfg.Stderr, time.Second
		return &mcp.CommandTransport{Command: command, MaxLineLength: maxReplyBytes}
	}
	return nil
}

func (m *mcpServer) connect(ctx context.Context) (*mcp.ClientSession, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.session != nil {
		return m.session, nil
	}
	// A stream of events would end with its context, so this one ends only if ctx does before the session has begun.
	life, end := context.WithCancel(context.WithoutCancel(ctx))
	defer context.AfterFunc(ctx, end)()
	session, err := m.client.Connect(life, m.transport(), nil)
	if err != nil {
		end()
		return nil, m.unreachable(cmp.Or(ctx.Err(), err))
	}
	m.session = session
	go func() {
		defer end()
		_ = session.Wait() // The next job connects again.
		m.forget(session)
	}()
	return session, nil
}

func (m *mcpServer) forget(session *mcp.ClientSession) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.session == session {
		m.session = nil
	}
}

func (m *mcpServer) close() error {
	m.mu.Lock()
	session := m.session
	m.mu.Unlock()
	if session != nil {
		_ = session.Close() // A command may have had the same signal as we did.
	}
	return nil
}

func (m *mcpServer) onProgress(_ context.Context, notice *mcp.ProgressNotificationClientRequest) {
	token, _ := notice.Params.ProgressToken.(string)
	value, _ := m.jobs.Load(token)
	if job, running := value.(Job); running {
		m.report(job, cmp.Or(notice.Params.Message, strings.TrimSuffix(fmt.Sprint(notice.Params.Progress, " of ", notice.Params.Total), " of 0")))
	}
}
