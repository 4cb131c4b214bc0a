package acceptance

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"mime"
	"net/url"
	"regexp"
	"slices"
	"strings"

	"github.com/gabriel-vasile/mimetype"

	"souk/internal/model/capability"
	"souk/internal/model/session"
	"souk/internal/platform/plaintext"
)

// Result is a reply that may be paid for, with its files taken out.
type Result struct {
	// Output is a JSON object, in which a session.File stands for each file. With no files it is the reply, byte for byte.
	Output []byte
	Files  []session.File
	// Contents has the bytes of each of Files.
	Contents [][]byte
}

const anyBytes = "application/octet-stream"

var errTooLarge = fmt.Errorf("apart from its files, it has over %d bytes", capability.MaxOutputBytes)

// Open takes the files out of a reply, and says why it is not to be paid for, if so. A file is the whole reply, or a
// string of a JSON reply in base64.
func Open(name string, input []byte, reply capability.Reply) (Result, error) {
	result := Result{Output: reply.Body}
	var err error
	switch {
	case capability.IsStandard(name):
	case isFile(reply):
		err = result.takeWhole(name, reply)
	default:
		err = result.takeEncoded()
	}
	if err == nil && len(result.Output) > capability.MaxOutputBytes {
		err = errTooLarge
	}
	if err == nil {
		err = Check(name, input, result.Output)
	}
	return result, err
}

// isFile takes bare text or HTML for a file only if it is sent as an attachment, since error pages come so.
func isFile(reply capability.Reply) bool {
	kind := reply.MediaType
	if kind == "" || kind == "text/plain" || kind == "text/html" || strings.HasSuffix(kind, "json") {
		return reply.Attachment
	}
	return reply.Attachment || !bytes.HasPrefix(bytes.TrimSpace(reply.Body), []byte("{")) || !json.Valid(reply.Body)
}

func (r *Result) takeWhole(name string, reply capability.Reply) error {
	file, err := r.add(cmp.Or(reply.Filename, name), reply.MediaType, reply.Body)
	r.Output = plaintext.MustJSON(map[string]session.File{"file": file})
	return err
}

func (r *Result) add(name, kind string, data []byte) (session.File, error) {
	total := len(data)
	for _, file := range r.Files {
		total += file.Bytes
	}
	detected := mimetype.Detect(data)
	if kind = mediaType(kind); kind == "" || kind == anyBytes {
		kind = mediaType(detected.String())
	}
	switch {
	case len(data) == 0:
		return session.File{}, errors.New("its file is empty")
	case total > capability.MaxFileBytes || len(r.Files) == capability.MaxFiles:
		return session.File{}, fmt.Errorf("it has over %d files, or %d bytes of them", capability.MaxFiles, capability.MaxFileBytes)
	case detected.Is("text/html") && !strings.HasPrefix(kind, "text/") && !strings.HasSuffix(kind, "xml"):
		return session.File{}, fmt.Errorf("its file is a web page, and says that it is %s", kind)
	}
	file := session.File{
		Name:      plaintext.Filename(name, cmp.Or(mimetype.Lookup(kind), detected).Extension()),
		MediaType: kind, Bytes: len(data), SHA256: fmt.Sprintf("%x", sha256.Sum256(data)),
	}
	r.Files, r.Contents = append(r.Files, file), append(r.Contents, data)
	return file, nil
}

// mediaType gives "" for what is not one.
func mediaType(text string) string {
	const longest = 255
	kind, _, _ := mime.ParseMediaType(text)
	if !strings.Contains(kind, "/") || len(kind) > longest {
		return ""
	}
	return kind
}

func (r *Result) takeEncoded() error {
	// Base64 has no commas, so this bounds what decoding builds.
	if bytes.Count(r.Output, []byte(",")) > capability.MaxOutputBytes/2 {
		return errTooLarge
	}
	var root map[string]any
	if plaintext.ParseJSON(r.Output, &root) != nil {
		return nil // Check says what is wrong.
	}
	_, err := r.replaceFiles(root, "", nil)
	if len(r.Files) > 0 {
		r.Output = plaintext.MustJSON(root)
	}
	return err
}

