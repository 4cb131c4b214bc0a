// Package relay carries requests from the node that received them to the one that writes the worlds.
package relay

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"

	"souk/internal/platform/safehttp"
)

// header holds the caller's address, and an HMAC of it under the cluster's secret.
const header = "Souk-Relayed"

// Relay is safe for concurrent use once its fields are set.
type Relay struct {
	// Secret is one that all the nodes have.
	Secret string
	// Writer gives the URL of the node that writes the worlds, or "" if no other does.
	Writer func(context.Context) (string, error)
	// Departure is closed when a node may have gone.
	Departure func() <-chan struct{}
	Transport http.RoundTripper
	// AskToRetry answers 503.
	AskToRetry func(w http.ResponseWriter, request *http.Request, message string)
	// Life ends the requests in progress.
	Life context.Context
	Log  *slog.Logger
}

func (r *Relay) code(caller string) string {
	mac := hmac.New(sha256.New, []byte(r.Secret))
	fmt.Fprintf(mac, "souk relay v1 %s", caller)
	return fmt.Sprintf("%x", mac.Sum(nil))
}

// Receive restores the original caller's address in a request that another node relayed.
func (r *Relay) Receive(request *http.Request) {
	caller, code, found := strings.Cut(request.Header.Get(header), " ")
	if found && hmac.Equal([]byte(code), []byte(r.code(caller))) {
		request.RemoteAddr = caller
	} else {
		request.Header.Del(header)
	}
}

// ServeHTTP forwards a request that Receive has seen. None is forwarded twice.
func (r *Relay) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	ctx, cancel := context.WithCancel(request.Context())
	defer cancel()
	defer context.AfterFunc(r.Life, cancel)()
	departure := r.Departure()
	writer, err := r.Writer(ctx)
	target, badURL := url.Parse(writer)
	if err != nil || badURL != nil || writer == "" || request.Header.Get(header) != "" {
		r.AskToRetry(w, request, "the worlds are moving to another node; try again shortly")
		return
	}
	go func() {
		defer cancel()
		r.awaitChange(ctx, writer, departure)
	}()
	proxy := httputil.ReverseProxy{
		Transport: r.Transport, FlushInterval: -1, ErrorLog: slog.NewLogLogger(r.Log.Handler(), slog.LevelDebug),
		Rewrite: func(p *httputil.ProxyRequest) {
			p.SetURL(target)
			p.Out.Host = p.In.Host
			p.Out.Header.Set(header, p.In.RemoteAddr+" "+r.code(p.In.RemoteAddr))
			for _, name := range []string{"X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"} {
				p.Out.Header[name] = p.In.Header[name]
			}
			// With this, the writer never takes it for a caller on its own machine, who may spend with no key.
			p.Out.Header.Set("Forwarded", "by=_souk")
		},
		ErrorHandler: func(w http.ResponseWriter, _ *http.Request, err error) {
			r.Log.Info("the node that writes the worlds did not answer", "node", writer, "error", err)
			r.AskToRetry(w, request, "the node that writes the worlds did not answer, and may or may not have acted; look, and try again shortly")
		},
	}
	proxy.ServeHTTP(deadlineWriter{w}, request.WithContext(ctx))
}

// awaitChange returns once the writer has lost its lease. A frozen writer would keep its connections open for ever.
func (r *Relay) awaitChange(ctx context.Context, writer string, departure <-chan struct{}) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-departure:
		}
		departure = r.Departure()
		if now, err := r.Writer(ctx); err != nil || now != writer {
			return
		}
	}
}

// deadlineWriter drops a caller who has stopped reading.
type deadlineWriter struct {
	http.ResponseWriter
}

func (w deadlineWriter) Write(data []byte) (int, error) {
	if err := safehttp.Send(w.ResponseWriter, data); err != nil {
		return 0, err
	}
	return len(data), nil
}

func (w deadlineWriter) Unwrap() http.ResponseWriter {
	return w.ResponseWriter
}
