package receipt

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stellar/go-stellar-sdk/keypair"
	"pgregory.net/rapid"

	"souk/internal/chain/registry"
	"souk/internal/market/hire"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/x402"
)

// The files are receipts of format 1 from a local network, which every later release must accept as they are.
func stored(t testing.TB, name string) ([]byte, Receipt) {
	t.Helper()
	file, err := os.ReadFile("testdata/" + name + ".json")
	if err != nil {
		t.Fatal(err)
	}
	r, err := Open(file)
	if err != nil || len(r.Faults()) > 0 {
		t.Fatalf("%s: %v %v", name, err, r.Faults())
	}
	return file, r
}

func TestAnyChangedByteFails(t *testing.T) {
	file, _ := stored(t, "v1-math")
	var compact bytes.Buffer
	if err := json.Compact(&compact, file); err != nil {
		t.Fatal(err)
	}
	for i, was := range compact.Bytes() {
		for _, now := range [][]byte{{was ^ 1}, {was ^ 0x20}, nil} {
			changed := bytes.Join([][]byte{compact.Bytes()[:i], now, compact.Bytes()[i+1:]}, nil)
			if _, err := Open(changed); err == nil {
				t.Fatalf("byte %d, %q, became %q unnoticed", i, was, now)
			}
		}
	}
}

func TestWhatADecoderForgivesFails(t *testing.T) {
	file, _ := stored(t, "v1-math")
	replace := func(from, to string) string { return strings.Replace(string(file), from, to, 1) }
	for name, c := range map[string]struct{ file, want string }{
		"an unknown field":   {replace(`"role"`, `"paid": true, "role"`), "unknown field"},
		"an empty field":     {replace(`"role"`, `"error": "", "role"`), "missing, added"},
		"a null":             {replace(`"planner"`, `"text": null, "planner"`), "missing, added"},
		"a missing zero":     {replace(`"subHires": "0",`, ``), "missing, added"},
		"a duplicate key":    {replace(`"answer"`, `"answer": "5", "answer"`), "not one JSON value"},
		"an escaped twin":    {replace(`"answer"`, `"\u0061nswer": "5", "answer"`), "not one JSON value"},
		"a twin in capitals": {replace(`"answer"`, `"ANSWER": "5", "answer"`), "missing, added"},
		"a padded amount":    {replace(`"0.05"`, `"0.050"`), "spelt otherwise"},
		"a rounded number":   {replace(`5000`, `5000.0000000000000001`), "not as it was signed"},
		"trailing data":      {string(file) + "{}", "not one JSON value"},
		"nothing":            {"", "not one JSON value"},
		"a session":          {`{"sessionId": "x"}`, "not a receipt"},
		"a later format":     {replace(`"version": 1`, `"version": 3`), "has format 3"},
	} {
		if _, err := Open([]byte(c.file)); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s: got %v, want %q", name, err, c.want)
		}
	}
}

func TestLayoutIsNotContent(t *testing.T) {
	file, _ := stored(t, "v1-research")
	var tree any
	if err := json.Unmarshal(file, &tree); err != nil {
		t.Fatal(err)
	}
	sorted, _ := json.MarshalIndent(tree, " ", "\t")
	if _, err := Open(bytes.ReplaceAll(sorted, []byte("\n"), []byte("\r\n"))); err != nil {
		t.Error(err)
	}
}

func TestAnyTextCanBeSigned(t *testing.T) {
	_, r := stored(t, "v1-math")
	key := keypair.MustRandom()
	rapid.Check(t, func(t *rapid.T) {
		r.Query, r.Answer = rapid.String().Draw(t, "query"), string(rapid.SliceOf(rapid.Byte()).Draw(t, "answer"))
		file, err := r.Sign(key)
		if err == nil {
			_, err = Open(file)
		}
		if err != nil {
			t.Fatal(err)
		}
	})
}

