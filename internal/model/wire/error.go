package wire

import (
	"fmt"
	"net/http"
)

// Error is the body of every refusal.
type Error struct {
	Status  int    `json:"-"`
	Message string `json:"error"`
}

// ErrFailed stands in for an error whose cause is for the operator's eyes only.
var ErrFailed = Errorf(http.StatusInternalServerError, "the node failed; its log has the cause")

// Errorf makes a refusal.
func Errorf(status int, format string, args ...any) *Error {
	return &Error{Status: status, Message: fmt.Sprintf(format, args...)}
}

func (e *Error) Error() string {
	return e.Message
}

// GetStatus gives the HTTP status.
func (e *Error) GetStatus() int {
	return e.Status
}

// Write sends the refusal.
func (e *Error) Write(w http.ResponseWriter) {
	WriteError(w, e.Status, e.Message)
}
