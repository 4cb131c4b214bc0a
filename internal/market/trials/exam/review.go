package exam

import (
	"context"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"time"

	"souk/internal/market/trials/policy"
	"souk/internal/model/capability"
	"souk/internal/platform/prose"
)

// A caller chooses a disputed job's input, and may have looked for one on which honest methods differ. So a review calls
// less wrong than a trial does.
const (
	// After so long, a price may have moved, and a story may have been taken down.
	freshPrice, freshNews = 5 * time.Minute, 24 * time.Hour
	// A summary is wrong if it takes so little from an English text of at least so many main words.
	unrelatedPercent, fewestSourceWords = 5, 20
	// maxResultDigits bounds the work of comparing two results.
	maxResultDigits = 50_000
)

var (
	// plainSum has no percentage or remainder, and no function but the square root.
	plainSum = regexp.MustCompile(`^([0-9.+\-*/^()\s]|sqrt\()+$`)
	// twoReadings matches a power of a power, a power after a sign, and a product with no operator.
	twoReadings = regexp.MustCompile(`\*\*|\^\s*([0-9.]+|\(.*\))\s*\^|(^|[(*/^+-])\s*-\s*([0-9.]+|\(.*\))\s*\^|[0-9)]\s*[(s]|\)\s*[0-9]`)
)

func unchecked(reason string) Mark {
	return Mark{policy.Unchecked, reason}
}

func reviewSum(_ context.Context, in Evidence) Mark {
	got, ok := resultOf(in.Answer)
	if !ok || len(in.Others) == 0 {
		return unchecked("the node cannot work this out itself")
	}
	want, ok := resultOf(in.Others[0])
	if !ok {
		return unchecked("the node cannot work this out itself")
	}
	// A worker may round its result to two places or more, or count in floats.
	_, decimals, _ := strings.Cut(textOfResult(in.Answer), ".")
	margin := new(big.Rat).Mul(new(big.Rat).Abs(want), big.NewRat(1, 1e9))
	margin.Add(margin, new(big.Rat).SetFloat64(exactMargin+min(roundedMargin, math.Pow10(-len(decimals)))))
	if gap := new(big.Rat).Sub(got, want); gap.Abs(gap).Cmp(margin) <= 0 {
		return Mark{Verdict: policy.Passed}
	}
	asked, _ := capability.Decode[capability.MathInput]([]byte(in.Input))
	if !plainSum.MatchString(asked.Expression) || twoReadings.MatchString(asked.Expression) {
		return unchecked("the node gets another result, but calculators differ on such expressions")
	}
	return Mark{policy.Wrong, fmt.Sprintf("it answered %.40s, and the result is %.40s", textOfResult(in.Answer), textOfResult(in.Others[0]))}
}

func textOfResult(answer Answer) string {
	out, _ := capability.Decode[capability.MathOutput](answer.Output)
	return string(out.Result)
}

func resultOf(answer Answer) (*big.Rat, bool) {
	text := textOfResult(answer)
	if len(text) > maxResultDigits || strings.ContainsAny(text, "eE") {
		return nil, false
	}
	return new(big.Rat).SetString(text)
}

func reviewPrice(ctx context.Context, in Evidence) Mark {
	asked, _ := capability.Decode[capability.PriceInput]([]byte(in.Input))
	mark := comparePrice(ctx, in)
	if mark.Verdict == policy.Wrong && asked.Date == "" && in.Age > freshPrice {
		return unchecked("the price may have moved since")
	}
	return mark
}

// reviewMood never calls a label wrong: the worker may have read irony that the node's own workers miss.
func reviewMood(_ context.Context, in Evidence) Mark {
	label := func(answer Answer) string {
		out, _ := capability.Decode[capability.SentimentOutput](answer.Output)
		return out.Label
	}
	if len(in.Others) == 0 || slices.ContainsFunc(in.Others, func(other Answer) bool { return label(other) != label(in.Answer) }) {
		return unchecked("methods differ on the mood of this text")
	}
	return Mark{Verdict: policy.Passed}
}

func reviewSummary(_ context.Context, in Evidence) Mark {
	asked, _ := capability.Decode[capability.SummarizeInput]([]byte(in.Input))
	out, _ := capability.Decode[capability.SummarizeOutput](in.Output)
	if unfaithful(asked.Text, out.Summary) == "" {
		return Mark{Verdict: policy.Passed}
	}
	source, used := stems(asked.Text), stems(out.Summary)
	shared := sharedStems(source, used)
	english := slices.Contains(prose.Words(asked.Text), "the")
	if english && len(source) >= fewestSourceWords && 100*shared < unrelatedPercent*len(used) {
		return Mark{policy.Wrong, fmt.Sprintf("only %d of its summary's %d main words are in the text", shared, len(used))}
	}
	return unchecked("the node cannot tell whether this summary is fair")
}
