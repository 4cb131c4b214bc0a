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

// Protect is middleware that runs the handlers after it only for a verified payment, as [x402.Paywall.Protect] does.
// Their reply is buffered, so it cannot be streamed.
//
// It panics for a route under escrow, whose handler outlives the request, as a gin.Context may not. Give such a route
// to [x402.Paywall.Protect], and that to gin.WrapH.
func Protect(paywall *x402.Paywall, route x402.Route) gin.HandlerFunc {
	if slices.Contains(route.Schemes, "souk-escrow") {
		panic("x402gin: a route under escrow needs gin.WrapH(paywall.Protect(route, handler))")
	}
	return func(c *gin.Context) {
		writer, request := c.Writer, c.Request
		rest := func(buffer http.ResponseWriter, paid *http.Request) {
			buffered := &bufferedWriter{ResponseWriter: writer, buffer: buffer, status: http.StatusOK, size: -1}
			c.Writer, c.Request = buffered, paid
			defer func() { c.Writer, c.Request = writer, request }()
			c.Next()
			buffered.WriteHeaderNow()
		}
		paywall.Protect(route, http.HandlerFunc(rest)).ServeHTTP(writer, request)
		c.Abort()
	}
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
