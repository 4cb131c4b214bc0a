package acceptance

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"souk/internal/model/capability"
	"souk/internal/platform/headline"
	"souk/internal/platform/prose"
)

func checkSummary(in capability.SummarizeInput, out capability.SummarizeOutput) error {
	if letters(out.Summary) > letters(in.Text) {
		return errors.New("its summary is longer than the text")
	}
	if count := clearSentences(out.Summary); in.Sentences > 0 && count > in.Sentences {
		return fmt.Errorf("its summary has %d sentences, and the limit was %d", count, in.Sentences)
	}
	if count := prose.CountWords(out.Summary); in.Words > 0 && count > in.Words {
		return fmt.Errorf("its summary has %d words, and the limit was %d", count, in.Words)
	}
	if in.Section != "" && out.Section != in.Section {
		return errors.New(`it does not give back the "section" that was asked for`)
	}
	return checkPassages(in, out.Passages)
}

// checkPassages wants quotations for a question, and each quotation to be the text's own words.
func checkPassages(in capability.SummarizeInput, passages []capability.Passage) error {
	const mostPassages = 10
	switch {
	case len(passages) == 0 && in.Question != "":
		return errors.New(`it gives no "passages" for the question`)
	case len(passages) == 0:
		return nil
	case len(passages) > mostPassages:
		return fmt.Errorf("it gives over %d passages", mostPassages)
	}
	bare := func(text string) string { return strings.Join(prose.Words(text), "") }
	text := bare(in.Text)
	for i, passage := range passages {
		if quoted := bare(passage.Text); quoted == "" || !strings.Contains(text, quoted) {
			return fmt.Errorf("its passage %d is not in the text", i+1)
		}
	}
	return nil
}

// letters measures a text without its layout and punctuation, which a summary may add to.
func letters(text string) (count int) {
	for _, r := range text {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			count++
		}
	}
	return count
}

// clearSentences counts only the sentences that any splitter would find.
func clearSentences(text string) (count int) {
	sentences := prose.Sentences(text)
	for i, s := range sentences {
		if prose.IsComplete(s.Text) && (i == len(sentences)-1 || !mayRunOn(s.Text, sentences[i+1].Text)) {
			count++
		}
	}
	return count
}

// mayRunOn says whether a stop could be that of an abbreviation that we do not know, as in "Acme Mfg. Holdings".
func mayRunOn(sentence, next string) bool {
	const longestAbbreviation = len("Assoc.")
	words := strings.Fields(sentence)
	last := words[len(words)-1]
	initial, _ := utf8.DecodeRuneInString(last)
	following, _ := utf8.DecodeRuneInString(next)
	return unicode.IsLower(following) || len(words) > 1 && len(last) <= longestAbbreviation && unicode.IsUpper(initial)
}

// checkReport also passes a report that draws on the supplied text, whose topic may be no more than "this document".
func checkReport(in capability.ResearchInput, out capability.ResearchOutput) error {
	if headline.Topic(in.Topic).Touches(out.Report) {
		return nil
	}
	supplied := map[string]bool{}
	for _, term := range prose.Terms(in.Text) {
		supplied[term] = true
	}
	if !slices.ContainsFunc(prose.Terms(out.Report), func(term string) bool { return supplied[term] }) {
		return errors.New("its report does not name the topic")
	}
	return nil
}
