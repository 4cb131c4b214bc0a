package cli

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"net"
	"net/netip"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"souk/internal/market/gateway/upstream"
	"souk/internal/market/operator"
	"souk/internal/model/wire"
	"souk/internal/platform/safehttp"
)

// discoveryTimeout leaves a command such as npx time to fetch its server.
const discoveryTimeout = 2 * time.Minute

type sellFlags struct {
	sellingFlags
	openAPI, mcp, a2a, base string
	prices                  string
	menu                    operator.MenuConfig
	dryRun                  bool
}

func (a *app) sellCommand() *cobra.Command {
	var f sellFlags
	cmd := &cobra.Command{
		Use:   "sell",
		Short: "List and sell the operations of an OpenAPI service, an MCP server or an A2A agent",
		Long: "Sell lists each operation, tool or skill under a capability of its name, and takes payments for all of them on one\n" +
			"port. Run again, it updates the listings and retires those that have gone. What seems to change or delete\n" +
			"things is sold only if --include or --only names it; see first, with --dry-run, what would be sold.",
		Example: "  souk sell --openapi http://127.0.0.1:8000/openapi.json --price 0.002 --dry-run\n" +
			"  souk sell --mcp 'python3 server.py' --prices prices.yaml\n" +
			"  souk sell --a2a http://127.0.0.1:9999 --price 0.01 --timeout 90s",
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return a.runSell(cmd.Context(), f) },
	}
	flags := cmd.Flags()
	flags.StringVar(&f.openAPI, "openapi", "", "the `URL` or file of an OpenAPI document")
	flags.StringVar(&f.mcp, "mcp", "", "the `URL` of an MCP server, or the command that starts one")
	flags.StringVar(&f.a2a, "a2a", "", "the `URL` of an A2A agent")
	flags.StringVar(&f.base, "upstream", "", "the service's `URL`, in place of the one in its OpenAPI document")
	flags.Var(positiveAmount(&f.menu.Price), "price", "the price of a job, in USDC")
	flags.StringVar(&f.prices, "prices", "", "a `file` with a price for some operations, in lines such as 'paint_needed: 0.005'")
	flags.StringSliceVar(&f.menu.Include, "include", nil, "also sell this `operation`, though it may change things (repeatable)")
	flags.StringSliceVar(&f.menu.Only, "only", nil, "sell just this `operation`, even if it changes things (repeatable)")
	flags.StringVar(&f.menu.Name, "name", "", "the `name` with which the listings' ids begin (default: the service's own)")
	flags.StringVar(&f.menu.Payee, "payee", "", "the `account` that buyers pay (default: the listings' own)")
	flags.BoolVar(&f.dryRun, "dry-run", false, "show what would be listed and retired, and stop")
	a.addSellingFlags(cmd, &f.sellingFlags)
	return cmd
}

// sellResult is what `souk sell` prints.
type sellResult struct {
	URL string `json:"url"`
	wire.Network
	operator.Menu
	Retired []string `json:"retired,omitempty"`
}

func (a *app) runSell(ctx context.Context, f sellFlags) error {
	offering, err := a.discover(ctx, &f)
	if err != nil {
		return err
	}
	defer offering.Close() //nolint:errcheck // Nothing is lost with the connection.
	f.menu.ExampleRequests, f.menu.WasListed = f.exampleRequests, a.hasAgentKey
	menu, err := operator.NewMenu(offering, f.menu)
	if err != nil {
		return usageError("%w", err)
	}
	if f.dryRun {
		return a.dryRunSell(ctx, menu, f.listen)
	}
	listener, address, err := safehttp.Listen(f.listen)
	if err != nil {
		return err
	}
	defer listener.Close()
	result, gw := sellResult{Menu: menu}, a.newGateway(f.sellingFlags)
	base := a.paywallURL(address)
	offered := paywallSpec{sellingFlags: f.sellingFlags, name: menu.Name, list: func(ctx context.Context, chain registryAccess) (err error) {
		result.Retired, err = a.publish(ctx, chain, menu, base)
		return err
	}}
	for _, item := range menu.Listings {
		offered.agents = append(offered.agents, item.ID)
	}
	setup, err := a.setUpPaywall(ctx, gw, offered)
	if err != nil {
		return err
	}
	defer setup.close()
	for _, item := range menu.Listings {
		gw.Listings[item.Capability] = item.Sold()
	}
	at := setup.listening(address)
	result.URL, result.Network = at.URL, at.Network
	err = a.print(result, func(w io.Writer) {
		fmt.Fprintf(w, "The paywall of %s is at %s%s\n", menu.Name, at.URL, moneyKind(at.Network))
		writeMenu(w, menu)
		if len(result.Retired) > 0 {
			fmt.Fprintln(w, "Retired:", strings.Join(result.Retired, ", "))
		}
		fmt.Fprintln(w, "To try it:", setup.home.Command("agent check", menu.Listings[0].ID))
	})
	if err != nil {
		return err
	}
	return gw.Serve(ctx, listener)
}

