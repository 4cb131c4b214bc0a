package document

import (
	"context"
	"errors"
	"fmt"
	"io"
	"runtime"
	"runtime/debug"
	"strings"
	"sync"
	"unicode"
	"unicode/utf16"

	"github.com/klippa-app/go-pdfium"
	pdferrors "github.com/klippa-app/go-pdfium/errors"
	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/webassembly"
	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"
)

const (
	maxPages = 500
	// maxEngineBytes bounds the memory in which a PDF is opened and unpacked.
	maxEngineBytes = 256 << 20
	wasmPageBytes  = 64 << 10
)

var (
	errEncrypted  = errors.New("the PDF is encrypted; open it with its password, and save a copy without one")
	errScanned    = errors.New("the PDF has no text, as its pages are scanned images; run it through OCR first")
	errDamagedPDF = fmt.Errorf("the PDF is damaged, or needs over %d MiB to open", maxEngineBytes>>20)
)

// pdfEngine is PDFium, as WebAssembly. Each file gets an instance of its own, which sees no file system.
type pdfEngine struct {
	// load compiles the engine, or reads it from the cache.
	load  func() error
	cache wazero.CompilationCache
}

func newPDFEngine(cacheDir string) *pdfEngine {
	e := &pdfEngine{}
	e.load = sync.OnceValue(func() (err error) {
		defer func() { go debug.FreeOSMemory() }()
		if cacheDir != "" {
			if e.cache, err = wazero.NewCompilationCacheWithDir(cacheDir); err == nil && e.compile() == nil {
				return nil
			}
		}
		e.cache = wazero.NewCompilationCache() // A folder that cannot be used costs only time.
		return e.compile()
	})
	return e
}

// compile leaves its pool open, which keeps the compiled code in memory.
func (e *pdfEngine) compile() error {
	_, err := e.newPool(experimental.WithCompilationWorkers(context.Background(), min(runtime.GOMAXPROCS(0), 4)))
	return err
}

// newPool's instances stop, even in the middle of a call, when the context ends.
func (e *pdfEngine) newPool(ctx context.Context) (pdfium.Pool, error) {
	pool, err := webassembly.Init(webassembly.Config{
		Context:  experimental.WithMemoryAllocator(ctx, experimental.MemoryAllocatorFunc(newEngineMemory)),
		MaxTotal: 1, Stdout: io.Discard, Stderr: io.Discard,
		FSConfig: wazero.NewFSConfig(), // With none, the library mounts the whole disk.
		RuntimeConfig: wazero.NewRuntimeConfig().WithCompilationCache(e.cache).WithDebugInfoEnabled(false).
			WithCoreFeatures(api.CoreFeaturesV2 | experimental.CoreFeaturesExceptionHandling).
			WithMemoryLimitPages(maxEngineBytes / wasmPageBytes).WithCloseOnContextDone(true),
	})
	if err != nil {
		return nil, fmt.Errorf("start the PDF engine: %w", err)
	}
	return pool, nil
}

// engineMemory grows in two or three steps. The runtime's own many steps leave three times the limit as garbage.
type engineMemory []byte

func newEngineMemory(_, _ uint64) experimental.LinearMemory { return &engineMemory{} }

func (m *engineMemory) Reallocate(size uint64) []byte {
	if size > uint64(cap(*m)) {
		room := 2 * size
		if size > maxEngineBytes/4 {
			room = maxEngineBytes
		}
		*m = append(make([]byte, 0, room), *m...)
	}
	*m = (*m)[:size]
	return *m
}

func (m *engineMemory) Free() {}

func (e *pdfEngine) read(ctx context.Context, data []byte) (Document, error) {
	pool, err := e.newPool(ctx)
	if err != nil {
		return Document{}, err
	}
	defer pool.Close()
	engine, err := pool.GetInstanceWithContext(ctx)
	if err != nil {
		return Document{}, fmt.Errorf("start the PDF engine: %w", err)
	}
	defer engine.Close()
	opened, err := engine.OpenDocument(&requests.OpenDocument{File: &data})
	if errors.Is(err, pdferrors.ErrPassword) || errors.Is(err, pdferrors.ErrSecurity) {
		return Document{}, errEncrypted
	} else if err != nil {
		return Document{}, errDamagedPDF
	}
	return readPages(engine, opened.Document)
}

