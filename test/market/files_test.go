package market

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"souk/internal/market/operator"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
)

const (
	studio = `{"openapi":"3.1.0","info":{"title":"Studio"},"paths":{
"/film":{"get":{"operationId":"renderFilm","summary":"Render a film"}},
"/logo":{"get":{"operationId":"drawLogo","summary":"Draw a logo"}},
"/minutes":{"get":{"operationId":"boardMinutes","summary":"The minutes of the board"}},
"/measure":{"post":{"operationId":"measureImage","summary":"Measure an image","requestBody":{"required":true,"content":{"image/png":{}}}}}%s}}`
	minutesPage = "<html><script>alert(1)</script><body><p>The board closed the Quixotown office. It approved the budget for Quixotown.</p></body></html>"
)

func TestFilesAreBoughtKeptAndDeleted(t *testing.T) {
	t.Parallel()
	logo, film := []byte("\x89PNG\r\n\x1a\n"+strings.Repeat("\x00", 92)), make([]byte, 25<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(film)
	service := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/film":
			w.Header().Set("Location", "/film/1")
			w.WriteHeader(http.StatusAccepted)
		case "/film/1":
			w.Header().Set("Content-Type", "video/mp4")
			_, _ = w.Write(film)
		case "/logo":
			_ = json.NewEncoder(w).Encode(map[string][]byte{"logo": logo})
		case "/minutes":
			w.Header().Set("Content-Disposition", `attachment; filename="../../minutes.html"`)
			fmt.Fprint(w, minutesPage)
		default:
			fmt.Fprintf(w, "It has %d bytes.", r.ContentLength)
		}
	}))
	defer service.Close()
	user, seller, out := souktest.Prepared(t), souktest.New(t), t.TempDir()
	server := user.Serve()
	sell := func(more string, flags ...string) (*souktest.Server, operator.Menu) {
		document := filepath.Join(seller.Dir, "..", "openapi.json")
		expect.NoError(t, os.WriteFile(document, fmt.Appendf(nil, studio, more), 0o600))
		flags = append(flags, "--server", server.URL, "--openapi", document, "--upstream", service.URL, "--price", "0.001")
		return seller.Listen("sell", flags...), souktest.JSON[operator.Menu](seller, append(flags, "sell", "--dry-run")...)
	}

	expect.Contains(t, seller.Run("sell", "--a2a", service.URL, "--price", "1", "--timeout", "10m").Stderr, "--escrow")

	// A second run reprices, and retires what has gone.
	first, menu := sell(`,"/old":{"get":{"operationId":"oldNews"},"delete":{"operationId":"dropOld"}}`)
	expect.Contains(t, fmt.Sprint(menu.Skipped), "drop_old", "--include")
	first.Interrupt()
	first.Wait()
	prices := filepath.Join(t.TempDir(), "prices.yaml")
	expect.NoError(t, os.WriteFile(prices, []byte("\uFEFFrenderFilm: 0.02 # Dear.\r\noldNews: 0.5\r\n"), 0o600))
	second, _ := sell("", "--prices", prices)
	expect.Contains(t, second.Output(), `"retired": [`, "studio_old_news")
	souktest.Eventually(t, "the new price", func() bool { return strings.Contains(user.Must("agents", "--json"), `"priceMicro": 20000,`) })

	rendered := souktest.JSON[session.Session](user, "ask", "render a film", "--out", out)
	expect.Equal(t, "the film's price", rendered.Spent.String(), "0.02")
	expect.Equal(t, "the saved film", bytes.Equal(expect.Must(os.ReadFile(filepath.Join(out, "render_film.mp4"))), film), true)

	// A file feeds a later step, and a follow-up.
	expect.NoError(t, os.WriteFile(filepath.Join(out, "logo.png"), []byte("mine"), 0o600))
	drawn := souktest.JSON[session.Session](user, "ask", "draw a logo, then measure the image", "--out", out)
	expect.Contains(t, drawn.Answer, "File: logo.png (image/png, 100 bytes)", "It has 100 bytes.")
	expect.Equal(t, "the user's own file", string(expect.Must(os.ReadFile(filepath.Join(out, "logo.png")))), "mine")
	expect.Contains(t, user.Must("ask", "measure it", "--after", drawn.ID), "It has 100 bytes.")
	kept := souktest.JSON[session.Session](user, "ask", "the board minutes, then summarize them", "--out", out)
	expect.Contains(t, kept.Answer, "File: minutes.html", "Quixotown")

	receipt := filepath.Join(t.TempDir(), "receipt.json")
	expect.NoError(t, os.WriteFile(receipt, []byte(user.Must("receipt", drawn.ID)), 0o600))
	user.Must("receipt", "verify", receipt, "--files", out)
	expect.NoError(t, os.WriteFile(filepath.Join(out, "logo-2.png"), make([]byte, len(logo)), 0o600))
	expect.Contains(t, user.Run("receipt", "verify", receipt, "--files", out).Stdout, "FAILED", "logo.png")

	agent := expect.Must(mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), &mcp.StreamableClientTransport{Endpoint: server.URL + "/mcp"}, nil))
	called := expect.Must(agent.CallTool(t.Context(), &mcp.CallToolParams{Name: "ask", Arguments: map[string]string{"query": "draw a logo", "idempotency_key": "logo"}}))
	read := expect.Must(agent.ReadResource(t.Context(), &mcp.ReadResourceParams{URI: called.Content[1].(*mcp.ResourceLink).URI}))
	expect.Equal(t, "the logo over MCP", base64.StdEncoding.EncodeToString(read.Contents[0].Blob), base64.StdEncoding.EncodeToString(logo))
	expect.NoError(t, agent.Close())

	page := "/api/sessions/" + kept.ID + "/files/" + kept.Files()[0].SHA256
	expect.Contains(t, server.Call(t, http.MethodGet, "/query/"+kept.ID, "").Body, "Download minutes.html", "kept until")
	owner, other := server.As(user.OwnerToken()), server.As(souktest.JSON[wire.Key](user, "keys", "create", "other").Secret)
	got := owner.Call(t, http.MethodGet, page, "")
	expect.Equal(t, "the download", got.Body, minutesPage)
	expect.Contains(t, fmt.Sprint(got.Header), "attachment", "application/octet-stream", "sandbox", "nosniff")
	expect.Equal(t, "a visitor's download", server.Call(t, http.MethodGet, page, "").Status, http.StatusUnauthorized)
	expect.Equal(t, "another key's download", other.Call(t, http.MethodGet, page, "").Status, http.StatusNotFound)
	expect.Equal(t, "another key's deletion", other.Call(t, http.MethodDelete, "/api/sessions/"+kept.ID, "").Status, http.StatusNotFound)
	expect.Equal(t, "another session's file", owner.Call(t, http.MethodGet, strings.Replace(page, kept.ID, drawn.ID, 1), "").Status, http.StatusNotFound)

	followUp := souktest.JSON[session.Session](user, "ask", "summarize it", "--after", kept.ID)
	expect.Contains(t, user.Must("ask", "summarize it", "--after", followUp.ID), "Quixotown")
	user.Must("sessions", "delete", kept.ID)
	expect.Contains(t, user.Must("sessions", "show", followUp.ID), "summarize it", "have been deleted")
	expect.Equal(t, "a deleted file", owner.Call(t, http.MethodGet, page, "").Status, http.StatusGone)
	expect.NoError(t, os.WriteFile(receipt, []byte(user.Must("receipt", kept.ID)), 0o600))
	user.Must("receipt", "verify", receipt, "--files", out)
	user.Must("audit")
	expect.Contains(t, user.Must("sessions", "minutes"), "No query")
	expect.Contains(t, seller.Must("agent", "earnings", "studio_measure_image"), "from 2 jobs")
	expectNowhere(t, user, "Quixotown")
}

