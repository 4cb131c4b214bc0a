package cli

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"slices"
	"strings"

	"souk/internal/model/capability"
	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/platform/plaintext"
)

const (
	rivalsShown   = 3
	subHiresShown = 20
)

// writeSession gives the answer, then who was hired over whom and why, then the total.
func (a *app) writeSession(w io.Writer, s session.Session, network wire.Network) {
	fmt.Fprintln(w, s.Answer)
	quote := s.Status == session.Planned
	if quote || s.Status == session.Declined { // A finished session's answer has them already.
		for _, note := range s.Notes {
			if !strings.Contains(s.Answer, note) {
				fmt.Fprintln(w, note)
			}
		}
	}
	// The node's advice is worded for every client, and so names no flag.
	if (s.Status == session.Declined || s.Status == session.Failed) && strings.Contains(s.Answer, " attach") {
		fmt.Fprintln(w, "Attach a text with --file.")
	}
	if s.Status == session.Declined {
		fmt.Fprintln(w, "\nNothing was spent.")
		return
	}
	for _, step := range s.Steps {
		writeStep(w, step, quote)
	}
	fmt.Fprintf(w, "\nScore = reputation × 0.7 − price × 0.3.%s\n", priceUnits(s.Steps))
	if quote {
		fmt.Fprintf(w, "Total %s of a budget of %s USDC%s.\n", s.Total, s.Budget, moneyKind(network))
		return
	}
	if s.Table != nil && s.Steps[0].Rows != nil {
		fmt.Fprintf(w, "The table with its new columns: %s\n", a.commandLine("sessions show "+s.ID+" --csv"))
	}
	if slices.ContainsFunc(s.Steps, isInReview) {
		fmt.Fprintf(w, "To pay from escrow now: %s\nIf the work is wrong:   %s\n", a.commandLine("accept "+s.ID), a.commandLine("dispute "+s.ID))
	}
	if s.Held > 0 {
		fmt.Fprintf(w, "Holding %s USDC for payments that are not decided yet.\n", s.Held)
	}
	if s.Refunded > 0 {
		fmt.Fprintf(w, "Refunded %s USDC from escrow.\n", s.Refunded)
	}
	fmt.Fprintf(w, "Spent %s of a budget of %s USDC%s. Session %s: %s.\n", s.Spent, s.Budget, moneyKind(network), s.ID, s.Status)
}

func isInReview(step session.Step) bool {
	return slices.ContainsFunc(step.Hires, func(h session.Hire) bool {
		return h.Status == session.HirePaid && h.Escrow.Open() && !h.Escrow.Contested()
	})
}

// priceUnits names each unit of price in the steps' scores that is not the usual millionth.
func priceUnits(steps []session.Step) (text string) {
	for _, step := range steps {
		line := fmt.Sprintf(" In %s, price is in units of %s USDC.", step.Capability, step.PriceUnit)
		if step.PriceUnit != 0 && step.PriceUnit != money.Micro && !strings.Contains(text, line) {
			text += line
		}
	}
	return text
}

func writeStep(w io.Writer, step session.Step, quote bool) {
	fmt.Fprintf(w, "\n%s  %s", step.ID, step.Role)
	if len(step.Needs) > 0 {
		fmt.Fprintf(w, ", after %s", strings.Join(step.Needs, " and "))
	}
	if quote {
		fmt.Fprintf(w, "  %s", plaintext.Line(string(step.Input), 100))
	} else if step.Status != session.StepDone {
		fmt.Fprintf(w, "  (%s)", step.Status)
	}
	fmt.Fprintln(w)
	for _, hire := range step.Hires {
		writeHire(w, step, hire, quote)
	}
	if (quote || len(step.Hires) == 0) && step.Error != "" {
		fmt.Fprintf(w, "    %s\n", plaintext.Line(step.Error, 400))
	}
	shown := 0
	for _, rival := range step.Candidates {
		hired := slices.ContainsFunc(step.Hires, func(hire session.Hire) bool { return hire.Agent == rival.Agent })
		if hired || len(step.Hires) == 0 {
			continue
		}
		shown++
		if shown <= rivalsShown {
			fmt.Fprintf(w, "    over %s (%s, at %s USDC): %s\n",
				rival.Agent, standing(rival), money.Amount(rival.PriceMicro)*money.Micro, rival.Reason)
		}
	}
	if shown > rivalsShown {
		fmt.Fprintf(w, "    and over %d more\n", shown-rivalsShown)
	}
}

