package backup

import (
	"archive/tar"
	"bytes"
	"compress/gzip"
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"souk/internal/ops/datadir"
)

var kept = map[string]string{
	"souk.db": "books", "souk.db-wal": "last commits", "keys/manager.key": "secret", "demo/souk.db": strings.Repeat("more books ", 99),
	"paywalls/cache/claims.db": "the sales of an agent named cache", "addresses/lock": "the address of a wallet named lock",
	"paywalls/addresses/claims.db": "the sales of an agent named addresses", "paywalls/lock/facilitator/addresses/cache": "an address",
}

func folder(t *testing.T) datadir.Dir {
	files := fstest.MapFS{"demo/lock": {}, "souk.db-shm": {}, "cache/host": {}, "paywalls/addresses/lock": {}, "lost+found/#12": {}}
	for name, content := range kept {
		files[name] = &fstest.MapFile{Data: []byte(content)}
	}
	dir := datadir.Dir{Path: t.TempDir()}
	if err := os.CopyFS(dir.Path, files); err != nil {
		t.Fatal(err)
	}
	return dir
}

func packed(t *testing.T) []byte {
	file := filepath.Join(t.TempDir(), "backup")
	if _, err := Write(folder(t), file); err != nil {
		t.Fatal(err)
	}
	content, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return content
}

func TestARestoredFolderHasTheSameFilesAndKeepsThemPrivate(t *testing.T) {
	dir := datadir.Dir{Path: t.TempDir()}
	if _, err := Restore(t.Context(), dir, bytes.NewReader(packed(t)), nil); err != nil {
		t.Fatal(err)
	}
	got := map[string]string{}
	err := fs.WalkDir(os.DirFS(dir.Path), ".", func(name string, entry fs.DirEntry, err error) error {
		if info, _ := entry.Info(); name != "." && info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has mode %s", name, info.Mode())
		}
		if content, err := os.ReadFile(dir.File(name)); err == nil {
			got[name] = string(content)
		}
		return err
	})
	if err != nil || !maps.Equal(got, kept) {
		t.Errorf("got %v, %v", got, err)
	}
	if _, err := Restore(t.Context(), dir, bytes.NewReader(packed(t)), nil); err == nil || !strings.Contains(err.Error(), "not empty") {
		t.Errorf("over a folder in use: got %v", err)
	}
}

func TestWhatIsNoDataDoesNotStopARestore(t *testing.T) {
	disk := datadir.Dir{Path: t.TempDir()}
	if err := os.CopyFS(disk.Path, fstest.MapFS{"lost+found": {Mode: fs.ModeDir}, "cache/host": {}}); err != nil {
		t.Fatal(err)
	}
	// A backup that was typed in place of the restore leaves its lock file.
	if _, err := Write(disk, filepath.Join(t.TempDir(), "backup")); err == nil || !strings.Contains(err.Error(), "is empty") {
		t.Errorf("a backup of nothing: got %v", err)
	}
	if summary, err := Restore(t.Context(), disk, bytes.NewReader(packed(t)), nil); err != nil || summary.Files != len(kept) {
		t.Errorf("got %+v, %v", summary, err)
	}
}

func TestAFolderInUseIsNotBackedUp(t *testing.T) {
	for _, part := range []string{".", "demo", "paywalls/addresses"} {
		dir, to := folder(t), t.TempDir()
		lock, err := datadir.Dir{Path: dir.File(part)}.Lock()
		if err != nil {
			t.Fatal(err)
		}
		_, err = Write(dir, filepath.Join(to, "backup"))
		if left, _ := os.ReadDir(to); !errors.Is(err, datadir.ErrLocked) || !strings.Contains(err.Error(), dir.File(part)) || len(left) > 0 {
			t.Errorf("%s: got %v, leaving %v", part, err, left)
		}
		_ = lock.Close()
	}
}

func TestABackupReplacesNothing(t *testing.T) {
	dir, other := folder(t), folder(t)
	for file, want := range map[string]string{dir.File("backup"): "outside the data folder", other.File("souk.db"): "already exists"} {
		if _, err := Write(dir, file); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestABadBackupLeavesTheFolderEmpty(t *testing.T) {
	good := packed(t)
	made := func(comment string, header tar.Header) []byte {
		var out bytes.Buffer
		compressed := gzip.NewWriter(&out)
		compressed.Comment = comment
		archive := tar.NewWriter(compressed)
		if err := errors.Join(archive.WriteHeader(&header), archive.Close(), compressed.Close()); err != nil {
			t.Fatal(err)
		}
		return out.Bytes()
	}
	wrongSum := bytes.Clone(good)
	wrongSum[len(good)-6] ^= 1
	for name, c := range map[string]struct {
		backup []byte
		want   string
	}{
		"empty":           {nil, "not a file that souk backup made"},
		"another archive": {made("", tar.Header{Name: "a"}), "not a file that souk backup made"},
		"newer":           {made("souk backup 2", tar.Header{Name: "a"}), "newer souk"},
		"cut short":       {good[:len(good)/2], "unexpected EOF"},
		"its end cut":     {good[:len(good)-1], "unexpected EOF"},
		"changed":         {wrongSum, "checksum"},
		"climbs out":      {made(marker, tar.Header{Name: "../a"}), "not a file of a data folder"},
		"a link":          {made(marker, tar.Header{Name: "a", Typeflag: tar.TypeSymlink, Linkname: ".."}), "not a file of a data folder"},
	} {
		dir := datadir.Dir{Path: t.TempDir()}
		_, err := Restore(t.Context(), dir, bytes.NewReader(c.backup), nil)
		if left, _ := os.ReadDir(dir.Path); err == nil || !strings.Contains(err.Error(), c.want) || len(left) > 0 {
			t.Errorf("%s: got %v, leaving %v", name, err, left)
		}
	}
}
