package escrow

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"time"

	"souk/internal/platform/safehttp"
	"souk/x402"
	"souk/x402/internal/lock"
	"souk/x402/internal/signed"
	"souk/x402/stellar"
)

const (
	pollType        = "poll"
	defaultMaxBytes = 8 << 20
)

// What a poll can show of a seller.
var (
	ErrUnknownJob  = errors.New("escrow: the seller does not know the job")
	ErrWrongResult = errors.New("escrow: the seller's result does not have the hash that it delivered")
)

// poll asks about a job. The lock is public once it lands, so the asker proves who it is.
type poll struct {
	Type      string        `json:"type"`
	Job       Hash          `json:"job"`
	Signer    string        `json:"signer"`
	Expires   signed.Expiry `json:"expires"`
	Signature []byte        `json:"signature"`
}

func (c *Contract) pollMessage(p poll) []byte {
	return c.Message("souk-escrow poll v1", p.Job, p.Expires.Bytes())
}

// report is the seller's answer to a lock or a poll.
type report struct {
	Job     Hash   `json:"job"`
	State   State  `json:"state"`
	Percent int    `json:"percent,omitempty"`
	Message string `json:"message,omitempty"`
	// Reply is the result once it is delivered, or the handler's failure.
	Reply *reportedReply `json:"reply,omitempty"`
	// Request and Salt are given in a dispute.
	Request []byte `json:"request,omitempty"`
	Salt    Hash   `json:"salt,omitzero"`
}

type reportedReply struct {
	Status int         `json:"status"`
	Header http.Header `json:"headers,omitempty"`
	Body   []byte      `json:"body"`
}

// Status is what a poll found.
type Status struct {
	// Job is from the chain.
	Job
	// Percent and Message are the seller's own word on its progress.
	Percent int
	Message string
	// Reply is the result, whose body has the hash that was delivered. Failure is why the seller gave up.
	Reply, Failure *x402.Reply
	// Request is the body that the buyer paid for, by the chain's hash. It is given in a dispute.
	Request []byte
}

// Poll asks the seller about a job, at the method and URL that it was bought from. The signer is the job's buyer, or
// in a dispute also its seller or arbiter. maxBytes bounds the request and the result, each to 8 MiB if it is 0.
//
// If the seller is at fault, the error comes with a Status that has the Job.
func (c *Contract) Poll(ctx context.Context, client *http.Client, signer stellar.Signer, method, url string, id Hash, maxBytes int) (Status, error) {
	answer, sellerErr := c.ask(ctx, client, signer, method, url, id, cmp.Or(maxBytes, defaultMaxBytes))
	job, err := c.Get(ctx, id)
	if err != nil {
		return Status{}, err
	}
	status := Status{Job: job, Percent: min(max(answer.Percent, 0), 100), Message: fmt.Sprintf("%.*s", maxMessageLength, answer.Message)}
	if lock.Commit(answer.Salt, answer.Request) == job.Terms.Request {
		status.Request = answer.Request
	}
	switch reply := (*x402.Reply)(answer.Reply); {
	case reply == nil:
	case !reply.Succeeded():
		status.Failure = reply
	case sha256.Sum256(reply.Body) == job.Result:
		status.Reply = reply
	case job.Result != Hash{}: // Otherwise our RPC server has not seen the delivery yet.
		return status, ErrWrongResult
	}
	return status, sellerErr
}

func (c *Contract) ask(ctx context.Context, client *http.Client, signer stellar.Signer, method, url string, id Hash, maxBytes int) (report, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, nil)
	if err != nil {
		return report{}, err
	}
	question := poll{Type: pollType, Job: id, Signer: signer.Address(), Expires: signed.NewExpiry()}
	if question.Signature, err = signer.Sign(c.pollMessage(question)); err != nil {
		return report{}, err
	}
	if err := signed.Attach(request.Header, x402.Offer{Scheme: Scheme, Network: c.client.Network().ID}, question); err != nil {
		return report{}, err
	}
	response, err := send(client, request)
	if err != nil {
		return report{}, err
	}
	defer response.Body.Close()
	switch response.StatusCode {
	case http.StatusOK, http.StatusAccepted:
	case http.StatusNotFound:
		return report{}, ErrUnknownJob
	default:
		return report{}, fmt.Errorf("escrow: the seller answers a poll with HTTP status %d", response.StatusCode)
	}
	var answer report
	body, err := safehttp.ReadAll(response.Body, 3*maxBytes+64<<10) // Two bodies in base64, and the rest.
	if err == nil {
		err = json.Unmarshal(body, &answer)
	}
	if err != nil {
		return report{}, fmt.Errorf("escrow: read the seller's report: %w", err)
	}
	return answer, nil
}

// send follows no redirect, which would hand a signature to someone else.
func send(client *http.Client, request *http.Request) (*http.Response, error) {
	return safehttp.WithoutRedirects(cmp.Or(client, defaultClient)).Do(request)
}

var defaultClient = &http.Client{Timeout: 2 * time.Minute}
