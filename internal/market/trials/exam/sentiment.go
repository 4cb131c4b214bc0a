package exam

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"souk/internal/model/capability"
)

// mood is the words for one side. They are the plainest that there are, so that no method can fairly read them otherwise.
type mood struct {
	adjectives, verbs, feelings []string
}

var moods = map[string]mood{
	capability.Positive: {
		adjectives: []string{"excellent", "wonderful", "great", "fantastic", "amazing", "superb", "brilliant", "perfect"},
		verbs:      []string{"love", "loved", "really enjoyed", "absolutely love"},
		feelings:   []string{"happy", "delighted", "pleased", "impressed"},
	},
	capability.Negative: {
		adjectives: []string{"terrible", "awful", "horrible", "dreadful", "bad", "useless", "disappointing", "poor"},
		verbs:      []string{"hate", "hated", "really regret", "absolutely hate"},
		feelings:   []string{"unhappy", "disappointed", "angry", "frustrated"},
	},
}

var (
	subjects = []string{
		"hotel", "laptop", "phone", "camera", "app", "update", "restaurant", "course", "book", "film", "printer", "bike",
		"keyboard", "concert", "website", "kettle", "museum", "flight", "podcast", "game",
	}
	aspects  = []string{"quality", "service", "design", "experience", "result", "first week", "overall impression"}
	weekdays = []string{"Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"}
	months   = []string{"January", "February", "March", "April", "June", "July", "August", "September", "October", "November"}
)

func moodText(random *rand.Rand) Question {
	label := oneOf(random, capability.Positive, capability.Negative, capability.Neutral)
	subject := oneOf(random, subjects...)
	sentences := facts(random, subject)
	if words, hasMood := moods[label]; hasMood {
		sentences = append(sentences[:random.IntN(2)], opinions(random, subject, words)[:between(random, 2, 3)]...)
	} else {
		sentences = sentences[:between(random, 1, 3)]
	}
	text := strings.Join(sentences, " ")
	if random.IntN(3) == 0 {
		text = strings.TrimSuffix(text, ".")
	}
	return ask(capability.SentimentInput{Text: text}, label)
}

func facts(random *rand.Rand, subject string) []string {
	return shuffled(random,
		fmt.Sprintf("We heard about the %s on %s.", subject, oneOf(random, weekdays...)),
		fmt.Sprintf("The %s is listed on page %d.", subject, between(random, 2, 60)),
		fmt.Sprintf("This note is about the %s from %s.", subject, oneOf(random, months...)),
		fmt.Sprintf("The meeting about the %s is at %d o'clock.", subject, between(random, 1, 12)),
		fmt.Sprintf("A report on the %s is due on %d %s.", subject, between(random, 1, 28), oneOf(random, months...)),
	)
}

func opinions(random *rand.Rand, subject string, words mood) []string {
	adjectives := shuffled(random, words.adjectives...)
	return shuffled(random,
		fmt.Sprintf("The %s %s %s%s.", subject, oneOf(random, "is", "was"), oneOf(random, "", "really ", "truly "), adjectives[0]),
		fmt.Sprintf("%s %s this %s.", oneOf(random, "I", "We"), oneOf(random, words.verbs...), subject),
		fmt.Sprintf("The %s was %s, and I am very %s.", oneOf(random, aspects...), adjectives[1], oneOf(random, words.feelings...)),
		fmt.Sprintf("%s %s, %s %s.", oneOf(random, "Such", "What"), withArticle(adjectives[2]), adjectives[3], subject),
	)
}

func withArticle(word string) string {
	if strings.ContainsRune("aeio", rune(word[0])) {
		return "an " + word
	}
	return "a " + word
}

func shuffled(random *rand.Rand, items ...string) []string {
	mixed := make([]string, len(items))
	for i, from := range random.Perm(len(items)) {
		mixed[i] = items[from]
	}
	return mixed
}

func checkMood(question Question, out capability.SentimentOutput) string {
	switch {
	case out.Label != question.Expected:
		return fmt.Sprintf("it called a plainly %s text %s", question.Expected, out.Label)
	case out.Label == capability.Positive && *out.Score < 0, out.Label == capability.Negative && *out.Score > 0:
		return fmt.Sprintf("it gave a plainly %s text the score %.2f", question.Expected, *out.Score)
	}
	return ""
}
