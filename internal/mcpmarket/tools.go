package mcpmarket

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"souk/internal/capability"
	"souk/internal/money"
	"souk/internal/plaintext"
	"souk/internal/session"
	"souk/internal/wire"
)

// The arguments that every paid tool has beside its job's own.
const (
	keyField  = "idempotency_key"
	costField = "max_cost"
	keyHelp   = "Any unique text. A repeat of the call with the same key gives the first result and pays nothing more."
	costHelp  = "The most to spend in USDC, such as 0.01. It can only lower your cap for one call."
)

// terms are the arguments that are souk's, and never reach a worker.
type terms struct {
	Key     string             `json:"idempotency_key"`
	MaxCost capability.Decimal `json:"max_cost"`
}

type askArguments struct {
	terms
	Query string `json:"query"`
	Text  string `json:"text"`
}

type hireArguments struct {
	terms
	Capability string          `json:"capability"`
	Input      json.RawMessage `json:"input"`
}

type findArguments struct {
	Words string `json:"words"`
	Skip  int    `json:"skip"`
}

type sessionArguments struct {
	ID string `json:"session_id"`
}

type fields = map[string]*schema

func text(description string) *schema {
	return &schema{Type: "string", Description: description}
}

func object(properties fields, required ...string) *schema {
	return &schema{Type: "object", Properties: properties, Required: required}
}

var readOnly = &mcp.ToolAnnotations{ReadOnlyHint: true}

func (s *Server) addFixedTools() {
	s.addFindTool()
	job := fields{
		"capability": text("The capability's name, as find_capabilities gives it"),
		"input":      {Type: "object", Description: "The job, as the capability's input schema describes it"},
	}
	if !s.cfg.OwnWallet {
		job[keyField], job[costField] = text(keyHelp), text(costHelp)
		s.addSessionTools()
	}
	add(s, &mcp.Tool{
		Name: "hire", Description: "Hires and pays the best agent for one job of any capability, including those with no tool of their own.",
		InputSchema: object(job, "capability", "input"),
	}, s.hire)
}

func (s *Server) addFindTool() {
	add(s, &mcp.Tool{
		Name: "find_capabilities", Annotations: readOnly,
		Description: "Searches everything that can be hired, with prices and input schemas, and says what you have left to spend. It is free.",
		InputSchema: object(fields{
			"words": text("A word or two, such as price; the listings with the most of them are found. None for everything"),
			"skip":  {Type: "integer", Description: "The nextSkip of the page before"},
		}),
	}, s.find)
}

func (s *Server) addSessionTools() {
	query, document := text("What you want, in plain words"), text("A document for the request to work on")
	add(s, &mcp.Tool{
		Name: "ask", Description: "Answers a request in plain words: plans the jobs, hires and pays an agent for each, and gives the answer and its cost.",
		InputSchema: object(fields{"query": query, "text": document, keyField: text(keyHelp), costField: text(costHelp)}, "query"),
	}, s.ask)
	add(s, &mcp.Tool{
		Name: "quote", Annotations: readOnly, Description: "Says whom ask would hire for a request, and what it would cost. It is free.",
		InputSchema: object(fields{"query": query, "text": document, costField: text(costHelp)}, "query"),
	}, s.quote)
	id := object(fields{"session_id": text("The sessionId from a paid call's result or progress")}, "session_id")
	add(s, &mcp.Tool{
		Name: "get_session", Annotations: readOnly, InputSchema: id,
		Description: "Gives the state, result and payments of an earlier call, running or ended. It is free.",
	}, s.session)
	add(s, &mcp.Tool{
		Name: "get_receipt", Annotations: readOnly, InputSchema: id,
		Description: "Gives the signed receipt of a call that has ended, which souk receipt verify checks against the chain. It is free.",
	}, s.receipt)
}

// add decodes a tool's arguments itself, since the SDK would pass a job's numbers through floats. It refuses unknown
// ones: a misspelt key or limit would cost money.
func add[In any](s *Server, tool *mcp.Tool, handle func(context.Context, *mcp.CallToolRequest, In) (*mcp.CallToolResult, error)) {
	s.MCP.AddTool(tool, func(ctx context.Context, call *mcp.CallToolRequest) (*mcp.CallToolResult, error) {
		var in In
		if err := decode(call.Params.Arguments, &in); err != nil {
			return failure(err), nil
		}
		return orFailure(handle(ctx, call, in)), nil
	})
}

func decode(arguments json.RawMessage, into any) error {
	if len(arguments) == 0 {
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(arguments))
	decoder.DisallowUnknownFields()
	err := decoder.Decode(into)
	if mismatch, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		return fmt.Errorf("bad arguments: %q cannot be a JSON %.20s", strings.TrimPrefix(mismatch.Field, "terms."), mismatch.Value)
	} else if err != nil {
		return fmt.Errorf("bad arguments: %.100s", strings.TrimPrefix(err.Error(), "json: "))
	}
	return nil
}

func (s *Server) ask(ctx context.Context, call *mcp.CallToolRequest, in askArguments) (*mcp.CallToolResult, error) {
	if paymentOf(call) != nil {
		return nil, errors.New("ask spends your allowance, and takes no x402 payment; pay for one job with hire")
	}
	return s.run(ctx, call, in.terms, wire.Query{Query: in.Query, Text: in.Text})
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
	decoder := json.NewDecoder(bytes.NewReader(input))
	decoder.UseNumber()
	if decoder.Decode(&job) != nil || job == nil {
		return nil, errors.New(`"input" must be a JSON object`)
	}
	return plaintext.MustJSON(job), nil
}

func (s *Server) quote(ctx context.Context, _ *mcp.CallToolRequest, in askArguments) (*mcp.CallToolResult, error) {
	query, err := s.capped(ctx, wire.Query{Query: in.Query, Text: in.Text}, in.terms)
	if err != nil {
		return nil, err
	}
	quote, err := read(ctx, s, func(ctx context.Context, market Market) (session.Session, error) { return market.Quote(ctx, query) })
	quote.ID = "" // It is stored nowhere.
	return outcomeOf(quote), err
}

func (s *Server) session(ctx context.Context, _ *mcp.CallToolRequest, in sessionArguments) (*mcp.CallToolResult, error) {
	if in.ID == "" {
		return nil, errNoSessionID
	}
	found, err := read(ctx, s, func(ctx context.Context, market Market) (session.Session, error) { return market.Session(ctx, in.ID) })
	return outcomeOf(found), err
}

var errNoSessionID = errors.New(`"session_id" is missing`)

// receipt gives text alone, which no client parses and writes out again before its signature is checked.
func (s *Server) receipt(ctx context.Context, _ *mcp.CallToolRequest, in sessionArguments) (*mcp.CallToolResult, error) {
	if in.ID == "" {
		return nil, errNoSessionID
	}
	signed, err := read(ctx, s, func(ctx context.Context, market Market) (json.RawMessage, error) { return market.Receipt(ctx, in.ID) })
	return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(signed)}}}, err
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

func read[T any](ctx context.Context, s *Server, get func(context.Context, Market) (T, error)) (value T, err error) {
	err = s.cfg.Read(ctx, func(ctx context.Context, market Market) (err error) {
		value, err = get(ctx, market)
		return err
	})
	return value, err
}
