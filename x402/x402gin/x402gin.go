// Package x402gin puts gin handlers behind an x402 paywall.
package x402gin

import (
	"bufio"
	"net"
	"net/http"
	"slices"

	"github.com/gin-gonic/gin"

	"souk/x402"
)

// escrowScheme is escrow.Scheme, whose package would bring in a chain.
const escrowScheme = "souk-escrow"

// Protect is middleware that runs the handlers after it only for a verified payment, as [x402.Paywall.Protect] does.
// Their reply is buffered, so it cannot be streamed.
//
// A route under escrow needs [Handle], since its work outlives the request and gin's chain of handlers does not. Protect
// panics at once for such a route, as gin does for any other mistake in setting routes up.
func Protect(paywall *x402.Paywall, route x402.Route) gin.HandlerFunc {
	if slices.Contains(route.Schemes, escrowScheme) {
		panic("x402gin: Protect cannot sell under escrow; use x402gin.Handle(paywall, route, handler)")
	}
	return func(c *gin.Context) {
		writer, request := c.Writer, c.Request
		rest := func(buffer http.ResponseWriter, paid *http.Request) {
			// The route has left escrow since this job was sold. By now, c may be serving another request.
			if claim, _ := x402.ClaimOf(paid.Context()); claim.Payment.Accepted.Scheme == escrowScheme {
				http.Error(buffer, "this route no longer sells under escrow", http.StatusGone)
				return
			}
			defer func() { c.Writer, c.Request = writer, request }()
			runBuffered(c, buffer, paid, (*gin.Context).Next)
		}
		paywall.Protect(route, http.HandlerFunc(rest)).ServeHTTP(writer, request)
		c.Abort()
	}
}

// Handle puts one handler behind the paywall, in any scheme. The handler gets a copy of the context, with its parameters
// and keys, which it may keep after the request has been answered.
func Handle(paywall *x402.Paywall, route x402.Route, handler gin.HandlerFunc) gin.HandlerFunc {
	return func(c *gin.Context) {
		detached := c.Copy()
		run := func(buffer http.ResponseWriter, paid *http.Request) { runBuffered(detached, buffer, paid, handler) }
		paywall.Protect(route, http.HandlerFunc(run)).ServeHTTP(c.Writer, c.Request)
	}
}

func runBuffered(c *gin.Context, buffer http.ResponseWriter, paid *http.Request, handler gin.HandlerFunc) {
	buffered := &bufferedWriter{ResponseWriter: c.Writer, buffer: buffer, status: http.StatusOK, size: -1}
	c.Writer, c.Request = buffered, paid
	handler(c)
	buffered.WriteHeaderNow()
}

// bufferedWriter sends all that a handler writes to the paywall's buffer. Like gin's own writer, it holds the status
// back until the first write.
type bufferedWriter struct {
	gin.ResponseWriter
	buffer http.ResponseWriter
	status int
	size   int
}

func (w *bufferedWriter) Header() http.Header { return w.buffer.Header() }
func (w *bufferedWriter) Status() int         { return w.status }
func (w *bufferedWriter) Size() int           { return w.size }
func (w *bufferedWriter) Written() bool       { return w.size >= 0 }
func (w *bufferedWriter) Flush()              {}

func (w *bufferedWriter) WriteHeader(status int) {
	if status > 0 && !w.Written() {
		w.status = status
	}
}

func (w *bufferedWriter) WriteHeaderNow() {
	if !w.Written() {
		w.size = 0
		w.buffer.WriteHeader(w.status)
	}
}

func (w *bufferedWriter) Write(data []byte) (int, error) {
	w.WriteHeaderNow()
	n, err := w.buffer.Write(data)
	w.size += n
	return n, err
}

func (w *bufferedWriter) WriteString(text string) (int, error) {
	return w.Write([]byte(text))
}

// Hijack refuses, since the connection would let a reply out before it is paid for.
func (w *bufferedWriter) Hijack() (net.Conn, *bufio.ReadWriter, error) {
	return nil, nil, http.ErrNotSupported
}
