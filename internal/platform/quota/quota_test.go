package quota

import (
	"bytes"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"

	"souk/internal/testkit/expect"
)

func TestNoOrderOfCallsExceedsAShareOrTheTotal(t *testing.T) {
	const total, share = 100, 30
	type hold struct {
		caller  string
		amount  int64
		release func()
	}
	q, random := New("things", total, share), rand.New(rand.NewPCG(1, 2))
	var holds []hold
	held, statuses := map[string]int64{}, map[int]bool{}
	for range 5000 {
		if len(holds) > 0 && random.IntN(3) == 0 {
			holds[0].release()
			held[holds[0].caller] -= holds[0].amount
			holds = holds[1:]
			continue
		}
		caller, amount := fmt.Sprint(random.IntN(6)), 1+random.Int64N(10)
		release, refused := q.Acquire(caller, amount)
		if refused != nil {
			statuses[refused.Status] = true
			continue
		}
		holds = append(holds, hold{caller, amount, release})
		if held[caller] += amount; held[caller] > share || q.Used() > total {
			t.Fatalf("%s holds %d of %d", caller, held[caller], q.Used())
		}
	}
	for _, one := range holds {
		one.release()
	}
	expect.Equal(t, "both refusals were met", statuses[http.StatusTooManyRequests] && statuses[http.StatusServiceUnavailable], true)
	expect.Equal(t, "what is left over", q.Used()+int64(len(q.usedBy)), 0)
}

func TestGreedyCallersLeaveRoomForANewOne(t *testing.T) {
	q := New("things", 100, 25)
	for caller := range 20 {
		for range 100 {
			_, _ = q.Acquire(fmt.Sprint(caller), 1)
		}
	}
	if _, refused := q.Acquire("new", 1); refused != nil {
		t.Error(refused)
	}
}

// sender is the last byte of an address, and the id of a key or "".
type sender struct {
	host int
	key  string
}

func upload(u *Uploads, from sender, body io.Reader, declared int) (r *http.Request, release func(), status int) {
	r = httptest.NewRequest(http.MethodPost, "/", body)
	r.ContentLength, r.RemoteAddr = int64(declared), fmt.Sprint("192.0.2.", from.host)
	release, refused := u.Buffer(httptest.NewRecorder(), r, func(*http.Request) string { return from.key })
	if refused != nil {
		return nil, nil, refused.Status
	}
	return r, release, http.StatusOK
}

func TestABodyArrivesWholeWithOrWithoutALength(t *testing.T) {
	u, data := NewUploads(), make([]byte, MaxBodyBytes+1)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	for _, size := range []int{1, smallBodyBytes, smallBodyBytes + 1, 4*smallBodyBytes + 1, MaxBodyBytes, MaxBodyBytes + 1} {
		for _, declared := range []int{size, -1} {
			r, release, status := upload(u, sender{}, bytes.NewReader(data[:size]), declared)
			if size > MaxBodyBytes {
				expect.Equal(t, "the status", status, http.StatusRequestEntityTooLarge)
				continue
			}
			if status != http.StatusOK || !bytes.Equal(expect.Must(io.ReadAll(r.Body)), data[:size]) {
				t.Fatalf("%d bytes, declared as %d: status %d, or other bytes", size, declared, status)
			}
			release()
		}
	}
	_, _, status := upload(u, sender{}, iotest.ErrReader(io.ErrUnexpectedEOF), 1<<20)
	expect.Equal(t, "a broken upload's status", status, http.StatusBadRequest)
	expect.Equal(t, "what is still held", u.byAddress.small.Used()+u.byAddress.large.Used(), 0)
}

func TestStrangersLeaveRoomForSmallBodiesAndForKeys(t *testing.T) {
	u, large := NewUploads(), strings.Repeat(" ", 6<<20)
	send := func(from sender, body string) int {
		_, _, status := upload(u, from, strings.NewReader(body), len(body))
		return status
	}
	for address := range 10 {
		for send(sender{host: address}, large) == http.StatusOK {
		}
	}
	expect.Equal(t, "bytes held", u.byAddress.large.Used(), largeBytes)
	_, _, status := upload(u, sender{}, strings.NewReader(large), -1)
	expect.Equal(t, "one of them, with no length", status, http.StatusTooManyRequests)
	expect.Equal(t, "one more stranger", send(sender{host: 99}, large), http.StatusServiceUnavailable)
	expect.Equal(t, "a small body", send(sender{}, "{}"), http.StatusOK)
	expect.Equal(t, "a key's large body", send(sender{key: "k"}, large), http.StatusOK)
}
