package cli

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"souk/internal/market/schemas"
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
