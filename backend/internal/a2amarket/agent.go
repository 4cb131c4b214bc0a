// Package a2amarket serves the market as an A2A 1.0 agent. It keeps no state: a task is read from its sessions, so it
// outlives a restart and any node can serve it.
package a2amarket

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2asrv"

	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/platform/safehttp"
)

// Where the agent is served.
const (
	Path     = "/a2a"
	CardPath = a2asrv.WellKnownAgentCardPath
)

const (
	// cancelWait is how long a cancellation waits for the payments in flight, before it answers that the task still works.
	cancelWait = 3 * time.Second
	// The sizes of a page of tasks are the specification's.
	defaultPageSize, maxPageSize = 50, 100
)

// Market is the API as the caller in each call's context may use it.
type Market interface {
	// Admit counts a request that can spend against the caller's rate limit.
	Admit(ctx context.Context) error
	SubmitTurn(ctx context.Context, key string, query wire.Query, turn session.Turn) error
	Turns(ctx context.Context, search session.TurnSearch) ([]session.StoredTurn, error)
	CountTasks(ctx context.Context, contextID string) (int, error)
	Session(ctx context.Context, id string) (session.Session, error)
	Follow(ctx context.Context, id string, after int64, each func(session.Event)) (session.Session, error)
	File(ctx context.Context, id, hash string) ([]byte, error)
	Cancel(ctx context.Context, id string) error
	Dismiss(ctx context.Context, id string) error
	// Explain gives what the caller may know of an error.
	Explain(ctx context.Context, err error) *wire.Error
}

// Handler serves A2A's JSON-RPC binding. Links to files begin with baseURL.
func Handler(market Market, baseURL string, log *slog.Logger) http.Handler {
	return a2asrv.NewJSONRPCHandler(agent{market: market, baseURL: baseURL}, a2asrv.WithTransportKeepAlive(safehttp.KeepAliveEvery),
		a2asrv.WithTransportPanicHandler(func(cause any) error {
			log.Error("an A2A call panicked", "cause", cause)
			return a2a.NewError(a2a.ErrInternalError, wire.ErrFailed.Message)
		}))
}

// agent takes the place of the SDK's own handler, whose executor and task store would be a second copy of each session.
type agent struct {
	unsupported
	market  Market
	baseURL string
}

// SendMessage leaves the task running if its caller hangs up.
func (a agent) SendMessage(ctx context.Context, request *a2a.SendMessageRequest) (a2a.SendMessageResult, error) {
	t, err := a.begin(ctx, request)
	config := request.Config
	if config == nil {
		config = &a2a.SendMessageConfig{}
	}
	if err == nil && !config.ReturnImmediately {
		t.session, err = a.market.Follow(ctx, t.SessionID, 0, func(session.Event) {})
	}
	return a.reply(ctx, t, config.HistoryLength, err)
}

func (a agent) SendStreamingMessage(ctx context.Context, request *a2a.SendMessageRequest) iter.Seq2[a2a.Event, error] {
	t, err := a.begin(ctx, request)
	return a.stream(ctx, t, err)
}

func (a agent) SubscribeToTask(ctx context.Context, request *a2a.SubscribeToTaskRequest) iter.Seq2[a2a.Event, error] {
	t, err := a.find(ctx, request.ID)
	if err == nil && t.state().Terminal() {
		err = a2a.NewError(a2a.ErrUnsupportedOperation, "the task has ended; read it with GetTask")
	}
	return a.stream(ctx, t, err)
}

func (a agent) GetTask(ctx context.Context, request *a2a.GetTaskRequest) (*a2a.Task, error) {
	t, err := a.find(ctx, request.ID)
	return a.reply(ctx, t, request.HistoryLength, err)
}

func (a agent) CancelTask(ctx context.Context, request *a2a.CancelTaskRequest) (*a2a.Task, error) {
	t, err := a.find(ctx, request.ID)
	if err == nil {
		err = a.cancel(ctx, t)
	}
	if err == nil {
		t, err = a.find(ctx, request.ID)
	}
	return a.reply(ctx, t, nil, err)
}

func (a agent) cancel(ctx context.Context, t task) error {
	if err := a.market.Admit(ctx); err != nil {
		return err
	}
	switch state := t.state(); {
	case state == a2a.TaskStateCanceled:
		return nil
	case state.Terminal():
		return a2a.NewError(a2a.ErrTaskNotCancelable, "the task has ended")
	case state == a2a.TaskStateInputRequired:
		return a.market.Dismiss(ctx, t.SessionID)
	}
	if err := a.market.Cancel(ctx, t.SessionID); err != nil {
		return err
	}
	ctx, stop := context.WithTimeout(ctx, cancelWait)
	defer stop()
	_, _ = a.market.Follow(ctx, t.SessionID, 0, func(session.Event) {}) // The cancellation is stored, however the wait ends.
	return nil
}

func (a agent) ListTasks(ctx context.Context, request *a2a.ListTasksRequest) (*a2a.ListTasksResponse, error) {
	page, err := a.list(ctx, request)
	return page, a.explain(ctx, err)
}

