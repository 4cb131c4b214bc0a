package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"souk/internal/cli/client"
	"souk/internal/model/session"
	"souk/internal/platform/plaintext"
)

// maxSameName bounds the search for a free name. A table's rows may all give a file of one name.
const maxSameName = 100_000

func (a *app) addOutFlag(cmd *cobra.Command) {
	cmd.Flags().StringVar(&a.out, "out", "", "save the files that workers return in this `folder`; none there is replaced")
}

// prepareOut makes sure that files can be saved, before any is paid for.
func (a *app) prepareOut() error {
	if a.out == "" {
		return nil
	}
	err := os.MkdirAll(a.out, 0o777) //nolint:gosec // The user's umask decides.
	var probe *os.File
	if err == nil {
		probe, err = os.CreateTemp(a.out, ".souk-*")
	}
	if err == nil {
		err = errors.Join(probe.Close(), os.Remove(probe.Name()))
	}
	if err != nil {
		return usageError("--out: %w", err)
	}
	return nil
}

// saveFiles saves a session's files under --out, or else says how to.
func (a *app) saveFiles(ctx context.Context, node *client.Client, s session.Session) error {
	files := s.Files()
	if a.out == "" {
		if len(files) > 0 && s.DeletedAt.IsZero() {
			a.notify("To save its files: %s", a.commandLine("sessions show", s.ID, "--out FOLDER"))
		}
		return nil
	}
	lastNumber := map[string]int{}
	for _, file := range files {
		data, err := node.File(ctx, s.ID, file.SHA256)
		var path string
		if err == nil {
			path, lastNumber[file.Name], err = saveNew(a.out, file.Name, lastNumber[file.Name]+1, data)
		}
		if err != nil {
			return fmt.Errorf("save %s of session %s: %w", plaintext.Line(file.Name, 120), s.ID, err)
		}
		a.notify("Saved %s", path)
	}
	return nil
}

// saveNew numbers a name from first on, until it is free or holds the same bytes. It follows no link.
func saveNew(folder, name string, first int, data []byte) (path string, number int, err error) {
	name = plaintext.Filename(name, "") // The node may be a stranger's.
	for number = first; number < first+maxSameName; number++ {
		if path = filepath.Join(folder, name); number > 1 {
			path = fmt.Sprintf("%s-%d%s", strings.TrimSuffix(path, filepath.Ext(name)), number, filepath.Ext(name))
		}
		file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666) //nolint:gosec // The user's umask decides.
		if errors.Is(err, fs.ErrExist) && !hasContent(path, data) {
			continue
		} else if errors.Is(err, fs.ErrExist) {
			return path, number, nil
		} else if err != nil {
			return "", 0, err
		}
		_, err = file.Write(data)
		if err = errors.Join(err, file.Close()); err != nil {
			return "", 0, errors.Join(err, os.Remove(path))
		}
		return path, number, nil
	}
	return "", 0, errors.New("the folder has too many files of that name")
}

func hasContent(path string, data []byte) bool {
	if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() != int64(len(data)) {
		return false
	}
	stored, err := os.ReadFile(path)
	return err == nil && bytes.Equal(stored, data)
}
