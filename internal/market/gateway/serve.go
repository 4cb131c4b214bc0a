package gateway

import (
	"context"
	"errors"
	"net"
	"net/http"
	"sync"
	"time"

	"souk/internal/payment/seller"
	"souk/internal/platform/safehttp"
)

// settleWait is what a job that ends as the gateway stops has for its settlement.
const settleWait = 10 * time.Second

// Serve runs until ctx ends, and then lets the jobs in progress finish. What is still unfinished then is stored.
func (g *Gateway) Serve(ctx context.Context, listener net.Listener) error {
	server := safehttp.NewServer(g, g.Log)
	ctx, stop := context.WithCancel(ctx)
	var background sync.WaitGroup
	background.Go(func() { g.Paywall.Run(ctx) })
	background.Go(func() { g.DB.KeepSweeping(ctx, g.Log, seller.OldReplies(g.DB)) })
	background.Go(func() {
		<-ctx.Done()
		safehttp.Shutdown(server, g.Timeout+settleWait)
	})
	err := server.Serve(listener)
	stop()
	background.Wait()
	if errors.Is(err, http.ErrServerClosed) {
		return nil
	}
	return err
}