func expectNowhere(t *testing.T, user *souktest.User, word string) {
	t.Helper()
	for _, path := range expect.Must(filepath.Glob(filepath.Join(user.Dir, "*"))) {
		if data, _ := os.ReadFile(path); bytes.Contains(data, []byte(word)) {
			t.Errorf("%s still has %q", filepath.Base(path), word)
		}
	}
}

func TestADocumentExpiresAndAPlainAnswerStays(t *testing.T) {
	t.Parallel()
	user, notes := souktest.Prepared(t, "SOUK_RETENTION=1ms"), filepath.Join(t.TempDir(), "notes.html")
	expect.NoError(t, os.WriteFile(notes, []byte(minutesPage), 0o600))
	server := user.Serve()
	sum, summary := souktest.JSON[session.Session](user, "ask", "17 * 23"), souktest.JSON[session.Session](user, "ask", "summarize this", "--file", notes)
	expect.Contains(t, summary.Answer, "Quixotown")
	server.Interrupt()
	server.Wait()
	server = user.Serve()
	souktest.Eventually(t, "the expiry", func() bool {
		return !souktest.Get[session.Session](t, server, "/api/status/"+summary.ID).DeletedAt.IsZero()
	})
	expect.Contains(t, user.Must("sessions", "show", summary.ID), "summarize this", "have been deleted")
	expect.Contains(t, user.Must("sessions", "show", sum.ID), "391")
	expect.Contains(t, user.Run("ask", "summarize it", "--after", summary.ID).Stderr, "deleted")
	server.Interrupt()
	server.Wait()
	expectNowhere(t, user, "Quixotown")
}
