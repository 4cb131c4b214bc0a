package a2amarket

import (
	"context"
	"fmt"
	"strings"

	"github.com/a2aproject/a2a-go/v2/a2a"

	"souk/internal/model/session"
)

// maxInlineBytes bounds the files that one reply carries. The rest are links.
const maxInlineBytes = 2 << 20

// task is a task's last turn, with that turn's session.
type task struct {
	session.StoredTurn
	session session.Session
}

var errNoTask = a2a.NewError(a2a.ErrTaskNotFound, "no such task")

// find answers for another caller's task as for one that does not exist.
func (a agent) find(ctx context.Context, id a2a.TaskID) (task, error) {
	if err := checkVersion(ctx); err != nil {
		return task{}, err
	}
	if id == "" || session.CheckKey(string(id)) != nil {
		return task{}, errNoTask
	}
	t, found, err := a.newest(ctx, session.TurnSearch{Task: string(id)})
	if err == nil && !found {
		err = errNoTask
	}
	return t, err
}

func (a agent) newest(ctx context.Context, search session.TurnSearch) (t task, found bool, err error) {
	search.Limit = 1
	turns, err := a.market.Turns(ctx, search)
	if err != nil || len(turns) == 0 {
		return t, false, err
	}
	t.StoredTurn = turns[0]
	t.session, err = a.market.Session(ctx, t.SessionID)
	return t, true, err
}

func (t task) state() a2a.TaskState {
	switch s := t.session; {
	case s.Status == session.Running:
		return a2a.TaskStateWorking
	case s.Status == session.Done || s.Status == session.Partial:
		return a2a.TaskStateCompleted
	case s.Status == session.Cancelled || s.Stopped:
		return a2a.TaskStateCanceled
	case len(s.Suggestions) > 0:
		return a2a.TaskStateInputRequired
	case s.Status == session.Declined:
		return a2a.TaskStateRejected
	}
	return a2a.TaskStateFailed
}

// outline is the task without its artifacts.
func (t task) outline(historyLength *int) *a2a.Task {
	s := t.session
	shown := &a2a.Task{
		ID: a2a.TaskID(t.Task), ContextID: t.Context,
		Status:   a2a.TaskStatus{State: t.state(), Timestamp: &s.CreatedAt},
		Metadata: map[string]any{"sessionId": s.ID, "status": s.Status, "budget": s.Budget, "spent": s.Spent, "held": s.Held},
	}
	if historyLength == nil || *historyLength > 0 {
		asked := t.say("query", a2a.NewTextPart(s.Query))
		asked.Role = a2a.MessageRoleUser
		shown.History = []*a2a.Message{asked}
	}
	if s.Status == session.Running {
		return shown
	}
	shown.Status.Timestamp = &s.FinishedAt
	if t.state() == a2a.TaskStateInputRequired {
		shown.Status.Message = t.question()
	} else if s.Status != session.Done {
		shown.Status.Message = t.say("end", a2a.NewTextPart(s.Answer))
	}
	return shown
}

// say gives a message an id that is the same each time that it is read.
func (t task) say(name string, parts ...*a2a.Part) *a2a.Message {
	return &a2a.Message{ID: t.SessionID + "/" + name, TaskID: a2a.TaskID(t.Task), ContextID: t.Context, Role: a2a.MessageRoleAgent, Parts: parts}
}

func (t task) question() *a2a.Message {
	var text strings.Builder
	text.WriteString(t.session.Answer + "\nDid you mean one of these? Answer with its number, or ask in other words. Nothing has been spent.")
	for i, suggestion := range t.session.Suggestions {
		fmt.Fprintf(&text, "\n%d. %s", i+1, suggestion.Text)
	}
	return t.say("end", a2a.NewTextPart(text.String()), a2a.NewDataPart(struct {
		Suggestions []session.Suggestion `json:"suggestions"`
	}{t.session.Suggestions}))
}

// artifacts are an ended session's answer with its steps' outputs, then its files and its table. Files go inline for as
// long as there is room.
func (a agent) artifacts(ctx context.Context, s session.Session, room int) ([]*a2a.Artifact, error) {
	answer, hasResult := &a2a.Artifact{ID: "answer", Name: "answer", Parts: a2a.ContentParts{a2a.NewTextPart(s.Answer)}}, false
	for _, step := range s.Steps {
		hasResult = hasResult || step.HasResult()
		if len(step.Output) > 0 {
			output := a2a.NewDataPart(step.Output)
			output.Metadata = map[string]any{"step": step.ID, "capability": step.Capability}
			answer.Parts = append(answer.Parts, output)
		}
	}
	if s.Status == session.Running || !hasResult {
		return nil, nil
	}
	all := []*a2a.Artifact{answer}
	if !s.DeletedAt.IsZero() {
		return all, nil
	}
	add := func(id, name, mediaType string, part *a2a.Part) {
		part.Filename, part.MediaType = name, mediaType
		all = append(all, &a2a.Artifact{ID: a2a.ArtifactID(id), Name: name, Parts: a2a.ContentParts{part}})
	}
	for i, file := range s.Files() {
		part := a2a.NewFileURLPart(a2a.URL(a.baseURL+"/api/sessions/"+s.ID+"/files/"+file.SHA256), "")
		if file.Bytes > 0 && file.Bytes <= room {
			content, err := a.market.File(ctx, s.ID, file.SHA256)
			if err != nil {
				return nil, err
			}
			part, room = a2a.NewRawPart(content), room-file.Bytes
		}
		add(fmt.Sprintf("file-%d", i+1), file.Name, file.MediaType, part)
	}
	if s.Table != nil {
		add("table", "table.csv", "text/csv", a2a.NewFileURLPart(a2a.URL(a.baseURL+"/api/table/"+s.ID+"/csv"), ""))
	}
	return all, nil
}
