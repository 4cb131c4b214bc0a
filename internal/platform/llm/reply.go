package llm

import (
	"encoding/json"
	"strings"
)

// maxJSONStarts bounds the search in a reply that is full of stray braces.
const maxJSONStarts = 64

// dropReasoning removes the thinking that some models write before their answer. Thinking that never ends leaves
// nothing, since whatever it holds is a draft.
func dropReasoning(reply string) string {
	for _, tag := range []string{"think", "thinking", "reasoning"} {
		// Some chat templates supply the opening tag themselves, so only the closing one is sure to be there.
		closing := "</" + tag + ">"
		if end := strings.LastIndex(reply, closing); end >= 0 {
			reply = reply[end+len(closing):]
		}
		reply, _, _ = strings.Cut(reply, "<"+tag+">")
	}
	return strings.TrimSpace(reply)
}

// FindJSON returns the first JSON object in a reply that has one of the given fields, whatever prose or fences surround it.
func FindJSON(reply string, fields ...string) (json.RawMessage, bool) {
	for range maxJSONStarts {
		start := strings.IndexByte(reply, '{')
		if start < 0 {
			break
		}
		reply = reply[start:]
		decoder := json.NewDecoder(strings.NewReader(reply))
		var object map[string]json.RawMessage
		if decoder.Decode(&object) != nil {
			reply = reply[1:]
			continue
		}
		for _, field := range fields {
			if _, ok := object[field]; ok {
				return json.RawMessage(reply[:decoder.InputOffset()]), true
			}
		}
		reply = reply[decoder.InputOffset():]
	}
	return nil, false
}
