package cli

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"souk/internal/model/session"
	"souk/internal/platform/plaintext"
	"souk/internal/testkit/expect"
)

// endedNode has ended every query as given, and is restarting at the first request for a file.
func endedNode(t *testing.T, ended session.Session, file string) string {
	var downloads atomic.Int32
	node := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case strings.HasPrefix(r.URL.Path, "/api/events/"):
			fmt.Fprintf(w, "data: %s\n\n", plaintext.MustJSON(session.Event{Type: session.EventComplete, Session: &ended}))
		case !strings.Contains(r.URL.Path, "/files/"):
			fmt.Fprint(w, `{"sessionId":"s"}`)
		case downloads.Add(1) == 1:
			w.WriteHeader(http.StatusServiceUnavailable)
		default:
			fmt.Fprint(w, file)
		}
	}))
	t.Cleanup(node.Close)
	return node.URL
}

func TestAskPrintsOnceThoughItsNodeRestartsBeforeTheFilesAreSaved(t *testing.T) {
	files := []session.File{{Name: "a.txt", SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte("paid for")))}}
	node := endedNode(t, session.Session{ID: "s", Status: session.Done, Steps: []session.Step{{Files: files}}}, "paid for")
	var out, errs strings.Builder
	folder := t.TempDir()
	expect.Equal(t, "status", Run([]string{"ask", "x", "--json", "--server", node, "--out", folder}, nil, &out, &errs), 0)
	expect.Equal(t, "one value in "+out.String(), json.Valid([]byte(out.String())), true)
	expect.Equal(t, "the file", string(expect.Must(os.ReadFile(filepath.Join(folder, "a.txt")))), "paid for")
}

func TestASuggestionKeepsTheFolderForFiles(t *testing.T) {
	node := endedNode(t, session.Session{ID: "s", Status: session.Declined, Suggestions: []session.Suggestion{{Text: "y"}}}, "")
	var out, errs strings.Builder
	expect.Equal(t, "status", Run([]string{"ask", "x", "--server", node, "--out", t.TempDir()}, nil, &out, &errs), exitDeclined)
	expect.Contains(t, out.String(), " --out=")
}