func TestFaults(t *testing.T) {
	decision := func(r *Receipt) *Decision { return &r.Steps[0].Attempts[0].Decision }
	hired := func(r *Receipt) *Hire { return r.Steps[0].Attempts[0].Hire }
	sub := func(r *Receipt) *Attempt {
		jobs := hired(r).SubHires
		return &jobs[slices.IndexFunc(jobs, func(job Job) bool { return job.Capability == "summarize" })].Attempts[0]
	}
	for want, change := range map[string]func(*Receipt){
		"the score of":              func(r *Receipt) { decision(r).Candidates[1].Score = "1" },
		"by the formula":            func(r *Receipt) { sub(r).Decision.PriceUnit = money.Unit },
		"the chain's score":         func(r *Receipt) { decision(r).Candidates[1].ChainScore++ },
		"price unit is zero":        func(r *Receipt) { decision(r).PriceUnit = 0 },
		"was passed over":           func(r *Receipt) { decision(r).Chosen = decision(r).Candidates[1].Agent },
		"not an eligible candidate": func(r *Receipt) { decision(r).Candidates[0].Eligible = false },
		"it was hired, and":         func(r *Receipt) { hired(r).Agent = "other" },
		"not its listed price":      func(r *Receipt) { r.Steps[0].Units = 2 },
		"totals are wrong":          func(r *Receipt) { r.Totals.Spent-- },
		"over the budget":           func(r *Receipt) { r.Totals.Budget = r.Totals.Spent - 1 },
		"too large to add up":       func(r *Receipt) { hired(r).Payment.NetworkFeeXLM = math.MaxInt64 },
		"not the signer":            func(r *Receipt) { r.Signer = hired(r).Payment.Payee },
		"its payment is \"voided\"": func(r *Receipt) { hired(r).Payment.Status = x402.Voided },
		"its payment is \"\"":       func(r *Receipt) { hired(r).Payment = nil },
		"still open":                func(r *Receipt) { hired(r).Payment.Status = x402.Open },
		"does not fit":              func(r *Receipt) { hired(r).Payment.Tx = "" },
		"same nonce or transaction": func(r *Receipt) { sub(r).Hire.Payment.Tx = hired(r).Payment.Tx },
		"all of its fee":            func(r *Receipt) { sub(r).Hire.Payment.Amount = hired(r).Payment.Amount },
		"has an output":             func(r *Receipt) { hired(r).Output = nil },
		"again after it was done":   func(r *Receipt) { r.Steps[0].Attempts = append(r.Steps[0].Attempts, r.Steps[0].Attempts[0]) },
		"steps that it needs":       func(r *Receipt) { r.Steps[0].Needs = []string{"s9"} },
		"two of that name":          func(r *Receipt) { r.Steps = append(r.Steps, r.Steps[0]) },
		"does not follow":           func(r *Receipt) { r.Steps[0].Status = session.StepFailed },
		"1 of 1 steps done":         func(r *Receipt) { r.Status = session.Failed },
		"chosen for a document":     func(r *Receipt) { decision(r).Private, decision(r).Candidates[0].Proof = true, session.Tested },
		"did not keep it private":   func(r *Receipt) { decision(r).Private = true },
		"while a proven worker":     func(r *Receipt) { decision(r).Candidates[0].Proof = session.Unproven },
		"3 unproven workers": func(r *Receipt) {
			for _, id := range []string{"a", "b", "c"} {
				tried := Decision{PriceUnit: money.Micro, Chosen: id, Candidates: []Candidate{{Agent: id, Proof: session.Unproven}}}
				r.Steps[0].Attempts = slices.Insert(r.Steps[0].Attempts, 0, Attempt{Decision: tried})
			}
		},
		"USDC of a known network": func(r *Receipt) { r.Market.Network = "pubnet" },
	} {
		_, r := stored(t, "v1-research")
		if change(&r); !strings.Contains(strings.Join(r.Faults(), "\n"), want) {
			t.Errorf("no fault says %q: %q", want, r.Faults())
		}
	}
}

func TestAStatusMustFitTheSteps(t *testing.T) {
	for _, c := range []struct {
		steps, finished int
		notes           []string
		want            string
	}{
		{0, 0, nil, "[declined]"},
		{2, 0, nil, "[failed cancelled]"},
		{2, 1, nil, "[partial cancelled]"},
		{2, 2, nil, "[done]"},
		{2, 2, []string{"Left out"}, "[done partial cancelled]"},
	} {
		fitting := slices.DeleteFunc([]session.Status{
			session.Planned, session.Running, session.Done, session.Partial, session.Failed, session.Declined, session.Cancelled,
		}, func(status session.Status) bool {
			return !Receipt{Status: status, Steps: make([]Step, c.steps), Notes: c.notes}.statusFits(c.finished, 0)
		})
		if fmt.Sprint(fitting) != c.want {
			t.Errorf("%+v: %v", c, fitting)
		}
	}
}

// This also ties eligible to the words that a ranking uses.
func TestTheManagersRankingsPass(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		formula := hire.Formula{PriceUnit: rapid.SampledFrom([]money.Amount{1, 3, money.Micro, money.Unit, hire.MaxPriceUnit}).Draw(t, "unit")}
		bucket, barred := make([]registry.Agent, 8), map[string]string{}
		for i := range bucket {
			bucket[i].ID, bucket[i].Number = fmt.Sprint("a", i), int64(i)
			bucket[i].Reputation = rapid.SampledFrom([]int64{0, 4900, 5000, 9999}).Draw(t, "reputation")
			bucket[i].PriceMicro = rapid.SampledFrom([]int64{1, 1000, 1001, 20_000, 1e12}).Draw(t, "price")
			barred[bucket[i].ID] = rapid.SampledFrom([]string{"", "", "already tried for this job"}).Draw(t, "barred")
		}
		ranking := formula.Rank(bucket, func(agent registry.Agent) string { return barred[agent.ID] })
		decision := decisionOf(hire.Decision{PriceUnit: formula.PriceUnit, Candidates: ranking.Candidates})
		if ranking.Winner != nil {
			decision.Chosen = ranking.Winner.ID
		}
		var found faults
		if found.checkDecision("here", decision); len(found) > 0 {
			t.Fatal(found)
		}
		for _, c := range decision.Candidates {
			if c.Eligible != (barred[c.Agent] == "") {
				t.Fatalf("%+v", c)
			}
		}
	})
}

func FuzzOpen(f *testing.F) {
	file, _ := stored(f, "v1-research")
	f.Add(file)
	f.Fuzz(func(_ *testing.T, file []byte) {
		_, _ = Open(file)
		var unsigned Receipt // Anyone can sign, so the logic too meets strangers' values.
		if json.Unmarshal(file, &unsigned) == nil {
			unsigned.Faults()
		}
	})
}
