// Package mcphttp serves MCP over streamable HTTP, with the bounds that the SDK leaves to its users. It speaks both
// eras of the protocol: with sessions, and from 2026-07-28 without.
package mcphttp

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"mime"
	"net/http"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"

	"souk/internal/model/wire"
	"souk/internal/platform/quota"
	"souk/internal/platform/safehttp"
)

const (
	sessionHeader = "Mcp-Session-Id"
	// firstSessionless is the first version of the protocol that has no sessions.
	firstSessionless = "2026-07-28"
	// requestsPerSession sizes the bound on open requests: a stream of notifications and a few calls each.
	requestsPerSession = 4
)

// Limits bound a Handler. A zero field has the default in its comment.
type Limits struct {
	// Sessions is the most that are kept, subscriptions included: 500.
	Sessions int
	// Idle is how long a session lasts with no request and no open stream: 30 minutes.
	Idle time.Duration
	// KeepAlive is the time between a stream's comments: 15 seconds.
	KeepAlive time.Duration
	// BodyBytes bounds a request: 64 KiB.
	BodyBytes int64
}

// Handler is safe for concurrent use.
type Handler struct {
	life     context.Context
	limits   Limits
	requests *quota.Quota
	sessions *sessions
	sdk      map[dialect]http.Handler
}

// dialect is the options that the SDK sets for a whole handler. Clients differ in them, so there is a handler for each.
type dialect struct {
	sessionless, plainJSON bool
}

type serverKey struct{}

var errFull = wire.Errorf(http.StatusServiceUnavailable, "too many MCP sessions have a call in progress")

// New makes a Handler. Its streams and sessions end with life.
func New(life context.Context, limits Limits) *Handler {
	limits = Limits{
		Sessions: cmp.Or(limits.Sessions, 500), Idle: cmp.Or(limits.Idle, 30*time.Minute), BodyBytes: cmp.Or(limits.BodyBytes, 64<<10),
		KeepAlive: cmp.Or(limits.KeepAlive, safehttp.KeepAliveEvery),
	}
	requests := int64(requestsPerSession * limits.Sessions)
	h := &Handler{
		life: life, limits: limits, requests: quota.New("MCP requests open", requests, requests/2),
		sessions: &sessions{limits: limits, byID: map[string]*session{}}, sdk: map[dialect]http.Handler{},
	}
	serverOf := func(r *http.Request) *mcp.Server { return r.Context().Value(serverKey{}).(*mcp.Server) }
	for _, d := range []dialect{{false, false}, {false, true}, {true, false}, {true, true}} {
		h.sdk[d] = mcp.NewStreamableHTTPHandler(serverOf, &mcp.StreamableHTTPOptions{
			Stateless: d.sessionless, JSONResponse: d.plainJSON, PropagateRequestCancellation: true,
			MaxRequestBodyBytes: limits.BodyBytes, DisableLocalhostProtection: true,
		})
	}
	context.AfterFunc(life, h.sessions.closeAll)
	return h
}

// Serve answers one request. Its Host and Origin must have been checked, and its caller identified: a session answers
// only the caller who opened it. Pass one caller the same server each time, or notifications will not reach it.
func (h *Handler) Serve(w http.ResponseWriter, r *http.Request, caller string, server *mcp.Server) {
	out := newWriter(w)
	defer out.finish()
	release, refused := h.requests.Acquire(caller+" "+safehttp.CallerAddress(r).String(), 1) // All visitors are one caller.
	if refused != nil {
		refused.Write(w)
		return
	}
	defer release()
	ctx, cancel := context.WithCancel(context.WithValue(r.Context(), serverKey{}, server))
	defer cancel()
	defer context.AfterFunc(h.life, cancel)()
	r = r.Clone(ctx)
	var body []byte
	if r.Method == http.MethodPost {
		var refusal *wire.Error
		if body, refusal = h.readBody(w, r); refusal != nil {
			refusal.Write(w)
			return
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
	}
	spoken := dialect{
		sessionless: r.Header.Get("Mcp-Protocol-Version") >= firstSessionless,
		plainJSON:   !strings.Contains(strings.ToLower(strings.Join(r.Header.Values("Accept"), ",")), "text/event-stream"),
	}
	r.Header.Set("Accept", "application/json, text/event-stream") // The SDK refuses anything less.
	r.Header.Del("Last-Event-ID")                                 // No event has an id, so there is nothing to resume.

	method := methodOf(body)
	listening := r.Method == http.MethodGet || method == "subscriptions/listen"
	switch id := r.Header.Get(sessionHeader); {
	case method == "subscriptions/listen":
		subscription := &session{caller: caller, hangUp: cancel}
		if !h.sessions.reserve(subscription, listening) {
			errFull.Write(w)
			return
		}
		defer h.sessions.leave(subscription, listening, true)
		spoken.sessionless = true
	case spoken.sessionless:
	case id != "":
		found := h.sessions.enter(id, caller, listening)
		if found == nil {
			wire.WriteError(w, http.StatusNotFound, "no such MCP session; initialize again")
			return
		}
		defer h.sessions.leave(found, listening, r.Method == http.MethodDelete)
		spoken.plainJSON = found.plainJSON
	case method == "initialize":
		h.open(out, r, &session{caller: caller, server: server, plainJSON: spoken.plainJSON})
		return
	default:
		spoken.sessionless = true // One bare call, as from curl.
	}
	if listening || !spoken.plainJSON {
		out.keepAlive(h.limits.KeepAlive, cancel)
	}
	h.sdk[spoken].ServeHTTP(out, r)
}

// open answers the request that begins a session.
func (h *Handler) open(out *writer, r *http.Request, opened *session) {
	if !h.sessions.reserve(opened, false) {
		errFull.Write(out)
		return
	}
	// The client may use the id before this request has ended.
	out.beforeHeader = func() { h.sessions.name(opened, out.Header().Get(sessionHeader)) }
	defer h.sessions.leave(opened, false, false)
	h.sdk[dialect{plainJSON: opened.plainJSON}].ServeHTTP(out, r)
}

// readBody reads the whole request, which has to be done before a keep-alive is written.
func (h *Handler) readBody(w http.ResponseWriter, r *http.Request) ([]byte, *wire.Error) {
	if kind, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); kind != "application/json" {
		return nil, wire.Errorf(http.StatusUnsupportedMediaType, "send the body with Content-Type: application/json")
	}
	return wire.ReadBody(w, r, h.limits.BodyBytes)
}

// methodOf parses a message with the SDK's own decoder. Otherwise a subscription could pass for a call, and escape the
// limit on sessions.
func methodOf(body []byte) string {
	message, _ := jsonrpc.DecodeMessage(body) // The SDK says what is wrong with it.
	if request, ok := message.(*jsonrpc.Request); ok {
		return request.Method
	}
	return ""
}
