// Package receipt makes and checks the signed account of one query. docs/reference/receipts.md describes the format.
package receipt

import (
	"slices"

	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/x402"
)

// A verifier accepts only the fields below, so any change to them needs a new version. A receipt has the lowest version
// that holds its fields, so that an earlier release can verify all that it is able to read.
const (
	formatName   = "souk-receipt"
	firstVersion = 1
	// secondVersion adds "after", "documents", a step's "dispute" and "rows", a hire's "files" and "recordProofs", a decision's
	// "private", a candidate's "proof" and a payment's "escrow" and "channel".
	secondVersion = 2
)

// Receipt ties a query to its decisions, its payments and its answer.
type Receipt struct {
	Format  string `json:"format"`
	Version int    `json:"version"`

	SessionID  string         `json:"sessionId"`
	Query      string         `json:"query"`
	After      string         `json:"after,omitempty" doc:"The session that this one follows up"`
	Text       *Digest        `json:"text,omitempty" doc:"The supplied text"`
	Documents  []Digest       `json:"documents,omitempty" doc:"The supplied files, as they were sent"`
	Status     session.Status `json:"status"`
	Answer     string         `json:"answer"`
	CreatedAt  string         `json:"createdAt"`
	FinishedAt string         `json:"finishedAt"`

	Market  Market   `json:"market"`
	Planner string   `json:"planner"`
	Notes   []string `json:"notes,omitempty"`
	Steps   []Step   `json:"steps"`
	Totals  Totals   `json:"totals"`

	Signer    string `json:"signer" doc:"The manager's account"`
	Signature string `json:"signature,omitempty"`
}

func (r Receipt) neededVersion() int {
	if r.After != "" || len(r.Files())+len(r.Documents) > 0 || r.hasProofs() ||
		slices.ContainsFunc(r.payments(), func(p placedPayment) bool { return p.Escrow != nil || p.Channel != nil }) ||
		slices.ContainsFunc(r.Steps, func(step Step) bool { return step.Dispute != nil || step.Rows != nil || step.tellsOfTrust() }) {
		return secondVersion
	}
	return firstVersion
}

func (j Job) tellsOfTrust() bool {
	return slices.ContainsFunc(j.Attempts, func(a Attempt) bool {
		return a.Decision.Private || slices.ContainsFunc(a.Decision.Candidates, func(c Candidate) bool { return c.Proof != "" }) ||
			a.Hire != nil && slices.ContainsFunc(a.Hire.SubHires, Job.tellsOfTrust)
	})
}

// Market is where the payments were made. It has no URL, since a verifier must choose its own RPC server.
type Market struct {
	Network  string `json:"network" enum:"local,testnet,pubnet"`
	Asset    string `json:"asset"`
	Registry string `json:"registry"`
}

// Digest stands for some bytes.
type Digest struct {
	SHA256 string `json:"sha256"`
	Bytes  int    `json:"bytes"`
}

// Totals are in USDC, but for the fees.
type Totals struct {
	Budget money.Amount `json:"budget"`
	Spent  money.Amount `json:"spent"`
	// Refunded came back from escrow. It is no part of Spent.
	Refunded money.Amount `json:"refunded,omitempty"`
	// SubHires is what workers spent out of their own fees. It is no part of Spent.
	SubHires       money.Amount `json:"subHires"`
	NetworkFeesXLM money.Amount `json:"networkFeesXlm"`
}

// Step is one job of the plan.
type Step struct {
	ID     string             `json:"id"`
	Role   string             `json:"role"`
	Needs  []string           `json:"needs"`
	Status session.StepStatus `json:"status"`
	Error  string             `json:"error,omitempty"`
	Job
	Rows    *Rows    `json:"rows,omitempty" doc:"If it had a job for each row of a table. It then has no attempts of its own"`
	Dispute *Dispute `json:"dispute,omitempty" doc:"If its paid answer was disputed before the receipt was made"`
}

// Dispute is what the node made of a claim that an answer was wrong.
type Dispute struct {
	Verdict wire.DisputeVerdict `json:"verdict" enum:"upheld,rejected,unchecked"`
	Reason  string              `json:"reason"`
	Counted bool                `json:"counted" doc:"Whether the registry gets a record of it"`
}

