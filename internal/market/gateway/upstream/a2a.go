package upstream

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/a2aproject/a2a-go/v2/a2a"
	"github.com/a2aproject/a2a-go/v2/a2aclient"
	"github.com/a2aproject/a2a-go/v2/a2aclient/agentcard"

	"souk/internal/market/schemas"
	"souk/internal/model/capability"
	"souk/internal/platform/ctxsync"
	"souk/internal/platform/plaintext"
)

const (
	cardPath = "/.well-known/agent-card.json"
	// cancelWait is how long an agent has to hear that its task is no longer wanted.
	cancelWait = 2 * time.Second
)

// A2A reads the skills of the agent at a URL, which may also be that of its card.
func A2A(ctx context.Context, access Access, agentURL string) (Offering, error) {
	s, address, err := newSite(access, agentURL)
	if err != nil {
		return Offering{}, err
	}
	web := s.libraryClient()
	if !strings.HasSuffix(address.path, ".json") {
		address.path = strings.TrimSuffix(address.path, "/") + cardPath
	}
	card, err := agentcard.NewResolver(web).Resolve(ctx, address.String())
	if err != nil { // An agent under a path may have its card at the root.
		card, _ = agentcard.NewResolver(web).Resolve(ctx, address.origin+cardPath)
	}
	if card == nil {
		return Offering{}, s.connectionError("the agent's card could not be read", err)
	}
	client, err := a2aclient.NewFromCard(ctx, card, a2aclient.WithJSONRPCTransport(web), a2aclient.WithRESTTransport(web))
	if err != nil {
		return Offering{}, s.connectionError("the agent must speak A2A 1.0, by JSON-RPC or HTTP+JSON", err)
	} else if len(card.Skills) > maxOperations {
		return Offering{}, errTooMany
	}
	offering := Offering{Title: card.Name, SharedInput: true, Close: client.Destroy}
	for _, skill := range card.Skills {
		op := Operation{Name: SnakeCase(cmp.Or(skill.ID, skill.Name)), OwnName: skill.ID, Service: a2aSkill{s, client, skill.ID}}
		op.Description = describe(op.Name, skill.Name, skill.Description)
		op.Risk = riskIn(true, skill.Description, skill.ID, skill.Name)
		op.ExampleRequests = slices.DeleteFunc(skill.Examples, func(one string) bool { return schemas.CheckExamples([]string{one}) != nil })
		schema := emptyObject()
		query := map[string]any{"type": "string", "minLength": 1, "description": "The request, in plain words"}
		if len(op.ExampleRequests) > 0 {
			query["examples"] = []any{op.ExampleRequests[0]}
		}
		addField(schema, "query", query, true)
		op.setInput(schema, nil)
		offering.Operations = append(offering.Operations, op)
	}
	return offering, nil
}

type a2aSkill struct {
	*site
	client *a2aclient.Client
	id     string
}

// Do implements Service. Each job is a conversation of its own.
func (s a2aSkill) Do(ctx context.Context, job Job) (capability.Reply, error) {
	var input struct{ Query string }
	if err := plaintext.ParseJSON(job.Input, &input); err != nil {
		return capability.Reply{}, err
	}
	message := a2a.NewMessage(a2a.MessageRoleUser, a2a.NewTextPart(input.Query))
	message.SetMeta("skillId", s.id) // Only a hint: A2A has no way to choose a skill.
	result, err := s.client.SendMessage(ctx, &a2a.SendMessageRequest{Message: message, Config: &a2a.SendMessageConfig{ReturnImmediately: true}})
	if errors.Is(err, a2a.ErrInvalidParams) || errors.Is(err, a2a.ErrUnsupportedContentType) {
		return capability.Reply{}, capability.Decline("the agent does not take this request")
	} else if err != nil {
		return capability.Reply{}, s.connectionError("the agent could not be asked", err)
	}
	var content []*a2a.Part
	switch result := result.(type) {
	case *a2a.Message:
		content = result.Parts
	case *a2a.Task:
		if content, err = s.await(ctx, job, result); err != nil {
			return capability.Reply{}, err
		}
	}
	got, err := s.gather(ctx, content)
	if err != nil {
		return capability.Reply{}, err
	}
	return s.reply(got)
}

