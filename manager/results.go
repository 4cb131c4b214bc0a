package manager

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"souk/internal/model/capability"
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

// results gives what later steps can use of some steps of a session: their outputs, in which the text of their files
// stands for the files, and those files.
func (m *Manager) results(ctx context.Context, id string, steps []string) (map[string]json.RawMessage, map[string][]session.File, error) {
	if len(steps) == 0 {
		return nil, nil, nil
	}
	jobs := make([]string, len(steps))
	for i, step := range steps {
		jobs[i] = jobKey(id, step)
	}
	byJob, err := buyer.OfJobs(m.cfg.DB.Read(ctx), jobs)
	outputs, returned := map[string]json.RawMessage{}, map[string][]session.File{}
	for _, purchases := range byJob {
		if purchase := purchases[len(purchases)-1]; err == nil && purchase.Status() == session.HirePaid {
			if outputs[purchase.StepID] = purchase.Output; len(purchase.Files) > 0 {
				returned[purchase.StepID] = purchase.Files
				outputs[purchase.StepID], err = m.withFileText(ctx, id, purchase)
			}
		}
	}
	return outputs, returned, err
}

func (m *Manager) withFileText(ctx context.Context, id string, purchase buyer.Purchase) (json.RawMessage, error) {
	output := session.WithoutFiles(purchase.Output, purchase.Files)
	var texts []string
	for _, file := range purchase.Files {
		if kind, _, _ := strings.Cut(file.MediaType, "/"); kind != "text" && kind != "application" || file.Bytes > session.MaxFileBytes {
			continue
		}
		data, err := m.fileStore().Read(ctx, id, file.SHA256)
		if err != nil {
			return nil, err
		}
		if read, err := m.cfg.Documents.Read(ctx, document.File{Name: file.Name, ContentType: file.MediaType, Data: data}); err == nil {
			texts = append(texts, read.Text)
		}
	}
	if texts == nil {
		return output, ctx.Err()
	}
	var said struct{ Text string }
	_ = json.Unmarshal(output, &said) // It may have none.
	return plaintext.MustJSON(map[string]string{"text": strings.TrimSpace(said.Text + "\n\n" + strings.Join(texts, "\n\n"))}), nil
}

// encodedFile gives a later step the one file that a reference stands for, in base64.
func (m *Manager) encodedFile(ctx context.Context, id string, returned map[string][]session.File, r plan.Reference) (string, error) {
	found, from := returned[string(r)], "step "+string(r)
	if r == plan.EarlierFile {
		row := sessionRow{ID: id}
		if err := m.cfg.DB.Read(ctx).Select("earlier_id").Take(&row).Error; err != nil {
			return "", err
		}
		earlier, _, err := m.read(ctx, row.Lineage.EarlierID, false)
		if err != nil {
			return "", err
		}
		id, from = earlier.ID, "the earlier query"
		for _, step := range earlier.Steps {
			if len(step.Files) > 0 {
				found = step.Files
			}
		}
	}
	if len(found) != 1 {
		return "", fmt.Errorf("it takes one file, and %s gave %d", from, len(found))
	} else if base64.StdEncoding.EncodedLen(found[0].Bytes) > capability.MaxInputBytes {
		return "", fmt.Errorf("%s is too large to pass on: a job's input has at most %d bytes, in base64", found[0], capability.MaxInputBytes)
	}
	data, err := m.fileStore().Read(ctx, id, found[0].SHA256)
	return base64.StdEncoding.EncodeToString(data), err
}
