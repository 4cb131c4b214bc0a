package session

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
)

// Why a request about a session's documents and results is refused.
var (
	ErrNotDeletable = errors.New("the session cannot be deleted")
	ErrNoFile       = errors.New("the session has no such file")
	ErrDeleted      = errors.New("the session's documents and results have been deleted")
)

// File describes a file that a worker returned.
type File struct {
	Name      string `json:"name" doc:"Safe to save under, on any system"`
	MediaType string `json:"mediaType"`
	Bytes     int    `json:"bytes"`
	SHA256    string `json:"sha256" doc:"GET /api/sessions/{sessionId}/files/{sha256} downloads it"`
}

func (f File) String() string {
	size := fmt.Sprintf("%d bytes", f.Bytes)
	if f.Bytes >= 1e6 {
		size = fmt.Sprintf("%.1f MB", float64(f.Bytes)/1e6)
	}
	return fmt.Sprintf("%s (%s, %s)", f.Name, f.MediaType, size)
}

// Files lists the files of all steps, in order.
func (s Session) Files() (files []File) {
	for _, step := range s.Steps {
		files = append(files, step.Files...)
	}
	return files
}

// WithoutFiles gives an output without the descriptions of its files.
func WithoutFiles(output json.RawMessage, files []File) json.RawMessage {
	var root any
	decoder := json.NewDecoder(bytes.NewReader(output))
	decoder.UseNumber()
	if len(files) == 0 || decoder.Decode(&root) != nil {
		return output
	}
	// isFile also takes the files out of a value that is none.
	var isFile func(any) bool
	isFile = func(value any) bool {
		switch value := value.(type) {
		case map[string]any:
			if slices.ContainsFunc(files, func(f File) bool { return value["sha256"] == f.SHA256 && value["name"] == f.Name }) {
				return true
			}
			maps.DeleteFunc(value, func(_ string, field any) bool { return isFile(field) })
		case []any:
			for i, item := range value {
				if isFile(item) {
					value[i] = nil
				}
			}
			return len(value) > 0 && !slices.ContainsFunc(value, func(item any) bool { return item != nil })
		}
		return false
	}
	isFile(root)
	encoded, _ := json.Marshal(root) // It holds only what was decoded from JSON.
	return encoded
}
