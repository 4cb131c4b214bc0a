package upstream

import (
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/url"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"souk/internal/model/capability"
	"souk/internal/platform/plaintext"
)

// maxURLBytes is about the most that servers take.
const maxURLBytes = 8000

var placeholder = regexp.MustCompile(`\{([A-Za-z_][A-Za-z0-9_-]*)\}`)

// template is a URL whose path and query may hold {field}s. An input can never change its host.
type template struct {
	origin, path string
	// pairs are the query's name=value parts.
	pairs []string
}

// parseTemplate never quotes the URL, which may hold a key.
func parseTemplate(text string) (template, error) {
	const mark = "x-field-x"
	sample, err := url.Parse(placeholder.ReplaceAllString(text, mark))
	_, afterScheme, _ := strings.Cut(text, "://")
	authority := afterScheme[:strings.IndexAny(afterScheme+"/", "/?")]
	switch {
	case placeholder.MatchString(authority):
		return template{}, errors.New("a {field} may stand in its path or its query, and not in its host")
	case err != nil || sample.Scheme != "http" && sample.Scheme != "https" || sample.Hostname() == "":
		return template{}, errors.New("it is not a URL that starts with http:// or https://")
	case strings.ContainsAny(placeholder.ReplaceAllString(text, ""), "{}# "):
		return template{}, errors.New("it has a space, a # or a brace that is not part of a {field}; percent-encode it")
	}
	rest := afterScheme[len(authority):]
	t := template{origin: strings.TrimSuffix(text, rest)}
	path, query, _ := strings.Cut(rest, "?")
	t.path, t.pairs = path, strings.FieldsFunc(query, func(r rune) bool { return r == '&' })
	return t, nil
}

func (t template) String() string {
	return strings.TrimSuffix(t.origin+t.path+"?"+strings.Join(t.pairs, "&"), "?")
}

func (t template) fields() []string {
	return fieldsIn(t.String())
}

// fieldsIn lists a text's {field}s, once each.
func fieldsIn(text string) []string {
	var names []string
	for _, match := range placeholder.FindAllStringSubmatch(text, -1) {
		if !slices.Contains(names, match[1]) {
			names = append(names, match[1])
		}
	}
	return names
}

var errAbsent = errors.New("is missing")

// fill makes the URL for an input. A part of the query whose field is absent is left out. The extra fields are added
// to the query, unless the template has a use for their names.
func (t template) fill(input, extra map[string]any) (string, error) {
	path, err := substitute(t.path, input, escapeSegment)
	if err != nil {
		return "", capability.Decline("bad input: %v", err)
	}
	var pairs []string
	taken := t.fields()
	for _, pair := range t.pairs {
		name, _, _ := strings.Cut(pair, "=")
		taken = append(taken, name)
		if filled, err := substitute(pair, input, escapeValue); err == nil {
			pairs = append(pairs, filled)
		} else if !errors.Is(err, errAbsent) {
			return "", capability.Decline("bad input: %v", err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(extra)) {
		if slices.Contains(taken, name) || extra[name] == nil {
			continue
		}
		values, isList := extra[name].([]any)
		if !isList {
			values = []any{extra[name]}
		}
		for _, value := range values {
			text, err := scalar(value)
			if err != nil {
				return "", capability.Decline("bad input: %q %v", name, err)
			}
			pairs = append(pairs, percentEncode(name)+"="+percentEncode(text))
		}
	}
	address := template{t.origin, path, pairs}.String()
	if len(address) > maxURLBytes {
		return "", capability.Decline("the input is too long for this service")
	}
	return address, nil
}

func substitute(text string, input map[string]any, escape func(string) (string, error)) (filled string, failure error) {
	filled = placeholder.ReplaceAllStringFunc(text, func(field string) string {
		name := field[1 : len(field)-1]
		value, err := scalar(input[name])
		if err == nil {
			value, err = escape(value)
		}
		if err != nil {
			failure = fmt.Errorf("%q %w", name, err)
		}
		return value
	})
	return filled, failure
}

func scalar(value any) (string, error) {
	switch value := value.(type) {
	case nil:
		return "", errAbsent
	case string:
		return value, nil
	case json.Number:
		return value.String(), nil
	case bool:
		return strconv.FormatBool(value), nil
	}
	return "", errors.New("must be a string, a number or a boolean")
}

// percentEncode leaves only the characters that mean nothing anywhere in a URL.
func percentEncode(value string) string {
	return strings.ReplaceAll(url.QueryEscape(value), "+", "%20")
}

func escapeValue(value string) (string, error) {
	return percentEncode(value), nil
}

// escapeSegment refuses what could name another route, also on a server that decodes a path before it routes.
func escapeSegment(value string) (string, error) {
	if strings.Trim(value, ".") == "" || strings.ContainsAny(value, `/\`) {
		return "", errors.New("goes in a path, so it cannot be empty, be only dots, or hold a slash")
	}
	return percentEncode(value), nil
}

// fillBody fills in the strings of a JSON value. One that is a {field} alone becomes that field's value, of any type.
func fillBody(value any, input map[string]any) any {
	switch value := value.(type) {
	case map[string]any:
		filled := map[string]any{}
		for name, field := range value {
			if one := fillBody(field, input); one != nil || field == nil {
				filled[name] = one
			}
		}
		return filled
	case []any:
		filled := make([]any, len(value))
		for i, item := range value {
			filled[i] = fillBody(item, input)
		}
		return filled
	case string:
		if value != "" && placeholder.FindString(value) == value {
			return input[value[1:len(value)-1]]
		}
		return placeholder.ReplaceAllStringFunc(value, func(field string) string { return asField(input[field[1:len(field)-1]]) })
	}
	return value
}

// asField writes a value where only text can stand.
func asField(value any) string {
	text, err := scalar(value)
	if err != nil && value != nil {
		return string(plaintext.MustJSON(value))
	}
	return text
}

// asFields writes each item of a list, or else the one value.
func asFields(value any) (texts []string) {
	list, isList := value.([]any)
	if !isList && value != nil {
		list = []any{value}
	}
	for _, item := range list {
		texts = append(texts, asField(item))
	}
	return texts
}
