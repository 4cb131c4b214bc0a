package logs

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"testing"
)

func TestALineNamesItsSessionOnceAndStaysOneLine(t *testing.T) {
	for format, want := range map[string]string{Text: " session=abc", JSON: `"session":"abc"`} {
		var out strings.Builder
		log := WarningsOnly(New(&out, format, slog.LevelInfo)).With("part", "buyer")
		ctx := WithSession(WithSession(t.Context(), "abc"), "")
		log.InfoContext(ctx, "left out")
		log.WarnContext(ctx, "kept", "error", "a worker's\nwords \x1b[2J")
		log.Warn("of no query")
		if got := out.String(); strings.Count(got, want) != 1 || strings.Count(got, "\n") != 2 || strings.Contains(got, "\x1b") {
			t.Errorf("as %s:\n%s", format, got)
		}
	}
}

func TestALibrarysShutdownIsNoError(t *testing.T) {
	var out strings.Builder
	log := WarningsOnly(New(&out, Text, slog.LevelInfo)).With("service", "queue")
	log.Error("stopped", "error", fmt.Errorf("begin: %w", context.Canceled))
	log.Error("broken", "error", io.ErrUnexpectedEOF)
	if got := out.String(); strings.Contains(got, "stopped") || !strings.Contains(got, "broken") {
		t.Errorf("the log is %q", got)
	}
}
