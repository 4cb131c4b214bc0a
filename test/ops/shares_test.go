package ops

import (
	"bufio"
	"fmt"
	"net"
	"net/http"
	"strings"
	"testing"

	"souk/internal/chain/stellarrpc"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
	"souk/x402"
	"souk/x402/stellar"
)

// stall begins an upload and never ends it. Its status is 100 if the server has made room for it, and else the refusal's.
func stall(t *testing.T, server *souktest.Server, path string, size int) (status int, conn net.Conn) {
	host := strings.TrimPrefix(server.URL, "http://")
	conn = expect.Must(net.Dial("tcp", host))
	t.Cleanup(func() { _ = conn.Close() })
	fmt.Fprintf(conn, "POST %s HTTP/1.1\r\nHost: %s\r\nContent-Type: application/json\r\nContent-Length: %d\r\nExpect: 100-continue\r\n\r\n", path, host, size)
	reply := expect.Must(http.ReadResponse(bufio.NewReader(conn), nil))
	defer reply.Body.Close()
	return reply.StatusCode, conn
}

func TestStalledUploadsTakeOneCallersShareAndNoMore(t *testing.T) {
	t.Parallel()
	const size, fit = 6 << 20, 4
	user := souktest.Prepared(t)
	server := user.Serve("--trials=false")
	key := []string{"X-Api-Key", souktest.JSON[wire.Key](user, "keys", "create", "user").Secret}
	var stalled net.Conn
	for _, path := range [fit]string{mathPath, "/mcp", "/api/agent/chat", "/rpc"} {
		var status int
		status, stalled = stall(t, server, path, size)
		expect.Equal(t, "a first upload to "+path, status, http.StatusContinue)
	}
	large := `{"query": "summarize this", "text": "` + strings.Repeat("The market grew. Prices fell. ", 2000) + `"}`
	for _, path := range []string{mathPath, "/mcp", "/api/query", "/facilitator/verify", "/friendbot", "/api/arena/login"} {
		refusedWith(t, "one more to "+path, server.Call(t, http.MethodPost, path, large), http.StatusTooManyRequests)
	}
	expect.Equal(t, "a small call", server.Call(t, http.MethodPost, mathPath, mathInput).Status, http.StatusPaymentRequired)
	expect.Equal(t, "another address", server.Call(t, http.MethodPost, "/api/query", large, "X-Forwarded-For", "192.0.2.7").Status, http.StatusUnauthorized)
	expect.Equal(t, "a key's long query", server.Ended(t, server.Submit(t, large, key...), key...).Status, session.Done)

	expect.NoError(t, stalled.Close())
	souktest.Eventually(t, "the room is given back", func() bool {
		return server.Call(t, http.MethodPost, "/api/query", large).Status == http.StatusUnauthorized
	})
}

func TestOneCallersStreamsLeaveOthersTheirsAndAskPolls(t *testing.T) {
	t.Parallel()
	net := newChain(t)
	user := souktest.New(t, net.env)
	server := user.Serve("--trials=false", "--channels=2")
	greedy := souktest.JSON[wire.Key](user, "keys", "create", "greedy").Secret
	other := souktest.JSON[wire.Key](user, "keys", "create", "other").Secret
	clear := net.jam()
	open := func(key, id string) int {
		request := expect.Must(http.NewRequestWithContext(t.Context(), http.MethodGet, server.URL+"/api/events/"+id, nil))
		request.Header.Set("X-Api-Key", key)
		reply := expect.Must(http.DefaultClient.Do(request))
		t.Cleanup(func() { _ = reply.Body.Close() })
		return reply.StatusCode
	}
	id, streams := server.Submit(t, sum, "X-Api-Key", greedy), 0
	for streams < 1024 && open(greedy, id) == http.StatusOK {
		streams++
	}
	expect.Equal(t, "one caller's streams", streams, 256)
	expect.Equal(t, "another's stream", open(other, server.Submit(t, sum, "X-Api-Key", other)), http.StatusOK)

	asking := souktest.New(t).Start("ask", "6 * 7", "--server", server.URL, "--api-key", greedy)
	souktest.Eventually(t, "ask polls", func() bool {
		return metric(t, server.As(user.OwnerToken()), `souk_http_requests_total{code="200",route="/api/status/:sessionId"}`) > 0
	})
	clear()
	result := asking.Wait()
	expect.Equal(t, "exit status", result.Status, 0)
	expect.Contains(t, result.Stdout, "42")
}