// Job is the attempts to buy one output.
type Job struct {
	Capability string `json:"capability"`
	// Input is missing from a step that was never tried, and from a sub-hire for which no one could be chosen.
	Input *Digest `json:"input,omitempty"`
	// Units is how many times its listed price an agent charges for the job.
	Units    int64     `json:"units"`
	Attempts []Attempt `json:"attempts"`
}

// Attempt is one decision and what came of it. It has no hire if no one could be chosen, or the job was stopped first.
type Attempt struct {
	Decision Decision `json:"decision"`
	Hire     *Hire    `json:"hire,omitempty"`
}

// Decision is a ranking of the registry's rows as of one ledger.
type Decision struct {
	Ledger     uint32       `json:"ledger"`
	PriceUnit  money.Amount `json:"priceUnit"`
	Private    bool         `json:"private,omitempty" doc:"The input held a document that was not shared"`
	Chosen     string       `json:"chosen,omitempty"`
	Candidates []Candidate  `json:"candidates"`
}

// Candidate is one agent's row and scores.
type Candidate struct {
	Agent      string `json:"agent"`
	Reputation int64  `json:"reputation"`
	PriceMicro int64  `json:"priceMicro"`
	// Score is a string, since canonical JSON would round a number to a float.
	Score      string        `json:"score"`
	ChainScore int64         `json:"chainScore"`
	Proof      session.Proof `json:"proof,omitempty" enum:"trusted,pinned,tested,unproven" doc:"Absent for the node's own worker, and in a decision by an older release"`
	Eligible   bool          `json:"eligible"`
	Reason     string        `json:"reason,omitempty"`
}

// Hire is one agent's turn at a job.
type Hire struct {
	Agent    string             `json:"agent"`
	Endpoint string             `json:"endpoint"`
	Status   session.HireStatus `json:"status"`
	Reason   string             `json:"reason,omitempty"`
	// Record is the job hash by which the registry's events name this hire.
	Record       string         `json:"record"`
	RecordProofs []RecordProof  `json:"recordProofs,omitempty" doc:"For each of its records that the registry had in a summary when the receipt was made"`
	Payment      *Payment       `json:"payment,omitempty"`
	Output       *Digest        `json:"output,omitempty"`
	Files        []session.File `json:"files,omitempty" doc:"The files in the output"`
	SubHires     []Job          `json:"subHires,omitempty"`
}

// Payment describes an authorization without its signature, so no one can cash it.
type Payment struct {
	Payer         string       `json:"payer"`
	Payee         string       `json:"payee"`
	Amount        money.Amount `json:"amount"`
	Nonce         string       `json:"nonce"`
	ExpiryLedger  uint32       `json:"expiryLedger" doc:"The last ledger in which it could be spent"`
	Status        x402.State   `json:"status"`
	Tx            string       `json:"tx,omitempty"`
	VoidTx        string       `json:"voidTx,omitempty"`
	NetworkFeeXLM money.Amount `json:"networkFeeXlm"`
	Escrow        *Escrow      `json:"escrow,omitempty"`
	Channel       *Channel     `json:"channel,omitempty" doc:"The nonce is then the order's, and tx is there once the total is cashed"`
}

// spent counts a payment whose fate the chain no longer shows, as the budget does.
func (p *Payment) spent() bool {
	return p != nil && (p.Status == x402.Settled || p.Status == x402.Unclear)
}

// sum gives the totals that the payments come to, or false if they are too large to count.
func (r Receipt) sum() (Totals, bool) {
	totals := Totals{Budget: r.Totals.Budget}
	for _, payment := range r.payments() {
		totals.NetworkFeesXLM += payment.NetworkFeeXLM
		if payment.spent() && payment.subHire {
			totals.SubHires += payment.Amount
		} else if payment.spent() {
			totals.Spent += payment.Amount.Minus(payment.refunded())
			totals.Refunded += payment.refunded()
		}
		if min(totals.Spent, totals.Refunded, totals.SubHires, totals.NetworkFeesXLM) < 0 {
			return Totals{}, false
		}
	}
	return totals, true
}
