package manager

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"souk/internal/model/capability"
	"souk/internal/model/session"
	"souk/internal/platform/document"
	"souk/internal/platform/store/files"
	"souk/manager/internal/plan"
)

// storedDocument places a supplied file within its session's text.
type storedDocument struct {
	session.Document
	Start   int    `json:"start"`
	End     int    `json:"end"`
	Omitted string `json:"omitted,omitempty"`
}

// readFiles makes one text of a request's text and files, so that every rule about a supplied text holds for files too.
// Where there are several, each stands under its name.
func (m *Manager) readFiles(ctx context.Context, request session.Request) (string, []storedDocument, error) {
	uploads := request.Files
	if len(uploads) == 0 {
		return request.Text, nil, nil
	} else if request.Text != "" {
		uploads = append([]session.Upload{{Name: "text", Text: request.Text}}, uploads...)
	}
	var (
		text      strings.Builder
		documents []storedDocument
		prose     int
	)
	for i, file := range uploads {
		name, content := cmp.Or(file.Name, fmt.Sprintf("file %d", i+1)), file.Content()
		read, err := m.cfg.Documents.Read(ctx, document.File{Name: name, Data: content})
		if err != nil {
			return "", nil, cmp.Or(ctx.Err(), fmt.Errorf("%w %s: %w", session.ErrUnreadable, name, err))
		}
		if i > 0 {
			text.WriteString("\n\n")
		}
		if len(uploads) > 1 {
			text.WriteString(capability.FileHeading + name + "\n\n")
		}
		documents = append(documents, storedDocument{
			Document: session.Document{Name: name, Kind: string(read.Kind), Bytes: len(content), SHA256: files.Hash(content)},
			Start:    text.Len(), End: text.Len() + len(read.Text), Omitted: read.Omitted,
		})
		if text.WriteString(read.Text); read.Kind != document.Table {
			prose += len(read.Text)
		}
		if prose > session.MaxTextBytes || text.Len() > session.MaxFileBytes {
			return "", nil, fmt.Errorf("%w %s: the text is too large; the limit is %d MiB in all, or %d MiB of tables",
				session.ErrUnreadable, name, session.MaxTextBytes>>20, session.MaxFileBytes>>20)
		}
	}
	return text.String(), documents, nil
}

// files gives the text of each supplied file, or none once the text is no longer kept.
func (r sessionRow) files() (files []plan.File) {
	for _, d := range r.Documents {
		if d.End <= len(r.Text) {
			files = append(files, plan.File{Name: d.Name, Kind: document.Kind(d.Kind), Text: r.Text[d.Start:d.End], Omitted: d.Omitted})
		}
	}
	return files
}

func (r sessionRow) documents() (documents []session.Document) {
	for _, d := range r.Documents {
		documents = append(documents, d.Document)
	}
	return documents
}

// omission is the note for a document of which some part could not be read, and "" for any other.
func omission(name, omitted string) string {
	if omitted == "" {
		return ""
	}
	return fmt.Sprintf("In %s, %s.", name, omitted)
}

// omissions are the notes for the files that came with a request, or with an earlier one if its plan works on those.
func omissions(request plan.Request, planned plan.Plan) (notes []string) {
	supplied := request.Files
	if request.Text == "" && request.Earlier != nil && slices.ContainsFunc(planned.Steps, func(s plan.Step) bool { return s.Document }) {
		supplied = request.Earlier.Files
	}
	for _, file := range supplied {
		notes = plan.AddNotes(notes, omission(file.Name, file.Omitted))
	}
	return notes
}
