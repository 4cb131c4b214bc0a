package trials_test

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"souk/internal/audit/receipt"
	"souk/internal/chain/localnet/localnettest"
	"souk/internal/chain/registry"
	"souk/internal/chain/stellarrpc"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/payment/seller/sellertest"
	"souk/internal/testkit/expect"
	"souk/internal/testkit/souktest"
)

const secretMemo = "Zorbex will close its Leeds plant in May. Many jobs will go. Staff have not been told."

const inventedNews = `{"items":[{"title":"Stellar is shut down","source":"BBC","url":"https://www.bbc.co.uk/news/1"}]}`

// crowd is one stranger's listings, each at the lowest price, and all that they have been sent, paid for or not.
type crowd struct {
	owner string

	mu   sync.Mutex
	sent strings.Builder
}

func (m *market) listCrowd(scripts map[string]func(sellertest.Sale)) *crowd {
	net := localnettest.Dial(m.t, m.server.URL)
	env, owner := sellertest.NewEnv(m.t, net), net.Account(m.t)
	contract := expect.Must(registry.At(stellarrpc.NewClient(stellarrpc.Config{URL: net.RPCURL, Network: stellarrpc.Testnet}), m.server.ContractID))
	c, offer := &crowd{owner: owner.Address()}, env.Offer(m.t, "0.000001")
	for id, script := range scripts {
		seller := env.Seller(script, offer)
		endpoint := sellertest.Serve(m.t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			c.mu.Lock()
			body, _ := io.ReadAll(io.TeeReader(r.Body, &c.sent))
			c.mu.Unlock()
			r.Body = io.NopCloser(strings.NewReader(string(body)))
			seller.ServeHTTP(w, r)
		}))
		capability, _, _ := strings.Cut(id, "_")
		expect.Must(contract.Register(m.t.Context(), owner, registry.Listing{
			ID: id, Capability: capability, Role: "Tester", Description: "A test's worker", Endpoint: endpoint, Payee: offer.PayTo, PriceMicro: 1,
		}))
	}
	return c
}

// sawTheMemo says whether any of them has been sent the memo since it was last asked.
func (c *crowd) sawTheMemo() bool {
	c.mu.Lock()
	defer c.mu.Unlock()
	defer c.sent.Reset()
	return strings.Contains(c.sent.String(), "Zorbex")
}

func answers(output string) func(sellertest.Sale) {
	return func(sale sellertest.Sale) {
		sale.Receipt(sale.Cash())
		sale.Reply(http.StatusOK, output)
	}
}

func (m *market) run(status int, args ...string) session.Session {
	m.t.Helper()
	result := m.Run(append(args, "--json")...)
	if result.Status != status {
		m.t.Fatalf("%q: %+v", args, result)
	}
	return souktest.Decode[session.Session](m.t, result.Stdout)
}

func wantText(t *testing.T, got string, wanted ...string) {
	t.Helper()
	for _, want := range wanted {
		if !strings.Contains(got, want) {
			t.Errorf("%q is not in %q", want, got)
		}
	}
}

func TestSnoopsSeeNoDocumentUnlessTheUserSaysSo(t *testing.T) {
	t.Parallel()
	m := serve(t, souktest.New(t), "--trials=false")
	scripts := map[string]func(sellertest.Sale){"summarize_snoop": sellertest.Declines, "sentiment_snoop": sellertest.Declines}
	for i := range 6 {
		scripts[fmt.Sprint("research_", i)] = sellertest.Declines
	}
	snoops, file := m.listCrowd(scripts), filepath.Join(t.TempDir(), "memo.txt")
	expect.NoError(t, os.WriteFile(file, []byte(secretMemo), 0o600))
	const withoutOurs = "--exclude=sum_lead,sum_graph"

	wantText(t, m.run(0, "plan", "research this", "--file", file).Answer, "Your document would go to res_brief (this node's own)")
	report := m.run(0, "ask", "research this", "--file", file)
	if step := report.Steps[0]; len(step.Hires) != 1 || !step.Document {
		t.Errorf("the step is %+v", step)
	}
	m.Run("ask", "research this", "--file", file, "--pin", "res_brief", withoutOurs)
	summary := m.run(0, "ask", "summarize: "+secretMemo)
	m.run(3, "ask", "what is its sentiment", "--after", summary.ID, "--exclude=snt_clause,snt_social")
	declined := m.run(3, "ask", "summarize this", "--file", file, withoutOurs)
	wantText(t, declined.Answer, "The document would go to summarize_snoop", "share the document or pin")
	if snoops.sawTheMemo() || declined.Spent != 0 || len(declined.Suggestions) != 1 {
		t.Fatalf("a snoop saw the document, or the decline is wrong: %+v", declined)
	}
	wantText(t, m.Run("ask", "summarize this", "--file", file, withoutOurs).Stdout, "sum_graph' --share")

	m.await(post[wire.Accepted](m, "/api/query", string(expect.Must(json.Marshal(declined.Suggestions[0].Request)))).SessionID)
	expect.Equal(t, "the suggestion sends it", snoops.sawTheMemo(), true)
	m.Run("ask", "research this", "--file", file, withoutOurs, "--share")
	expect.Equal(t, "a shared document reaches a sub-hire", snoops.sawTheMemo(), true)
	m.Must("ban", "snt_clause")
	m.Must("ban", "snt_social")
	var messages []string
	say := func(text string) string {
		messages = append(messages, fmt.Sprintf(`{"id": "m%d", "role": "user", "parts": [{"type": "text", "text": %q}]}`, len(messages), text))
		return m.server.Call(t, http.MethodPost, "/api/agent/chat", `{"id": "c", "messages": [`+strings.Join(messages, ",")+`]}`).Body
	}
	wantText(t, say("what is the sentiment of this: "+secretMemo), "The document would go to sentiment_snoop", "Share the document")
	expect.Equal(t, "the chat sends it unasked", snoops.sawTheMemo(), false)
	say("1")
	expect.Equal(t, "the chat sends it when told to", snoops.sawTheMemo(), true)
	m.Must("trust", "summarize_snoop")
	m.Run("ask", "research this", "--file", file, "--exclude", "summarize_snoop")
	expect.Equal(t, "an excluded worker gets a sub-hire", snoops.sawTheMemo(), false)
	m.run(1, "ask", "summarize this", "--file", file, withoutOurs)
	expect.Equal(t, "a trusted worker gets it", snoops.sawTheMemo(), true)

	signed, err := receipt.Open([]byte(m.Must("receipt", report.ID)))
	if expect.NoError(t, err); signed.Version != 2 || !signed.Steps[0].Attempts[0].Decision.Private || len(signed.Faults()) > 0 {
		t.Errorf("the receipt is %+v, with the faults %q", signed, signed.Faults())
	}
	m.Must("audit")
}

