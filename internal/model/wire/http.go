package wire

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
)

// Bearer gives the token in a request's Authorization header, or "".
func Bearer(r *http.Request) string {
	scheme, token, _ := strings.Cut(r.Header.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return strings.TrimSpace(token)
}

// CalledAt gives the scheme and host by which a request reached the node. Package access has checked the host.
func CalledAt(r *http.Request) string {
	if r.TLS != nil {
		return "https://" + r.Host
	}
	return "http://" + r.Host
}

// ReadBody reads a whole request of at most limit bytes.
func ReadBody(w http.ResponseWriter, r *http.Request, limit int64) ([]byte, *Error) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, limit))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return nil, Errorf(http.StatusRequestEntityTooLarge, "the request has over %d bytes", limit)
	} else if err != nil {
		return nil, Errorf(http.StatusBadRequest, "the request was cut short")
	}
	return body, nil
}

// WriteJSON sends a value of a type that always encodes.
func WriteJSON(w http.ResponseWriter, status int, value any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(value) // The caller has hung up, and there is no one else to tell.
}

// WriteError sends a refusal, with the headers that its status calls for.
func WriteError(w http.ResponseWriter, status int, message string) {
	switch status {
	case http.StatusUnauthorized:
		w.Header().Set("WWW-Authenticate", "Bearer")
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	}
	WriteJSON(w, status, Error{Message: message})
}