func readPages(engine pdfium.Pdfium, file references.FPDF_DOCUMENT) (Document, error) {
	counted, err := engine.FPDF_GetPageCount(&requests.FPDF_GetPageCount{Document: file})
	if err != nil {
		return Document{}, errDamagedPDF
	} else if counted.PageCount > maxPages {
		return Document{}, fmt.Errorf("the PDF has %d pages; the limit is %d", counted.PageCount, maxPages)
	}
	pages, room := make([][]line, counted.PageCount), MaxTextBytes
	for i := range pages {
		page := requests.Page{ByIndex: &requests.PageByIndex{Document: file, Index: i}}
		if pages[i], err = readPage(engine, page, &room); errors.Is(err, errTooLong) {
			return Document{}, err
		} else if err != nil {
			return Document{}, errDamagedPDF
		}
	}
	pages = withoutMargins(pages)
	var blank []int
	for i, lines := range pages {
		if len(lines) == 0 {
			blank = append(blank, i+1)
		}
	}
	read := Document{Kind: PDF, Text: layOut(pages)}
	if len(blank) == len(pages) {
		return Document{}, errScanned
	} else if len(blank) > 0 {
		read.Omitted = fmt.Sprintf("no text was found on %d of its %d pages, first on page %d; a scanned page needs OCR", len(blank), len(pages), blank[0])
	}
	return read, nil
}

// readPage gives a page's lines in reading order, and takes their length from room.
func readPage(engine pdfium.Pdfium, page requests.Page, room *int) ([]line, error) {
	loaded, err := engine.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: page})
	if err != nil {
		return nil, err
	}
	p := textPage{engine, loaded.TextPage}
	defer func() { _, _ = engine.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: p.page}) }()
	chars, err := engine.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: p.page})
	if err != nil || chars.Count <= 0 {
		return nil, err
	} else if *room -= chars.Count; *room < 0 {
		return nil, errTooLong
	}
	text, err := engine.FPDFText_GetText(&requests.FPDFText_GetText{TextPage: p.page, Count: chars.Count})
	if err != nil {
		return nil, err
	}
	return p.lines(text.Text), nil
}

type textPage struct {
	engine pdfium.Pdfium
	page   references.FPDF_TEXTPAGE
}

// lines splits the page's text. It measures the first character of each line, and each number that may be raised.
func (p textPage) lines(text string) (lines []line) {
	var current line
	var words strings.Builder
	end := func() {
		if current.text = tidy(words.String()); current.text != "" {
			lines = append(lines, current)
		}
		current = line{}
		words.Reset()
	}
	broken, index := false, 0
	for _, r := range text {
		switch {
		case r == '\r' || r == '\n':
			broken = true
		case r == '\x02' || r == '\ufffe': // A hyphen at a line's end, where the engine has joined the word.
		case unicode.IsSpace(r):
			words.WriteRune(r)
		case broken || current.height == 0 || unicode.IsDigit(r) || r == '−':
			at := p.box(index)
			if raisedForm, ok := shift(string(r), raised); ok && at.isRaisedIn(current.box) {
				words.WriteString(raisedForm)
			} else {
				if broken && !at.isLevelWith(current.box) {
					end()
				} else if broken && !strings.ContainsRune(".,;:)", r) {
					words.WriteByte(' ')
				}
				if words.WriteRune(r); current.height == 0 {
					current.box = at
				}
			}
			broken = false
		default:
			words.WriteRune(r)
		}
		index += utf16.RuneLen(r)
	}
	end()
	return lines
}

// box gives the zero box for a character that has none.
func (p textPage) box(textIndex int) box {
	char, err := p.engine.FPDFText_GetCharIndexFromTextIndex(&requests.FPDFText_GetCharIndexFromTextIndex{TextPage: p.page, NTextIndex: textIndex})
	if err != nil {
		return box{}
	}
	found, err := p.engine.FPDFText_GetLooseCharBox(&requests.FPDFText_GetLooseCharBox{TextPage: p.page, Index: char.CharIndex})
	if err != nil {
		return box{}
	}
	return box{bottom: float64(found.Rect.Bottom), height: float64(found.Rect.Top - found.Rect.Bottom)}
}
