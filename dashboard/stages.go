package dashboard

import (
	"fmt"
	"net/http"
	"slices"
	"time"

	"souk/internal/audit/report"
	"souk/internal/chain/custody"
	"souk/internal/chain/registry"
	"souk/internal/payment/buyer"
	"souk/x402"
)

// stage is a step of the protocol, in words.
type stage struct {
	Name, Text string
	// Tone is good, bad or quiet.
	Tone string
	// After is the time since the hire began, or "" if it is not known.
	After string
	Tx    string
}

// stages tells a payment's story, from its trace and the registry's records of it, which come newest first.
func stages(payment report.Payment, records []report.Change) []stage {
	var told []stage
	verified := slices.ContainsFunc(payment.Trace, func(step report.Step) bool { return step.What == report.Verified })
	for _, step := range payment.Trace {
		if step.What == report.Sent && step.Status/100 == 2 && !verified && payment.Channel == "" {
			verified = true
			told = append(told, stage{Name: "Verify", Tone: "quiet", Text: "The seller has its own paywall, so its check of the signature is not seen from here."})
		}
		if next := stageOf(payment, step); next.Name != "" {
			next.After = duration(time.Duration(max(step.At-payment.Created, 0)) * time.Millisecond)
			told = append(told, next)
		}
	}
	if payment.Refunded > 0 {
		told = append(told, stage{Name: "Refund", Tone: "quiet", Text: fmt.Sprintf("The contract gave %s USDC back to the buyer.", usdc(payment.Refunded))})
	}
	for _, record := range slices.Backward(records) {
		next := stage{Name: "Record", Tone: "bad", Tx: record.Tx, Text: fmt.Sprintf(
			"The registry counted a %s in ledger %s, which left the reputation at %s.", record.Outcome, number(record.Ledger), number(record.Reputation))}
		if record.Kind == registry.Summarized {
			next.Text += fmt.Sprintf(" It was part of a summary: %s.", record.Tally())
		}
		if record.Outcome == registry.Success {
			next.Tone = "good"
		}
		told = append(told, next)
	}
	if len(records) == 0 {
		told = append(told, stage{Name: "Record", Tone: "quiet", Text: whyNoRecord(payment)})
	}
	return told
}

// escrowStages are the steps that only a job under escrow has, or that mean something else for it.
var escrowStages = map[string]stage{
	string(x402.Settled):      {Name: "Lock", Tone: "good", Text: "The price went into the escrow contract, and the work began."},
	string(custody.Delivered): {Name: "Delivery", Tone: "good", Text: "The seller put its output's hash on the chain, and the output has that hash."},
	string(custody.Disputed):  {Name: "Dispute", Tone: "bad", Text: "The seller showed no valid output, so the buyer stopped the money."},
	string(custody.Abandoned): {Name: "No delivery", Tone: "bad", Text: "The seller gave the job up."},
	string(custody.Expired):   {Name: "No delivery", Tone: "bad", Text: "The time for the job ran out."},
}

func isEscrowed(payment report.Payment) bool {
	return payment.Refunded > 0 || slices.ContainsFunc(payment.Trace, func(step report.Step) bool {
		state := custody.JobState(step.What)
		return state.Open() || state == custody.Undisputed
	})
}

func stageOf(payment report.Payment, step report.Step) stage {
	if told, ok := escrowStages[step.What]; ok && isEscrowed(payment) {
		if step.What == string(x402.Settled) {
			told.Tx = payment.Tx
		}
		return told
	}
	switch step.What {
	case report.Asked:
		if step.Status == http.StatusPaymentRequired {
			return stage{Name: "402 Payment Required", Tone: "good", Text: "The request went out unpaid, and the seller answered with its terms."}
		}
		return stage{Name: "Request", Tone: "bad", Text: "The request went out unpaid, and no terms came back. " + answered(step.Status)}
	case report.Signed:
		return stage{Name: "Signature", Tone: "good", Text: fmt.Sprintf(
			"The buyer checked the terms, signed a transfer of %s USDC, and stored it before sending it.", usdc(payment.Price))}
	case report.Verified:
		return stage{Name: "Verify", Tone: "good", Text: "The facilitator verified the signed transfer, and the seller began the work."}
	case report.Sent:
		if step.Status/100 == 2 {
			return stage{Name: "Reply", Tone: "good", Text: answered(step.Status)}
		}
		return stage{Name: "Reply", Tone: "bad", Text: answered(step.Status)}
	case string(x402.Settled):
		return stage{Name: "Settle", Tone: "good", Tx: payment.Tx, Text: "The facilitator submitted the transfer, and the chain has it."}
	case string(x402.Voided):
		return stage{Name: "Void", Tone: "quiet", Tx: payment.Tx, Text: "The buyer spent the signature's nonce on nothing, so it can never be cashed."}
	case string(x402.Expired):
		return stage{Name: "Expiry", Tone: "quiet", Text: "The signature ran out unused."}
	case string(x402.Unclear):
		return stage{Name: "Settle", Tone: "bad", Text: "The chain no longer shows what became of the payment, so it counts as spent."}
	case report.Ordered:
		return stage{Name: "Order", Tone: "good", Text: "The buyer signed an order in its payment channel. An order cannot be cashed."}
	case report.Refused:
		return stage{Name: "Fallback", Tone: "quiet", Text: "The seller did not take the order, so the buyer turned to a transfer."}
	case report.Dropped:
		return stage{Name: "No voucher", Tone: "quiet", Text: "With no valid output, nothing was added to the channel's total."}
	case report.Totalled:
		text := fmt.Sprintf("The buyer raised the channel's signed total to %s USDC, with no wait for a ledger. ", usdc(payment.ChannelTotal))
		if payment.CashedIn == "" {
			return stage{Name: "Voucher", Tone: "good", Text: text + "The seller will cash it, together with other jobs."}
		}
		return stage{Name: "Voucher", Tone: "good", Tx: payment.CashedIn, Text: text + "It has been cashed:"}
	case "resumed":
		return stage{Name: "Restart", Tone: "quiet", Text: "The node restarted, and went on with the stored payment."}
	}
	return stage{}
}

func answered(status int) string {
	if status == 0 {
		return "No answer arrived."
	}
	return fmt.Sprintf("The seller answered %d %s.", status, http.StatusText(status))
}

func whyNoRecord(payment report.Payment) string {
	switch {
	case payment.Payer == report.Outsiders || !payment.Seller.IsAgent():
		return "This node records only the jobs that it hires from the registry."
	case payment.Verdict == buyer.Declined:
		return "A decline is free and leaves no mark."
	case payment.Verdict == buyer.Interrupted || payment.Verdict == buyer.Unusable:
		return "The seller was not at fault, so it gets no mark."
	}
	return "No record of this job has been seen in the registry."
}
