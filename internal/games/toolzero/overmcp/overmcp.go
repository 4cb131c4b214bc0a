// Package overmcp offers one run of tool-zero as an MCP server. It holds no rules.
package overmcp

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stellar/go-stellar-sdk/keypair"

	"souk/internal/games/toolzero"
	"souk/internal/games/world"
	"souk/internal/platform/version"
)

// Run is a room, and the key that the server holds for its player.
type Run struct {
	*world.World[*toolzero.State]
	Player *keypair.Full
}

type room struct {
	server *mcp.Server
	start  func(context.Context) (*Run, error)

	// mu keeps the tool list in step with the calls.
	mu     sync.Mutex
	run    *Run
	listed map[string]bool
}

// New makes a server that calls start at the first tool call, since clients launch servers that they never use.
func New(start func(context.Context) (*Run, error)) *mcp.Server {
	r := &room{start: start, server: mcp.NewServer(
		&mcp.Implementation{Name: toolzero.Rules.Name, Version: version.Current.Version},
		&mcp.ServerOptions{Instructions: toolzero.Introduction},
	)}
	// The SDK would itself refuse a tool that is not listed, but the room must count every call.
	r.server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			result, err := next(ctx, method, request)
			refused, _ := errors.AsType[*jsonrpc.Error](err)
			if call, ok := request.(*mcp.CallToolRequest); ok && refused != nil && refused.Code == jsonrpc.CodeInvalidParams {
				return r.call(ctx, call)
			}
			return result, err
		}
	})
	r.list(new(toolzero.State).Tools())
	return r.server
}

// list touches only the tools that have come or gone, because the SDK notifies of every touch.
func (r *room) list(tools []toolzero.Tool) {
	gone := r.listed
	r.listed = map[string]bool{}
	for _, tool := range tools {
		if !gone[tool.Name] {
			r.server.AddTool(&mcp.Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.Input}, r.call)
		}
		r.listed[tool.Name] = true
		delete(gone, tool.Name)
	}
	if len(gone) > 0 {
		r.server.RemoveTools(slices.Collect(maps.Keys(gone))...)
	}
}

func (r *room) call(ctx context.Context, request *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	answer, err := r.play(ctx, toolzero.Call{Tool: request.Params.Name, Arguments: request.Params.Arguments})
	if err != nil {
		answer = err.Error()
	}
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: answer}}, IsError: err != nil}, nil
}

func (r *room) play(ctx context.Context, call toolzero.Call) (string, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.run == nil {
		run, err := r.start(ctx)
		if err != nil {
			return "", fmt.Errorf("the room could not be set up: %w", err)
		}
		r.run = run
	}
	receipt, err := r.run.Act(ctx, r.run.Player, toolzero.KindCall, call)
	if errors.Is(err, world.ErrMalformed) {
		return "", fmt.Errorf("this call was not counted: %w", err)
	} else if err != nil {
		return "", err
	} else if receipt.Rejection != nil {
		return "", receipt.Rejection
	}
	var tools []toolzero.Tool
	escaped := false
	r.run.View(func(s *toolzero.State) { tools, escaped = s.Tools(), s.Stage == toolzero.Escaped })
	r.list(tools)
	if escaped {
		return fmt.Sprintf("%s The signed log of this run is the world %s.", receipt.Result, r.run.Name()), nil
	}
	return receipt.Result.(string), nil
}
