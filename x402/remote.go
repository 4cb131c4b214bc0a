package x402

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"sync/atomic"
	"time"

	"souk/internal/platform/safehttp"
)

const remoteTimeout = 90 * time.Second

// ErrFacilitatorDenied says that a facilitator turned the seller away, with status 401, 402 or 403, and submitted nothing.
var ErrFacilitatorDenied = errors.New("x402: the facilitator needs a valid API key from this seller")

// RemoteFacilitator is a Facilitator that someone else runs.
type RemoteFacilitator struct {
	// URL is the part before /verify, /settle and /supported.
	URL string
	// APIKey, if set, is sent as a bearer token.
	APIKey string
	// Client defaults to http.DefaultClient.
	Client *http.Client

	// denied is set while /settle turns this seller away. A facilitator may still verify for anyone, and the seller
	// would then do every job unpaid.
	denied atomic.Bool
}

// CheckKey gives [ErrFacilitatorDenied] if the facilitator would not settle for this seller, and nil if it would or
// does not say. It sends an empty request, which settles nothing: a key is checked before the body.
func (f *RemoteFacilitator) CheckKey(ctx context.Context) error {
	err := f.call(ctx, http.MethodPost, "settle", "success", []byte("{}"), new(Settlement))
	if errors.Is(err, ErrFacilitatorDenied) {
		return err
	}
	return nil
}

// Verify implements Facilitator.
func (f *RemoteFacilitator) Verify(ctx context.Context, payment Payment, offer Offer) (Verification, error) {
	var verification Verification
	if f.denied.Load() {
		if err := f.CheckKey(ctx); err != nil {
			return verification, err
		}
		f.denied.Store(false)
	}
	err := f.post(ctx, "verify", "isValid", payment, offer, &verification)
	return verification, err
}

// Settle implements Facilitator.
func (f *RemoteFacilitator) Settle(ctx context.Context, payment Payment, offer Offer) (Settlement, error) {
	var settlement Settlement
	err := f.post(ctx, "settle", "success", payment, offer, &settlement)
	f.denied.Store(errors.Is(err, ErrFacilitatorDenied))
	return settlement, err
}

// Supported implements Facilitator.
func (f *RemoteFacilitator) Supported(ctx context.Context) (Supported, error) {
	var supported Supported
	err := f.call(ctx, http.MethodGet, "supported", "kinds", nil, &supported)
	return supported, err
}

func (f *RemoteFacilitator) post(ctx context.Context, route, proof string, payment Payment, offer Offer, result any) error {
	body, err := json.Marshal(facilitatorRequest{Version: Version, Payment: payment, Offer: offer})
	if err != nil {
		return fmt.Errorf("x402: encode the request to %s: %w", route, err)
	}
	return f.call(ctx, http.MethodPost, route, proof, body, result)
}

// call accepts any reply that has the JSON field named by proof, whatever its status, since facilitators differ on the
// status of a refusal.
func (f *RemoteFacilitator) call(ctx context.Context, method, route, proof string, body []byte, result any) error {
	ctx, cancel := context.WithTimeout(ctx, remoteTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, strings.TrimSuffix(f.URL, "/")+"/"+route, bytes.NewReader(body))
	if err != nil {
		return fmt.Errorf("x402: the facilitator's URL: %w", err)
	}
	request.Header.Set("Content-Type", "application/json")
	if f.APIKey != "" {
		request.Header.Set("Authorization", "Bearer "+f.APIKey)
	}
	response, err := cmp.Or(f.Client, http.DefaultClient).Do(request)
	if err != nil {
		return fmt.Errorf("x402: reach the facilitator: %w", err)
	}
	defer response.Body.Close()
	reply, err := safehttp.ReadAll(response.Body, maxFacilitatorBytes)
	if err != nil {
		return fmt.Errorf("x402: read the facilitator's reply: %w", err)
	}
	var fields map[string]json.RawMessage
	if json.Unmarshal(reply, &fields) != nil || fields[proof] == nil || string(fields[proof]) == "null" || json.Unmarshal(reply, result) != nil {
		answer := fmt.Sprintf("answered /%s with status %d and %.200q", route, response.StatusCode, reply)
		if response.StatusCode >= http.StatusUnauthorized && response.StatusCode <= http.StatusForbidden {
			return fmt.Errorf("%w: it %s", ErrFacilitatorDenied, answer)
		}
		return errors.New("x402: the facilitator " + answer)
	}
	return nil
}
