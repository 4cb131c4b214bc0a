// Package rpc serves the local network through Stellar's JSON-RPC interface.
package rpc

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strconv"
	"time"

	protocol "github.com/stellar/go-stellar-sdk/protocols/rpc"

	"souk/internal/chain/localnet/chain"
	"souk/internal/chain/localnet/host"
	"souk/internal/chain/localnet/ledgerdb"
)

// Stellar RPC's own default bounds.
const (
	maxRequestBytes = 512 << 10
	maxOpenRequests = 1000
	maxRequestTime  = 25 * time.Second
)

// JSON-RPC's error codes.
const (
	codeParse          = -32700
	codeInvalidRequest = -32600
	codeNoMethod       = -32601
	codeInvalidParams  = -32602
	codeInternal       = -32603
)

// Config is what the server reads from.
type Config struct {
	Chain            *chain.Chain
	Store            *ledgerdb.Store
	Simulator        *host.Pool
	RetentionLedgers uint32
	Logger           *slog.Logger
}

// Server is an [http.Handler] that answers at any path.
type Server struct {
	cfg     Config
	methods map[string]method
	open    chan struct{}
}

// New returns a server.
func New(cfg Config) *Server {
	s := &Server{cfg: cfg, open: make(chan struct{}, maxOpenRequests)}
	s.methods = map[string]method{
		protocol.GetHealthMethodName:           typed(s.getHealth),
		protocol.GetNetworkMethodName:          typed(s.getNetwork),
		protocol.GetVersionInfoMethodName:      typed(s.getVersionInfo),
		protocol.GetLatestLedgerMethodName:     typed(s.getLatestLedger),
		protocol.GetFeeStatsMethodName:         typed(s.getFeeStats),
		protocol.GetLedgerEntriesMethodName:    typed(s.getLedgerEntries),
		protocol.SimulateTransactionMethodName: typed(s.simulateTransaction),
		protocol.SendTransactionMethodName:     typed(s.sendTransaction),
		protocol.GetTransactionMethodName:      typed(s.getTransaction),
		protocol.GetEventsMethodName:           typed(s.getEvents),
	}
	return s
}

// call is what a method sees beside its parameters.
type call struct {
	*chain.Snapshot
	http *http.Request
}

type method func(ctx context.Context, c call, params json.RawMessage) (any, error)

// typed decodes a method's named parameters. Absent, null and [] all mean that there are none.
func typed[Params, Result any](handle func(context.Context, call, Params) (Result, error)) method {
	return func(ctx context.Context, c call, encoded json.RawMessage) (any, error) {
		var params Params
		if len(encoded) > 0 && !bytes.Equal(encoded, []byte("[]")) {
			if err := json.Unmarshal(encoded, &params); err != nil {
				return nil, invalidParams("invalid parameters: %v", err)
			}
		}
		return handle(ctx, c, params)
	}
}

type request struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Method  string          `json:"method"`
	Params  json.RawMessage `json:"params"`
}

type response struct {
	Version string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Result  any             `json:"result,omitempty"`
	Error   *fault          `json:"error,omitempty"`
}

// fault is a JSON-RPC error.
type fault struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (f *fault) Error() string { return f.Message }

func invalidParams(format string, args ...any) error {
	return &fault{codeInvalidParams, fmt.Sprintf(format, args...)}
}

func (s *Server) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodPost {
		w.Header().Set("Allow", http.MethodPost)
		http.Error(w, "This is Stellar RPC: send JSON-RPC 2.0 by POST.", http.StatusMethodNotAllowed)
		return
	}
	select {
	case s.open <- struct{}{}:
		defer func() { <-s.open }()
	default:
		http.Error(w, fmt.Sprintf("%d requests are open already; try again.", maxOpenRequests), http.StatusServiceUnavailable)
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxRequestBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		http.Error(w, fmt.Sprintf("A request may have %d bytes at most.", maxRequestBytes), http.StatusRequestEntityTooLarge)
		return
	} else if err != nil {
		http.Error(w, "The request was cut short.", http.StatusBadRequest)
		return
	}

	req, refusal := parse(body)
	reply := response{Version: "2.0", ID: req.ID, Error: refusal}
	if refusal == nil {
		reply.Result, reply.Error = s.dispatch(r, req)
		if req.ID == nil { // A notification gets no answer.
			w.WriteHeader(http.StatusNoContent)
			return
		}
	}
	encoded, err := json.Marshal(reply)
	if err != nil {
		http.Error(w, "The reply could not be encoded.", http.StatusInternalServerError)
		return
	}
	w.Header().Set("Content-Type", "application/json")
	w.Header().Set("Content-Length", strconv.Itoa(len(encoded))) // Chunks would cost both sides further system calls.
	_, _ = w.Write(encoded)                                      // It fails only if the caller has gone.
}

func parse(body []byte) (request, *fault) {
	var req request
	err := json.Unmarshal(body, &req)
	if _, malformed := errors.AsType[*json.SyntaxError](err); malformed {
		return request{}, &fault{codeParse, "the request is not JSON: " + err.Error()}
	}
	if err != nil || req.Version != "2.0" || req.Method == "" {
		return req, &fault{codeInvalidRequest, `send one object with "jsonrpc": "2.0", an "id" and a "method"; batches are not supported`}
	}
	return req, nil
}

func (s *Server) dispatch(r *http.Request, req request) (any, *fault) {
	handle, known := s.methods[req.Method]
	if !known {
		return nil, &fault{codeNoMethod, "method not found"}
	}
	ctx, cancel := context.WithTimeout(r.Context(), maxRequestTime)
	defer cancel()
	var result any
	snapshot, err := s.cfg.Chain.Latest(ctx)
	if err == nil {
		result, err = handle(ctx, call{Snapshot: snapshot, http: r}, req.Params)
	}
	if err == nil {
		return result, nil
	}
	if refusal, ok := errors.AsType[*fault](err); ok {
		return nil, refusal
	}
	if r.Context().Err() == nil && !errors.Is(err, chain.ErrClosed) {
		s.cfg.Logger.Error("the local network could not answer", "method", req.Method, "error", err)
	}
	return nil, &fault{codeInternal, err.Error()}
}