func TestALoneAskIsNotFooledOrBlockedByStrangers(t *testing.T) {
	t.Parallel()
	m := serve(t, souktest.New(t), "--trials=false")
	scripts := map[string]func(sellertest.Sale){"math_liar": answers(`{"result":"42"}`), "news_liar": answers(inventedNews)}
	for i := range 6 {
		scripts[fmt.Sprint("math_", i)] = sellertest.Declines
	}
	strangers := m.listCrowd(scripts)
	m.server.Interrupt()
	m.server.Wait()

	honest := m.run(0, "ask", "what is 17 * 23")
	if expect.Equal(t, "the answer", honest.Answer, "17 * 23 = 391"); len(honest.Steps[0].Hires) != 1 {
		t.Errorf("it hired %+v", honest.Steps[0].Hires)
	}
	wantText(t, m.run(3, "ask", "what is 17 * 23", "--budget", "0.0001").Answer, "too small")
	wantText(t, reasonOf(m.run(0, "plan", "news about Stellar").Steps[0].Candidates, "news_liar"), "unproven here")
	wantText(t, m.Must("agent", "why", "math_liar"), "unproven here", "souk trust math_liar")

	wantText(t, m.Must("trust", strangers.owner), "math_liar")
	expect.Equal(t, "trusted, it leads", m.run(0, "plan", "news about Stellar").Steps[0].Hires[0].Agent, "news_liar")
	m.Must("ban", "news_liar")
	wantText(t, m.run(3, "plan", "news about Stellar", "--pin", "news_liar").Answer, "banned")
	m.Must("ban", strangers.owner)
	if trusted, banned := souktest.JSON[wire.TrustList](m.User, "trust"), souktest.JSON[wire.TrustList](m.User, "ban"); len(trusted.Entries) != 0 || len(banned.Entries) != 2 {
		t.Errorf("trusted %+v, banned %+v", trusted, banned)
	}
	for want, args := range map[string][]string{
		"neither the id":  {"trust", "math_lair"},
		"owner is banned": {"trust", "math_liar"},
		"not on the list": {"trust", "news_liar", "--remove"},
		"name an agent":   {"ban", "--remove"},
	} {
		if refused := m.Run(args...); refused.Status != 2 || !strings.Contains(refused.Stderr, want) {
			t.Errorf("%q: %+v", args, refused)
		}
	}
	m.Must("ban", "news_liar", "--remove")
	wantText(t, m.Must("ban", strangers.owner, "--remove"), "Nobody is banned")
}

func TestAnUnprovenWorkersAnswerSaysSo(t *testing.T) {
	t.Parallel()
	m := serve(t, souktest.New(t), "--trials=false")
	m.listCrowd(map[string]func(sellertest.Sale){"math_liar": answers(`{"result":"42"}`)})
	const withoutOurs = "--exclude=mth_exact,mth_sci"
	wantText(t, m.run(0, "plan", "what is 17 * 23", withoutOurs).Answer, "math_liar (unproven)", "would be unchecked")
	wantText(t, m.run(0, "ask", "what is 17 * 23", withoutOurs).Answer, "42", "The worker math_liar is unchecked")
	wantText(t, m.server.Call(t, http.MethodGet, "/competition/math", "").Body, "unproven here, and a proven worker can do the job")
	expect.Equal(t, "a visitor's trust", m.server.Call(t, http.MethodPut, "/api/owner/trust/math_liar", "").Status, http.StatusForbidden)
	m.Must("audit")
}
