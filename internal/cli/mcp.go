package cli

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/spf13/cobra"

	"souk/internal/cli/mcpstdio"
	"souk/internal/market/mcpmarket"
	"souk/internal/ops/config"
)

func (a *app) mcpCommand() *cobra.Command {
	cfg := mcpmarket.Config{PerQuery: mcpmarket.DefaultPerQuery, PerDay: mcpmarket.DefaultPerDay}
	cmd := &cobra.Command{
		Use:   "mcp",
		Short: "Offer the market to an MCP client on standard input and output, with a capped wallet",
		Example: `  In the client's configuration:
  {"mcpServers": {"souk": {"command": "souk", "args": ["mcp", "--per-day", "0.50"]}}}`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			a.printed = true // Standard output is the protocol's, even after an error under --json.
			return a.serveMarketTools(cmd.Context(), cfg)
		},
	}
	cmd.Flags().Var(positiveAmount(&cfg.PerQuery), "per-query", "the largest budget of one query, that is one tool call, in USDC")
	cmd.Flags().Var(positiveAmount(&cfg.PerDay), "per-day", "the most USDC that tool calls spend in a UTC day, however often the client reconnects")
	cmd.Flags().BoolVar(&cfg.OwnWallet, "own-wallet", false, "the client pays for each call by x402, and spends nothing of the node's")
	return cmd
}

func (a *app) serveMarketTools(ctx context.Context, cfg mcpmarket.Config) error {
	life, end := context.WithCancel(ctx)
	nodes := &mcpNodes{app: a, life: life, reader: config.Inspect}
	if cfg.OwnWallet {
		nodes.reader = config.Spend // Only a node that runs its workers has anything to sell.
	}
	defer nodes.running.Wait()
	defer end()
	cfg.Read, cfg.Trade = nodes.read, nodes.trade
	server := mcpmarket.New(cfg)
	server.MCP.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			ctx, cancel := context.WithCancel(ctx)
			defer cancel()
			defer context.AfterFunc(life, cancel)() // A client that stops us wants nothing more bought.
			return next(ctx, method, request)
		}
	})
	nodes.running.Go(func() { server.Watch(life, nodes.worthChecking) })
	return mcpstdio.Serve(life, server.MCP, a.stdin, a.stdout, server.StopBuying)
}
