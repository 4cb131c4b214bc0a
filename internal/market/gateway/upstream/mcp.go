package upstream

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"souk/internal/model/capability"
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
	limit := capability.MaxReplyBytes("")
	if strings.HasPrefix(cfg.Server, "http://") || strings.HasPrefix(cfg.Server, "https://") {
		var address template
		m.site, address, err = newSite(cfg.Access, cfg.Server)
		m.transport = func() mcp.Transport {
			if strings.HasSuffix(address.path, "/sse") {
				return &mcp.SSEClientTransport{Endpoint: address.String(), HTTPClient: m.site.client(), MaxEventSize: limit}
			}
			client := &http.Client{Transport: boundedBodies{m.site}, CheckRedirect: m.Trusted.CheckRedirect}
			return &mcp.StreamableClientTransport{Endpoint: address.String(), HTTPClient: client, MaxEventSize: limit, DisableStandaloneSSE: true}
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
		return &mcp.CommandTransport{Command: command, MaxLineLength: limit}
	}
	return nil
}

// boundedBodies bounds the replies that a library reads.
type boundedBodies struct {
	http.RoundTripper
}

func (b boundedBodies) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := b.RoundTripper.RoundTrip(request)
	if err == nil {
		response.Body = http.MaxBytesReader(nil, response.Body, int64(capability.MaxReplyBytes("")))
	}
	return response, err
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

func (m *mcpServer) describe(tool *mcp.Tool) Operation {
	op := Operation{Name: SnakeCase(tool.Name), OwnName: tool.Name, Service: mcpTool{m, tool.Name}}
	op.Description = describe(op.Name, tool.Title, tool.Description)
	schema := simplify(tool.InputSchema, tool.InputSchema)
	merge(schema, map[string]any{"type": "object", "properties": map[string]any{}})
	switch hints := tool.Annotations; {
	case hints != nil && hints.ReadOnlyHint:
	case hints != nil && (hints.DestructiveHint != nil || hints.IdempotentHint): // These are said only of a tool that writes.
		op.Risk = "the server says that it changes things"
	case hints != nil && hints.Title == "" && hints.OpenWorldHint == nil:
		op.Risk = "the server says that it does not only read"
	default:
		op.Risk = riskIn(false, op.Description, tool.Name)
	}
	op.takes(schema, exampleOf(schema))
	return op
}

type mcpTool struct {
	*mcpServer
	name string
}

// Do implements Service.
func (t mcpTool) Do(ctx context.Context, job Job) (capability.Reply, error) {
	token := rand.Text()
	t.jobs.Store(token, job)
	defer t.jobs.Delete(token)
	session, result, err := t.call(ctx, job, token)
	if errors.Is(err, mcp.ErrSessionMissing) { // The server has restarted, and did not take the call.
		t.forget(session)
		session, result, err = t.call(ctx, job, token)
	}
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code == jsonrpc.CodeInvalidParams {
		return capability.Reply{}, t.decline(parts{texts: []string{refusal.Message}}, "the tool does not take this input")
	} else if err != nil {
		return capability.Reply{}, t.connectionError("the tool could not be called", err)
	}
	got, err := t.gather(ctx, session, result)
	if result.IsError {
		return capability.Reply{}, t.decline(got, "the tool could not do this")
	} else if err != nil {
		return capability.Reply{}, err
	}
	return t.reply(got)
}

func (t mcpTool) call(ctx context.Context, job Job, token string) (*mcp.ClientSession, *mcp.CallToolResult, error) {
	session, err := t.connect(ctx)
	if err != nil {
		return nil, nil, err
	}
	params := &mcp.CallToolParams{Name: t.name, Arguments: json.RawMessage(job.Input)}
	params.SetProgressToken(token)
	result, err := session.CallTool(ctx, params)
	return session, result, err
}

func (t mcpTool) gather(ctx context.Context, session *mcp.ClientSession, result *mcp.CallToolResult) (got parts, err error) {
	if len(result.Content) > capability.MaxFiles && slices.ContainsFunc(result.Content, isLink) {
		return got, fmt.Errorf("the tool links to over %d resources", capability.MaxFiles)
	}
	for _, content := range result.Content {
		switch content := content.(type) {
		case *mcp.TextContent:
			got.texts = append(got.texts, content.Text)
		case *mcp.ImageContent:
			got.files = append(got.files, capability.Reply{Body: content.Data, MediaType: content.MIMEType, Filename: t.name})
		case *mcp.AudioContent:
			got.files = append(got.files, capability.Reply{Body: content.Data, MediaType: content.MIMEType, Filename: t.name})
		case *mcp.EmbeddedResource:
			got.addResources(content.Resource)
		case *mcp.ResourceLink:
			read, err := session.ReadResource(ctx, &mcp.ReadResourceParams{URI: content.URI})
			if err == nil {
				got.addResources(read.Contents...)
			} else if strings.HasPrefix(content.URI, "http") && ctx.Err() == nil { // A link for the buyer to follow.
				got.texts = append(got.texts, content.URI)
			} else {
				return got, t.connectionError("the resource that the tool links to could not be read", err)
			}
		}
		if got.bytes() > capability.MaxFileBytes {
			return got, fmt.Errorf("the tool's files have over %d bytes", capability.MaxFileBytes)
		}
	}
	// A server repeats its structured result as text, in which numbers are exact, and wraps a plain one as {"result": …}.
	structured, text := asObjectMap(result.StructuredContent), []byte(strings.Join(got.texts, "\n"))
	isRepeated := json.Valid(text) && text[0] == '{' && got.files == nil || len(structured) == 1 && structured["result"] != nil && len(got.texts) > 0
	if structured != nil && !isRepeated {
		got.data = []any{structured}
	}
	return got, nil
}

func isLink(content mcp.Content) bool {
	_, ok := content.(*mcp.ResourceLink)
	return ok
}

func (p *parts) addResources(resources ...*mcp.ResourceContents) {
	for _, resource := range resources {
		if resource == nil {
			continue
		}
		file := capability.Reply{Body: resource.Blob, MediaType: resource.MIMEType, Filename: path.Base(resource.URI)}
		if len(file.Body) == 0 {
			file.Body = []byte(resource.Text)
		}
		p.files = append(p.files, file)
	}
}