// await polls a task to its end, and cancels one that it gives up on.
func (s a2aSkill) await(ctx context.Context, job Job, task *a2a.Task) ([]*a2a.Part, error) {
	defer func() {
		if !task.Status.State.Terminal() {
			ctx, stop := context.WithTimeout(context.WithoutCancel(ctx), cancelWait)
			defer stop()
			_, _ = s.client.CancelTask(ctx, &a2a.CancelTaskRequest{ID: task.ID}) // Not every task can be.
		}
	}()
	for began, failures := time.Now(), 0; ; {
		var said parts
		for _, part := range cmp.Or(task.Status.Message, &a2a.Message{}).Parts {
			said.texts = append(said.texts, cmp.Or(part, &a2a.Part{}).Text())
		}
		switch task.Status.State {
		case a2a.TaskStateCompleted:
			return resultOf(task), nil
		case a2a.TaskStateInputRequired, a2a.TaskStateRejected:
			return nil, s.decline(said, "the agent cannot do this as it was asked")
		case a2a.TaskStateFailed, a2a.TaskStateCanceled, a2a.TaskStateAuthRequired:
			return nil, explained("the agent did not finish its task", s.quote(strings.Join(said.texts, " ")))
		default:
			s.report(job, strings.Join(said.texts, " "))
		}
		if ctxsync.Sleep(ctx, pollPause(began)<<failures) != nil {
			return nil, errTooSlow
		}
		if next, err := s.client.GetTask(ctx, &a2a.GetTaskRequest{ID: task.ID}); err == nil && next != nil {
			task, failures = next, 0
		} else if failures++; failures == maxPollFailures {
			return nil, s.connectionError("the agent could not be asked about its task", cmp.Or(err, a2a.ErrTaskNotFound))
		}
	}
}

// resultOf gives a task's artifacts, or else its last words. An artifact that was streamed has a part for each piece.
func resultOf(task *a2a.Task) (content []*a2a.Part) {
	for _, artifact := range task.Artifacts {
		var text strings.Builder
		for _, part := range cmp.Or(artifact, &a2a.Artifact{}).Parts {
			if part != nil && part.Text() != "" && part.Filename == "" {
				text.WriteString(part.Text())
			} else if part != nil {
				part.Filename = cmp.Or(part.Filename, artifact.Name)
				content = append(content, part)
			}
		}
		content = append(content, a2a.NewTextPart(text.String()))
	}
	if content == nil && task.Status.Message != nil {
		return task.Status.Message.Parts
	}
	return content
}

func (s a2aSkill) gather(ctx context.Context, content []*a2a.Part) (got parts, err error) {
	for _, part := range content {
		part = cmp.Or(part, &a2a.Part{})
		file := capability.Reply{MediaType: part.MediaType, Filename: part.Filename, Body: part.Raw()}
		switch {
		case part.URL() != "":
			fetched, err := s.download(ctx, string(part.URL()))
			if err != nil {
				return got, err
			}
			name, _, _ := strings.Cut(path.Base(string(part.URL())), "?")
			file.Body, file.MediaType = fetched.Body, cmp.Or(file.MediaType, fetched.MediaType)
			file.Filename = cmp.Or(file.Filename, fetched.Filename, name)
		case part.Data() != nil:
			got.data = append(got.data, part.Data())
		case part.Text() != "" && part.Filename != "":
			file.Body = []byte(part.Text())
		case part.Text() != "":
			got.texts = append(got.texts, part.Text())
		}
		if len(file.Body) > 0 {
			got.files = append(got.files, file)
		}
		if len(got.files) > capability.MaxFiles || got.bytes() > capability.MaxFileBytes {
			return got, fmt.Errorf("the agent gave over %d files, or %d bytes of them", capability.MaxFiles, capability.MaxFileBytes)
		}
	}
	return got, nil
}
