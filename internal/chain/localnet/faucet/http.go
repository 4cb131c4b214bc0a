package faucet

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"errors"
	"net/http"
	"time"

	"github.com/stellar/go-stellar-sdk/xdr"
)

const (
	maxFormBytes = 4 << 10
	maxWait      = 5 * time.Minute // Several ledgers at the slowest pace.
)

// funded and problem have the fields of friendbot's replies that clients read.
type funded struct {
	Successful bool   `json:"successful"`
	Hash       string `json:"hash"`
	Ledger     uint32 `json:"ledger"`
	Envelope   []byte `json:"envelope_xdr"`
	Result     []byte `json:"result_xdr"`
}

type problem struct {
	Type   string        `json:"type"`
	Title  string        `json:"title"`
	Status int           `json:"status"`
	Detail string        `json:"detail"`
	Extras *invalidField `json:"extras,omitempty"`
}

type invalidField struct {
	Name   string `json:"invalid_field"`
	Reason string `json:"reason"`
}

// ServeHTTP answers as friendbot does, by GET or POST, once the funds are there.
func (f *Faucet) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodGet && r.Method != http.MethodPost {
		w.Header().Set("Allow", "GET, POST")
		refuse(w, http.StatusMethodNotAllowed, "use GET or POST", nil)
		return
	}
	r.Body = http.MaxBytesReader(w, r.Body, maxFormBytes)
	account, err := xdr.AddressToAccountId(r.FormValue("addr"))
	if err != nil {
		const reason = "addr must be an account's address, which starts with G"
		refuse(w, http.StatusBadRequest, reason, &invalidField{Name: "addr", Reason: reason})
		return
	}
	ctx, cancel := context.WithTimeout(r.Context(), maxWait)
	defer cancel()
	switch gift, err := f.fund(ctx, account); {
	case errors.Is(err, errAlreadyFunded), errors.Is(err, errLineFull):
		refuse(w, http.StatusBadRequest, err.Error(), nil)
	case err != nil:
		refuse(w, http.StatusServiceUnavailable, err.Error(), nil)
	default:
		reply(w, http.StatusOK, "application/json", funded{
			Successful: true, Hash: hex.EncodeToString(gift.Hash), Ledger: gift.At.Ledger, Envelope: gift.Envelope, Result: gift.Result,
		})
	}
}

func refuse(w http.ResponseWriter, status int, detail string, field *invalidField) {
	kind := "about:blank"
	if status == http.StatusBadRequest {
		kind = "https://stellar.org/friendbot-errors/bad_request"
	}
	reply(w, status, "application/problem+json", problem{kind, http.StatusText(status), status, detail, field})
}

func reply(w http.ResponseWriter, status int, contentType string, body any) {
	w.Header().Set("Content-Type", contentType)
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // It fails only if the caller has gone.
}
