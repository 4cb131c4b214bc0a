package chat

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"slices"
	"strconv"
	"sync"

	"souk/internal/platform/safehttp"
)

// Sink takes the bytes of a stream, and says whether its reader is still there.
type Sink func(text string) bool

// part has only the keys that every version of the ai package knows: early ones refuse any other.
type part struct {
	Type       string `json:"type"`
	MessageID  string `json:"messageId,omitempty"`
	ID         string `json:"id,omitempty"`
	Delta      string `json:"delta,omitempty"`
	ToolCallID string `json:"toolCallId,omitempty"`
	ToolName   string `json:"toolName,omitempty"`
	Input      any    `json:"input,omitempty"`
	Output     any    `json:"output,omitempty"`
	ErrorText  string `json:"errorText,omitempty"`
	Dynamic    bool   `json:"dynamic,omitempty"`
}

// stream writes one message. It knows which parts are open, so the message is well formed however the turn ends.
// Only keepAlive may be called from a second goroutine.
type stream struct {
	writing sync.Mutex
	sink    Sink
	// lost is called once the reader has gone.
	lost func()

	messageID string
	parts     int
	inStep    bool
	openTools []string
}

// startStream begins a message, under a new id if it is given none. Parts' ids follow from the message's, so a client
// that continues a message replaces the tool parts that it has.
func startStream(sink Sink, lost func(), messageID string) *stream {
	s := &stream{sink: sink, lost: lost, messageID: cmp.Or(messageID, "m_"+rand.Text()[:16])}
	s.send(part{Type: "start", MessageID: s.messageID})
	return s
}

func (s *stream) write(text string) {
	s.writing.Lock()
	defer s.writing.Unlock()
	if !s.sink(text) {
		s.lost()
	}
}

func (s *stream) send(p part) {
	encoded, _ := json.Marshal(p) // Parts hold this package's own plain structs.
	s.write("data: " + string(encoded) + "\n\n")
}

func (s *stream) keepAlive() {
	s.write(safehttp.KeepAlive)
}

func (s *stream) nextID() string {
	s.parts++
	return s.messageID + "_" + strconv.Itoa(s.parts)
}

func (s *stream) startStep() {
	if !s.inStep {
		s.inStep = true
		s.send(part{Type: "start-step"})
	}
}

func (s *stream) finishStep() {
	for len(s.openTools) > 0 {
		s.toolError(s.openTools[0], "the turn ended before this did")
	}
	if s.inStep {
		s.inStep = false
		s.send(part{Type: "finish-step"})
	}
}

func (s *stream) toolInput(name string, input any) (id string) {
	s.startStep()
	id = s.nextID()
	s.openTools = append(s.openTools, id)
	s.send(part{Type: "tool-input-available", ToolCallID: id, ToolName: name, Input: input, Dynamic: true})
	return id
}

func (s *stream) toolOutput(id string, output any) {
	s.closeTool(part{Type: "tool-output-available", ToolCallID: id, Output: output, Dynamic: true})
}

func (s *stream) toolError(id, text string) {
	s.closeTool(part{Type: "tool-output-error", ToolCallID: id, ErrorText: text, Dynamic: true})
}

func (s *stream) closeTool(p part) {
	if at := slices.Index(s.openTools, p.ToolCallID); at >= 0 {
		s.openTools = slices.Delete(s.openTools, at, at+1)
		s.send(p)
	}
}

// text takes a step of its own: some clients send a message back if its last step has a tool in it.
func (s *stream) text(text string) {
	if text == "" {
		return
	}
	s.finishStep()
	s.startStep()
	id := s.nextID()
	s.send(part{Type: "text-start", ID: id})
	s.send(part{Type: "text-delta", ID: id, Delta: text})
	s.send(part{Type: "text-end", ID: id})
	s.finishStep()
}

// finish puts a failure after all else, since a client reads nothing beyond it.
func (s *stream) finish(failure string) {
	s.finishStep()
	if failure != "" {
		s.send(part{Type: "error", ErrorText: failure})
	}
	s.send(part{Type: "finish"})
	s.write("data: [DONE]\n\n")
}
