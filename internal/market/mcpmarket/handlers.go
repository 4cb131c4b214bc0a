package mcpmarket

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"souk/internal/model/money"
	"souk/internal/model/session"
	"souk/internal/model/wire"
	"souk/internal/platform/plaintext"
)

func (s *Server) ask(ctx context.Context, call *mcp.CallToolRequest, in askArguments) (*mcp.CallToolResult, error) {
	if paymentOf(call) != nil {
		return nil, errors.New("ask spends your allowance, and takes no x402 payment; pay for one job with hire")
	}
	return s.run(ctx, call, in.terms, in.query())
}

// hireTyped takes any capability's name, listed or not: the node knows best whether it can be hired now.
func (s *Server) hireTyped(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
	in := hireArguments{Capability: strings.TrimPrefix(call.Params.Name, typedPrefix)}
	job := map[string]json.RawMessage{}
	if arguments := call.Params.Arguments; len(arguments) > 0 && string(arguments) != "null" && json.Unmarshal(arguments, &job) != nil {
		return nil, errors.New("bad arguments: they are not a JSON object")
	}
	own := map[string]json.RawMessage{keyField: job[keyField], costField: job[costField]}
	delete(job, keyField)
	delete(job, costField)
	if err := decode(plaintext.MustJSON(own), &in.terms); err != nil {
		return nil, err
	}
	in.Input = plaintext.MustJSON(job)
	return s.hire(ctx, call, in)
}

func (s *Server) hire(ctx context.Context, call *mcp.CallToolRequest, in hireArguments) (*mcp.CallToolResult, error) {
	input, err := canonical(in.Input)
	switch {
	case in.Capability == "":
		return nil, errors.New("name a capability; find_capabilities lists them")
	case err != nil:
		return nil, err
	case s.cfg.OwnWallet || paymentOf(call) != nil:
		return s.sell(ctx, call, in.Capability, input)
	}
	return s.run(ctx, call, in.terms, wire.Query{Query: "Hire for " + in.Capability, Choice: session.Choice{Capability: in.Capability, Input: input}})
}

// canonical sorts an input's fields, so that a repeat is the same request however its client orders them.
func canonical(input json.RawMessage) ([]byte, error) {
	var job map[string]any
	if plaintext.ParseJSON(input, &job) != nil || job == nil {
		return nil, errors.New(`"input" must be a JSON object`)
	}
	return plaintext.MustJSON(job), nil
}

func (s *Server) quote(ctx context.Context, _ *mcp.CallToolRequest, in askArguments) (*mcp.CallToolResult, error) {
	query, err := s.capped(ctx, in.query(), in.terms)
	if err != nil {
		return nil, err
	}
	quote, err := resultOf(ctx, s.cfg.Read, func(ctx context.Context, market Market) (session.Session, error) { return market.Quote(ctx, query) })
	quote.ID = "" // It is stored nowhere.
	return outcomeOf(quote), err
}

func (s *Server) session(ctx context.Context, _ *mcp.CallToolRequest, in getSessionArguments) (*mcp.CallToolResult, error) {
	if in.SkipRows != nil {
		page, err := resultOf(ctx, s.cfg.Read, func(ctx context.Context, market Market) (session.TablePage, error) {
			return market.TablePage(ctx, in.ID, max(*in.SkipRows, 0), session.DefaultPageRows)
		})
		return structured(plaintext.MustJSON(page)), err
	}
	found, err := resultOf(ctx, s.cfg.Read, func(ctx context.Context, market Market) (session.Session, error) { return market.Session(ctx, in.ID) })
	return outcomeOf(found), err
}

// listedQueryRunes keeps a page short, since a model reads all of it.
const listedQueryRunes = 500

func (s *Server) listSessions(ctx context.Context, _ *mcp.CallToolRequest, in listArguments) (*mcp.CallToolResult, error) {
	search := wire.SessionSearch{Words: in.Words, Before: in.Before, Limit: wire.DefaultSessions}
	page, err := resultOf(ctx, s.cfg.Read, func(ctx context.Context, market Market) (wire.Sessions, error) { return market.Sessions(ctx, search) })
	for i, listed := range page.Sessions {
		page.Sessions[i].Query = plaintext.Line(listed.Query, listedQueryRunes)
	}
	return structured(plaintext.MustJSON(page)), err
}

func (s *Server) timeline(ctx context.Context, _ *mcp.CallToolRequest, in timelineArguments) (*mcp.CallToolResult, error) {
	search := wire.TimelineSearch{Capability: in.Capability, Before: in.Before, Limit: wire.ListedEvents}
	page, err := resultOf(ctx, s.cfg.Read, func(ctx context.Context, market Market) (wire.Timeline, error) { return market.Timeline(ctx, search) })
	return structured(plaintext.MustJSON(page)), err
}

// receipt gives text alone, which no client parses and writes out again before its signature is checked.
func (s *Server) receipt(ctx context.Context, _ *mcp.CallToolRequest, in sessionArguments) (*mcp.CallToolResult, error) {
	signed, err := resultOf(ctx, s.cfg.Read, func(ctx context.Context, market Market) (json.RawMessage, error) { return market.Receipt(ctx, in.ID) })
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(signed)}}}, err
}

func (s *Server) dispute(ctx context.Context, _ *mcp.CallToolRequest, in stepArguments) (*mcp.CallToolResult, error) {
	dispute, err := resultOf(ctx, s.cfg.Trade, func(ctx context.Context, market Market) (wire.Dispute, error) {
		return market.Dispute(ctx, in.ID, in.Step)
	})
	return structured(plaintext.MustJSON(dispute)), err
}

func (s *Server) accept(ctx context.Context, _ *mcp.CallToolRequest, in stepArguments) (*mcp.CallToolResult, error) {
	accepted, err := resultOf(ctx, s.cfg.Trade, func(ctx context.Context, market Market) (wire.Released, error) {
		return market.Accept(ctx, in.ID, in.Step)
	})
	return structured(plaintext.MustJSON(accepted)), err
}

func (s *Server) find(ctx context.Context, _ *mcp.CallToolRequest, in findArguments) (*mcp.CallToolResult, error) {
	if in.Skip < 0 || len(in.Words) > wire.MaxSearchBytes {
		return nil, fmt.Errorf(`"skip" cannot be negative, and "words" has at most %d bytes`, wire.MaxSearchBytes)
	}
	found, err := s.offers(ctx, wire.OfferSearch{Words: in.Words, Skip: in.Skip, Limit: pageSize})
	page := struct {
		Capabilities []shownOffer  `json:"capabilities"`
		NextSkip     int           `json:"nextSkip,omitempty"`
		PerQuery     *money.Amount `json:"perQuery,omitempty"`
		LeftToday    *money.Amount `json:"leftToday,omitempty"`
	}{Capabilities: []shownOffer{}}
	for _, offer := range found.Offers {
		page.Capabilities = append(page.Capabilities, show(offer))
	}
	if found.More {
		page.NextSkip = in.Skip + pageSize
	}
	if !s.cfg.OwnWallet {
		page.PerQuery, page.LeftToday = &found.PerQuery, &found.LeftToday
	}
	return structured(plaintext.MustJSON(page)), err
}
