package manager

import (
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"

	"souk/internal/market/journal"
	"souk/internal/model/capability"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/store"
	"souk/manager/internal/plan"
)

// maxNotes bounds the notes that running steps add to, since each row of a table may read a page.
const maxNotes = 30

// resolve fills in a step's references. It adds a note to the session for each page or file that could be read only in part.
func (m *Manager) resolve(ctx context.Context, id string, step plan.Step, text string, needed map[string]result) (json.RawMessage, error) {
	var notes []string
	for _, need := range step.Needs {
		if len(step.FileFields) == 0 { // A file that is passed on as one is whole.
			notes = plan.AddNotes(notes, needed[need].omissions...)
		}
	}
	input, err := step.Resolve(ctx, plan.Materials{
		Text: text, Outputs: outputsOf(needed),
		Fetch: func(ctx context.Context, url string) (string, error) {
			read, err := m.cfg.Documents.Fetch(ctx, m.cfg.Pages, url)
			notes = plan.AddNotes(notes, omission(plaintext.Line(url, 200), read.Omitted))
			return read.Text, err
		},
		File: func(r plan.Reference) (string, error) { return m.encodedFile(ctx, id, needed, r) },
	})
	if err != nil || len(notes) == 0 {
		return input, err
	}
	if err := m.addNotes(ctx, id, notes); err != nil {
		return nil, err
	}
	return input, nil
}

func (m *Manager) addNotes(ctx context.Context, id string, notes []string) error {
	return m.cfg.DB.Write(ctx, func(tx *store.Tx) error {
		row := sessionRow{ID: id}
		if err := journal.Lock(tx.DB, id); err != nil {
			return err
		}
		if err := tx.Select("plan").Take(&row).Error; err != nil {
			return err
		}
		if len(row.Plan.Notes) >= maxNotes {
			notes = []string{"Other documents, too, could be read only in part."}
		}
		row.Plan.Notes = plan.AddNotes(row.Plan.Notes, notes...)
		return tx.Select("plan").Updates(&row).Error
	})
}

// encodedFile gives a later step the one file that a reference stands for, in base64.
func (m *Manager) encodedFile(ctx context.Context, id string, needed map[string]result, r plan.Reference) (string, error) {
	found, from := needed[string(r)].files, "step "+string(r)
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
