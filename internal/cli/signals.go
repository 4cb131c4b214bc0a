package cli

import (
	"context"
	"os"
	"os/signal"
	"syscall"
)

// watchSignals ends the context at SIGTERM, or at a Ctrl-C that no command has asked for. A further one ends the process.
func (a *app) watchSignals() (context.Context, func()) {
	ctx, cancel := context.WithCancel(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		defer signal.Stop(signals)
		defer cancel()
		for {
			select {
			case received := <-signals:
				handle := a.onInterrupt.Swap(nil)
				if received != os.Interrupt || handle == nil {
					return
				}
				go (*handle)()
			case <-ctx.Done():
				return
			}
		}
	}()
	return ctx, cancel
}
