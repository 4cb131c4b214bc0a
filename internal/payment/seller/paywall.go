// Package seller assembles souk's paywalls. It keeps their claims and replies in the database, so that a paid reply
// survives a crash.
package seller

import (
	"context"
	"errors"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"time"

	"souk/internal/platform/quota"
	"souk/internal/platform/safehttp"
	"souk/internal/platform/store"
	"souk/x402"
	"souk/x402/channel"
	"souk/x402/stellar"
)

// Config is what a Paywall works with.
type Config struct {
	Chain       *stellar.Chain
	Facilitator x402.Facilitator
	// DB stores the claims. If it is nil they stay in memory, which is fit only for test money.
	DB *store.DB
	// Escrow, if set, lets a route offer that scheme. Close the Paywall then.
	Escrow *EscrowConfig
	// Channels, if set, lets a route offer payment channels in that contract. It needs a DB. Close the Paywall then.
	Channels *channel.Contract
	// Elsewhere, if set, says that another node on the database reconciles the claims for a path.
	Elsewhere func(path string) bool
	// Settled, Abandoned, MaxJobsPerPayer, PublicURL and AllowOrigins are optional, and mean what they do in x402.PaywallConfig.
	Settled, Abandoned func(context.Context, x402.Claim) error
	MaxJobsPerPayer    int
	PublicURL          string
	AllowOrigins       []string
	Log                *slog.Logger
}

// Paywall is an x402 paywall together with its chain and its claims.
type Paywall struct {
	*x402.Paywall
	Chain *stellar.Chain
	// Claims is nil if there is no database.
	Claims x402.ClaimStore

	// Close interrupts the jobs under escrow, which go on after a restart.
	Close func()

	channels *channel.Seller
	db       *store.DB
	log      *slog.Logger
}

// NewPaywall makes a Paywall. Call its Serve, or keep its Run running beside a server of your own.
func NewPaywall(cfg Config) (*Paywall, error) {
	var claims x402.ClaimStore
	if cfg.DB != nil {
		claims = largeReplies{&Claims{db: cfg.DB, elsewhere: cfg.Elsewhere}, cfg.DB}
	}
	var schemes []x402.Scheme
	closeSchemes := func() {}
	if cfg.Escrow != nil {
		scheme, facilitator, closeEscrow, err := openEscrow(*cfg.Escrow, cfg.Facilitator)
		if err != nil {
			return nil, err
		}
		schemes, cfg.Facilitator, closeSchemes = append(schemes, scheme), facilitator, closeEscrow
	}
	var channels *channel.Seller
	if cfg.Channels != nil {
		var err error
		closeEscrow := closeSchemes
		if channels, err = openChannels(cfg); err != nil {
			closeEscrow()
			return nil, err
		}
		schemes, closeSchemes = append(schemes, channels), func() { closeEscrow(); channels.Close() }
	}
	paywall, err := x402.NewPaywall(x402.PaywallConfig{
		Facilitator: cfg.Facilitator, Chain: cfg.Chain, Schemes: schemes, Claims: claims, Logger: cfg.Log,
		Settled: cfg.Settled, Abandoned: cfg.Abandoned, MaxJobsPerPayer: cfg.MaxJobsPerPayer, PublicURL: cfg.PublicURL,
		AllowOrigins: cfg.AllowOrigins,
	})
	if err != nil {
		closeSchemes()
		return nil, err
	}
	return &Paywall{Close: closeSchemes, Paywall: paywall, Chain: cfg.Chain, Claims: claims, channels: channels, db: cfg.DB, log: cfg.Log}, nil
}

// Serve runs a paywall that has a port of its own: it serves the handler, reconciles open claims and prunes old
// replies. When ctx ends, the sales in progress have the grace period to finish.
func (p *Paywall) Serve(ctx context.Context, listener net.Listener, handler http.Handler, grace time.Duration) error {
	server := safehttp.NewServer(boundUploads(handler), p.log)
	quota.LimitConnections(server, nil)
	ctx, stop := context.WithCancel(ctx)
	var background sync.WaitGroup
	background.Go(func() { p.Run(ctx) })
	if p.db != nil {
		background.Go(func() { p.db.KeepSweeping(ctx, p.log, OldReplies(p.db)) })
	}
	background.Go(func() {
		<-ctx.Done()
		safehttp.Shutdown(server, grace)
	})
	err := server.Serve(listener)
	stop()
	background.Wait()
	p.CashChannels()
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}

func boundUploads(next http.Handler) http.Handler {
	uploads := quota.NewUploads()
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		release, refused := uploads.Buffer(w, r, nil)
		if refused != nil {
			refused.Write(w)
			return
		}
		defer release()
		next.ServeHTTP(w, r)
	})
}
