package a2amarket

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"mime"
	"slices"
	"strconv"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/platform/plaintext"
)

// begin gives the task that a message starts or continues. The message's id is the session's idempotency key, so the
// database lets only one copy of it pay.
func (a agent) begin(ctx context.Context, request *a2a.SendMessageRequest) (task, error) {
	if err := cmp.Or(checkVersion(ctx), checkMessage(request), a.market.Admit(ctx)); err != nil {
		return task{}, err
	}
	m := request.Message
	if budget, given := request.Metadata["budget"]; given && m.Metadata["budget"] == nil {
		m.SetMeta("budget", budget)
	}
	byKey := session.TurnSearch{Key: fmt.Sprintf("a2a/%x", sha256.Sum256([]byte(m.ID))), Limit: 1}
	digest := fmt.Sprintf("%x", sha256.Sum256(plaintext.MustJSON([]any{m.Parts, m.TaskID, m.ReferenceTasks, m.Metadata["budget"]})))
	turns, err := a.market.Turns(ctx, byKey)
	if err == nil && len(turns) == 0 {
		// A refusal counts only if no copy of the message has come first, and changed what this one refers to.
		refusal := a.submit(ctx, m, byKey.Key, digest)
		if turns, err = a.market.Turns(ctx, byKey); len(turns) == 0 {
			err = cmp.Or(refusal, err, session.ErrKeyReused)
		}
	}
	if err != nil {
		return task{}, err
	} else if turns[0].Digest != digest {
		return task{}, invalid("this messageId was already used for another message")
	}
	return a.find(ctx, a2a.TaskID(turns[0].Task))
}

func checkMessage(request *a2a.SendMessageRequest) error {
	switch m := request.Message; {
	case m == nil || m.ID == "" || len(m.Parts) == 0 || slices.Contains(m.Parts, nil):
		return invalid("a message needs a messageId and parts")
	case m.Role == a2a.MessageRoleAgent:
		return invalid("a message's role is %s", a2a.MessageRoleUser)
	case len(m.ReferenceTasks) > 1:
		return invalid("a message can follow up only one task")
	case request.Config != nil && request.Config.PushConfig != nil:
		return errNoPush
	}
	return checkID("contextId", request.Message.ContextID)
}

func (a agent) submit(ctx context.Context, m *a2a.Message, key, digest string) error {
	if m.TaskID != "" {
		return a.answer(ctx, m, key, digest)
	}
	query, err := readMessage(m, wire.Query{})
	if err != nil {
		return err
	}
	turn := session.Turn{Context: cmp.Or(m.ContextID, a2a.NewContextID()), Digest: digest}
	switch {
	case query.After != "" || query.IsDirect():
	case len(m.ReferenceTasks) > 0:
		earlier, err := a.find(ctx, m.ReferenceTasks[0])
		if err != nil {
			return err
		}
		query.After = earlier.SessionID
	case m.ContextID != "":
		// Only the context's last task is followed up, since "that" never means an older one.
		last, found, err := a.newest(ctx, session.TurnSearch{Context: m.ContextID})
		if err != nil {
			return err
		}
		if found && (last.session.InvitesFollowUp() || last.session.Status == session.Declined && len(last.session.Documents) > 0) {
			followUp := query
			followUp.After = last.SessionID
			if err := a.market.SubmitTurn(ctx, key, followUp, turn); !errors.Is(err, session.ErrUnusable) {
				return err
			}
		}
	}
	return a.market.SubmitTurn(ctx, key, query, turn)
}

// answer continues a task that has asked a question back. The first request's budget, choices and documents still hold.
func (a agent) answer(ctx context.Context, m *a2a.Message, key, digest string) error {
	t, err := a.find(ctx, m.TaskID)
	switch {
	case err != nil:
		return err
	case m.ContextID != "" && m.ContextID != t.Context:
		return invalid("the task is in another context")
	case t.state() != a2a.TaskStateInputRequired:
		return a2a.NewError(a2a.ErrUnsupportedOperation, "the task has asked no question; to follow it up, send its contextId and no taskId")
	}
	suggestions := t.session.Suggestions
	terms := wire.QueryOf(suggestions[0].Request)
	terms.Query, terms.Capability, terms.Share = t.session.Query, "", false // A suggestion's own must be chosen.
	if number, err := strconv.Atoi(strings.TrimSuffix(wordsOf(m), ".")); err == nil {
		if number < 1 || number > len(suggestions) {
			return invalid("answer with a number from 1 to %d, or ask in other words", len(suggestions))
		}
		terms, m.Parts = wire.QueryOf(suggestions[number-1].Request), slices.DeleteFunc(m.Parts, isWords)
	}
	query, err := readMessage(m, terms)
	if err != nil {
		return err
	}
	if len(query.Files) > 0 || query.Text != "" || query.IsDirect() {
		query.TextFrom = ""
	}
	return a.market.SubmitTurn(ctx, key, query, session.Turn{Context: t.Context, Task: t.Task, Number: t.Number + 1, Digest: digest})
}

// readMessage lays a message over a query.
func readMessage(m *a2a.Message, query wire.Query) (wire.Query, error) {
	if budget := m.Metadata["budget"]; budget != nil {
		query.Budget = plaintext.MustJSON(budget)
	}
	var files []session.Upload
	var links []string
	for _, part := range m.Parts {
		switch content := part.Content.(type) {
		case a2a.Text:
			if !isWords(part) {
				files = append(files, session.Upload{Name: nameOf(part), Text: string(content)})
			}
		case a2a.Raw:
			files = append(files, session.Upload{Name: nameOf(part), Data: content})
		case a2a.URL: // The manager fetches the links in a query, under the address guard.
			links = append(links, string(content))
		case a2a.Data:
			decoder := json.NewDecoder(bytes.NewReader(plaintext.MustJSON(content.Value)))
			decoder.DisallowUnknownFields()
			if err := decoder.Decode(&query); err != nil {
				return query, invalid("a data part holds fields of POST /api/query, such as budget, or capability and input: %v", err)
			}
		}
	}
	query.Query = strings.Join(append([]string{cmp.Or(wordsOf(m), query.Query)}, links...), " ")
	query.Files = append(query.Files, files...)
	if query.Query == "" && query.IsDirect() {
		query.Query = "Hire for " + query.Capability
	}
	return query, nil
}

// isWords tells the request's own words from a file that is sent as text.
func isWords(part *a2a.Part) bool {
	_, isText := part.Content.(a2a.Text)
	return isText && part.Filename == "" && !strings.HasPrefix(part.MediaType, "text/csv")
}

func wordsOf(m *a2a.Message) string {
	var words []string
	for _, part := range m.Parts {
		if isWords(part) {
			words = append(words, part.Text())
		}
	}
	return strings.TrimSpace(strings.Join(words, "\n"))
}

// endings are those of the formats that only a file's name tells apart.
var endings = map[string]string{"text/csv": ".csv", "text/tab-separated-values": ".tsv", "text/markdown": ".md", "text/html": ".html"}

func nameOf(part *a2a.Part) string {
	kind, _, _ := mime.ParseMediaType(part.MediaType)
	return cmp.Or(part.Filename, "file"+endings[kind])
}
