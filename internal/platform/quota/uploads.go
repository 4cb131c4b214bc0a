package quota

import (
	"bytes"
	"errors"
	"io"
	"net/http"
	"os"
	"time"

	"souk/internal/model/wire"
	"souk/internal/platform/safehttp"
)

const (
	// MaxBodyBytes bounds any request. Most routes take less.
	MaxBodyBytes = 16 << 20
	// Small bodies have a quota of their own, so that large ones cannot crowd out ordinary calls.
	smallBodyBytes             = 16 << 10
	smallBodies, smallBodyEach = 2048, 512
	largeBytes, largeBytesEach = 96 << 20, 24 << 20
	// lingerTime is how long a refused body is read and dropped. Many clients read no reply until they have sent it all.
	lingerTime = time.Second
)

var errTooLarge = wire.Errorf(http.StatusRequestEntityTooLarge, "the request is over %d MiB", MaxBodyBytes>>20)

// Uploads bounds the memory for requests' bodies. It reads each one whole before its route runs, so a sender who stalls
// holds none of that route's slots.
type Uploads struct {
	byAddress, byKey bodyQuotas
}

// KeyOf gives the id of a request's API key, or "". It is asked only once the caller's address has no room. Callers with
// a key then have as much again, which strangers cannot use up.
type KeyOf func(*http.Request) string

type bodyQuotas struct {
	small, large *Quota
}

// NewUploads makes an Uploads.
func NewUploads() *Uploads {
	quotas := func() bodyQuotas {
		return bodyQuotas{New("uploads in progress", smallBodies, smallBodyEach), New("large uploads in progress", largeBytes, largeBytesEach)}
	}
	return &Uploads{byAddress: quotas(), byKey: quotas()}
}

// Buffer replaces a request's body with a copy in memory, or gives its refusal. Call release once it is answered.
// keyOf may be nil.
func (u *Uploads) Buffer(w http.ResponseWriter, r *http.Request, keyOf KeyOf) (release func(), refused *wire.Error) {
	if r.ContentLength == 0 {
		return func() {}, nil
	}
	body, release, refused := u.read(r, keyOf)
	if refused != nil {
		w.Header().Set("Connection", "close")
		if http.NewResponseController(w).SetReadDeadline(time.Now().Add(lingerTime)) == nil && r.Header.Get("Expect") == "" {
			_, _ = io.Copy(io.Discard, r.Body)
		}
		return nil, refused
	}
	r.Body = io.NopCloser(bytes.NewReader(body))
	if len(body) <= smallBodyBytes { // It now costs less than its connection does.
		release()
		return func() {}, nil
	}
	return release, nil
}

// read takes room for the declared length at once. A body with none gets four times the room whenever it outgrows it.
func (u *Uploads) read(r *http.Request, keyOf KeyOf) (body []byte, release func(), refused *wire.Error) {
	size := r.ContentLength
	if size < 0 {
		size = smallBodyBytes
	}
	for ; size <= MaxBodyBytes; size *= 4 {
		if release, refused = u.acquire(r, keyOf, size); refused != nil {
			return nil, nil, refused
		}
		// With MinRead to spare, ReadFrom does not grow the buffer.
		buffer := bytes.NewBuffer(append(make([]byte, 0, size+1+bytes.MinRead), body...))
		_, err := buffer.ReadFrom(io.LimitReader(r.Body, size+1-int64(len(body))))
		if body = buffer.Bytes(); err == nil && int64(len(body)) <= size {
			return body, release, nil
		}
		release()
		if errors.Is(err, os.ErrDeadlineExceeded) {
			return nil, nil, wire.Errorf(http.StatusRequestTimeout, "the request took too long to arrive")
		} else if err != nil {
			return nil, nil, wire.Errorf(http.StatusBadRequest, "the request was cut short")
		}
	}
	return nil, nil, errTooLarge
}

func (u *Uploads) acquire(r *http.Request, keyOf KeyOf, size int64) (release func(), refused *wire.Error) {
	release, refused = u.byAddress.acquire(safehttp.CallerAddress(r).String(), size)
	if refused != nil && keyOf != nil {
		if key := keyOf(r); key != "" {
			return u.byKey.acquire(key, size)
		}
	}
	return release, refused
}

func (q bodyQuotas) acquire(caller string, size int64) (release func(), refused *wire.Error) {
	if size <= smallBodyBytes {
		return q.small.Acquire(caller, 1)
	}
	return q.large.Acquire(caller, size)
}
