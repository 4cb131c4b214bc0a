package x402

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"path"
)

// Facilitator verifies and settles payments for sellers. A refusal is a result; an error means that it could not tell.
// It must be safe for concurrent use.
type Facilitator interface {
	// Verify says whether the payment would settle now. It reserves nothing.
	Verify(ctx context.Context, payment Payment, offer Offer) (Verification, error)
	Settle(ctx context.Context, payment Payment, offer Offer) (Settlement, error)
	Supported(ctx context.Context) (Supported, error)
}

// facilitatorRequest is the body of /verify and /settle.
type facilitatorRequest struct {
	Version int     `json:"x402Version"`
	Payment Payment `json:"paymentPayload"`
	Offer   Offer   `json:"paymentRequirements"`
}

const maxFacilitatorBytes = 1 << 20

// FacilitatorHandler serves POST /verify, POST /settle and GET /supported, beneath any prefix. Settling spends the
// facilitator's own fees, so put the handler behind authentication where strangers can reach it.
func FacilitatorHandler(facilitator Facilitator) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.Method + " " + path.Base(r.URL.Path) {
		case "POST verify":
			serveFacilitator(w, r, facilitator.Verify)
		case "POST settle":
			serveFacilitator(w, r, facilitator.Settle)
		case "GET supported":
			supported, err := facilitator.Supported(r.Context())
			writeResult(w, supported, err)
		default:
			writeError(w, http.StatusNotFound, "a facilitator serves POST /verify, POST /settle and GET /supported")
		}
	})
}

func serveFacilitator[T any](w http.ResponseWriter, r *http.Request, call func(context.Context, Payment, Offer) (T, error)) {
	var request facilitatorRequest
	err := json.NewDecoder(http.MaxBytesReader(w, r.Body, maxFacilitatorBytes)).Decode(&request)
	if err == nil && (len(request.Payment.Payload) == 0 || request.Offer.Scheme == "") {
		err = errors.New(`it needs "paymentPayload" and "paymentRequirements"`)
	}
	if err != nil {
		writeError(w, http.StatusBadRequest, "bad request body: "+err.Error())
		return
	}
	result, err := call(r.Context(), request.Payment, request.Offer)
	writeResult(w, result, err)
}

func writeResult(w http.ResponseWriter, result any, err error) {
	if err != nil {
		writeError(w, http.StatusServiceUnavailable, err.Error())
		return
	}
	writeJSON(w, http.StatusOK, result)
}
