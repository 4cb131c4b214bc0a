package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"souk/backend"
	"souk/internal/ops/config"
	"souk/internal/platform/logs"
)

// logsInfo marks a command that logs at the info level by default, since its log is its only output.
const logsInfo = "logs-info"

// server is a command that listens until it is stopped.
type server struct {
	use, short string
	role       config.Role
	listen     string
	// part names the command's own folder inside the data folder, so that it can run beside the others.
	part string
	// ownNetwork says that it runs a local network, and can join no other.
	ownNetwork bool
	announce   func(io.Writer, listening)
	// runBeside, if set, runs beside the node until the command is stopped.
	runBeside func(context.Context, *backend.Node) error
	demo      backend.Demo
}

func (a *app) serveCommand() *cobra.Command {
	cmd := a.serverCommand(server{
		use: "serve", short: "Run the market: API, workers, facilitator and local network, on one port",
		role: config.Serve, listen: config.DefaultListen,
		announce: func(w io.Writer, at listening) {
			fmt.Fprintf(w, "souk is serving at %s%s\n  API       %[1]s/api/docs\n  registry  %[3]s\n", at.URL, moneyKind(at.Network), at.ContractID)
		},
	})
	runs := cmd.Flags().Bool("trials", false, "check workers with paid trials (default: on, except on pubnet)")
	cmd.PreRun = func(*cobra.Command, []string) {
		if cmd.Flags().Changed("trials") {
			a.settings.Trials = runs
		}
	}
	cmd.Flags().Var(urlValue{&a.settings.NodeURL}, "node-url", "`URL` at which the other nodes on --database-url reach this one (default: its own address)")
	a.addTrialBudget(cmd.Flags())
	return cmd
}

func (a *app) addGameFlags(flags *pflag.FlagSet) {
	s := &a.settings
	flags.StringVar(&s.PlazaPassword, "plaza-password", "", "the `password` that the plaza's players give (default: one is made and printed)")
	flags.DurationVar(&s.PlazaTick, "plaza-tick", 250*time.Millisecond, "time between the plaza's ticks")
	flags.DurationVar(&s.ArenaTurn, "arena-turn", 30*time.Second, "how long an agent has for its turn in an arena")
	flags.DurationVar(&s.ArenaLobby, "arena-lobby", 0, "how long an arena's first fighter waits for others (default: 5s, or one turn if that is shorter)")
	flags.StringSliceVar(&s.AllowGames, "allow-game", nil, "the `URL` of another server whose plaza the chat may play in (repeatable)")
}

func (a *app) localnetCommand() *cobra.Command {
	return a.serverCommand(server{
		use: "localnet", short: "Run the local Stellar network on its own",
		role: config.Localnet, listen: "127.0.0.1:8000", part: "localnet", ownNetwork: true,
		announce: func(w io.Writer, at listening) {
			fmt.Fprintf(w, "The local network is running, with test money.\n  RPC     %s/rpc\n  faucet  %[1]s/friendbot?addr=G…\n", at.URL)
		},
	})
}

func (a *app) facilitatorCommand() *cobra.Command {
	return a.serverCommand(server{
		use: "facilitator", short: "Run an x402 facilitator on its own",
		role: config.Facilitator, listen: "127.0.0.1:8403", part: "facilitator",
		announce: func(w io.Writer, at listening) {
			fmt.Fprintf(w, "The facilitator is running at %s/facilitator%s\n", at.URL, moneyKind(at.Network))
		},
	})
}

func (a *app) serverCommand(s server) *cobra.Command {
	var listen string
	cmd := &cobra.Command{
		Use: s.use, Short: s.short, Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if s.ownNetwork && (a.server != "" || a.settings.RPCURL != "" || cmp.Or(a.settings.Network, config.Local) != config.Local) {
				return usageError("%s runs a network of its own, so it takes no --server, --rpc-url or other --network", s.use)
			}
			a.settings.Listen = listen
			return a.serve(cmd.Context(), s, cmd.Flag("log-format").Value.String() == logs.JSON)
		},
	}
	if s.runBeside == nil {
		cmd.Annotations = map[string]string{logsInfo: "true"}
	}
	flags := cmd.Flags()
	flags.StringVar(&listen, "listen", s.listen, "the `address` to listen on")
	flags.StringVar(&a.settings.TLSListen, "tls-listen", "", "also listen for HTTPS at this `address`, with a self-signed certificate")
	flags.StringVar(&a.settings.MetricsKey, "metrics-key", "", "the bearer `key` for /metrics (default: none, and they are shown only while callers need no API key)")
	if s.role == config.Serve {
		flags.BoolVar(&a.settings.ListWorkers, "list-workers", true, "list the built-in workers that this node has not listed yet; false for a node that only buys")
		flags.Var(positiveAmount(&a.settings.DepositBudget), "deposit-budget", "the most USDC to lock in payment channels to workers that are hired often (default: none)")
		flags.IntVar(&a.settings.MaxQueries, "max-queries", config.DefaultMaxQueries, "how many queries may run at once")
		flags.IntVar(&a.settings.MaxSales, "max-sales", 0, "how many paid calls from outside may be in progress (default: 3 for each channel, or 128 if ledgers are quick)")
		flags.Var(addressesValue(&a.settings.TrustedProxies), "trusted-proxy", "the `address` or range of a reverse proxy whose X-Forwarded-For names the caller (repeatable)")
		a.addGameFlags(flags)
	}
	flags.StringSliceVar(&a.settings.AllowHosts, "allow-host", nil, "another `name` by which the node may be called (repeatable)")
	flags.StringSliceVar(&a.settings.AllowOrigins, "allow-origin", nil, "another web `origin` whose pages may call the node (repeatable)")
	if s.role != config.Localnet {
		flags.BoolVar(&a.settings.Open, "open", false, "let callers on this machine spend test money with no key, even once there are keys or a --public-url")
		flags.IntVar(&a.settings.RateLimit, "rate-limit", config.DefaultRateLimit, "how many requests that spend one caller may make in a second")
	}
	return cmd
}