func standing(candidate session.Candidate) string {
	shown := fmt.Sprintf("score %s, reputation %d", candidate.Score, candidate.Reputation)
	if candidate.Proof != "" && candidate.Proof != session.Own {
		shown += ", " + plaintext.Line(string(candidate.Proof), 20)
	}
	return shown
}

func writeHire(w io.Writer, step session.Step, hire session.Hire, quote bool) {
	who := hire.Agent
	if at := slices.IndexFunc(step.Candidates, func(c session.Candidate) bool { return c.Agent == hire.Agent }); at >= 0 {
		who += " (" + standing(step.Candidates[at]) + ")"
	}
	if hire.Count > 0 {
		who += " on " + plaintext.Count(hire.Count, "row")
		hire.Reason = "another hire did the work"
		if step.Status != session.StepDone {
			hire.Reason = "the table says why"
		}
	}
	if quote {
		fmt.Fprintf(w, "    would hire %s for %s USDC\n", who, hire.Price)
		return
	}
	fmt.Fprintf(w, "    hired %s: %s\n", who, outcome(hire))
	if hire.Tx != "" {
		fmt.Fprintf(w, "      tx %s\n", hire.Tx)
	} else if hire.Channel != nil && hire.Status == session.HirePaid {
		fmt.Fprintf(w, "      channel %.12s…, signed total %s USDC\n", plaintext.Line(hire.Channel.ID, 64), hire.Channel.Total)
	}
	if hire.Status == session.HirePaid && step.Capability == capability.Research {
		writeSubHires(w, hire.Agent, step.Output)
	}
}

// outcome says what became of a hire's money.
func outcome(hire session.Hire) string {
	reason := plaintext.Line(hire.Reason, 300)
	if hire.Escrow != nil && hire.Escrow.State != "" {
		return escrowOutcome(hire, reason)
	}
	switch hire.Status {
	case session.HirePaid:
		return fmt.Sprintf("paid %s USDC", hire.Price)
	case session.HirePending:
		return fmt.Sprintf("%s USDC signed and held", hire.Price)
	case session.HireLost:
		return fmt.Sprintf("lost %s USDC: %s", hire.Price, reason)
	}
	return fmt.Sprintf("%s, at no cost: %s", plaintext.Line(string(hire.Status), 20), reason)
}

func escrowOutcome(hire session.Hire, reason string) string {
	parts := []string{fmt.Sprintf("%s USDC, %s", hire.Price, hire.Escrow.Describe())}
	if hire.Refunded > 0 {
		parts = append(parts, fmt.Sprintf("%s USDC refunded", hire.Refunded))
	}
	if detail := cmp.Or(reason, plaintext.Line(hire.Escrow.Progress, 300)); detail != "" {
		parts = append(parts, detail)
	}
	return strings.Join(parts, "; ")
}

// writeSubHires shows a worker's own account of whom it paid. That money was its fee, and is not added to the total.
func writeSubHires(w io.Writer, hirer string, output json.RawMessage) {
	var report capability.ResearchOutput
	if json.Unmarshal(output, &report) != nil || len(report.Hires) == 0 {
		return
	}
	fmt.Fprintf(w, "      %s reports these hires, out of its fee:\n", hirer)
	hires := report.Hires[:min(len(report.Hires), subHiresShown)]
	for i, hire := range hires {
		branch, stem := "├─", "│ "
		if i == len(hires)-1 {
			branch, stem = "└─", "  "
		}
		fmt.Fprintf(w, "      %s %s (%s): %s\n", branch, plaintext.Line(hire.Agent, 48), plaintext.Line(hire.Capability, 48), outcome(hire))
		if hire.Tx != "" {
			fmt.Fprintf(w, "      %s   tx %s\n", stem, plaintext.Line(hire.Tx, 64))
		}
	}
}
