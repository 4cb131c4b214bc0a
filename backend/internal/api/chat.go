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

	"souk/backend/internal/access"
	"souk/backend/internal/chat"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/platform/llm"
	"souk/internal/platform/quota"
	"souk/internal/platform/safehttp"
)

// maxChatCalls is as many as there can be queries running.
const maxChatCalls = 256

// chatRoutes is the HTTP side of the chat.
type chatRoutes struct {
	*MarketRoutes
	agent *chat.Agent
	calls *quota.Quota
}

// Chat is what the chat needs beside the market.
type Chat struct {
	// URL and TLSURL reach this node's own listeners from this machine.
	URL, TLSURL string
	// Model is nil if none is set.
	Model *llm.Model
}

// MountChat adds the chat that plays in the plaza and hires from the market.
func (s *MarketRoutes) MountChat(cfg Chat) {
	routes := chatRoutes{
		MarketRoutes: s, agent: &chat.Agent{DB: s.DB, Games: s.allowedGames(cfg), Model: cfg.Model, Log: s.Log},
		calls: quota.New("chats going on", maxChatCalls, maxChatCalls/4),
	}
	s.Background(func(ctx context.Context) {
		<-ctx.Done()
		routes.agent.Games.OwnClient.CloseIdleConnections() // One that was never used would keep the port from closing.
	})
	s.engine.GET("/api/agent", routes.handle(routes.describe))
	s.engine.POST("/api/agent/connect", routes.handle(routes.connect))
	s.engine.POST("/api/agent/chat", routes.handle(routes.chat))
	// useChat asks here for a stream to resume. There never is one, since a turn stops with its connection.
	s.engine.GET("/api/agent/chat/:id/stream", s.identify, func(c *gin.Context) { c.Status(http.StatusNoContent) })
	describeChat(s.publicAPI)
}

func (s *MarketRoutes) allowedGames(cfg Chat) chat.Games {
	own, _ := netip.ParseAddrPort(strings.TrimPrefix(cfg.URL, "http://")) // The node wrote it.
	return chat.Games{
		Listener: cfg.URL, Aliases: []string{cfg.TLSURL, s.Settings.PublicURL}, Hosts: s.Auth.Hosts, Others: s.Settings.AllowGames,
		OwnClient: safehttp.ToSelf(own.Addr()), OthersClient: safehttp.Trusted(s.Settings.Offline),
	}
}

// handle authenticates a route's caller, and writes its refusals in the plaza's format.
func (s chatRoutes) handle(route func(*gin.Context, access.Caller) error) gin.HandlerFunc {
	return func(c *gin.Context) {
		err := s.authenticate(c)
		if err == nil {
			err = s.admit(c, route)
		}
		if err != nil {
			Refuse(c.Writer, c.Request, s.explain(c.Request.Context(), err))
		}
	}
}

// admit makes the checks for spending, but also admits a caller with no key, who may play and not hire.
func (s chatRoutes) admit(c *gin.Context, route func(*gin.Context, access.Caller) error) error {
	if err := access.CheckContentType(c.Request); err != nil {
		return err
	}
	caller, limit := callerOf(c.Request.Context()), s.Auth.AdmitSpending
	if !caller.MaySpend {
		limit = s.Auth.AdmitCostlyRead
	}
	if err := limit(caller); err != nil {
		return err
	}
	release, refused := s.calls.Acquire(caller.Name(), 1)
	if refused != nil {
		return refused
	}
	defer release()
	return route(c, caller)
}

func (s chatRoutes) describe(c *gin.Context, _ access.Caller) error {
	c.JSON(http.StatusOK, chatModel{s.agent.ModelName()})
	return nil
}

func (s chatRoutes) connect(c *gin.Context, _ access.Caller) error {
	connection, err := s.agent.Connect(c.Request.Context(), chat.LoginOf(c.Request))
	if err == nil {
		c.JSON(http.StatusOK, connection)
	}
	return err
}

func (s chatRoutes) chat(c *gin.Context, caller access.Caller) error {
	turn, err := s.begin(c.Request, caller)
	if err != nil {
		return err
	}
	ctx, stop := context.WithCancelCause(c.Request.Context())
	defer stop(nil)
	defer context.AfterFunc(s.Life, func() { stop(chat.ErrShutdown) })()

	c.Header("Cache-Control", "no-cache")
	c.Header("Connection", "keep-alive")
	c.Header("X-Vercel-AI-UI-Message-Stream", "v1")
	startStream(c.Writer)
	turn.Run(ctx, func(text string) bool { return safehttp.Send(c.Writer, []byte(text)) == nil })
	return nil
}

func (s chatRoutes) begin(r *http.Request, caller access.Caller) (*chat.Turn, error) {
	request, err := readChat(r)
	if err != nil {
		return nil, err
	}
	if s.Accepting.Err() != nil {
		return nil, errStopping
	}
	if _, err := readBudget(caller, request.Budget); err != nil {
		return nil, err
	}
	buyer := chat.Buyer{ID: caller.KeyID}
	if caller.MaySpend {
		buyer.Market = chatMarket{inProcessAPI{s: s.MarketRoutes}, request.Budget}
	}
	return s.agent.Begin(r.Context(), chat.LoginOf(r), request, buyer)
}

func readChat(r *http.Request) (request chat.Request, _ error) {
	body, refused := wire.ReadBody(nil, r, quota.MaxBodyBytes)
	if refused != nil {
		return request, refused
	}
	err := json.Unmarshal(body, &request)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("%q cannot be a JSON %s", wrong.Field, wrong.Value)
	}
	if err != nil {
		return request, wire.Errorf(http.StatusUnprocessableEntity, `the body must be JSON with "messages", as useChat sends it: %v`, err)
	}
	return request, nil
}

// chatMarket is the market for one message, whose request has already been counted against the rate limit.
type chatMarket struct {
	inProcessAPI
	budget json.RawMessage
}

func (m chatMarket) Submit(ctx context.Context, key string, query wire.Query) (string, error) {
	if m.budget != nil {
		query.Budget = m.budget
	}
	accepted, err := m.s.query(ctx, &queryInput{Key: key, Body: query})
	if errors.Is(err, session.ErrKeyReused) {
		return "", wire.Errorf(http.StatusConflict, "this message was already put to the market with another budget or wording; send it as a new message")
	} else if err != nil {
		return accepted.SessionID, m.s.explain(ctx, err)
	}
	return accepted.SessionID, nil
}
