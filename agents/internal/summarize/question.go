package summarize

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/kljensen/snowball/english"
	"golang.org/x/text/unicode/norm"

	"souk/internal/model/capability"
	"souk/internal/platform/plaintext"
	"souk/internal/platform/prose"
)

const (
	// An answer has a few passages, or more if they are the items of one list.
	mostPassages, mostItems = 3, 10
	// leastCoverage is the share of a question's weight that a passage must have, and nearBest that of the best one's.
	leastCoverage, nearBest = 0.5, 0.85
	// A term counts for less if it is only nearby, or only there as another word for the same.
	nearby, synonymous = 0.6, 0.8
	// wrongForm marks down a sentence with no number, if one is asked for.
	wrongForm  = 0.5
	inPreamble = 0.8
)

var (
	asking = prose.Set(`many much long often old kind type sort name named called tell say mention mentioned anything something
		happen happened happens make made get got go going take took please according also else main exactly used use`)

	wantsNumber = regexp.MustCompile(`(?i)\bhow (many|much|long|old|big|large|far)\b|\bwhat (percent|percentage|year|number)\b`)
	hasNumber   = regexp.MustCompile(`(?i)\p{N}|\b(no|none|one|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve|\w+teen|twenty|thirty|forty|` +
		`fifty|sixty|seventy|eighty|ninety|half|third|quarter|twice|free|(dozen|hundred|thousand|million|billion|year|month|week|day|hour|decade)s?)\b`)

	// hasSpan finds what a question calls a period or a duration, which a text seldom does.
	hasSpan = regexp.MustCompile(`(?i)\b(minute|hour|day|week|month|year)s\b|\b(one|\d+)[ -](minute|hour|day|week|month|year)\b`)

	// synonyms gives each word of a group the group's first.
	synonyms = sync.OnceValue(func() map[string]string {
		first := map[string]string{}
		for group := range strings.SplitSeq(`job role position post employee worker staff workforce headcount, cut eliminate reduce axe slash shed lay
			laid layoff redundancy, rise rose grow grew increase climb gain, fall fell drop decline decrease, cost price fee charge,
			pay paid payment, buy bought acquire purchase, sell sold, revenue sales turnover, profit earnings income, lose lost loss,
			decide decision agree approve resolve vote, warn warning risk caution concern, start begin began launch open,
			end finish expire, close shut, cancel terminate, deadline due, ceo chief, company firm business, hire recruit appoint,
			win won, write wrote written author, build built, lead led head, die death dead, leave left resign quit`, ",") {
			words := strings.Fields(group)
			for _, word := range words {
				first[english.Stem(word, true)] = words[0]
			}
		}
		return first
	})
)

// searchTerms stems harder than a summary's terms do, and reads CO₂ as CO2.
type searchTerms map[string]string

func (cache searchTerms) of(text string) (terms []string) {
	for _, word := range prose.Words(norm.NFKC.String(text)) {
		term, known := cache[word]
		if !known && !prose.IsStopWord(word) && !asking[word] {
			term = english.Stem(word, true)
		}
		if cache[word] = term; term != "" {
			terms = append(terms, term)
		}
	}
	return terms
}

// index says how fully each sentence and heading of a text has each term of a question, from 0 to 1.
type index struct {
	stems     searchTerms
	asked     []string
	sentences []sentence
	own       [][]float64
	headings  map[*section][]float64
	// spread sums each term over the text.
	spread []float64
}

func newIndex(question string, sentences []sentence) index {
	x := index{stems: searchTerms{}, sentences: sentences, headings: map[*section][]float64{}}
	x.asked = slices.Compact(slices.Sorted(slices.Values(x.stems.of(question))))
	x.spread = make([]float64, len(x.asked))
	for _, s := range sentences {
		x.own = append(x.own, x.add(s.Text))
		for _, outer := range s.section.path() {
			if x.headings[outer] == nil {
				x.headings[outer] = x.add(outer.title)
			}
		}
	}
	return x
}

func (x index) add(text string) []float64 {
	held, same := make([]float64, len(x.asked)), synonyms()
	for _, term := range x.stems.of(text) {
		for t, wanted := range x.asked {
			if term == wanted {
				held[t] = 1
			} else if same[term] != "" && same[term] == same[wanted] {
				held[t] = max(held[t], synonymous)
			}
		}
	}
	for t, wanted := range x.asked {
		if (wanted == "period" || wanted == "durat") && hasSpan.MatchString(text) {
			held[t] = max(held[t], synonymous)
		}
		x.spread[t] += held[t]
	}
	return held
}

