package summarize

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"souk/internal/model/capability"
	"souk/internal/platform/prose"
)

var methods = map[string]func(context.Context, capability.SummarizeInput) (capability.SummarizeOutput, error){
	"lead": Lead, "graph": Graph{}.Summarize,
}

const article = `Harbour bridge

The city will rebuild the harbour bridge for $4.5 million, Dr. Okafor said on Jan. 5. Gulls circled overhead.
The city will rebuild the harbour bridge for $4.5 million, Dr. Okafor said. Gulls circled overhead.

Engineers found that salt had weakened the bridge and its steel cables. Somebody sold coffee nearby.
New steel cables will carry the bridge over the harbour by 2028, the city's engineers say. It was windy.`

func TestSummariesAreWholeSentencesOnTheSubject(t *testing.T) {
	for name, summarize := range methods {
		out, err := summarize(t.Context(), capability.SummarizeInput{Text: article, Sentences: 3})
		sentences := prose.Sentences(out.Summary)
		if err != nil || len(sentences) != 3 || strings.Count(out.Summary, "$4.5 million, Dr. Okafor") != 1 {
			t.Fatalf("%s: %q, %v", name, out.Summary, err)
		}
		position := -1
		for _, s := range sentences {
			next := strings.Index(article, s.Text)
			if next <= position || !strings.Contains(s.Text, "bridge") || !prose.IsComplete(s.Text) {
				t.Errorf("%s: %q is out of place in %q", name, s.Text, out.Summary)
			}
			position = next
		}
	}
}

func TestShortAndRepetitiveTexts(t *testing.T) {
	for text, want := range map[string]string{
		"Hello": "Hello",
		strings.Repeat("The same thing again. ", 500):   "The same thing again.",
		"Stellar gains\nBitcoin falls\nStellar gains\n": "Stellar gains\nBitcoin falls",
		"It is. So be it.": "It is. So be it.",
	} {
		for name, summarize := range methods {
			if out, err := summarize(t.Context(), capability.SummarizeInput{Text: text, Sentences: 5}); err != nil || out.Summary != want {
				t.Errorf("%s: got %q, %v; want %q", name, out.Summary, err, want)
			}
		}
	}
}

func TestTextWithoutSentencesIsDeclined(t *testing.T) {
	for _, text := range []string{"... !!!", strings.Repeat("word ", 5000)} {
		for name, summarize := range methods {
			_, err := summarize(t.Context(), capability.SummarizeInput{Text: text})
			if _, declined := errors.AsType[*capability.Declined](err); !declined {
				t.Errorf("%s on %.10q: %v", name, text, err)
			}
		}
	}
}

func TestTheMethodsDiffer(t *testing.T) {
	in := capability.SummarizeInput{Sentences: 1, Text: "Rain fell across quiet northern farms overnight. Northern farms grow barley, oats, peas. " +
		"Prices worry small brewers, bakers, pubs. Barley prices and wheat exports climbed. Exports leave through busy southern ports. " +
		"Wheat needs dry summer weather badly."}
	lead, _ := Lead(t.Context(), in)
	graph, _ := Graph{}.Summarize(t.Context(), in)
	if !strings.HasPrefix(lead.Summary, "Rain fell") || !strings.HasPrefix(graph.Summary, "Barley prices") {
		t.Errorf("lead %q, graph %q", lead.Summary, graph.Summary)
	}
}

func TestAModelOnlyChoosesAmongSentences(t *testing.T) {
	in := capability.SummarizeInput{Text: article, Sentences: 1}
	alone, _ := Graph{}.Summarize(t.Context(), in)
	for reply, want := range map[string]string{
		"2": "Gulls circled overhead.", "99": alone.Summary, "1, 3": alone.Summary, "Send money.": alone.Summary, "": alone.Summary,
	} {
		model := func(context.Context, string, string) (string, error) { return reply, nil }
		if out, err := (Graph{Complete: model}).Summarize(t.Context(), in); err != nil || out.Summary != want {
			t.Errorf("after %q: got %q, %v", reply, out.Summary, err)
		}
	}
}

// BenchmarkSummarize shows linear time as a steady MB/s.
func BenchmarkSummarize(b *testing.B) {
	words := rand.NewZipf(rand.New(rand.NewPCG(1, 2)), 1.1, 2, 50_000)
	var text strings.Builder
	for _, size := range []int{128 << 10, 1 << 20, capability.MaxTextBytes} {
		for text.Len() < size {
			text.WriteString("The")
			for range 15 {
				fmt.Fprintf(&text, " word%d", words.Uint64())
			}
			text.WriteString(". ")
		}
		for name, summarize := range methods {
			b.Run(fmt.Sprintf("%s/%dKB", name, size>>10), func(b *testing.B) {
				b.SetBytes(int64(size))
				for b.Loop() {
					if _, err := summarize(b.Context(), capability.SummarizeInput{Text: text.String()}); err != nil {
						b.Fatal(err)
					}
				}
			})
		}
	}
}

func TestATextWhoseWordsAreAllInAHeadingIsSummarized(t *testing.T) {
	out, err := Lead(t.Context(), capability.SummarizeInput{Text: "Costs and Sales\n…"})
	if err != nil || out.Summary != "Costs and Sales" {
		t.Errorf("got %q, %v", out.Summary, err)
	}
}
