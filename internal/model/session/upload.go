package session

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// MaxFiles and MaxFileBytes bound a query's files, all together. In base64 they fit one request.
	MaxFiles     = 20
	MaxFileBytes = 10 << 20
	// maxNameBytes is what file systems allow.
	maxNameBytes = 255
)

// ErrUnreadable is the cause of every refusal of a file.
var ErrUnreadable = errors.New("cannot read")

// Upload is a document or a table, as it is sent.
type Upload struct {
	Name string `json:"name,omitempty" doc:"The file's name. Its ending tells text formats apart" example:"report.pdf"`
	Data []byte `json:"data,omitempty" doc:"The file's bytes, in base64"`
	Text string `json:"text,omitempty" doc:"In place of data, the content of a file that is text"`
}

// Content gives the file's bytes, however they were sent.
func (f Upload) Content() []byte {
	if f.Text != "" {
		return []byte(f.Text)
	}
	return f.Data
}

// Document describes a file that was supplied. Only its text is kept.
type Document struct {
	Name   string `json:"name"`
	Kind   string `json:"kind" enum:"text,markdown,html,pdf,docx,table"`
	Bytes  int    `json:"bytes"`
	SHA256 string `json:"sha256"`
}

// SizeOf gives the bytes of some files.
func SizeOf(files []Upload) (size int) {
	for _, f := range files {
		size += len(f.Data) + len(f.Text)
	}
	return size
}

func checkFiles(files []Upload) error {
	if len(files) > MaxFiles {
		return fmt.Errorf("a query takes at most %d files", MaxFiles)
	}
	for _, f := range files {
		switch {
		case len(f.Name) > maxNameBytes || !utf8.ValidString(f.Name) || strings.ContainsFunc(f.Name, unicode.IsControl):
			return fmt.Errorf("a file's name is at most %d bytes of text, on one line", maxNameBytes)
		case f.Text != "" && len(f.Data) > 0:
			return fmt.Errorf(`the file %q has both "data" and "text"`, f.Name)
		}
	}
	if SizeOf(files) > MaxFileBytes {
		return fmt.Errorf("the files are too large; the limit is %d MiB in all", MaxFileBytes>>20)
	}
	return nil
}

func hashFiles(hash io.Writer, files []Upload) {
	for _, f := range files {
		fmt.Fprintf(hash, "file %q %x ", f.Name, sha256.Sum256(f.Content()))
	}
}
