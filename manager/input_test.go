package manager

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"testing"

	"souk/internal/chain/localnet/localnettest"
	"souk/internal/model/session"
	"souk/internal/platform/document"
	"souk/internal/platform/store"
	"souk/internal/testkit/expect"
	"souk/manager/internal/plan"
)

func TestASessionNotesWhatItsStepsCouldNotRead(t *testing.T) {
	site := httptest.NewServer(http.FileServer(http.Dir("../internal/platform/document/testdata")))
	defer site.Close()
	db := expect.Must(store.Open(t.Context(), filepath.Join(t.TempDir(), "souk.db")))
	defer db.Close()
	expect.NoError(t, db.Write(t.Context(), func(tx *store.Tx) error {
		return tx.Create(&sessionRow{ID: "query", Status: session.Running, Plan: &plan.Plan{Notes: []string{"The planner's."}}}).Error
	}))
	m := New(Config{DB: db, Pages: site.Client(), Documents: document.NewReader(localnettest.CacheDir())})
	notesAfter := func(reference string, needed map[string]result) []string {
		step := plan.NewStep("s2", plan.Role{Capability: "summarize"}, fmt.Appendf(nil, `{"text": "{{%s}}"}`, reference), []string{"text"})
		expect.Must(m.resolve(t.Context(), "query", step, "", needed))
		s, _, err := m.Session(t.Context(), "query")
		expect.NoError(t, err)
		return s.Notes
	}

	expect.Equal(t, "after a whole page", len(notesAfter(site.URL+"/notes.html", nil)), 1)
	expect.Contains(t, notesAfter(site.URL+"/mixed.pdf", nil)[1], site.URL+"/mixed.pdf", "page 2", "OCR")
	expect.Equal(t, "after the step is resumed", len(notesAfter(site.URL+"/mixed.pdf", nil)), 2)

	var notes []string
	for i := range 2 * maxNotes {
		returned := result{output: []byte(`{"text": "Signed."}`), omissions: []string{omission(fmt.Sprint(i, ".pdf"), "a page is scanned")}}
		notes = notesAfter("s1", map[string]result{"s1": returned})
	}
	expect.Equal(t, "a worker's file", notes[2], "In 0.pdf, a page is scanned.")
	expect.Equal(t, "after many files", len(notes), maxNotes+1)
}

func TestAFollowUpNotesWhatWasNotReadOfItsDocument(t *testing.T) {
	request := plan.Request{Earlier: &plan.Earlier{Files: []plan.File{{Name: "lease.pdf", Omitted: "page 2 is scanned"}, {Name: "whole.pdf"}}}}
	onDocument, onOther := plan.Plan{Steps: []plan.Step{{Document: true}}}, plan.Plan{Steps: []plan.Step{{}}}
	expect.Equal(t, "on the document", fmt.Sprint(omissions(request, onDocument)), "[In lease.pdf, page 2 is scanned.]")
	expect.Equal(t, "on something else", len(omissions(request, onOther)), 0)
}
