package manager

import (
	"context"
	"encoding/json"
	"io"
	"slices"
	"strings"

	"souk/internal/model/session"
	"souk/internal/payment/buyer"
	"souk/internal/platform/document"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/store/files"
	"souk/manager/internal/plan"
)

func (m *Manager) fileStore() files.Store {
	return files.Store{DB: m.cfg.DB}
}

// File opens one of the files of a session, which the caller has been found to own.
func (m *Manager) File(ctx context.Context, s session.Session, hash string) (session.File, *io.SectionReader, error) {
	all := s.Files()
	at := slices.IndexFunc(all, func(file session.File) bool { return file.SHA256 == hash })
	if at < 0 {
		return session.File{}, nil, session.ErrNoFile
	} else if !s.DeletedAt.IsZero() {
		return session.File{}, nil, session.ErrDeleted
	}
	content, err := m.fileStore().Open(ctx, s.ID, hash)
	return all[at], content, err
}

// result is what later steps can use of one that was paid for.
type result struct {
	// output has the text of the files in their place.
	output json.RawMessage
	files  []session.File
	// omissions are the notes for the files that could be read only in part.
	omissions []string
}

// results gives, by step id, the result of each of some steps of a session that has one.
func (m *Manager) results(ctx context.Context, id string, steps []string) (map[string]result, error) {
	if len(steps) == 0 {
		return nil, nil
	}
	jobs := make([]string, len(steps))
	for i, step := range steps {
		jobs[i] = jobKey(id, step)
	}
	byJob, err := buyer.OfJobs(m.cfg.DB.Read(ctx), jobs)
	found := map[string]result{}
	for _, purchases := range byJob {
		if purchase := purchases[len(purchases)-1]; err == nil && purchase.Status() == session.HirePaid {
			found[purchase.StepID], err = m.resultOf(ctx, id, purchase)
		}
	}
	return found, err
}

func outputsOf(results map[string]result) map[string]json.RawMessage {
	outputs := map[string]json.RawMessage{}
	for step, r := range results {
		outputs[step] = r.output
	}
	return outputs
}

func (m *Manager) resultOf(ctx context.Context, id string, purchase buyer.Purchase) (result, error) {
	if len(purchase.Files) == 0 {
		return result{output: purchase.Output}, nil
	}
	r := result{output: session.WithoutFiles(purchase.Output, purchase.Files), files: purchase.Files}
	var texts []string
	for _, file := range purchase.Files {
		if kind, _, _ := strings.Cut(file.MediaType, "/"); kind != "text" && kind != "application" || file.Bytes > session.MaxFileBytes {
			continue
		}
		data, err := m.fileStore().Read(ctx, id, file.SHA256)
		if err != nil {
			return r, err
		}
		if read, err := m.cfg.Documents.Read(ctx, document.File{Name: file.Name, ContentType: file.MediaType, Data: data}); err == nil {
			texts, r.omissions = append(texts, read.Text), plan.AddNotes(r.omissions, omission(file.Name, read.Omitted))
		}
	}
	if texts != nil {
		var said struct {
			Text string `json:"text"`
		}
		_ = json.Unmarshal(r.output, &said) // It may have none.
		said.Text = strings.TrimSpace(said.Text + "\n\n" + strings.Join(texts, "\n\n"))
		r.output = plaintext.MustJSON(said)
	}
	return r, ctx.Err()
}
