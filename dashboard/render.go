package dashboard

import (
	"bytes"
	"context"
	"crypto/sha256"
	"embed"
	"fmt"
	"html/template"
	"io/fs"
	"net/http"
	"net/url"
	"path"
	"sync"
	"time"

	"souk/internal/model/wire"
)

//go:embed templates assets
var files embed.FS

var templates = sync.OnceValue(func() *template.Template {
	return template.Must(template.New("").Funcs(templateFuncs).ParseFS(files, "templates/*.html"))
})

const securityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

const (
	// maxBuilds keeps a crowd of watchers from taking the processor and the database from payments.
	maxBuilds = 4
	// buildWait is how long a page waits for a slot.
	buildWait = 10 * time.Second
)

// page is the part inside the layout.
type page struct {
	Template, Title string
	Data            any
}

// layout is what every page shows.
type layout struct {
	Title, Section, Theme string
	Network               wire.Network
	Ledger                uint32
	SyncedAt, Now         time.Time
	Version               int64
	// Main is the output of the page's own template.
	Main template.HTML
}

// serve puts a page, or the reason that there is none, into the layout. The section is its place in the navigation.
func (s *site) serve(section string, build func(*http.Request) (page, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		// The version is read first, so that a change during the build brings another.
		frame := layout{Section: section, Network: s.Network, Version: s.Version(), Now: time.Now()}
		status := http.StatusOK
		built, err := s.buildInSlot(r, build)
		if err != nil {
			refusal := s.API.Explain(r.Context(), err)
			status, built = refusal.Status, page{"error", http.StatusText(refusal.Status), refusal}
		}
		main, err := render(built.Template, built.Data)
		if err != nil {
			s.API.Explain(r.Context(), err).Write(w)
			return
		}
		snapshot := s.Catalog.Snapshot()
		frame.Title, frame.Main, frame.Ledger, frame.SyncedAt = built.Title, template.HTML(main), snapshot.Ledger, snapshot.SyncedAt
		if theme, err := r.Cookie("souk-theme"); err == nil {
			frame.Theme = theme.Value
		}
		s.write(w, r, status, "layout", frame)
	}
}

// notFound forgives a slash at the end of an address.
func (s *site) notFound(w http.ResponseWriter, r *http.Request) {
	if clean := path.Clean("/" + r.URL.Path); clean != r.URL.Path {
		http.Redirect(w, r, (&url.URL{Path: clean, RawQuery: r.URL.RawQuery}).String(), http.StatusFound)
		return
	}
	s.serve("", func(*http.Request) (page, error) {
		return page{}, wire.Errorf(http.StatusNotFound, "no page has this address")
	})(w, r)
}

func (s *site) buildInSlot(r *http.Request, build func(*http.Request) (page, error)) (page, error) {
	ctx, cancel := context.WithTimeout(r.Context(), buildWait)
	defer cancel()
	if s.builds.Acquire(ctx, 1) != nil {
		return page{}, wire.Errorf(http.StatusServiceUnavailable, "the node is busy; try again shortly")
	}
	defer s.builds.Release(1)
	return build(r)
}

func (s *site) write(w http.ResponseWriter, r *http.Request, status int, name string, data any) {
	html, err := render(name, data)
	if err != nil {
		s.API.Explain(r.Context(), err).Write(w)
		return
	}
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", securityPolicy)
	w.Header().Set("Referrer-Policy", "same-origin") // A query's address holds its session's id.
	w.WriteHeader(status)
	_, _ = w.Write(html) // The reader has left.
}

func render(name string, data any) ([]byte, error) {
	var html bytes.Buffer
	err := templates().ExecuteTemplate(&html, name, data)
	return html.Bytes(), err
}

func serveAsset(w http.ResponseWriter, r *http.Request) {
	name := r.PathValue("name")
	content, err := fs.ReadFile(files, "assets/"+name)
	if err != nil {
		http.NotFound(w, r)
		return
	}
	w.Header().Set("Cache-Control", "no-cache")
	w.Header().Set("ETag", fmt.Sprintf(`"%x"`, sha256.Sum256(content)))
	http.ServeContent(w, r, name, time.Time{}, bytes.NewReader(content))
}
