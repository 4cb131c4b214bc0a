package chat

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

const (
	// maxMoveSteps is the game's limit for one move.
	maxMoveSteps = 5
	// maxWalkSteps is more than the map is wide.
	maxWalkSteps = 100
)

var (
	walkVerb = regexp.MustCompile(`^(?:walk|go|move|run|head|step|take|stroll|march|hop|jump|turn|wander|travel|continue|proceed|keep (?:going|walking))\b`)
	// aboutWalking is surely for the game, even if it cannot be read. "Take 15% of 80" is not.
	aboutWalking = regexp.MustCompile(`^(?:walk|stroll|(?:go|move|run|head|step|take)` +
		`(?:$| (?:to|towards?|forwards?|backwards?|around|somewhere|.*\b(?:tiles?|steps?))))\b`)
	// signed finds a count that is negative or has a fraction, which plain would hide.
	signed = regexp.MustCompile(`(?:^|\s)[-−]\d|\d[.,/]\d`)

	// asFarAsItGoes stands for the longest walk, which the first obstacle ends.
	asFarAsItGoes = regexp.MustCompile(`\b(?:all the way|as far as (?:you can|possible)(?: go)?|` +
		`(?:until|till) (?:you (?:hit|reach) )?(?:a |an |the )?(?:wall|edge|obstacle|something))\b`)

	// emphasis is a "right" that is no direction, except in "go right now".
	emphasis = regexp.MustCompile(` (?:right (?:now|away|here|there|after that|this (?:minute|second|instant))|all right|alright)\b`)
	// twoReadings begins a walk with what may be a direction or an idiom: "go right down", "walk up to 3 tiles left".
	twoReadings = regexp.MustCompile(`^ (?:right (?:back )?(?:up|down|left|north|south|east|west)|up to \S+ .*(?:left|right|east|west|down|south))\b`)

	directions = map[string]string{
		"up": "up", "north": "up", "upward": "up", "upwards": "up", "down": "down", "south": "down", "downward": "down",
		"downwards": "down", "left": "left", "west": "left", "leftward": "left", "leftwards": "left",
		"rightwards": "right", "right": "right", "east": "right", "rightward": "right",
	}
	walkFillers = strings.Fields("a an the to towards toward by for of my your me us character tile tiles step steps square squares " +
		"space spaces cell cells block blocks pace paces time times more another again back over straight further bit little just exactly " +
		"unit units field fields side direction in on quickly slowly fast carefully")
	counts = countWords()
)

func countWords() map[string]int {
	words := map[string]int{"once": 1, "twice": 2, "couple": 2, "few": 3, "dozen": 12, "hundred": 100}
	for i, word := range strings.Fields("zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen " +
		"fifteen sixteen seventeen eighteen nineteen") {
		words[word] = i
	}
	for i, word := range strings.Fields("twenty thirty forty fifty sixty seventy eighty ninety") {
		words[word] = 20 + 10*i
	}
	return words
}

// withoutEmphasis keeps the "right" of "right now" only where a walk would otherwise lack its direction.
func withoutEmphasis(order string) string {
	at := emphasis.FindStringIndex(order)
	if at == nil {
		return order
	}
	before, after := order[:at[0]], closingCourtesy.ReplaceAllString(order[at[1]:], "")
	legs, isWalk := readLegs(strings.Fields(asFarAsItGoes.ReplaceAllString(walkVerb.ReplaceAllString(before, ""), "hundred")))
	if order[at[0]:at[1]] == " right now" && after == "" && isWalk && (len(legs) == 0 || legs[len(legs)-1].direction == "") {
		return before + " right"
	}
	return before + withoutEmphasis(after)
}

// isInterjection finds the "right" of "Right, go down" and of "go down, right?".
func isInterjection(clauses []clause, afterWalk bool) bool {
	if plain(clauses[0].text) != "right" {
		return false
	}
	if afterWalk {
		return strings.HasPrefix(clauses[0].joiner, "?")
	}
	if len(clauses) == 1 || plain(clauses[0].joiner) != "" {
		return false
	}
	next := courtesy.ReplaceAllString(plain(clauses[1].text), "")
	_, isListed := readLegs(strings.Fields(next)) // As in "right, down, left".
	return !isListed
}

// leg is a stretch of a walk. Its steps are -1 until a count is read.
type leg struct {
	direction string
	steps     int
}

// readWalk reads an order such as "walk three tiles right" or "up 2 left 4", in plain words.
func readWalk(order string, oddCount bool) (plan, bool) {
	verb := walkVerb.FindString(order)
	legs, ok := readLegs(strings.Fields(asFarAsItGoes.ReplaceAllString(order[len(verb):], "hundred")))
	ambiguous := ok && twoReadings.MatchString(order[len(verb):])
	lost := ambiguous || len(legs) == 0 || slices.ContainsFunc(legs, func(l leg) bool { return l.direction == "" })
	badCount := plan{notes: []string{fmt.Sprintf("A walk is a whole number of tiles from 1 to %d, so I left that one out.", maxWalkSteps)}}
	switch {
	case (!ok || lost) && !aboutWalking.MatchString(order) && !ambiguous:
		return plan{}, false
	case ok && oddCount:
		return badCount, true
	case !ok || lost:
		return plan{notes: []string{`Which way? I walk up, down, left or right, as in "walk three tiles right".`}}, true
	}
	var p plan
	for _, l := range legs {
		if l.steps < 0 {
			l.steps = 1
		}
		if l.steps == 0 || l.steps > maxWalkSteps {
			return badCount, true
		}
		p.calls = append(p.calls, l.moves()...)
	}
	return p, true
}

func readLegs(words []string) (legs []leg, ok bool) {
	current, previous := leg{steps: -1}, 0
	for _, word := range words {
		count, isCount := readCount(word)
		direction := directions[word]
		switch {
		case isCount && previous >= 20 && previous%10 == 0 && counts[word] > 0 && count < 10:
			current.steps += count // As in "twenty one".
		case (word == "hundred" || word == "dozen") && previous > 0:
			current.steps *= count
		case isCount && current.steps >= 0:
			legs, current = append(legs, current), leg{steps: count}
		case isCount:
			current.steps = count
		case direction != "" && current.direction != "":
			legs, current = append(legs, current), leg{direction: direction, steps: -1}
		case direction != "":
			current.direction = direction
		case !slices.Contains(walkFillers, word):
			return nil, false
		}
		previous = count
	}
	if current != (leg{steps: -1}) {
		legs = append(legs, current)
	}
	return legs, true
}

func readCount(word string) (int, bool) {
	if count, ok := counts[word]; ok {
		return count, true
	}
	if word = strings.Trim(word, "x"); word == "" || strings.Trim(word, "0123456789") != "" { // As in "left x2".
		return 0, false
	}
	count, _ := strconv.Atoi(word) // A number that is out of range gives the largest there is.
	return min(count, maxWalkSteps+1), true
}

// moves splits a leg into what the game takes.
func (l leg) moves() []call {
	var calls []call
	for left := l.steps; left > 0; left -= maxMoveSteps {
		calls = append(calls, call{Tool: toolMove, Input: input{Direction: l.direction, Steps: min(left, maxMoveSteps)}, continues: left < l.steps})
	}
	return calls
}
