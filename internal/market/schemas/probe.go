package schemas

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"

	"souk/internal/platform/safehttp"
	"souk/x402"
)

// StatusError reports an endpoint that answered an unpaid request with something other than a 402.
type StatusError struct {
	Status int
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("it answered an unpaid POST with %d, not 402", e.Status)
}

// Probe asks an endpoint for its terms, as a buyer does. It follows no redirect and reads no body.
func Probe(ctx context.Context, client *http.Client, endpoint string, input []byte) (x402.Challenge, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, endpoint, bytes.NewReader(input))
	if err != nil {
		return x402.Challenge{}, err
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("User-Agent", safehttp.UserAgent)
	response, err := safehttp.WithoutRedirects(client).Do(request)
	if wrapped, ok := errors.AsType[*url.Error](err); ok {
		return x402.Challenge{}, fmt.Errorf("it is unreachable: %w", wrapped.Err)
	} else if err != nil {
		return x402.Challenge{}, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusPaymentRequired {
		return x402.Challenge{}, &StatusError{response.StatusCode}
	}
	return x402.ReadChallenge(response.Header)
}

// Published reads the schema in a stranger's 402, in which a reference that is not followed allows any value.
// It gives nil if there is none.
func Published(challenge x402.Challenge) (*Input, error) {
	source := challenge.Extensions.InputSchema()
	if source == nil {
		return nil, nil
	}
	flat, _, err := flatten(source)
	if err != nil {
		return nil, err
	}
	return compile(flat)
}
