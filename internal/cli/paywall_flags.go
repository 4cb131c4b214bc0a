package cli

import (
	"cmp"
	"context"
	"os"
	"time"

	"github.com/spf13/cobra"
	"github.com/stellar/go-stellar-sdk/strkey"

	"souk/internal/market/gateway"
	"souk/internal/market/gateway/upstream"
	"souk/internal/ops/config"
	"souk/internal/payment/buyer"
	"souk/internal/platform/safehttp"
	"souk/x402/escrow"
)

// sellingFlags are those that `souk paywall` and `souk sell` share.
type sellingFlags struct {
	listen                   string
	headers, exampleRequests []string
	timeout                  time.Duration
	escrow                   bool
	arbiter                  string
}

func (a *app) addSellingFlags(cmd *cobra.Command, f *sellingFlags) {
	flags := cmd.Flags()
	flags.StringVar(&f.listen, "listen", "127.0.0.1:9402", "the `address` to listen on")
	flags.StringArrayVar(&f.headers, "header", nil, "a `'Name: value'` to send to the service (repeatable)")
	flags.StringArrayVar(&f.exampleRequests, "example-request", nil, "`text` in which someone might ask for the service; it helps planners find it (repeatable)")
	flags.StringSliceVar(&a.settings.AllowOrigins, "allow-origin", nil, "a web `origin` whose pages may buy (repeatable)")
	flags.DurationVar(&f.timeout, "timeout", buyer.UsualJob, "how long the service has for a job; the offer tells buyers")
	flags.BoolVar(&f.escrow, "escrow", false, "sell under escrow: a job may take up to a day, and a buyer may dispute it for a refund")
	flags.StringVar(&f.arbiter, "arbiter", "", "the `address` that rules on disputes (default: the registry's admin)")
}

func (f sellingFlags) check() error {
	switch {
	case f.timeout <= 0:
		return usageError("--timeout is above zero")
	case f.arbiter != "" && !f.escrow:
		return usageError("--arbiter goes with --escrow")
	case f.arbiter != "" && !strkey.IsValidEd25519PublicKey(f.arbiter):
		return usageError("--arbiter is an account's address (G…)")
	case f.escrow && f.timeout > escrow.MaxTimeout:
		return usageError("--timeout is at most 24h")
	case !f.escrow && f.timeout > buyer.LongestExactJob:
		return usageError("--timeout is at most %s, since an exact payment would expire before a longer job ends; sell such jobs with --escrow",
			buyer.LongestExactJob)
	}
	return nil
}

func (a *app) newGateway(f sellingFlags) *gateway.Gateway {
	return &gateway.Gateway{Listings: map[string]gateway.Listing{}, Timeout: f.timeout, Escrow: f.escrow, Log: a.log}
}

// serviceAccess checks the flags, and gives the clients that call the service. A link from the service to another host is
// followed only where the network's buyers could go.
func (a *app) serviceAccess(ctx context.Context, f sellingFlags) (upstream.Access, error) {
	if err := f.check(); err != nil {
		return upstream.Access{}, err
	}
	_, meta, err := a.dataDirWithMetadata()
	if err != nil {
		return upstream.Access{}, err
	}
	network := cmp.Or(a.settings.Network, meta.Network)
	if network == "" && a.server != "" {
		market, err := a.serverClient().Network(ctx)
		if err != nil {
			return upstream.Access{}, err
		}
		network = market.Network
	}
	return upstream.Access{
		Headers: f.headers, Getenv: os.Getenv,
		Trusted: safehttp.Trusted(a.settings.Offline), Guarded: safehttp.Guarded(a.buyersGuard(cmp.Or(network, config.Local))),
	}, nil
}
