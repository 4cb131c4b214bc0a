package summarize

import (
	"bytes"
	"encoding/json"
	"flag"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"souk/internal/model/capability"
	"souk/internal/platform/prose"
	"souk/internal/testkit/expect"
)

var (
	publicSets = flag.String("sets", "", "a folder with the public sets that docs/reference/documents.md names")
	heldOut    = flag.Bool("held-out", false, "measure the half that was not used in development")
)

func load(t *testing.T, name string) *json.Decoder {
	if *publicSets == "" {
		t.Skip("needs -sets")
	}
	return json.NewDecoder(bytes.NewReader(expect.Must(os.ReadFile(filepath.Join(*publicSets, name)))))
}

func half[T any](all []T) []T {
	if *heldOut {
		return all[len(all)/2:]
	}
	return all[:len(all)/2]
}

// rouge is the F1 of the stemmed n-grams that two texts share.
func rouge(n int, summary, reference string) float64 {
	grams := func(text string) (counts map[string]int, total int) {
		counts = map[string]int{}
		words := prose.Words(text)
		for i := range words {
			if words[i] = prose.Stem(words[i]); i+1 >= n {
				counts[strings.Join(words[i+1-n:i+1], " ")]++
				total++
			}
		}
		return counts, total
	}
	ours, ourTotal := grams(summary)
	theirs, theirTotal := grams(reference)
	shared := 0
	for gram, count := range ours {
		shared += min(count, theirs[gram])
	}
	return 2 * float64(shared) / float64(max(ourTotal+theirTotal, 1))
}

func logRouge(t *testing.T, references map[string][]string, texts []string, sentences int) {
	all := map[string]func(string) string{"first sentences": func(text string) (first string) {
		split := prose.Sentences(text)
		for _, s := range split[:min(len(split), sentences)] {
			first += s.Text + " "
		}
		return first
	}}
	for name, method := range methods {
		all[name] = func(text string) string {
			return expect.Must(method(t.Context(), capability.SummarizeInput{Text: text, Sentences: sentences})).Summary
		}
	}
	for _, name := range slices.Sorted(maps.Keys(all)) {
		var one, two float64
		for _, text := range texts {
			summary, share := all[name](text), 100/float64(len(texts)*len(references[text]))
			for _, reference := range references[text] {
				one, two = one+share*rouge(1, summary, reference), two+share*rouge(2, summary, reference)
			}
		}
		t.Logf("%-16s %d texts: ROUGE-1 %.1f, ROUGE-2 %.1f", name, len(texts), one, two)
	}
}

func TestMeasureNews(t *testing.T) {
	var rows []struct{ Article, Summary string }
	expect.NoError(t, load(t, "writer_summaries.json").Decode(&rows))
	references := map[string][]string{}
	for _, row := range rows {
		references[row.Article] = append(references[row.Article], row.Summary)
	}
	logRouge(t, references, half(slices.Sorted(maps.Keys(references))), 2)
}

func TestMeasureAbstracts(t *testing.T) {
	references := map[string][]string{}
	for rows := load(t, map[bool]string{false: "dev.jsonl", true: "test.jsonl"}[*heldOut]); rows.More(); {
		var row struct{ Source, Target []string }
		expect.NoError(t, rows.Decode(&row))
		references[strings.Join(strings.Fields(strings.Join(row.Source, " ")), " ")] = row.Target
	}
	logRouge(t, references, slices.Sorted(maps.Keys(references)), 1)
}

// TestMeasureQuestions asks each question of its whole article, and of the article without the paragraph that answers it.
func TestMeasureQuestions(t *testing.T) {
	type question struct {
		Question string
		Answers  []struct{ Text string }
	}
	var set struct {
		Data []struct {
			Paragraphs []struct {
				Context string
				Qas     []question
			}
		}
	}
	expect.NoError(t, load(t, "xquad.en.json").Decode(&set))
	var asked, right, notFound, rightlyNotFound float64
	for _, article := range half(set.Data) {
		var whole string
		for _, p := range article.Paragraphs {
			whole += p.Context + "\n\n"
		}
		for _, p := range article.Paragraphs {
			for _, q := range p.Qas {
				asked++
				if out, err := Lead(t.Context(), capability.SummarizeInput{Text: whole, Question: q.Question}); err != nil {
					notFound++
				} else if strings.Contains(out.Summary, q.Answers[0].Text) {
					right++
				}
				if _, err := Lead(t.Context(), capability.SummarizeInput{Text: strings.Replace(whole, p.Context, "", 1), Question: q.Question}); err != nil {
					rightlyNotFound++
				}
			}
		}
	}
	t.Logf("%.0f questions: answer quoted %.1f%%, not found %.1f%%; with the answer taken out, not found %.1f%%",
		asked, 100*right/asked, 100*notFound/asked, 100*rightlyNotFound/asked)
}
