package upstream

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"souk/internal/model/capability"
)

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
	op.setInput(schema, exampleOf(schema))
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
