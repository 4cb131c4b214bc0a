package upstream

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	"github.com/tmaxmax/go-sse"

	"souk/internal/model/capability"
)

// event is one piece of a streamed reply, with the fields of OpenAI's APIs and of those like them.
type event struct {
	Type    string
	Choices []struct {
		Index          int
		Text           string
		Delta, Message struct{ Content string }
		FinishReason   string `json:"finish_reason"`
	}
	Delta                          json.RawMessage
	Message                        struct{ Content string }
	Response, Token, Text, Content string
	Done                           *bool
	Error                          json.RawMessage
}

// stream gathers a reply that comes in pieces.
type stream struct {
	*site
	pieces []string
	bytes  int
	// last is the latest event that is JSON and no piece of text.
	last string
	// marksEnd says that this kind of stream says when it is whole, so that one which just stops is unfinished.
	marksEnd, ended bool
	// lines says that the events were bare text.
	lines bool
}

var (
	endEvents    = strings.Fields("done end complete response.completed message_stop")
	failedEvents = strings.Fields("error response.failed response.incomplete")
)

func (s *site) readEvents(job Job, response *http.Response) (string, error) {
	gathered := stream{site: s}
	for event, err := range sse.Read(http.MaxBytesReader(nil, response.Body, int64(maxReplyBytes)), &sse.ReadConfig{MaxEventSize: maxReplyBytes}) {
		if err != nil && !gathered.ended {
			return "", s.connectionError("the service's stream broke off", err)
		}
		if err != nil || event.Data == "[DONE]" {
			gathered.ended = true
			break
		}
		if err := gathered.add(event.Type, event.Data); err != nil {
			return "", err
		}
		s.report(job, fmt.Sprintf("%d bytes written", gathered.bytes))
	}
	return gathered.text()
}

// joinLines reads JSON Lines as a stream if they say when they are done, as Ollama's do. Others stay as they are.
func (s *site) joinLines(text string) (string, error) {
	var first event
	if err := json.NewDecoder(strings.NewReader(text)).Decode(&first); errors.Is(err, io.EOF) || first.Done == nil {
		return text, nil
	}
	gathered := stream{site: s}
	for line := range strings.Lines(text) {
		if err := gathered.add("", strings.TrimSpace(line)); err != nil {
			return "", err
		}
	}
	return gathered.text()
}

func (s *stream) add(kind, data string) error {
	var e event
	isObject := strings.HasPrefix(data, "{") && json.Valid([]byte(data))
	_ = json.Unmarshal([]byte(data), &e) // It takes whichever fields have its types.
	kind = cmp.Or(e.Type, kind)
	if slices.Contains(failedEvents, kind) || len(e.Error) > 0 && !slices.Contains([]string{"null", "false", `""`}, string(e.Error)) {
		return explained("the service's stream ended in an error", s.explanation(data))
	}
	s.marksEnd = s.marksEnd || e.Choices != nil || e.Done != nil || strings.HasPrefix(kind, "response.") || kind == "message_start"
	s.ended = s.ended || slices.Contains(endEvents, kind) || e.Done != nil && *e.Done
	piece := e.piece(kind)
	for _, choice := range e.Choices {
		if choice.Index == 0 {
			piece, s.ended = choice.Delta.Content+choice.Text, s.ended || choice.FinishReason != ""
		}
	}
	switch {
	case isObject && piece == "" && !s.marksEnd && kind != "ping" && kind != "progress":
		s.last = data
	case !isObject && (kind == "" || kind == "message"):
		piece, s.lines = data, true
	}
	if s.bytes += len(piece); s.bytes > capability.MaxOutputBytes {
		return fmt.Errorf("the service's stream has over %d bytes of text", capability.MaxOutputBytes)
	}
	if piece != "" {
		s.pieces = append(s.pieces, piece)
	}
	return nil
}

func (e event) piece(kind string) string {
	if strings.HasPrefix(kind, "response.") && kind != "response.output_text.delta" { // The others repeat it, or are reasoning.
		return ""
	}
	var whole string
	var nested struct{ Text string }
	_, _ = json.Unmarshal(e.Delta, &whole), json.Unmarshal(e.Delta, &nested) // It is one or the other.
	return cmp.Or(whole, nested.Text, e.Message.Content, e.Response, e.Token, e.Text, e.Content)
}

func (s *stream) text() (string, error) {
	if s.marksEnd && !s.ended || len(s.pieces) == 0 && readStatus([]byte(s.last)).running(false) {
		return "", errors.New("the service's stream stopped before its end")
	}
	if len(s.pieces) == 0 {
		return s.last, nil
	}
	separator := ""
	if s.lines && !slices.ContainsFunc(s.pieces, func(piece string) bool { return strings.TrimSpace(piece) != piece }) {
		separator = "\n" // Pieces of one text would bring their own spaces.
	}
	quoted, err := json.Marshal(strings.Join(s.pieces, separator))
	return string(quoted), err
}
