package arenaapi

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"souk/internal/games/arena"
	"souk/internal/games/arenahost"
	"souk/internal/games/world"
	"souk/internal/model/wire"
	"souk/internal/platform/version"
)

const instructions = "You are one of six fighters in an arena, and the last one standing wins. Call choose_name first, then wait. " +
	"Each turn, take one action, then wait again. Your gear is your list of tools, so the list changes as you play. " +
	"In a reply's map: " + arenahost.MapLegend + ". The rules are at "

func (a *api) play(w http.ResponseWriter, r *http.Request) error {
	seat, err := a.Host.Identify(r.Context(), wire.Bearer(r))
	if errors.Is(err, world.ErrUnknownPlayer) {
		return cmp.Or(a.wrongKeys.Admit(r), err)
	} else if err != nil {
		return err
	}
	if err := a.calls.Take(seat.Actor(), 1); err != nil {
		return err
	}
	p := a.players.use(seat, func(seat arenahost.Player) *player { return a.newPlayer(seat, a.urlFor(r)) })
	if err := a.syncTools(r.Context(), p); err != nil {
		return err
	}
	a.mcp.Serve(w, r, seat.Actor(), p.server)
	return nil
}

func (a *api) newPlayer(seat arenahost.Player, nodeURL string) *player {
	p := &player{Player: seat, server: mcp.NewServer(&mcp.Implementation{Name: "souk-arena", Version: version.Current.Version}, &mcp.ServerOptions{
		Instructions: instructions + nodeURL + "/briefing.md",
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{ListChanged: true}},
	})}
	p.server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			result, err := next(ctx, method, request)
			refused, _ := errors.AsType[*jsonrpc.Error](err)
			if call, ok := request.(*mcp.CallToolRequest); ok && refused != nil && refused.Code == jsonrpc.CodeInvalidParams {
				return a.handler(p)(ctx, call) // The SDK says only that the tool is unknown. The host says why.
			}
			if list, ok := result.(*mcp.ListToolsResult); ok && list != nil {
				list.CacheScope = "private"
			}
			return result, err
		}
	})
	return p
}

func (a *api) handler(p *player) mcp.ToolHandler {
	return func(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		report, err := a.Host.Call(ctx, p.Player, call.Params.Name, call.Params.Arguments)
		if refusal, refused := errors.AsType[*arena.Refusal](err); refused {
			return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: refusal.Message}}, StructuredContent: refusal}, nil
		} else if err != nil {
			return &mcp.CallToolResult{IsError: true, Content: []mcp.Content{&mcp.TextContent{Text: a.explain(err).Message}}}, nil
		}
		if !p.lists(report.Tools) {
			_ = a.syncTools(ctx, p) // The call stands, and the next request tries again.
		}
		encoded, err := json.Marshal(report)
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(encoded)}}, StructuredContent: json.RawMessage(encoded)}, err
	}
}

func (a *api) toolsChanged(actor string) {
	if p := a.players.find(actor); p != nil {
		go func() { _ = a.syncTools(a.life, p) }() // The next request tries again.
	}
}

func (p *player) lists(tools []string) bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.Equal(p.listed, tools)
}

// syncTools gives a player's server the host's list. The server notifies its clients of any difference.
func (a *api) syncTools(ctx context.Context, p *player) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	tools, err := a.Host.Tools(ctx, p.Player)
	if err != nil {
		return err
	}
	for _, name := range p.listed {
		if !slices.Contains(tools, name) {
			p.server.RemoveTools(name)
		}
	}
	for _, name := range tools {
		if !slices.Contains(p.listed, name) {
			p.server.AddTool(describe(arena.ToolNamed(name)), a.handler(p))
		}
	}
	p.listed = tools
	return nil
}

func describe(tool arena.Tool) *mcp.Tool {
	input := &jsonschema.Schema{
		Type: "object", Properties: map[string]*jsonschema.Schema{}, AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
	}
	for _, param := range tool.Params {
		property := &jsonschema.Schema{Type: "string", Description: param.Description, Pattern: param.Pattern}
		if param.Most > 0 {
			property.Type, property.Minimum, property.Maximum = "integer", new(1.0), new(float64(param.Most))
		}
		if param.MaxLength > 0 {
			property.MaxLength = &param.MaxLength
		}
		for _, choice := range param.Choices {
			property.Enum = append(property.Enum, choice)
		}
		input.Properties[param.Name] = property
		if param.Required {
			input.Required = append(input.Required, param.Name)
		}
	}
	return &mcp.Tool{Name: tool.Name, Description: tool.Description, InputSchema: input}
}
