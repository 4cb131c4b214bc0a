package upstream

import (
	"bytes"
	"cmp"
	"encoding/json"
	"net/url"
	"slices"
	"strings"

	"souk/internal/platform/plaintext"
)

// The names and words in which services tell of a job, in lower case and without underscores.
var (
	pollHeaders = strings.Fields("Operation-Location Azure-AsyncOperation Location Content-Location")
	pollLinks   = strings.Fields("statusurl statusuri pollurl pollingurl poll joburl taskurl location urls.get links.status links.self " +
		"links.status.href links.self.href self href resulturl url")
	resultLinks = strings.Fields("resulturl outputurl downloadurl fileurl responseurl resourcelocation links.result links.result.href result.url")

	doneWords    = strings.Fields("done complete completed succeeded success successful finished ready ok")
	failedWords  = strings.Fields("failed failure error errored cancelled canceled aborted expired rejected revoked timeout timedout")
	runningWords = strings.Fields("pending queued inqueue running processing inprogress started starting notstarted accepted submitted waiting working")
)

// status has the short values of what a service says of a job, under paths such as "links.self".
type status map[string]string

func readStatus(body []byte) status {
	const deepest = 3
	s := status{}
	var walk func(prefix string, data []byte, depth int)
	walk = func(prefix string, data []byte, depth int) {
		var fields map[string]json.RawMessage
		_ = json.Unmarshal(data, &fields) // A value has none.
		for name, value := range fields {
			var text string
			if path := prefix + plainWord(name); value[0] == '{' && depth < deepest {
				walk(path+".", value, depth+1)
			} else if len(value) <= maxURLBytes && json.Unmarshal(value, &text) == nil {
				s[path] = text
			} else if len(value) <= maxURLBytes {
				s[path] = string(value)
			}
		}
	}
	walk("", body, 1)
	if word := plainWord(string(body[:min(len(body), maxReasonRunes)])); slices.Contains(runningWords, word) || slices.Contains(failedWords, word) {
		s["status"] = word
	}
	return s
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "", `"`, "", "\n", "")

func plainWord(text string) string {
	return strings.ToLower(separators.Replace(text))
}

func (s status) word() string {
	return cmp.Or(s["status"], s["state"], s["jobstatus"], s["taskstatus"], s["status.state"], s["job.status"], s["data.status"])
}

func (s status) failed() bool {
	hasError := s["error.message"] != "" || s["error"] != "" && s["error"] != "false"
	return slices.Contains(failedWords, plainWord(s.word())) || hasError && s.word() == ""
}

// running takes a word that it does not know, such as "rendering", to mean so, unless the reply is known to be the result.
func (s status) running(isResult bool) bool {
	word := plainWord(s.word())
	flag := cmp.Or(s["done"], s["finished"], s["ready"], s["complete"], s["completed"])
	switch {
	case flag == "false", slices.Contains(runningWords, word):
		return true
	case flag == "true", isResult, slices.Contains(doneWords, word):
		return false
	}
	return word != "" || !slices.Contains([]string{"", "1", "1.0", "100", "100.0", "100%"}, s["progress"])
}

// link passes over one that the buyer supplied and the service repeats. It would be fetched with the seller's credentials.
func (s status) link(job Job, names []string) string {
	var input any
	_ = plaintext.ParseJSON(job.Input, &input) // It was checked.
	supplied := plaintext.MustJSON(input)
	for _, name := range names {
		address, err := url.Parse(s[name])
		if err != nil || !strings.Contains(s[name], "/") {
			continue
		}
		quoted := bytes.Trim(plaintext.MustJSON(cmp.Or(address.Path, s[name])), `"`)
		if !bytes.Contains(supplied, quoted) && !bytes.Contains(supplied, []byte(s[name])) {
			return s[name]
		}
	}
	return ""
}