func (a agent) list(ctx context.Context, request *a2a.ListTasksRequest) (page *a2a.ListTasksResponse, err error) {
	page = &a2a.ListTasksResponse{Tasks: []*a2a.Task{}, PageSize: request.PageSize}
	switch {
	case request.PageSize == 0:
		page.PageSize = defaultPageSize
	case request.PageSize < 0 || request.PageSize > maxPageSize:
		return nil, invalid("pageSize is from 1 to %d", maxPageSize)
	}
	if request.Status != a2a.TaskStateUnspecified || request.StatusTimestampAfter != nil {
		return nil, a2a.NewError(a2a.ErrUnsupportedOperation, "tasks can be filtered by contextId only")
	}
	if err := errors.Join(checkVersion(ctx), checkID("contextId", request.ContextID), checkID("pageToken", request.PageToken)); err != nil {
		return nil, err
	}
	if page.TotalSize, err = a.market.CountTasks(ctx, request.ContextID); err != nil {
		return nil, err
	}
	turns, err := a.market.Turns(ctx, session.TurnSearch{Context: request.ContextID, Before: request.PageToken, Limit: page.PageSize + 1})
	if len(turns) > page.PageSize {
		turns = turns[:page.PageSize]
		page.NextPageToken = turns[page.PageSize-1].SessionID
	}
	for _, turn := range turns {
		found, err := a.market.Session(ctx, turn.SessionID)
		if err != nil {
			return nil, err
		}
		t := task{turn, found}
		shown := t.outline(request.HistoryLength)
		if request.IncludeArtifacts {
			if shown.Artifacts, err = a.artifacts(ctx, found, 0); err != nil {
				return nil, err
			}
		}
		page.Tasks = append(page.Tasks, shown)
	}
	return page, err
}

// stream gives the task, its progress, its artifacts and its last status; or else the error that came in its place.
func (a agent) stream(ctx context.Context, t task, failure error) iter.Seq2[a2a.Event, error] {
	return func(yield func(a2a.Event, error) bool) {
		first, err := a.reply(ctx, t, nil, failure)
		if !yield(first, err) || err != nil || t.session.Status != session.Running {
			return
		}
		ctx, hangUp := context.WithCancel(ctx)
		defer hangUp()
		heard := true
		send := func(event a2a.Event, err error) {
			if heard = heard && yield(event, err); !heard {
				hangUp()
			}
		}
		t.session, err = a.market.Follow(ctx, t.SessionID, 0, func(event session.Event) {
			if text := event.Describe(t.SessionID); text != "" {
				send(a2a.NewStatusUpdateEvent(first, a2a.TaskStateWorking, t.say(strconv.FormatInt(event.ID, 10), a2a.NewTextPart(text))), nil)
			}
		})
		last, err := a.reply(ctx, t, nil, err)
		if err != nil {
			send(nil, err)
			return
		}
		for _, artifact := range last.Artifacts {
			send(&a2a.TaskArtifactUpdateEvent{TaskID: last.ID, ContextID: last.ContextID, Artifact: artifact, LastChunk: true}, nil)
		}
		send(&a2a.TaskStatusUpdateEvent{TaskID: last.ID, ContextID: last.ContextID, Status: last.Status, Metadata: last.Metadata}, nil)
	}
}

// reply gives a task with its artifacts, or else the error that came in its place.
func (a agent) reply(ctx context.Context, t task, historyLength *int, err error) (*a2a.Task, error) {
	if err != nil {
		return nil, a.explain(ctx, err)
	}
	shown := t.outline(historyLength)
	shown.Artifacts, err = a.artifacts(ctx, t.session, maxInlineBytes)
	return shown, a.explain(ctx, err)
}

// explain gives a refusal of the API's the nearest of A2A's codes, with its HTTP status beside it.
func (a agent) explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	} else if own, ok := errors.AsType[*a2a.Error](err); ok {
		return own
	}
	refused, kind := a.market.Explain(ctx, err), a2a.ErrInvalidParams
	switch status := refused.Status; {
	case status == http.StatusNotFound:
		kind = a2a.ErrTaskNotFound
	case status == http.StatusInternalServerError:
		kind = a2a.ErrInternalError
	case status == http.StatusTooManyRequests || status > http.StatusInternalServerError:
		kind = a2a.ErrServerError
	}
	return a2a.NewError(kind, refused.Message).WithErrorInfoMeta(map[string]string{"httpStatus": strconv.Itoa(refused.Status)})
}

func invalid(format string, args ...any) error {
	return a2a.NewError(a2a.ErrInvalidParams, fmt.Sprintf(format, args...))
}

func checkID(name, id string) error {
	if session.CheckKey(id) != nil {
		return invalid("a %s is at most 200 printable ASCII characters, with no space at either end", name)
	}
	return nil
}

// checkVersion takes a call that names no version, since the methods of 0.3 have other names and do not get this far.
func checkVersion(ctx context.Context) error {
	call, _ := a2asrv.CallContextFrom(ctx)
	given, _ := call.ServiceParams().Get(a2a.SvcParamVersion)
	if len(given) > 0 && given[0] != "" && !strings.HasPrefix(given[0]+".", string(a2a.Version)+".") {
		return a2a.NewError(a2a.ErrVersionNotSupported, "this agent speaks A2A "+string(a2a.Version))
	}
	return nil
}