func TestOutsidersLeaveTheOwnerAQuarterOfTheFeeCap(t *testing.T) {
	t.Parallel()
	net := newChain(t)
	user := souktest.New(t, net.env)
	server := user.Serve("--trials=false", "--channels=2")
	server.Interrupt()
	server.Wait()
	// Forget the fees of the first start, so that a cap of a few dozen payments applies.
	editBooks(t, user, "DELETE FROM allowances")
	const feeCap = money.Unit / 25
	server = user.Serve("--trials=false", "--channels=2", "--daily-fee-cap", feeCap.String())
	buyer, sales := newOutsider(t, net.Net, server), 0
	reply := pay(t, server, buyer.sign(t))
	for ; reply.Status == http.StatusOK && sales < 100; sales++ {
		reply = pay(t, server, buyer.sign(t))
	}
	refusedWith(t, "the sale beyond the outsiders' part", reply, http.StatusTooManyRequests)
	expect.Contains(t, reply.Body, "network fees")
	expect.Equal(t, "outsiders were served first", sales > 0, true)
	refusedWith(t, "a call for the terms", server.Call(t, http.MethodPost, mathPath, mathInput), http.StatusTooManyRequests)
	refusedWith(t, "another seller's settlement", server.Call(t, http.MethodPost, "/facilitator/settle", "{}"), http.StatusTooManyRequests)
	expect.Contains(t, user.Must("ask", "6 * 7"), "42")
}

func TestADeclinedQuerysTextGoesAndItsReceiptStays(t *testing.T) {
	t.Parallel()
	user := souktest.Prepared(t)
	server := user.Serve("--trials=false").As(souktest.JSON[wire.Key](user, "keys", "create", "poor", "--per-query", "0.0000001").Secret)
	body := `{"query": "summarize this", "text": "` + strings.Repeat("Prices fell. ", 150_000) + `"}`
	decline := func() string {
		ended := server.Ended(t, server.Submit(t, body))
		expect.Equal(t, "status", ended.Status, session.Declined)
		return ended.ID
	}
	first := decline()
	receipt := server.Call(t, http.MethodGet, "/api/receipt/"+first, "").Body
	expect.Contains(t, receipt, "1950000")
	var last string
	for range session.MaxFileBytes / 1_950_000 { // With the first, that is just over a caller's share.
		last = decline()
	}
	expect.Equal(t, "the receipt", server.Call(t, http.MethodGet, "/api/receipt/"+first, "").Body, receipt)
	for _, field := range []string{"after", "textFrom"} {
		quote := func(id string) souktest.Reply {
			return server.Call(t, http.MethodPost, "/api/plan", `{"query": "summarize it", "`+field+`": "`+id+`"}`)
		}
		expect.Contains(t, quote(first).Body, "no longer kept")
		expect.Equal(t, field+" of the latest", quote(last).Status, http.StatusOK)
	}
}

func TestBuyersWhoVoidCannotDrainAWorkerThatHiresOthers(t *testing.T) {
	t.Parallel()
	const path, fee = "/agents/research/res_brief", 12 * mathPrice
	const job = `{"topic": "this document", "text": "The launch went well. Sales doubled. Users loved it."}`
	net := newChain(t)
	user := souktest.New(t, net.env)
	server := user.Serve("--trials=false", "--channels=2")
	scheme, key := expect.Must(stellar.NewChain(stellar.Config{Network: stellarrpc.Testnet.ID, RPCURL: net.RPCURL})), net.Account(t)
	terms := expect.Must(x402.ReadChallenge(server.Call(t, http.MethodPost, path, job).Header))
	had := net.USDC(t, terms.Accepts[0].PayTo)
	var reply souktest.Reply
	for try := 0; try < 40 && reply.Status != http.StatusUnprocessableEntity; try++ {
		payment, header := expect.Must(terms.Pay(t.Context(), scheme.Payer(key), terms.Accepts[0])), http.Header{}
		expect.NoError(t, payment.Attach(header))
		clear, replied := net.jam(), make(chan souktest.Reply, 1)
		go func() {
			replied <- server.Call(t, http.MethodPost, path, job, x402.HeaderPayment, header.Get(x402.HeaderPayment))
		}()
		souktest.Eventually(t, "the worker pays others, or declines", func() bool { return len(replied) > 0 || metric(t, server, "souk_held_usdc") > 0 })
		expect.Must(scheme.Payer(key).Void(t.Context(), payment, scheme.Channels(key), stellar.VoidOptions{}))
		clear()
		reply = <-replied
	}
	expect.Contains(t, reply.Body, "not paid for")
	if lost := money.Amount(had - net.USDC(t, terms.Accepts[0].PayTo)); lost < 3*fee || lost >= 4*fee {
		t.Errorf("the worker lost %s", lost)
	}
	user.Must("ask", "research this: The launch went well. Sales doubled.", "--pin", "res_brief")
}
