package document

import (
	"archive/zip"
	"cmp"
	"encoding/xml"
	"errors"
	"fmt"
	"html"
	"io"
	"io/fs"
	"regexp"
	"strconv"
	"strings"

	"souk/internal/platform/prose"
)

const (
	// maxUnpackedBytes bounds each part of a Word file that is read. Its pictures are not.
	maxUnpackedBytes = 48 << 20
	maxXMLDepth      = 200
)

var (
	wordBody = regexp.MustCompile(`^word/document\d*\.xml$`)
	// notShown holds deleted text, earlier formats, second copies for old programs, and guides to pronunciation.
	notShown = prose.Set("del moveFrom pPrChange rPrChange Fallback rt tabs")

	errUnpacked = fmt.Errorf("it is too large: its text unpacks to over %d MiB", maxUnpackedBytes>>20)
)

// wordText gives a Word file's text with its tracked changes accepted, and then its footnotes.
func wordText(archive *zip.Reader, body string) (string, error) {
	w := wordWriter{styles: map[string]string{}}
	var style string
	err := readPart(archive, "word/styles.xml", func(token xml.Token) {
		if start, ok := token.(xml.StartElement); ok && start.Name.Local == "style" {
			style = xmlAttribute(start, "styleId")
		} else if ok {
			w.styles[style] = cmp.Or(w.styles[style], paragraphTag(start))
		}
	})
	for _, name := range []string{body, "word/footnotes.xml", "word/endnotes.xml"} {
		if err == nil {
			err = readPart(archive, name, w.take)
		}
	}
	if err != nil {
		return "", err
	}
	return markupText(strings.ReplaceAll(w.page.String(), "</ul><ul>", ""))
}

// readPart streams an XML part, if the archive has it. The ZIP reader holds a part to its declared size.
func readPart(archive *zip.Reader, name string, take func(xml.Token)) error {
	part, err := archive.Open(name)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return fmt.Errorf("the Word file is damaged: %w", err)
	}
	defer part.Close()
	if info, err := part.Stat(); err != nil || uint64(info.Size()) > maxUnpackedBytes {
		return errUnpacked
	}
	decoder, depth, hiddenAt := xml.NewDecoder(part), 0, 0
	for depth <= maxXMLDepth {
		token, err := decoder.Token()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return errors.New("the Word file is damaged: its XML cannot be read")
		}
		if start, ok := token.(xml.StartElement); ok {
			if depth++; hiddenAt == 0 && notShown[start.Name.Local] {
				hiddenAt = depth
			}
		}
		if hiddenAt == 0 {
			take(token)
		}
		if _, ok := token.(xml.EndElement); ok {
			if depth--; depth < hiddenAt {
				hiddenAt = 0
			}
		}
	}
	return errors.New("the Word file is nested too deeply")
}

// wordWriter turns WordprocessingML into HTML.
type wordWriter struct {
	page strings.Builder
	// styles has the tag for each style of heading or list. Their ids are in the writer's language, and their names in English.
	styles map[string]string
	// tag and text are the open paragraph's.
	tag  string
	text strings.Builder
	// runTag is the open run's: sup, sub, or del if it is hidden or struck out.
	runTag string
	inText bool
}

var tableTags = map[string]string{"tbl": "table", "tr": "tr", "tc": "td"}

func (w *wordWriter) take(token xml.Token) {
	switch t := token.(type) {
	case xml.StartElement:
		w.start(t)
	case xml.CharData:
		if w.inText && w.runTag != "" {
			fmt.Fprintf(&w.text, "<%s>%s</%[1]s>", w.runTag, html.EscapeString(string(t)))
		} else if w.inText {
			w.text.WriteString(html.EscapeString(string(t)))
		}
	case xml.EndElement:
		if w.inText = false; t.Name.Local == "p" {
			w.endParagraph()
		} else if tag := tableTags[t.Name.Local]; tag != "" {
			w.page.WriteString("</" + tag + ">")
		}
	}
}

func (w *wordWriter) start(element xml.StartElement) {
	value := xmlAttribute(element, "val")
	switch name := element.Name.Local; name {
	case "p": // A text box has paragraphs within a paragraph.
		w.endParagraph()
	case "pStyle":
		w.tag = w.styles[value]
	case "numId", "outlineLvl":
		w.tag = cmp.Or(w.tag, paragraphTag(element))
	case "r":
		w.runTag = ""
	case "vanish", "strike", "dstrike":
		if value != "0" && value != "false" && value != "off" {
			w.runTag = "del"
		}
	case "vertAlign":
		if value == "superscript" || value == "subscript" {
			w.runTag = cmp.Or(w.runTag, value[:3])
		}
	case "t":
		w.inText = true
	case "tab":
		w.text.WriteByte(' ')
	case "br", "cr":
		w.text.WriteString("<br>")
	case "noBreakHyphen":
		w.text.WriteByte('-')
	case "tbl", "tr", "tc":
		w.page.WriteString("<" + tableTags[name] + ">")
	}
}

func (w *wordWriter) endParagraph() {
	if text := strings.ReplaceAll(w.text.String(), "</sup><sup>", ""); text != "" && w.tag == "li" {
		w.page.WriteString("<ul><li>" + text + "</ul>")
	} else if text != "" {
		fmt.Fprintf(&w.page, "<%s>%s</%[1]s>", cmp.Or(w.tag, "p"), text)
	}
	w.tag = ""
	w.text.Reset()
}

// paragraphTag gives the HTML tag that a property of a style or a paragraph calls for, or "".
func paragraphTag(property xml.StartElement) string {
	const bodyLevel, deepest = 9, 6
	value := strings.ToLower(xmlAttribute(property, "val"))
	level, err := strconv.Atoi(strings.TrimPrefix(value, "heading "))
	switch name := property.Name.Local; {
	case name == "name" && value == "title":
		return "h1"
	case name == "name" && strings.HasPrefix(value, "heading ") && level > 0:
		return fmt.Sprintf("h%d", min(level+1, deepest))
	case name == "outlineLvl" && err == nil && level >= 0 && level < bodyLevel:
		return fmt.Sprintf("h%d", min(level+2, deepest))
	case name == "numId" && value != "0":
		return "li"
	}
	return ""
}

func xmlAttribute(element xml.StartElement, name string) string {
	for _, a := range element.Attr {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}
