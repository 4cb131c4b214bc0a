package chat

import (
	"fmt"
	"strings"
	"testing"

	"souk/internal/games/plaza"
	"souk/internal/testkit/expect"
)

func TestReadMessage(t *testing.T) {
	words := vocabulary{Phrases: plaza.Phrases, Words: plaza.Words}
	for message, want := range map[string]string{
		"walk three tiles right and say hello":      "right 3 | say Hello!",
		"Could you please go 12 steps to the left?": "left 5 | left 5 | left 2",
		"move up":                                        "up 1",
		"Take two steps north, then east 1.":             "up 2 | right 1",
		"up 2 left 4":                                    "up 2 | left 4",
		"go 2 down 3 right":                              "down 2 | right 3",
		"walk right twenty-one tiles":                    "right 5 | right 5 | right 5 | right 5 | right 1",
		"walk a couple of tiles west; greet everyone":    "left 2 | say Hello!",
		"go down twice while saying thanks":              "down 2 | say Thank you!",
		`say "Praise coffee!" and go up`:                 "say Praise coffee! | up 1",
		"praise TEA":                                     "say Praise tea!",
		"say hello, friend, then say goodbye":            "say Hello, friend! | say Goodbye!",
		"say hi to everyone":                             "say Hello!",
		"say: it's a deal":                               "say It's a deal!",
		"tell everyone meet me at the fountain":          "say Meet me at the fountain.",
		"say flibbertigibbet":                            "say flibbertigibbet",
		"What can I say?":                                "vocabulary",
		"where am I?":                                    "look",
		"Hi! Where are you now, and what can you say?":   "look | vocabulary",
		"what is 17 * 23?":                               "ask what is 17 * 23?",
		"walk left and tell me the price of XLM":         "left 1 | ask tell me the price of XLM",
		"price of BTC and ETH, then walk up 2":           "ask price of BTC and ETH | up 2",
		"2 + 2, go left, and what is 1,000.5 / 3?":       "ask 2 + 2, what is 1,000.5 / 3? | left 1",
		"the sentiment of 'Go left, and say hello'":      "ask the sentiment of 'Go left, and say hello'",
		"summarize: We met. Go left. Say hello.":         "ask summarize: We met. Go left. Say hello.",
		"news about the left and the right":              "ask news about the left and the right",
		"is XLM going up or down?":                       "ask is XLM going up or down?",
		"take 15% of 80":                                 "ask take 15% of 80",
		"summarize\nSay what you will. Go to bed.":       "ask summarize\nSay what you will. Go to bed.",
		"2 + 2 and say thanks":                           "ask 2 + 2 | say Thank you!",
		"what is 5!":                                     "ask what is 5!",
		"don't walk left":                                "note As you wish",
		"walk":                                           "note Which way",
		"walk to the fountain":                           "note Which way",
		"go to the fountain":                             "note Which way",
		"walk 0 left":                                    "note A walk is",
		"walk -3 left":                                   "note A walk is",
		"walk 2.5 tiles left":                            "note A walk is",
		"walk 99999999999999999999999 left":              "note A walk is",
		"walk two hundred left":                          "note A walk is",
		strings.Repeat("go left 5 and ", 41) + "go down": "note That is 42",
		"walk 2 right say hello":                         "right 2 | say Hello!",
		"hey walk 2 units left quickly":                  "left 2",
		"head 2 tiles to your left side thanks":          "left 2",
		"go down right now":                              "down 1",
		"go down 2 right now please":                     "down 2",
		"walk right now 2 tiles down":                    "down 2",
		"Right now, walk left right away!":               "left 1",
		"go down, right now":                             "down 1",
		"All right, go up":                               "up 1",
		"Right, go up 2":                                 "up 2",
		"you go down, right?":                            "ask you go down, right?",
		"go down, right?":                                "down 1",
		"go right now":                                   "right 1",
		"go 2 down 3 right now":                          "down 2 | right 3",
		"go right right now":                             "right 1",
		"right, down, left":                              "right 1 | down 1 | left 1",
		"go right away":                                  "note Which way",
		"go right down":                                  "note Which way",
		"walk up to 3 tiles left":                        "note Which way",
		"say hello right now":                            "say Hello!",
		"where am I right now?":                          "look",
		"the price of BTC right now":                     "ask the price of BTC right now",
		"turn left x2":                                   "left 2",
		"go up until you hit a wall":                     strings.Repeat("up 5 | ", 19) + "up 5",
		"1. walk left\n2) say hello to Bob":              "left 1 | say Hello!",
		"Task: go up, thank everyone":                    "up 1 | say Thank you!",
		`"walk left and wave goodbye"`:                   "left 1 | say Goodbye!",
		"what do you see?":                               "look",
		"don't buy anything, go up":                      "up 1 | note As you wish",
		"cool, thanks a lot!":                            "note In the plaza | note I can hire",
		"summarize: - Prices went up say traders":        "ask summarize: - Prices went up say traders",
		"turn 5 USD into EUR":                            "ask turn 5 USD into EUR",
		"- 3 + 5":                                        "ask - 3 + 5",
		"hello":                                          "note In the plaza | note I can hire",
		"?!":                                             "note In the plaza | note I can hire",
	} {
		p := readMessage(message, words)
		var got []string
		for _, c := range p.calls {
			got = append(got, map[string]string{
				toolMove: fmt.Sprint(c.Input.Direction, " ", c.Input.Steps), toolSay: "say " + c.Input.spoken(),
				toolAsk: "ask " + c.Input.Query, toolLook: "look", toolVocabulary: "vocabulary",
			}[c.Tool])
		}
		for _, note := range p.notes {
			got = append(got, "note "+note)
		}
		wanted := strings.Split(want, " | ")
		for i := range min(len(got), len(wanted)) {
			if strings.HasPrefix(wanted[i], "note ") && strings.HasPrefix(got[i], wanted[i]) {
				got[i] = wanted[i]
			}
		}
		expect.Equal(t, message, strings.Join(got, " | "), want)
	}
}

func FuzzReadMessage(f *testing.F) {
	f.Add("walk 3 left, say “é” and 'x: y")
	f.Fuzz(func(t *testing.T, message string) {
		p := readMessage(message, vocabulary{Phrases: plaza.Phrases, Words: plaza.Words})
		asks := 0
		for _, c := range p.calls {
			if c.Tool == toolAsk {
				asks++
			}
			if c.Tool == toolMove && (c.Input.Steps < 1 || c.Input.Steps > maxMoveSteps || c.Input.Direction == "") {
				t.Errorf("%q gives the move %+v", message, c.Input)
			}
		}
		if asks > 1 || len(p.calls) > maxCalls || len(p.calls)+len(p.notes) == 0 {
			t.Errorf("%q gives %+v", message, p)
		}
	})
}