// paywallURL is where buyers reach a paywall that listens at an address.
func (a *app) paywallURL(address netip.AddrPort) string {
	return cmp.Or(strings.TrimSuffix(a.settings.PublicURL, "/"), "http://"+safehttp.Dialable(address).String())
}

// dryRunSell does not listen, since the paywall that it would replace may have the port.
func (a *app) dryRunSell(ctx context.Context, menu operator.Menu, listen string) error {
	address, err := net.ResolveTCPAddr("tcp", listen)
	if err != nil {
		return usageError("--listen: %w", err)
	}
	host := cmp.Or(address.AddrPort().Addr().Unmap(), netip.IPv4Unspecified())
	retired, err := a.previewPublish(ctx, menu, a.paywallURL(netip.AddrPortFrom(host, address.AddrPort().Port())))
	if err != nil {
		a.notify("Which listings would be retired is not known: %v", err)
	}
	return a.print(struct {
		operator.Menu
		Retired []string `json:"retired,omitempty"`
	}{menu, retired}, func(w io.Writer) {
		writeMenu(w, menu)
		fmt.Fprintln(w, "Nothing was listed; without --dry-run, these would be.")
		if len(retired) > 0 {
			fmt.Fprintln(w, "These would be retired:", strings.Join(retired, ", "))
		}
	})
}

// discover checks the flags, and asks the service what it can do.
func (a *app) discover(ctx context.Context, f *sellFlags) (offering upstream.Offering, err error) {
	switch source := cmp.Or(f.openAPI, f.mcp, f.a2a); {
	case source == "" || source != f.openAPI+f.mcp+f.a2a:
		return offering, usageError("give one of --openapi, --mcp and --a2a")
	case f.menu.Price == 0 && f.prices == "" && !f.dryRun:
		return offering, usageError("give a --price, or a file of --prices")
	case f.base != "" && f.openAPI == "":
		return offering, usageError("--upstream goes with --openapi")
	}
	if f.prices != "" {
		data, err := a.readFile(f.prices, maxJSONFileBytes)
		if err == nil {
			f.menu.Prices, err = operator.ReadPrices(data)
		}
		if err != nil {
			return offering, usageError("--prices %.200s: %w", f.prices, err)
		}
	}
	access, err := a.serviceAccess(ctx, f.sellingFlags)
	if err != nil {
		return offering, err
	}
	ctx, stop := context.WithTimeout(ctx, discoveryTimeout)
	defer stop()
	switch {
	case f.mcp != "":
		return upstream.MCP(ctx, upstream.MCPConfig{Access: access, Server: f.mcp, Environ: os.Environ(), Stderr: a.stderr})
	case f.a2a != "":
		return upstream.A2A(ctx, access, f.a2a)
	}
	cfg := upstream.OpenAPIConfig{Access: access, URL: f.openAPI, Base: f.base}
	if !strings.Contains(f.openAPI, "://") {
		if cfg.Document, err = a.readFile(f.openAPI, upstream.MaxDocumentBytes); err != nil {
			return offering, usageError("--openapi %.200s: %w", f.openAPI, err)
		}
	}
	return upstream.OpenAPI(ctx, cfg)
}

func writeMenu(w io.Writer, menu operator.Menu) {
	table := newTable(w, "CAPABILITY", "ID", "USDC", "DESCRIPTION")
	for _, item := range menu.Listings {
		price := "no price yet"
		if item.Price > 0 {
			price = item.Price.String()
		}
		table.row(item.Capability, item.ID, price, item.Description)
	}
	table.end()
	for _, skipped := range menu.Skipped {
		fmt.Fprintf(w, "Not sold: %s: %s\n", skipped.Operation, skipped.Reason)
	}
	for _, note := range menu.Notes {
		fmt.Fprintln(w, "Note:", note)
	}
}
