package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"souk/internal/market/schemas"
	"souk/internal/model/session"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/safehttp"
)

// maxJSONFileBytes leaves room for the indentation of the largest schema.
const maxJSONFileBytes = 16 * schemas.MaxBytes

// readFile reads up to limit bytes of a file, or of standard input if the path is "-". Its errors leave the path out.
func (a *app) readFile(path string, limit int) ([]byte, error) {
	if path == "-" {
		return safehttp.ReadAll(a.stdin, limit)
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, errors.Unwrap(err)
	}
	defer file.Close()
	return safehttp.ReadAll(file, limit)
}

// readFiles reads the files of a query. The node makes text of them, as it does for every other caller.
func (a *app) readFiles(paths []string) (files []session.Upload, err error) {
	const longestName = 60 // In characters, which keeps any name within the API's bound in bytes.
	for _, path := range paths {
		if path == "" {
			continue
		}
		data, err := a.readFile(path, session.MaxFileBytes-session.SizeOf(files))
		if errors.Is(err, safehttp.ErrTooLarge) {
			err = fmt.Errorf("it is too large; the limit is %d MiB for all of a query's files", session.MaxFileBytes>>20)
		} else if err == nil && len(data) == 0 {
			err = errors.New("it is empty")
		}
		if err != nil {
			return nil, usageError("--file %s: %w", path, err)
		}
		name, ending := filepath.Base(path), filepath.Ext(path)
		if path == "-" {
			name = "standard input"
		} else if utf8.RuneCountInString(name) > longestName {
			name = plaintext.Line(name, longestName-10) + plaintext.Line(ending, 10)
		}
		files = append(files, session.Upload{Name: plaintext.Line(name, longestName), Data: data})
	}
	return files, nil
}

// readJSON reads a flag that holds a JSON object, or names a file that does.
func (a *app) readJSON(value string) ([]byte, error) {
	if strings.HasPrefix(strings.TrimSpace(value), "{") {
		return []byte(value), nil
	}
	data, err := a.readFile(value, maxJSONFileBytes)
	if err != nil {
		return nil, fmt.Errorf("%.200s: %w", value, err)
	}
	text, err := plaintext.Decode(data)
	return []byte(text), err
}
