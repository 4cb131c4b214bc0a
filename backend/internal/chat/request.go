package chat

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/platform/plaintext"
)

const (
	// A client sends the whole conversation each time. These bound how much of it a model is shown, and how far back a
	// follow-up reaches.
	maxPastMessages = 12
	maxPastRunes    = 300
	regenerate      = "regenerate-message"
	review          = "review-message"
)

// Request is what useChat posts.
type Request struct {
	_        struct{}        `additionalProperties:"true"`
	ID       string          `json:"id,omitempty" doc:"The chat's id"`
	Trigger  string          `json:"trigger,omitempty" doc:"submit-message, regenerate-message, or review-message, which only tells what was done"`
	Messages []message       `json:"messages"`
	Budget   json.RawMessage `json:"budget,omitempty" doc:"The most that this message may spend, as in a query"`
}

// message leaves out the tool parts of earlier turns: what a client says was done proves nothing.
type message struct {
	_     struct{}      `additionalProperties:"true"`
	ID    string        `json:"id,omitempty" doc:"A message that is sent again under its id is not done or paid for twice"`
	Role  string        `json:"role" example:"user"`
	Parts []messagePart `json:"parts"`
}

type messagePart struct {
	_    struct{} `additionalProperties:"true"`
	Type string   `json:"type" example:"text"`
	Text string   `json:"text,omitempty" example:"what is 17 * 23?"`
}

func (m message) text() string {
	var texts []string
	for _, part := range m.Parts {
		if part.Type == "text" {
			texts = append(texts, part.Text)
		}
	}
	return strings.TrimSpace(strings.Join(texts, "\n"))
}

// pastMessage is one of the conversation's earlier messages, cut short.
type pastMessage struct {
	Role string `json:"role"`
	Text string `json:"text"`
}

// userText is one of the user's messages.
type userText struct {
	chatID, messageID, text string
	// document is the rest of a message that is too long to be a query.
	document string
}

func (r Request) userText(m message, login Login) userText {
	u := userText{chatID: r.ID, messageID: m.ID, text: login.hide(m.text())}
	if len(u.text) > session.MaxQueryBytes {
		u.text, u.document, _ = strings.Cut(u.text, "\n")
	}
	return u
}

// conversation is the message to answer, and what came just before it.
type conversation struct {
	userText
	earlier []pastMessage
	// asked has the user's own messages among those, the latest first.
	asked []userText
	// continued is the answer that the client already holds, if it asks for more of it. What is sent is added to it.
	continued message
}

func (r Request) conversation(login Login) (conversation, error) {
	last := len(r.Messages) - 1
	for last >= 0 && r.Messages[last].Role != "user" {
		last--
	}
	if last < 0 {
		return conversation{}, wire.Errorf(http.StatusUnprocessableEntity, `"messages" must hold a message with the role "user"`)
	}
	talk := conversation{userText: r.userText(r.Messages[last], login)}
	switch {
	case talk.text == "":
		return talk, wire.Errorf(http.StatusUnprocessableEntity, `the user's last message has no part of the type "text" with words in it`)
	case len(talk.text) > session.MaxQueryBytes || len(talk.document) > session.MaxTextBytes:
		return talk, wire.Errorf(http.StatusUnprocessableEntity,
			"a message has at most %d bytes, or else a first line of that size and up to %d bytes of text for it to work on",
			session.MaxQueryBytes, session.MaxTextBytes)
	case talk.messageID == "" && r.Trigger == regenerate:
		return talk, wire.Errorf(http.StatusUnprocessableEntity, `a message with no "id" cannot be regenerated, since it might be paid for twice`)
	case talk.messageID == "":
		talk.messageID = rand.Text()
	}
	if final := r.Messages[len(r.Messages)-1]; final.Role == "assistant" && r.Trigger != regenerate && r.Trigger != review {
		talk.continued = final
	}
	for _, m := range r.Messages[max(last-maxPastMessages, 0):last] {
		if text := m.text(); text != "" && (m.Role == "user" || m.Role == "assistant") {
			talk.earlier = append(talk.earlier, pastMessage{Role: m.Role, Text: plaintext.Line(login.hide(text), maxPastRunes)})
		}
		if m.Role == "user" {
			talk.asked = slices.Insert(talk.asked, 0, r.userText(m, login))
		}
	}
	return talk, nil
}

// key is the same for a message that is sent again, and differs for one that is new or was edited. Its first half
// leaves out the chat's id.
func (u userText) key(owner string) string {
	message := sha256.Sum256(fmt.Appendf(nil, "%q %q %q %s", owner, u.messageID, u.text, u.document))
	chat := sha256.Sum256([]byte(u.chatID))
	return fmt.Sprintf("%x%x", message[:16], chat[:16])
}
