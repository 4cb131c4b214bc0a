package api

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/netip"
	"strings"

	"github.com/gin-gonic/gin"
	"golang.org/x/sync/semaphore"

	"souk/backend/internal/access"
	"souk/backend/internal/chat"
	"souk/internal/model/wire"
	"souk/internal/platform/safehttp"
)

const (
	// maxChatCalls is as many as there can be queries running.
	maxChatCalls = 256
	// A conversation beyond largeChatBytes waits for one of maxLargeChats places, which bounds the memory for reading them.
	largeChatBytes = 1 << 20
	maxLargeChats  = 8
)

// chatDoor is the HTTP side of the chat.
type chatDoor struct {
	*Server
	agent        *chat.Agent
	calls, large *semaphore.Weighted
}

func (s *Server) chatRoutes(router *gin.Engine) {
	if s.Settings.Listen == "" { // A passing command has no visitors.
		return
	}
	door := chatDoor{
		Server: s, agent: &chat.Agent{DB: s.DB, Games: s.allowedGames(), Model: s.Model, Log: s.Log},
		calls: semaphore.NewWeighted(maxChatCalls), large: semaphore.NewWeighted(maxLargeChats),
	}
	s.Background(func(ctx context.Context) {
		<-ctx.Done()
		door.agent.Games.OwnClient.CloseIdleConnections() // One that was never used would keep the port from closing.
	})
	router.GET("/api/agent", door.handle(door.describe))
	router.POST("/api/agent/connect", door.handle(door.connect))
	router.POST("/api/agent/chat", door.handle(door.chat))
	// useChat asks here for a stream to resume. There never is one, since a turn stops with its connection.
	router.GET("/api/agent/chat/:id/stream", s.identify, func(c *gin.Context) { c.Status(http.StatusNoContent) })
}

func (s *Server) allowedGames() chat.Games {
	own, _ := netip.ParseAddrPort(strings.TrimPrefix(s.URL, "http://")) // The node wrote it.
	return chat.Games{
		Listener: s.URL, Aliases: []string{s.TLSURL, s.Settings.PublicURL}, Hosts: s.Gate.Hosts, Others: s.Settings.AllowGames,
		OwnClient: safehttp.ToSelf(own.Addr()), OthersClient: safehttp.Trusted(s.Settings.Offline),
	}
}

// handle puts a route behind the gate, and gives its refusals the shape that the game's have.
func (d chatDoor) handle(route func(*gin.Context, access.Caller) error) gin.HandlerFunc {
	return func(c *gin.Context) {
		err := d.recognize(c)
		if err == nil {
			err = d.enter(c, route)
		}
		if err != nil {
			Refuse(c.Writer, c.Request, d.explain(c.Request.Context(), err))
		}
	}
}

// enter makes the checks for spending, but lets in a visitor, who may play.
func (d chatDoor) enter(c *gin.Context, route func(*gin.Context, access.Caller) error) error {
	caller := callerOf(c.Request.Context())
	err := d.Gate.AdmitSpending(c.Request, caller)
	if errors.Is(err, access.ErrNeedsKey) {
		err = d.Gate.AdmitSimulation(caller)
	}
	if err != nil {
		return err
	}
	if !d.calls.TryAcquire(1) {
		return wire.Errorf(http.StatusServiceUnavailable, "too many chats are going on; try again shortly")
	}
	defer d.calls.Release(1)
	return route(c, caller)
}

func (d chatDoor) describe(c *gin.Context, _ access.Caller) error {
	c.JSON(http.StatusOK, chatModel{d.agent.ModelName()})
	return nil
}

func (d chatDoor) connect(c *gin.Context, _ access.Caller) error {
	connection, err := d.agent.Connect(c.Request.Context(), chat.LoginOf(c.Request))
	if err == nil {
		c.JSON(http.StatusOK, connection)
	}
	return err
}

func (d chatDoor) chat(c *gin.Context, caller access.Caller) error {
	turn, err := d.begin(c.Request, caller)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(c.Request.Context())
	defer stop(nil)
	defer context.AfterFunc(d.Life, func() { stop(chat.ErrShutdown) })()

	c.Header("Cache-Control", "no-cache")
	c.Header("Connection", "keep-alive")
	c.Header("X-Vercel-AI-UI-Message-Stream", "v1")
	out := newStream(c.Writer)
	turn.Run(ctx, func(text string) bool {
		out.write(text)
		return !out.broken
	})
	return nil
}

func (d chatDoor) begin(r *http.Request, caller access.Caller) (*chat.Turn, error) {
	request, err := d.read(r)
	if err != nil {
		return nil, err
	}
	if d.Accepting.Err() != nil {
		return nil, errStopping
	}
	if _, err := readBudget(caller, request.Budget); err != nil {
		return nil, err
	}
	buyer := chat.Buyer{ID: caller.KeyID}
	if caller.MaySpend {
		buyer.Market = chatMarket{d.Server, request.Budget}
	}
	return d.agent.Begin(r.Context(), chat.LoginOf(r), request, buyer)
}

func (d chatDoor) read(r *http.Request) (request chat.Request, err error) {
	if r.ContentLength < 0 || r.ContentLength > largeChatBytes {
		if err := d.large.Acquire(r.Context(), 1); err != nil {
			return request, err
		}
		defer d.large.Release(1)
	}
	body, err := safehttp.ReadAll(r.Body, chat.MaxRequestBytes)
	if errors.Is(err, safehttp.ErrTooLarge) {
		return request, wire.Errorf(http.StatusRequestEntityTooLarge,
			"the conversation is over %d MiB; leave out its oldest messages", chat.MaxRequestBytes>>20)
	}
	if err == nil {
		err = json.Unmarshal(body, &request)
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("%q cannot be a JSON %s", wrong.Field, wrong.Value)
	}
	if err != nil {
		return request, wire.Errorf(http.StatusUnprocessableEntity, `the body must be JSON with "messages", as useChat sends it: %v`, err)
	}
	return request, nil
}
