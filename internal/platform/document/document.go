// Package document turns a file into the text that a reader sees in it. Every format gives the same plain form: a blank
// line between paragraphs, "#" before a heading, "-" or a number before a list's item, "|" around a table's cells, and a
// form feed where a PDF's page ends.
package document

import (
	"archive/zip"
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"souk/internal/platform/plaintext"
	"souk/internal/platform/table"
)

// Kind is a file's format.
type Kind string

// The kinds of file.
const (
	Text     Kind = "text"
	Markdown Kind = "markdown"
	HTML     Kind = "html"
	PDF      Kind = "pdf"
	Word     Kind = "docx"
	// Table is rows of cells, whose text is left as it was written.
	Table Kind = "table"
)

const (
	// MaxTextBytes bounds the text of any file but a table.
	MaxTextBytes = 2 << 20
	// readTimeout bounds the work on one file.
	readTimeout = 30 * time.Second
	// maxReading bounds the files in work at once, and so the memory that they take.
	maxReading = 2
)

var (
	errTooLong = fmt.Errorf("its text is too large; the limit is %d MiB", MaxTextBytes>>20)
	errTooSlow = fmt.Errorf("it could not be read in %v; split it, or save it as text", readTimeout)
)

// File is a file as it came. Its name and content type are hints: its first bytes count for more.
type File struct {
	Name, ContentType string
	Data              []byte
}

// Document is what a file says.
type Document struct {
	Kind Kind
	Text string
	// Omitted, if set, tells of a part of the file that could not be read.
	Omitted string
}

// Reader is safe for concurrent use. It loads nothing until a file needs it.
type Reader struct {
	slots chan struct{}
	pdf   *pdfEngine
}

// NewReader makes a Reader that keeps its compiled PDF engine in a folder, or with "" only in memory.
func NewReader(cacheDir string) *Reader {
	return &Reader{slots: make(chan struct{}, maxReading), pdf: newPDFEngine(cacheDir)}
}

// Read gives a file's text. Its errors are for the user, and leave out the file's name.
func (r *Reader) Read(ctx context.Context, file File) (Document, error) {
	kind := kindOf(file)
	if kind == Text || kind == Table { // These take no time worth a slot.
		return r.read(ctx, kind, file)
	}
	if kind == PDF { // Compiling the engine is not the file's time.
		if err := r.pdf.load(); err != nil {
			return Document{}, err
		}
	}
	ctx, cancel := context.WithTimeoutCause(ctx, readTimeout, errTooSlow)
	defer cancel()
	select {
	case r.slots <- struct{}{}:
	case <-ctx.Done():
		return Document{}, errors.New("too many files are being read; try again shortly")
	}
	var read Document
	done := make(chan error, 1)
	go func() { // The parsers cannot be interrupted, so one that is given up on keeps its slot until it ends.
		err := errors.New("it is damaged")
		defer func() {
			_ = recover() // A parser's panic must not end the node.
			<-r.slots
			done <- err
		}()
		read, err = r.read(ctx, kind, file)
	}()
	select {
	case err := <-done:
		if ctx.Err() == nil {
			return read, err
		}
	case <-ctx.Done():
	}
	return Document{}, context.Cause(ctx)
}

func (r *Reader) read(ctx context.Context, kind Kind, file File) (read Document, err error) {
	switch read.Kind = kind; {
	case kind == PDF:
		read, err = r.pdf.read(ctx, file.Data)
	case isArchive(file.Data):
		read, err = readArchive(file.Data)
	case bytes.HasPrefix(file.Data, []byte("\xd0\xcf\x11\xe0")):
		err = errors.New("it is an Office file that has a password or is in the old format; save it as .docx or .xlsx, with no password")
	default:
		read.Text, err = readText(kind, file)
	}
	switch {
	case err != nil:
		return Document{}, err
	case len(read.Text) > MaxTextBytes && read.Kind != Table:
		return Document{}, errTooLong
	case strings.TrimSpace(read.Text) != "":
		return read, nil
	case kind == HTML:
		return Document{}, errors.New("the page has no readable text; it may need JavaScript")
	}
	return Document{}, errors.New("it is empty")
}

func readText(kind Kind, file File) (string, error) {
	var declaration *regexp.Regexp
	if kind == HTML {
		declaration = metaCharset
	}
	text, err := plaintext.DecodeDeclared(file.Data, file.ContentType, declaration)
	switch {
	case err != nil:
		return "", err
	case kind == HTML:
		return articleText(text)
	case kind == Markdown:
		return markdownText(text)
	}
	return text, nil
}

// readArchive tells the formats that are ZIP archives by their parts.
func readArchive(data []byte) (read Document, err error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return read, errors.New("it is a damaged or incomplete ZIP archive, as .docx and .xlsx files are")
	}
	for _, part := range archive.File {
		if wordBody.MatchString(part.Name) {
			read.Kind = Word
			read.Text, err = wordText(archive, part.Name)
			return read, err
		}
		if strings.EqualFold(part.Name, "xl/workbook.xml") {
			read.Kind = Table
			read.Text, err = table.FromXLSX(data)
			return read, err
		}
	}
	_, err = plaintext.Decode(data) // It names the format.
	return read, err
}
