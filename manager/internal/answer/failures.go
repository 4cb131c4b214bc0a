package answer

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"souk/internal/model/capability"
	"souk/internal/model/session"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/safehttp"
)

const offlineAdvice = "Live prices, news and pages need a network. Without one, souk can still do arithmetic, " +
	"judge the sentiment of a text, and summarize or research a text that you attach."

// failures tells what was not done, and why. Each hire's own account stays in its step.
func failures(steps []session.Step) []string {
	var lines, stranded []string
	for _, step := range steps {
		switch {
		case step.Status == session.StepDone:
		case step.Status != session.StepSkipped:
			lines = append(lines, fmt.Sprintf("Could not %s: %s.", task(step), reason(step)))
		case lacksNeed(step, steps):
			stranded = append(stranded, task(step))
		default:
			lines = append(lines, fmt.Sprintf("Did not try to %s: %s.", task(step), reason(step)))
		}
	}
	if len(stranded) > 0 {
		lines = append(lines, "Without that, there was no way to "+strings.Join(slices.Compact(stranded), " or ")+".")
	}
	if slices.ContainsFunc(steps, lackedNetwork) {
		lines = append(lines, offlineAdvice)
	}
	return lines
}

func lacksNeed(step session.Step, all []session.Step) bool {
	return slices.ContainsFunc(all, func(s session.Step) bool {
		return s.Status != session.StepDone && slices.Contains(step.Needs, s.ID)
	})
}

// reason is the last worker's word where all declined, since those before it mostly said the same. Where a hire went
// wrong in another way, and may have cost money, the whole account is given.
func reason(step session.Step) string {
	text := step.Error
	wentWrong := slices.ContainsFunc(step.Hires, func(h session.Hire) bool { return h.Status != session.HireDeclined })
	if len(step.Hires) > 0 && !wentWrong {
		last := step.Hires[len(step.Hires)-1].Reason
		if at := strings.LastIndex(text, last); at >= 0 && last != "" {
			text = plainReason(last) + text[at+len(last):]
		}
	}
	return cmp.Or(strings.TrimRight(line(text), "."), "it did not finish")
}

// plainReason spares the reader the list of sources that an offline node did not call.
func plainReason(reason string) string {
	offline := safehttp.ErrOffline.Error()
	// A search that found nothing recent did reach some source.
	if strings.HasSuffix(strings.TrimRight(reason, ")"), offline) && !strings.Contains(reason, "no recent") {
		return offline
	}
	return reason
}

// missingParts lists what a report lacks. Each is given as "part: reason".
func missingParts(parts []string) string {
	text := "Missing from this report:"
	for _, missing := range parts[:min(len(parts), maxFields)] {
		if part, why, ok := strings.Cut(missing, ": "); ok {
			missing = part + ": " + plainReason(why)
		}
		text += "\n- " + line(missing)
	}
	return text
}

// endsInChecksum matches a bucket that cannot spell the name of its product.
var endsInChecksum = regexp.MustCompile(`_[0-9a-f]{8}$`)

// task says what a step was for.
func task(step session.Step) string {
	in := inputOf(step)
	switch {
	case step.Capability == capability.Math && !strings.Contains(in.Expression, "{{"):
		return "work out " + plaintext.Line(in.Expression, maxQuotedRunes)
	case step.Capability == capability.Math:
		return "do the arithmetic"
	case step.Capability == capability.Price:
		return "get the price of " + line(in.Symbol)
	case step.Capability == capability.News:
		return "get the " + newsTitle(in)
	case step.Capability == capability.Summarize && in.Question != "":
		return "answer from the text"
	case step.Capability == capability.Summarize:
		return "summarize the text"
	case step.Capability == capability.Sentiment:
		return "judge the sentiment"
	case step.Capability == capability.Research:
		return "research " + line(in.Topic)
	case step.Capability == capability.CityPrice:
		return "get the price of " + line(in.Product) + " in the city"
	case step.Capability == capability.CityNews:
		return "get the " + cityNewsTitle(in)
	case step.Capability == capability.CityResearch:
		return "research " + cmp.Or(line(in.Topic), "the economy") + " in the city"
	case capability.IsCityTrade(step.Capability) && endsInChecksum.MatchString(step.Capability):
		return "place the order"
	case strings.HasPrefix(step.Capability, capability.SupplyPrefix):
		return "buy the " + capability.ProductOf(step.Capability)
	case strings.HasPrefix(step.Capability, capability.ServicePrefix):
		return "hire the " + capability.ProductOf(step.Capability) + " service"
	}
	return "do the " + line(step.Capability) + " job"
}

func lackedNetwork(step session.Step) bool {
	reason := strings.ToLower(step.Error)
	live := slices.Contains([]string{capability.Price, capability.News, capability.Research}, step.Capability)
	isUnreachable := strings.Contains(reason, "cannot be reached") || strings.Contains(reason, "unreachable")
	return step.Status == session.StepFailed && (strings.Contains(reason, "offline") || live && isUnreachable)
}
