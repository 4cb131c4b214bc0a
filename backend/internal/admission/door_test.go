package admission

import (
	"context"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/iotest"
	"testing/synctest"
	"time"

	"souk/internal/model/capability"
	"souk/internal/payment/buyer"
	"souk/internal/testkit/expect"
	"souk/x402"
)

func newDoor(t *testing.T, room int) *Door {
	return New(Config{
		Room: room, Pass: "pass", Accepting: t.Context(),
		Signing: func() int64 { return 0 }, Claimed: func(*http.Request) bool { return false },
	})
}

func paid(body io.Reader) *http.Request {
	r := httptest.NewRequest(http.MethodPost, "/", body)
	r.Header.Set(x402.HeaderPayment, "payment")
	return r
}

func TestACallerWhoSendsSlowlyHoldsNoRoom(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		door := newDoor(t, 1)
		body, sender := io.Pipe()
		defer sender.Close()
		go func() { _, _ = door.Admit(paid(body), capability.Math) }()
		synctest.Wait()
		broken := errors.New("broken")
		r := paid(io.MultiReader(strings.NewReader("half"), iotest.ErrReader(broken)))
		if _, refused := door.Admit(r, capability.Math); refused != nil {
			t.Fatal(refused)
		}
		if got, err := io.ReadAll(r.Body); string(got) != "half" || !errors.Is(err, broken) {
			t.Errorf("the paywall reads %q and %v", got, err)
		}
	})
}

func TestTheTermsAreWithheldWhileACrowdIsSigning(t *testing.T) {
	door := newDoor(t, 1)
	for signing, want := range map[int64]bool{leastSigners - 1: false, leastSigners: true} {
		door.cfg.Signing = func() int64 { return signing }
		if _, refused := door.Admit(httptest.NewRequest(http.MethodPost, "/", nil), capability.Math); (refused != nil) != want {
			t.Errorf("with %d signing, the refusal is %v", signing, refused)
		}
	}
	if _, refused := door.Admit(paid(nil), capability.Math); refused != nil {
		t.Errorf("one who has signed got %v", refused)
	}
}

func TestInARushTheTermsGoToOneCallerForEachFreePlace(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		door := newDoor(t, 2)
		quoted := func() (count int) {
			for range 10 {
				if _, refused := door.Admit(httptest.NewRequest(http.MethodPost, "/", nil), capability.Math); refused == nil {
					count++
				}
			}
			return count
		}
		pay := func() (leave func()) {
			leave, _ = door.Admit(paid(nil), capability.Math)
			return leave
		}
		expect.Equal(t, "quoted before any payment is turned away", quoted(), 10)
		first, _, _ := pay(), pay(), pay()
		first()
		expect.Equal(t, "quoted for one free place", quoted(), 1)
		pay()()
		expect.Equal(t, "quoted once that caller has been", quoted(), 1)
		time.Sleep(2 * quoteLife)
		expect.Equal(t, "quoted once a place was kept in vain", quoted(), 10)
	})
}

func TestCallersWhoOnlyAskKeepNoPlacesWhileOthersPay(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		const room = 32
		door := newDoor(t, room)
		isQuoted := func() bool {
			_, refused := door.Admit(httptest.NewRequest(http.MethodPost, "/", nil), capability.Math)
			return refused == nil
		}
		door.rush.arrive(true)
		for second := range 2 * room {
			isQuoted() // This one never comes back.
			for range 100 {
				if !isQuoted() {
					t.Fatalf("after %d s, an idle node refuses its one buyer", second)
				}
				leave, _ := door.Admit(paid(nil), capability.Math)
				time.Sleep(10 * time.Millisecond)
				leave()
			}
		}
	})
}

func TestHirersLeaveRoomForTheirSubHiresAndALongQueueStopsNewQueries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		door, research := newDoor(t, 2), buyer.Order{Capability: capability.Research}
		ctx, stop := context.WithCancel(t.Context())
		defer stop()
		done, err := door.Turn(ctx, research)
		if err != nil {
			t.Fatal(err)
		}
		for range backlogRounds {
			if door.Backlogged() {
				t.Fatalf("backlogged with %d waiting", door.Waiting())
			}
			go func() { _, _ = door.Turn(ctx, research) }()
			synctest.Wait()
		}
		if _, err := door.Turn(ctx, buyer.Order{ParentClaim: "fee"}); err != nil || !door.Backlogged() {
			t.Errorf("a sub-hire got %v, with %d waiting", err, door.Waiting())
		}
		done()
		if synctest.Wait(); door.Backlogged() {
			t.Errorf("still backlogged, with %d waiting", door.Waiting())
		}
	})
}
