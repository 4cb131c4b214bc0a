// Package webhook posts messages that are signed as Standard Webhooks, to addresses that callers chose.
package webhook

import (
	"bytes"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"souk/internal/platform/safehttp"
)

// timeout is what the standard advises.
const timeout = 15 * time.Second

// ErrGone is how a receiver asks not to be called again.
var ErrGone = errors.New("the receiver answered 410 Gone")

// Sender is safe for concurrent use.
type Sender struct {
	guard   safehttp.Guard
	client  *http.Client
	rootKey func() string
}

// NewSender derives each caller's secret from a root key, so none is stored and every node that has the key agrees.
func NewSender(guard safehttp.Guard, rootKey func() string) *Sender {
	return &Sender{guard: guard, client: safehttp.WithoutRedirects(safehttp.Guarded(guard)), rootKey: rootKey}
}

// Secret gives a caller's secret, in the form that the standard's libraries take.
func (s *Sender) Secret(caller string) string {
	mac := hmac.New(sha256.New, []byte(s.rootKey()))
	mac.Write([]byte("souk webhook v1/" + caller))
	return "whsec_" + base64.StdEncoding.EncodeToString(mac.Sum(nil))
}

// Check says why the guard would now refuse a URL. It connects to nothing.
func (s *Sender) Check(ctx context.Context, address string) error {
	parsed, err := url.Parse(address)
	if err != nil {
		return errors.Unwrap(err)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	return s.guard.CheckHost(ctx, parsed.Hostname())
}

// Send makes one attempt. Its error never repeats the URL, which may hold a token.
func (s *Sender) Send(ctx context.Context, caller, address, id string, body []byte) error {
	signer, err := standardwebhooks.NewWebhook(s.Secret(caller))
	if err != nil {
		return err
	}
	now := time.Now()
	signature, err := signer.Sign(id, now, body)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return errors.Unwrap(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set(standardwebhooks.HeaderWebhookID, id)
	request.Header.Set(standardwebhooks.HeaderWebhookTimestamp, strconv.FormatInt(now.Unix(), 10))
	request.Header.Set(standardwebhooks.HeaderWebhookSignature, signature)
	reply, err := s.client.Do(request)
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("the receiver did not answer within %s", timeout)
	case err != nil:
		return errors.Unwrap(err)
	}
	defer reply.Body.Close()
	switch {
	case reply.StatusCode == http.StatusGone:
		return ErrGone
	case reply.StatusCode/100 != 2:
		return fmt.Errorf("the receiver answered %d", reply.StatusCode)
	}
	return nil
}
