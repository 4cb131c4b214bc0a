package schemas

import (
	"bytes"
	"encoding/json"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"

	"souk/internal/platform/plaintext"
)

// maxValues bounds the writing out of references, which can double a schema at every level.
const maxValues = MaxBytes / 4

// flattener replaces each reference within a document by what it names. The validator then has nothing to fetch,
// and no circle to run in.
type flattener struct {
	root    any
	values  int
	dropped []string
}

// flatten also lists the references that it left out.
func flatten(source []byte) (flat json.RawMessage, dropped []string, err error) {
	var compact bytes.Buffer
	if err := json.Compact(&compact, source); err != nil {
		return nil, nil, errors.New("it is not valid JSON: " + err.Error())
	}
	if compact.Len() > MaxBytes {
		return nil, nil, errTooLarge
	}
	var root map[string]any
	if plaintext.ParseJSON(source, &root) != nil || root == nil {
		return nil, nil, errors.New("it is not a JSON object")
	}
	f := flattener{root: maps.Clone(root)}
	for _, keyword := range []string{"$defs", "definitions", "$id", "$schema"} {
		delete(root, keyword)
	}
	if flat, err = json.Marshal(f.copy(root, nil)); f.values > maxValues || len(flat) > MaxBytes {
		return nil, nil, errTooLarge
	}
	return flat, f.dropped, err
}

// copy is given the references that it is inside.
func (f *flattener) copy(value any, within []string) any {
	if f.values++; f.values > maxValues {
		return nil
	}
	switch value := value.(type) {
	case []any:
		items := make([]any, len(value))
		for i, item := range value {
			items[i] = f.copy(item, within)
		}
		return items
	case map[string]any:
		fields := map[string]any{}
		for name, field := range value {
			if ref, ok := field.(string); ok && isReference(name) {
				for keyword, inherited := range f.follow(ref, within) {
					if _, own := value[keyword]; !own {
						fields[keyword] = inherited
					}
				}
			} else {
				fields[name] = f.copy(field, within)
			}
		}
		return fields
	}
	return value
}

// isReference ignores case, as the decoder of schemas may.
func isReference(keyword string) bool {
	return strings.EqualFold(keyword, "$ref") || strings.EqualFold(keyword, "$dynamicRef")
}

var pointerEscapes = strings.NewReplacer("~1", "/", "~0", "~")

// LookUp follows a reference within a decoded document. It gives nil for any other, which is never fetched.
func LookUp(document any, ref string) any {
	pointer, local := strings.CutPrefix(ref, "#/")
	if pointer, _ = url.PathUnescape(pointer); !local {
		return nil
	}
	for name := range strings.SplitSeq(pointer, "/") {
		parent, _ := document.(map[string]any)
		document = parent[pointerEscapes.Replace(name)]
	}
	return document
}

func (f *flattener) follow(ref string, within []string) map[string]any {
	target, found := LookUp(f.root, ref).(map[string]any)
	if !found || slices.Contains(within, ref) {
		f.dropped = append(f.dropped, ref)
		return nil
	}
	copied, _ := f.copy(target, append(slices.Clip(within), ref)).(map[string]any)
	return copied
}
