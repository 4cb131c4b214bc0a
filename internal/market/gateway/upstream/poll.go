package upstream

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"souk/internal/model/capability"
	"souk/internal/platform/ctxsync"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/safehttp"
)

const (
	shortestPollPause, longestPollPause = 100 * time.Millisecond, 10 * time.Second
	// maxPollFailures in a row end a job.
	maxPollFailures = 4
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

// pollPause grows with a job's age, so that waiting adds about a tenth to its time.
func pollPause(began time.Time) time.Duration {
	return min(max(time.Since(began)/10, shortestPollPause), longestPollPause)
}

// await polls a job that the service has accepted, until it ends or ctx does.
func (e exchange) await(ctx context.Context, job Job, accepted *http.Response) (capability.Reply, error) {
	text, _ := e.text(accepted, maxRefusalBytes) // The link may be in a header.
	address := e.pollAddress(job, accepted, text)
	if address == "" {
		return capability.Reply{}, errors.New("the service answered 202 with no job to poll, so the work cannot be known to be finished")
	}
	p := poller{exchange: e, job: job, address: address, pause: safehttp.RetryAfter(accepted.Header)}
	for began := time.Now(); ; {
		pause := max(p.pause, pollPause(began))
		if deadline, ok := ctx.Deadline(); ok { // One more try, whatever the service asks.
			pause = max(min(pause, time.Until(deadline)/2), shortestPollPause)
		}
		if ctxsync.Sleep(ctx, pause) != nil {
			return capability.Reply{}, errors.New("the service did not finish the job in time")
		}
		if reply, finished, err := p.poll(ctx); finished || err != nil {
			return reply, err
		}
	}
}

func (e exchange) pollAddress(job Job, accepted *http.Response, body string) string {
	for _, name := range pollHeaders {
		if address := resolve(accepted, accepted.Header.Get(name)); address != "" {
			return address
		}
	}
	if address := resolve(accepted, readStatus([]byte(body)).link(job, pollLinks)); address != "" {
		return address
	}
	var fields map[string]any
	_ = decodeJSON([]byte(body), &fields) // With none, no template can be filled.
	for _, poll := range e.polls {
		values := map[string]any{}
		for _, name := range poll.fields() {
			for _, field := range []string{name, "job_id", "jobId", "task_id", "taskId", "id"} {
				if values[name] == nil {
					values[name] = fields[field]
				}
			}
		}
		if address, err := poll.fill(values, nil); err == nil {
			return address
		}
	}
	return ""
}

// resolve gives "" for what is not a link.
func resolve(from *http.Response, link string) string {
	address, err := from.Request.URL.Parse(link)
	if link == "" || err != nil || address.Scheme != "http" && address.Scheme != "https" {
		return ""
	}
	return address.String()
}

type poller struct {
	exchange
	job     Job
	address string
	// pause is what the service last asked for.
	pause    time.Duration
	failures int
	// saysAccepted is set once the address has answered 202. Its 200 is then the result, whatever that says.
	saysAccepted bool
}

func (p *poller) poll(ctx context.Context) (reply capability.Reply, finished bool, err error) {
	response, err := p.get(ctx, p.address)
	if err != nil {
		return reply, false, p.tolerate(err)
	}
	defer response.Body.Close()
	p.pause = safehttp.RetryAfter(response.Header)
	if code := response.StatusCode; code == http.StatusTooManyRequests || code == http.StatusNoContent {
		return reply, false, nil
	} else if code >= http.StatusMultipleChoices {
		return reply, false, p.tolerate(fmt.Errorf("the service answered %d when asked about the job", code))
	}
	body, err := p.body(response, capability.MaxReplyBytes(""))
	if err != nil {
		return reply, false, p.tolerate(err)
	}
	p.failures = 0
	status := readStatus(body)
	redirected := response.Request.Response != nil && response.Request.Response.StatusCode == http.StatusSeeOther
	p.saysAccepted = p.saysAccepted || response.StatusCode == http.StatusAccepted
	switch {
	case status.failed():
		return reply, false, errors.New(strings.TrimSuffix("the service's job failed: "+p.explanation(string(body)), ": "))
	case response.StatusCode == http.StatusAccepted, status.running(p.saysAccepted || redirected):
		p.report(p.job, strings.TrimSpace(status.word()+" "+status["progress"]+" "+status["message"]))
		return reply, false, nil
	}
	if link := resolve(response, status.link(p.job, resultLinks)); link != "" {
		if reply, err = p.collect(ctx, link); err != nil {
			return reply, false, p.tolerate(err)
		}
		return reply, true, nil
	}
	response.Header.Del("Content-Encoding")
	response.Body = io.NopCloser(bytes.NewReader(body))
	reply, err = p.read(p.job, response)
	return reply, true, err
}

// tolerate gives an error only once several have come in a row, since a service may restart in the course of a job.
func (p *poller) tolerate(err error) error {
	if p.failures++; p.failures < maxPollFailures {
		p.pause = max(p.pause, shortestPollPause<<p.failures)
		return nil
	}
	return err
}

func (p *poller) collect(ctx context.Context, link string) (capability.Reply, error) {
	response, err := p.get(ctx, link)
	if err != nil {
		return capability.Reply{}, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return capability.Reply{}, fmt.Errorf("the service answered %d when asked for the job's result", response.StatusCode)
	}
	return p.read(p.job, response)
}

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
	_ = decodeJSON(job.Input, &input) // It was checked.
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
