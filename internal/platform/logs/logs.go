// Package logs makes the node's logger, whose lines name the session that their context belongs to.
package logs

import (
	"context"
	"errors"
	"io"
	"log/slog"
)

// The formats.
const (
	Text = "text"
	JSON = "json"
)

// New makes a logger that writes one line for each record, in either format.
func New(w io.Writer, format string, level slog.Level) *slog.Logger {
	options := &slog.HandlerOptions{Level: level}
	if format == JSON {
		return slog.New(handler{slog.NewJSONHandler(w, options), level, false})
	}
	return slog.New(handler{slog.NewTextHandler(w, options), level, false})
}

// WarningsOnly is for a library whose lesser lines would crowd out ours, and which reports its own shutdown as an error.
// At the debug level it lets everything through.
func WarningsOnly(log *slog.Logger) *slog.Logger {
	if log.Enabled(context.Background(), slog.LevelDebug) {
		return log
	}
	return slog.New(handler{log.Handler(), slog.LevelWarn, true})
}

type sessionKey struct{}

// WithSession makes every line that is logged with the context name the session. An id of "" changes nothing.
func WithSession(ctx context.Context, id string) context.Context {
	if id == "" {
		return ctx
	}
	return context.WithValue(ctx, sessionKey{}, id)
}

type handler struct {
	next         slog.Handler
	least        slog.Level
	dropCanceled bool
}

func (h handler) Enabled(ctx context.Context, level slog.Level) bool {
	return level >= h.least && h.next.Enabled(ctx, level)
}

func (h handler) Handle(ctx context.Context, record slog.Record) error {
	if h.dropCanceled && isCanceled(record) {
		return nil
	}
	if id, ok := ctx.Value(sessionKey{}).(string); ok {
		record = record.Clone()
		record.AddAttrs(slog.String("session", id))
		ctx = context.WithValue(ctx, sessionKey{}, nil) // The next handler may be another of these.
	}
	return h.next.Handle(ctx, record)
}

func isCanceled(record slog.Record) bool {
	for attr := range record.Attrs {
		if err, ok := attr.Value.Any().(error); ok && errors.Is(err, context.Canceled) {
			return true
		}
	}
	return false
}

func (h handler) WithAttrs(attrs []slog.Attr) slog.Handler {
	return handler{h.next.WithAttrs(attrs), h.least, h.dropCanceled}
}

func (h handler) WithGroup(name string) slog.Handler {
	return handler{h.next.WithGroup(name), h.least, h.dropCanceled}
}
