package upstream

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"

	"souk/internal/model/capability"
	"souk/internal/payment/acceptance"
	"souk/internal/platform/plaintext"
)

// parts is a result as MCP and A2A give one: any number of texts, data and files.
type parts struct {
	texts []string
	data  []any
	files []capability.Reply
}

// reply gives a lone file as it is. Anything else is one JSON object, with its files as data URLs.
func (s *site) reply(p parts) (capability.Reply, error) {
	var files []string
	for _, file := range p.files {
		file, err := s.asFile(file)
		if err != nil || len(p.files) == 1 && len(p.texts)+len(p.data) == 0 {
			return file, err
		}
		files = append(files, acceptance.DataURL(file))
	}
	text := strings.TrimSpace(strings.Join(p.texts, "\n"))
	output := map[string]any{}
	switch {
	case len(p.data) == 1 && len(asObjectMap(p.data[0])) > 0:
		output = asObjectMap(p.data[0])
	case len(p.data) == 1:
		output["data"] = p.data[0]
	case len(p.data) > 1:
		output["data"] = p.data
	case text == "" && files == nil:
		return capability.Reply{}, capability.Decline(noResult)
	case files == nil && json.Valid([]byte(text)):
		return s.asOutput(text, "")
	}
	if output["text"] != nil && text != "" || output["files"] != nil && files != nil {
		output = map[string]any{"data": output}
	}
	if text != "" {
		output["text"] = text
	}
	if files != nil {
		output["files"] = files
	}
	encoded, err := plaintext.JSON(output)
	if err != nil {
		return capability.Reply{}, errors.New("the service's result is not JSON")
	}
	return s.asOutput(string(encoded), "")
}

// decline passes on what the service said in place of a result.
func (s *site) decline(p parts, otherwise string) error {
	return capability.Decline("%s", cmp.Or(s.quote(strings.Join(p.texts, " ")), otherwise))
}

func (p *parts) bytes() (total int) {
	for _, file := range p.files {
		total += len(file.Body)
	}
	return total
}