// coverage is the share of the question that a sentence has, with its headings and neighbours. Rare terms weigh more.
func (x index) coverage(i int) float64 {
	s := x.sentences[i]
	var has, whole, itself float64
	for t := range x.asked {
		held := x.own[i][t]
		for depth, outer := range s.section.path() {
			if held = max(held, nearby*x.headings[outer][t]); depth == 0 {
				held = max(held, synonymous*x.headings[outer][t])
			}
		}
		itself += held
		for _, j := range []int{i - 2, i - 1, i + 1} {
			if j >= 0 && j < len(x.sentences) && x.sentences[j].section == s.section {
				held = max(held, nearby*x.own[j][t])
			}
		}
		weight := math.Log(1 + float64(len(x.sentences))/max(x.spread[t], 1))
		has, whole = has+weight*held, whole+weight
	}
	if itself == 0 {
		return 0
	}
	return has / whole
}

func (x index) lacks(term string) bool {
	t := slices.Index(x.asked, term)
	return t >= 0 && x.spread[t] == 0
}

// search orders the sentences by how much of a question they have, and gives those that have enough to answer it.
func search(question string, sentences []sentence) (order, found []int) {
	x := newIndex(question, sentences)
	scores, needsNumber := make([]float64, len(sentences)), wantsNumber.MatchString(question)
	for i, s := range sentences {
		order, scores[i] = append(order, i), x.coverage(i)
		if s.role == preamble {
			scores[i] *= inPreamble
		}
		if needsNumber && scores[i] > 0 && !hasNumber.MatchString(s.Text) {
			scores[i] *= wrongForm
		}
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(scores[b], scores[a]) })
	if slices.ContainsFunc(x.stems.of(namesIn(question)), x.lacks) {
		return order, nil // It asks about someone whom the text never names.
	}
	for rank, i := range order[:min(len(order), mostItems)] {
		isListed := sentences[i].isItem && sentences[i].section == sentences[order[0]].section && scores[i] == scores[order[0]]
		if scores[i] > leastCoverage && scores[i] >= nearBest*scores[order[0]] && (rank < mostPassages || isListed) {
			found = append(found, i)
		}
	}
	return order, found
}

// namesIn gives a question's capitalized words, unless all are.
func namesIn(question string) string {
	words := strings.Fields(question)
	names := slices.DeleteFunc(slices.Clone(words[min(len(words), 1):]), func(word string) bool {
		return !unicode.IsUpper([]rune(word)[0]) || word == strings.ToUpper(word)
	})
	if len(names) == len(words)-1 && len(names) > 2 {
		return ""
	}
	return strings.Join(names, " ")
}

// quote gives the passages that were found, best first. A sentence comes with the one that it leans on, and a question
// in the text with its answer.
func quote(in capability.SummarizeInput, sentences []sentence, found []int) (capability.SummarizeOutput, error) {
	if len(found) == 0 {
		return capability.SummarizeOutput{}, capability.Decline("not found: no passage answers “%s”", plaintext.Line(in.Question, 200))
	}
	out, used := capability.SummarizeOutput{Section: in.Section}, map[int]bool{}
	var texts []string
	for _, i := range found {
		s, first, last := sentences[i], i, i
		if anaphors[prose.Words(s.Text)[0]] && i > 0 && !used[i-1] && sentences[i-1].number == s.number-1 && !s.Opens {
			first--
		}
		if strings.HasSuffix(s.Text, "?") && i+1 < len(sentences) && !used[i+1] && sentences[i+1].number == s.number+1 &&
			sentences[i+1].section == s.section && !sentences[i+1].isItem {
			last++
		}
		if used[i] {
			continue
		}
		var parts []string
		for j := first; j <= last; j++ {
			parts, used[j] = append(parts, sentences[j].Text), true
		}
		texts = append(texts, strings.Join(parts, " "))
		out.Passages = append(out.Passages, capability.Passage{Text: strings.Join(parts, " "), Place: sentences[first].where()})
	}
	out.Summary = strings.Join(texts, "\n")
	return out, nil
}