// replaceFiles is given a value, and the field and object that hold it.
func (r *Result) replaceFiles(value any, field string, parent map[string]any) (_ any, err error) {
	switch value := value.(type) {
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			if value[name], err = r.replaceFiles(value[name], name, value); err != nil {
				return nil, err
			}
		}
	case []any:
		for i := range value {
			if value[i], err = r.replaceFiles(value[i], field, nil); err != nil {
				return nil, err
			}
		}
	case string:
		if file, ok := decodeFile(value, field, parent); ok {
			return r.add(file.Filename, file.MediaType, file.Body)
		}
	}
	return value, nil
}

var (
	dataURL      = regexp.MustCompile(`^data:([^;,]*)(?:;[^;,]*)*?(?:;name=([^;,]*))?;base64,`)
	nameField    = regexp.MustCompile(`(?i)^file_?name$`)
	typeField    = regexp.MustCompile(`(?i)^(mime|media|content)[_-]?type$|^mime$`)
	contentField = regexp.MustCompile(`(?i)base64|b64|^(data|content|contents|blob|bytes|file)$`)
	encodingWord = regexp.MustCompile(`(?i)[_-]?(base64|b64)(_json)?[_-]?`)
)

// DataURL writes a file as a string of a JSON reply.
func DataURL(file capability.Reply) string {
	return "data:" + mediaType(file.MediaType) + ";name=" + url.QueryEscape(file.Filename) + ";base64," + base64.StdEncoding.EncodeToString(file.Body)
}

// DecodeFile reads a data URL, or bare base64.
func DecodeFile(text string) (file capability.Reply, ok bool) {
	if head := dataURL.FindStringSubmatch(text[:min(len(text), 2<<10)]); head != nil {
		file.MediaType, text = mediaType(head[1]), text[len(head[0]):]
		file.Filename, _ = url.QueryUnescape(head[2])
		file.Attachment = true
	}
	var err error
	file.Body, err = base64.StdEncoding.DecodeString(text)
	return file, err == nil && len(file.Body) > 0
}

// decodeFile leaves keys, hashes, signatures and sequences of letters as they are, though they too read as base64.
func decodeFile(text, field string, parent map[string]any) (capability.Reply, bool) {
	// No picture or document is shorter than the first, and no key or signature is longer than the second.
	const shortestFile, longestKey = 40, 8 << 10
	file, ok := DecodeFile(text)
	if !ok {
		return file, false
	}
	beside := func(name *regexp.Regexp) string {
		for _, key := range slices.Sorted(maps.Keys(parent)) {
			if said, isText := parent[key].(string); isText && name.MatchString(key) {
				return said
			}
		}
		return ""
	}
	mixed := strings.ToLower(text) != text && strings.ToUpper(text) != text && strings.ContainsAny(text, "0123456789+/=")
	if !file.Attachment && !mixed {
		return file, false
	}
	if len(parent) <= maxFileFields {
		file.Filename, file.MediaType = cmp.Or(file.Filename, beside(nameField)), cmp.Or(file.MediaType, beside(typeField))
	}
	described := contentField.MatchString(field) && file.Filename+file.MediaType != ""
	file.Filename = cmp.Or(file.Filename, encodingWord.ReplaceAllString(field, ""))
	return file, file.Attachment || described || len(text) > longestKey || len(file.Body) >= shortestFile && isKnownFormat(file.Body)
}

// maxFileFields is the most fields of an object that describes one file.
const maxFileFields = 32

// isKnownFormat leaves out the many formats with a mark so short that random bytes often have it.
func isKnownFormat(data []byte) bool {
	for kind := mimetype.Detect(data); kind != nil; kind = kind.Parent() {
		if slices.Contains(strings.Fields(".png .jpg .gif .webp .tiff .avif .svg .pdf .zip .wav .ogg .flac .mp4 .webm"), kind.Extension()) {
			return true
		}
	}
	return bytes.HasPrefix(data, []byte("ID3"))
}
