package x402

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"runtime/debug"
)

func (s *sale) extensions() Extensions {
	extensions := Extensions{IdentifierExtension: identifierDeclaration}
	maps.Copy(extensions, s.route.Extensions)
	return extensions
}

// challenge answers 402 with the route's terms.
func (s *sale) challenge(reason string) error {
	offers, err := s.offers()
	if err != nil {
		return err
	}
	challenge := Challenge{Version: Version, Error: reason, Resource: s.resource(), Accepts: offers, Extensions: s.extensions()}
	if err := writeHeader(s.w.Header(), HeaderChallenge, challenge); err != nil {
		return err
	}
	writeJSON(s.w, http.StatusPaymentRequired, challenge)
	return nil
}

// release gives the reply for a settlement that succeeded, and withholds it for any other.
func (s *sale) release(claim Claim, settlement Settlement) error {
	if err := s.report(claim, settlement); err != nil {
		return err
	}
	if settlement.Success {
		s.writeReply(*claim.Reply)
	} else {
		writeError(s.w, http.StatusPaymentRequired, settlement.Reason)
	}
	return nil
}

// report tells the buyer what became of the payment.
func (s *sale) report(claim Claim, settlement Settlement) error {
	settlement.Network, settlement.Payer = claim.Payment.Accepted.Network, claim.Payer
	return writeHeader(s.w.Header(), HeaderSettlement, settlement)
}

func (s *sale) writeReply(r Reply) {
	w := s.w
	for name, values := range r.Header.Clone() {
		if name != HeaderSettlement && name != HeaderChallenge {
			w.Header()[name] = values
		}
	}
	s.allowOrigin() // The handler's own CORS headers would hide the receipt, or the reply that was paid for.
	w.Header().Set("Cache-Control", "private, no-store")
	w.WriteHeader(r.Status)
	_, _ = w.Write(r.Body) // A buyer who has hung up gets the stored reply by asking again.
}

// work runs the handler into a buffer.
func (s *sale) work(ctx context.Context, claim Claim, request *http.Request, body []byte) Reply {
	ctx, cancel := context.WithTimeout(context.WithValue(ctx, claimContextKey{}, claim), s.route.Timeout)
	defer cancel()
	request = request.Clone(ctx)
	request.Body, request.ContentLength = io.NopCloser(bytes.NewReader(body)), int64(len(body))
	request.Header.Del(HeaderPayment) // A handler that is a proxy must not pass it on.
	buffer := newReplyBuffer(s.route.MaxReplyBytes)
	err := serveRecovering(s.handler, buffer, request)
	buffer.WriteHeader(http.StatusOK)
	if err == nil && ctx.Err() != nil && buffer.reply.Succeeded() {
		// A handler that gives up by just returning leaves a 200, with none or half of its reply.
		err = errors.New("it outlasted the route's Timeout")
	}
	if err != nil {
		s.cfg.Logger.Error("x402: the handler failed", "path", claim.Path, "error", err)
		buffer = newReplyBuffer(defaultMaxBodyBytes)
		writeError(buffer, http.StatusInternalServerError, "the seller failed; nothing was charged")
	}
	return buffer.reply
}

func serveRecovering(handler http.Handler, buffer *replyBuffer, request *http.Request) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	handler.ServeHTTP(buffer, request)
	return buffer.err
}

// replyBuffer is an http.ResponseWriter that keeps a bounded reply.
type replyBuffer struct {
	reply Reply
	limit int
	err   error
}

func newReplyBuffer(limit int) *replyBuffer {
	return &replyBuffer{reply: Reply{Header: http.Header{}}, limit: limit}
}

func (b *replyBuffer) Header() http.Header {
	return b.reply.Header
}

func (b *replyBuffer) WriteHeader(status int) {
	if b.reply.Status == 0 && status >= http.StatusOK {
		b.reply.Status = status
	}
}

func (b *replyBuffer) Write(data []byte) (int, error) {
	b.WriteHeader(http.StatusOK)
	if len(b.reply.Body)+len(data) > b.limit {
		b.err = errors.New("x402: the reply is beyond the route's MaxReplyBytes")
		return 0, b.err
	}
	b.reply.Body = append(b.reply.Body, data...)
	return len(data), nil
}

func writeError(w http.ResponseWriter, status int, message string) {
	writeJSON(w, status, struct {
		Error string `json:"error"`
	}{message})
}

func writeJSON(w http.ResponseWriter, status int, body any) {
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Cache-Control", "no-store")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(body) // The caller has hung up, and there is no one else to tell.
}
