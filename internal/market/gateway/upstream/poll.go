package upstream

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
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
	_ = plaintext.ParseJSON([]byte(body), &fields) // With none, no template can be filled.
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
	body, err := p.body(response, maxReplyBytes)
	if err != nil {
		return reply, false, p.tolerate(err)
	}
	p.failures = 0
	status := readStatus(body)
	redirected := response.Request.Response != nil && response.Request.Response.StatusCode == http.StatusSeeOther
	p.saysAccepted = p.saysAccepted || response.StatusCode == http.StatusAccepted
	switch {
	case status.failed():
		return reply, false, explained("the service's job failed", p.explanation(string(body)))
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
